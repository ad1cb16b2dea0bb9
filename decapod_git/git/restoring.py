"""Writing the files of a worktree that was deleted or half made. Nothing there is overwritten."""

import os
import re
from pathlib import Path

from decapod_git import files
from decapod_git.git import filters
from decapod_git.git.process import Worktree, nul_terminated
from decapod_git.git.repo import Repo
from decapod_git.git.worktrees import Listed


def bring_back(git_dir: Path, path: Path) -> None:
    """Give a deleted worktree's git folder its files again, at `path`.

    Unlike a new worktree, it keeps its HEAD, what was staged, and its submodules' commits.
    """
    _write_files(git_dir, path)
    files.replace_file(git_dir / "gitdir", os.fsencode(f"{path}/.git\n"))
    # Until this link exists the worktree counts as deleted, so an interrupted run is repeated.
    _link(path, str(git_dir))


def _link(path: Path, git_dir: str) -> None:
    files.replace_file(path / ".git", os.fsencode(f"gitdir: {git_dir}\n"))


def _write_files(git_dir: Path, path: Path) -> None:
    path.mkdir(parents=True, exist_ok=True)
    worktree = Worktree(path)
    worktree.env |= {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(path)}
    _write_absent_files(worktree)
    for name, folder in _submodules(worktree).items():
        module = git_dir / "modules" / name
        inner = path / folder
        is_inside = inner.resolve().is_relative_to(path) and ".." not in Path(name).parts
        if not is_inside or not (module / "index").exists():
            continue
        # The links are relative, as git makes them, so that the repository can be moved.
        setting = ("core.worktree", os.path.relpath(inner, module))
        worktree.git("config", f"--file={module / 'config'}", *setting)
        _write_files(module, inner)
        if not os.path.lexists(inner / ".git"):
            _link(inner, os.path.relpath(module, inner))


def _write_absent_files(worktree: Worktree) -> None:
    absent = worktree.git_fields("ls-files", "--deleted", "-z")
    listed = nul_terminated(absent)
    # It fails for a path that is unmerged or has something in its way, and writes the others.
    worktree.attempt("checkout-index", "-z", "--stdin", stdin=listed, detached=True)
    worktree.attempt("update-index", "-q", "--refresh", detached=True)


def _submodules(worktree: Worktree) -> dict[str, str]:
    """Name -> folder."""
    settings = worktree.git_or_none("config", "--file=.gitmodules", "--list", "-z") or ""
    found = {}
    for setting in settings.split("\0"):
        if match := re.fullmatch(r"submodule\.(?P<name>.+)\.path\n(?P<folder>.+)", setting):
            found[match["name"]] = match["folder"]
    return found


def finish(repo: Repo, half_made: Listed) -> None:
    """Complete a `git worktree add` that was killed while it wrote the files."""
    worktree = Worktree(half_made.path)
    filters.link_state(repo, half_made.git_dir)
    if not (half_made.git_dir / "index").exists():
        (half_made.git_dir / "index.lock").unlink(missing_ok=True)
        worktree.git("read-tree", "--no-recurse-submodules", "HEAD")
        _remove_cut_off_files(worktree)
    _write_absent_files(worktree)
    repo.git("worktree", "unlock", "--", str(half_made.path))


def _remove_cut_off_files(worktree: Worktree) -> None:
    """A file that holds only the beginning of its blob is the one that git was writing."""
    worktree.attempt("update-index", "-q", "--refresh")
    for name in worktree.git_fields("diff-files", "--name-only", "--diff-filter=M", "-z"):
        file = worktree.path / name
        whole = worktree.attempt("cat-file", "--filters", f"HEAD:{name}").stdout
        if file.is_file() and whole.startswith(file.read_bytes()):
            file.unlink()
