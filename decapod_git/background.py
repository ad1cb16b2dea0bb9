"""Starting one of our modules as a process that outlives the command."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

_CODEX_SANDBOX = b"codex-linux-sandbox"


def would_be_killed() -> bool:
    """Codex gives each command a PID namespace of its own, in which nothing outlives it."""
    try:
        first_process = Path("/proc/1/cmdline").read_bytes()
    except OSError:
        return False
    program = first_process.partition(b"\0")[0]
    return program.endswith(_CODEX_SANDBOX)


def start(
    module: str,
    *args: str,
    cwd: Path,
    env: Mapping[str, str],
    hold: Sequence[int] = (),
    log: IO[bytes] | None = None,
) -> None:
    """It has no terminal to prompt at, and of our descriptors only `hold`."""
    # The shell ends at once, so a server that lives on has no child to wait for.
    subprocess.call(
        ["/bin/sh", "-c", '"$@" &', "sh", sys.executable, "-P", "-m", module, *args],
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=log or subprocess.DEVNULL,
        pass_fds=hold,
        start_new_session=True,
    )
