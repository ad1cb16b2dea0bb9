"""Python's own reading of a source file."""

import ast
import threading
import warnings

# Warning filters are the whole process's: two threads would put back each other's.
_FILTERS = threading.Lock()


def parse(source: str | bytes) -> ast.Module | None:
    """None if it is not valid. Doubts about it, such as an odd escape, are not printed."""
    try:
        with _FILTERS, warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
