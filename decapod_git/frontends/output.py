"""Keeping the exit status true when stdout or stderr cannot be written."""

import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TextIO

from decapod_git.errors import INTERRUPTED_STATUS, Fault


class _Sink(io.FileIO):
    """A file that remembers its first failed write, and from then on drops what it is given."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        while self.error is None:
            try:
                written: int | None = super().write(data)
            except OSError as error:
                self.error = error
                break
            if written is not None:
                return written
            self._wait_for_room()
        return len(data)

    def _wait_for_room(self) -> None:
        """Another process may have made a shared pipe non-blocking."""
        import select

        select.select([], [self], [])


def _guarded(stream: TextIO | None) -> TextIO:
    if stream is None:
        # The descriptor was closed. Writing to a read-only one fails in the same way.
        descriptor = os.open(os.devnull, os.O_RDONLY)
        encoding = "utf-8"
    else:
        descriptor = stream.fileno()
        encoding = stream.encoding
    buffer = io.BufferedWriter(_Sink(descriptor, "w", closefd=False))
    return io.TextIOWrapper(buffer, encoding, errors="backslashreplace", line_buffering=True)


def stdout_error() -> OSError | None:
    """Why stdout no longer takes anything, if it does not."""
    sink = getattr(sys.stdout.buffer, "raw", None)
    if isinstance(sink, _Sink):
        return sink.error
    return None


def run_and_exit(run: Callable[[Sequence[str]], int]) -> NoReturn:
    """Run a front end on the process's arguments, and end with its status.

    A failed write interrupts nothing. It changes only a success whose answer was lost, unless the
    reader chose to go, as `head` does.
    """
    sys.stdout = _guarded(sys.stdout)
    sys.stderr = _guarded(sys.stderr)
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
        error = stdout_error()
        if error and not isinstance(error, BrokenPipeError):
            print(f"Error: The answer could not be written: {error.strerror}.", file=sys.stderr)
            if status == 0:
                status = Fault.exit_status
        sys.stderr.flush()
    except KeyboardInterrupt:
        status = INTERRUPTED_STATUS
    os._exit(status)  # Python's tidying would only delay the caller
