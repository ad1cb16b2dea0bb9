"""Starting a process of our own quickly. A program that imports our API gets none of this."""

import gc
import sys

_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000
_BACKPORTS = "typing_extensions"


def pause_garbage_collection() -> None:
    """Collecting while Python imports, and tidying as it exits, would add a fifth to a command."""
    gc.disable()


def resume_garbage_collection() -> None:
    gc.freeze()  # what the imports made is never garbage
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    gc.enable()


def import_msgspec() -> None:
    """Import it as if typing_extensions were not installed, which it does not require.

    From there it takes only what `typing` has since Python 3.11. But that module imports
    `inspect`, `ast` and `dis`, which costs a tenth of a command. Others may still import it later.
    """
    if _BACKPORTS in sys.modules:
        return
    sys.modules[_BACKPORTS] = None  # type: ignore[assignment]  # an import of it now fails
    try:
        import msgspec  # noqa: F401
    finally:
        del sys.modules[_BACKPORTS]
