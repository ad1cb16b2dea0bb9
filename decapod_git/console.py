"""Whether the terminal is ours to prompt at. In a program that uses the Python API, it is not."""

import os

_is_ours = False


def take() -> None:
    """For the command line, which has the process to itself."""
    global _is_ours
    _is_ours = True


def may_prompt() -> bool:
    return _is_ours and os.isatty(0) and os.isatty(2)
