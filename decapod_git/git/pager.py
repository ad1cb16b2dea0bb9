"""Showing a long text through the pager that git would use."""

import os
import signal
import subprocess
from pathlib import Path

from decapod_git.git.process import Worktree

# What git gives its pager, so that `less` shows colours and quits if the text fits.
_DEFAULTS = {"LESS": "FRX", "LV": "-c"}
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127


def page(text: bytes) -> bool:
    """False if no pager showed it."""
    command = Worktree(Path.cwd(), inherit=True).git_or_none("var", "GIT_PAGER")
    if command in (None, "", "cat"):
        return False
    env = {**_DEFAULTS, **os.environ}
    with subprocess.Popen(str(command), shell=True, stdin=subprocess.PIPE, env=env) as pager:
        # Ctrl-C is meant for the pager, which has the terminal until it ends.
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            pager.communicate(text)
        finally:
            signal.signal(signal.SIGINT, before)
    return pager.returncode not in (_NOT_EXECUTABLE, _NOT_FOUND)
