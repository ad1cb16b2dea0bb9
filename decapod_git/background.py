"""Starting one of our modules as a process that outlives the command."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO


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
