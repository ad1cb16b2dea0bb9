"""Finding the untracked files that a checkout would destroy. Git spares none that is ignored."""

import os
from collections.abc import Iterator, Set
from contextlib import closing
from pathlib import Path

from decapod_git.git import history
from decapod_git.git.history import SUBMODULE_MODE, FileChange, is_submodule
from decapod_git.git.process import Worktree
from decapod_git.git.repo import Repo


def untracked_in_the_way(repo: Repo, top: Path, old: str, new: str) -> str | None:
    """The first untracked path, ignored or not, that going from `old` to `new` would destroy."""
    written = [change for change in history.changes(repo, old, new) if change.new]
    if not written:
        return None
    tracked = _tracked_files(top)
    for change in written:
        for name in _replaced_by(top, change):
            if name not in tracked:
                return name
    return None


def untracked_in_submodules(repo: Repo, top: Path, old: str, new: str) -> str | None:
    """The same for the submodules that `submodule.recurse` makes a checkout bring along."""
    if not repo.config_is_true("submodule.recurse"):
        return None
    for change in history.changes(repo, old, new):
        folder = top / change.path
        if not is_submodule(change.new) or not (folder / ".git").exists():
            continue
        with closing(Repo(folder)) as module:
            head = module.commit_of("HEAD")
            target = change.blob
            if not head or not target or not module.commit_of(target):
                continue
            name = untracked_in_the_way(module, folder, head, target)
            if name is None:
                name = untracked_in_submodules(module, folder, head, target)
        if name:
            return f"{change.path}/{name}"
    return None


def _tracked_files(top: Path) -> Set[str]:
    """Git itself refuses to overwrite an edit to one of these. It does not look at a submodule."""
    entries = Worktree(top).git_fields("ls-files", "--stage", "-z")
    return {entry.partition("\t")[2] for entry in entries if not entry.startswith(SUBMODULE_MODE)}


def _replaced_by(top: Path, change: FileChange) -> Iterator[str]:
    """The files and links on disk that have to go for this one to be written."""
    name = ""
    for part in change.path.split("/"):
        name = os.path.join(name, part)
        if not os.path.lexists(top / name):
            return
        if not _is_folder(top / name):
            yield name
            return
    # A submodule takes over a folder as it is.
    if not is_submodule(change.new):
        yield from _files_under(top, change.path)


def _files_under(top: Path, folder: str) -> Iterator[str]:
    for child in sorted(os.listdir(top / folder)):
        name = f"{folder}/{child}"
        if child != ".git" and _is_folder(top / name):
            yield from _files_under(top, name)
        else:
            yield name


def _is_folder(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir()
