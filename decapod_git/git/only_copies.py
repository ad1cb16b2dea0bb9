"""Asking git which files and commits it could give back, and which it could not."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from decapod_git.git.process import Worktree


def is_git_dir(names: Sequence[str]) -> bool:
    """Whether a folder with these entries is a bare repository or a `.git`."""
    return "HEAD" in names and "objects" in names and "refs" in names


def tracked_files(checkout: Path) -> list[str]:
    return Worktree(checkout).git_fields("ls-files", "-z")


def unchanged_files(checkout: Path, tree: str, scratch_index: Path) -> set[str]:
    """The files on disk that are as that tree has them. The checkout's own index is not used."""
    worktree = Worktree(checkout)
    worktree.env["GIT_INDEX_FILE"] = str(scratch_index)
    scratch_index.with_name(f"{scratch_index.name}.lock").unlink(missing_ok=True)
    try:
        worktree.git("read-tree", "--no-recurse-submodules", tree)
        worktree.attempt("update-index", "-q", "--refresh")
        changed = worktree.git_fields("diff-files", "--name-only", "-z")
        return set(worktree.git_fields("ls-files", "-z")) - set(changed)
    finally:
        scratch_index.unlink(missing_ok=True)


def remove_empty_folders(top: Path, names: Sequence[str]) -> None:
    """Remove the folders above those files, and below `top`, that hold nothing any more."""
    folders = {folder for name in names for folder in Path(name).parents[:-1]}
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            (top / folder).rmdir()


def is_on_a_ref(worktree: Worktree, commit: str) -> bool:
    """Whether a branch, tag or remote-tracking branch has the commit. False if it is not here."""
    return _is_reached(worktree, commit, "--branches", "--tags", "--remotes")


def is_pushed(worktree: Worktree, commit: str) -> bool:
    return _is_reached(worktree, commit, "--remotes")


def _is_reached(worktree: Worktree, commit: str, *refs: str) -> bool:
    return worktree.git_or_none("rev-list", "-1", commit, "--not", *refs, "--") == ""


def has_stash(git_dir: Path) -> bool:
    return bool(_in_git_dir(git_dir, "for-each-ref", "refs/stash"))


def unpushed_commits(git_dir: Path, *, is_submodule: bool) -> list[str]:
    """The commits that none of the repository's remotes is known to have, newest first."""
    if is_submodule:
        # A submodule is often pinned to a tag of its upstream that is on no branch.
        revisions = ["--all", "--not", "--remotes", "--tags"]
    else:
        revisions = ["--all", "--not", "--remotes"]
    return _in_git_dir(git_dir, "rev-list", *revisions).split()


def _in_git_dir(git_dir: Path, *args: str) -> str:
    # Without a work tree, git would try to enter the one in core.worktree, which may be gone.
    return Worktree(git_dir).git("--git-dir=.", "--work-tree=.", *args)
