"""The files that git reads as it starts, which bear on all of its answers."""

import os
import re

from decapod_git.git.repo import Repo
from decapod_git.git.serving import snapshots
from decapod_git.git.serving.snapshots import Snapshot

_OF_THE_REPOSITORY = ("config", "shallow", "info/grafts", "objects/info/alternates")
_OF_THE_WORKTREE = ("config.worktree", "commondir")
_INCLUDE = r"include(if\..*)?\.path"
_INCLUDE_BY_BRANCH = "includeif.onbranch:"


def snapshot(repo: Repo) -> Snapshot:
    """Among them are config files that do not exist yet, since they would count if they did."""
    paths = _usual_files(repo)
    while True:
        # Before git is asked, so that an include which is added meanwhile shows as a change.
        taken = snapshots.of_files(paths)
        named = _files_named_by_git(repo)
        if named <= paths:
            return taken
        paths |= named


def _usual_files(repo: Repo) -> set[str]:
    paths = {f"{repo.path}/.git"}
    paths |= {f"{repo.common_dir}/{name}" for name in _OF_THE_REPOSITORY}
    paths |= {f"{repo.git_dir}/{name}" for name in _OF_THE_WORKTREE}
    home = repo.env.get("HOME", "")
    user_folder = repo.env.get("XDG_CONFIG_HOME") or f"{home}/.config"
    paths |= {f"{home}/.gitconfig", f"{user_folder}/git/config"}
    # Git before 2.42 does not say where the system's file would be.
    paths.add(repo.git_or_none("var", "GIT_CONFIG_SYSTEM") or "/etc/gitconfig")
    for name in ("GIT_CONFIG", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"):
        if name in repo.env:
            paths.add(os.path.join(repo.path, repo.env[name]))
    return paths


def _files_named_by_git(repo: Repo) -> set[str]:
    """Those that hold a setting, and those that one includes."""
    fields = repo.git_fields("config", "--list", "--show-origin", "-z")
    paths = set()
    for origin, entry in zip(fields[::2], fields[1::2], strict=True):
        folder = str(repo.path)
        if origin.startswith("file:"):
            file = os.path.join(repo.path, origin.removeprefix("file:"))
            paths.add(file)
            folder = os.path.dirname(file)
        key, _, value = entry.partition("\n")
        if re.fullmatch(_INCLUDE, key):
            paths.add(os.path.join(folder, os.path.expanduser(value)))
        if key.startswith(_INCLUDE_BY_BRANCH):
            paths |= {f"{repo.git_dir}/HEAD", f"{repo.git_dir}/reftable/tables.list"}
    return paths
