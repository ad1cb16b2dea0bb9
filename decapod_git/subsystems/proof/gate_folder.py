"""A gate's `dir`: the folder that its commands start in."""

import os
import shlex
from typing import TYPE_CHECKING

from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof.change import Change

if TYPE_CHECKING:  # hooks use this module, and check nothing out
    from decapod_git.git.scratch import Scratch

# What a shell exits with when it cannot start a command.
_NOT_RUNNABLE = 126


def holds(gate: Gate, path: str) -> bool:
    """Whether the path, from the top, lies in the gate's folder."""
    return gate.dir is None or path.startswith(f"{gate.dir}/")


def relative(gate: Gate, path: str) -> str:
    """A path in the gate's folder, as its command would name it."""
    if gate.dir is None:
        return path
    return path.removeprefix(f"{gate.dir}/")


def is_new(change: Change, gate: Gate) -> bool:
    """Whether the gate's folder comes with this change."""
    if gate.dir is None:
        return False
    inside = [file for file in change.files if holds(gate, file.path)]
    if not inside or any(file.old for file in inside):
        return False
    return not any(holds(gate, file.path) for file in change.every_file_at_base)


def starting_there(gate: Gate, script: str) -> str:
    """The shell moves there itself, so that it is the same on the host and in a container."""
    if gate.dir is None:
        return script
    # With `./`, CDPATH is not searched and no name is taken for an option.
    return f"cd {shlex.quote(f'./{gate.dir}')} || exit {_NOT_RUNNABLE}; {script}"


def _is_tracked(files: "Scratch", folder: str) -> bool:
    """`setup` and `keep` can leave a folder behind after the last of its files was deleted."""
    listing = files.git_fields(
        f"--git-dir={files.git_dir}", "ls-files", "--stage", "-z", "--full-name"
    )
    for entry in listing:
        path = entry.partition("\t")[2]
        is_a_submodule_above = entry.startswith("160000") and f"{folder}/".startswith(f"{path}/")
        if is_a_submodule_above or path.startswith(f"{folder}/"):
            return True
    return False


def problem(gate: Gate, files: "Scratch") -> str | None:
    """Why the gate cannot start in its folder of this checkout, if it cannot."""
    if gate.dir is None:
        return None
    folder = files.path.resolve() / gate.dir
    if os.path.realpath(folder) != str(folder):
        fault = "is a symbolic link, or lies beyond one"
    elif os.path.isfile(folder):
        fault = "is a file"
    elif not os.path.isdir(folder) or not _is_tracked(files, gate.dir):
        fault = "is not in the commit"
    else:
        return None
    return f"could not be run: its `dir`, {gate.dir}, {fault}"
