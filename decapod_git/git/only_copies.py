"""Asking git which files and commits it could give back, and which it could not."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from decapod_git.git import history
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


def untracked_paths(checkout: Path) -> list[str]:
    """All that git does not track, ignored or not. A folder of nothing else is listed once."""
    names = Worktree(checkout).git_fields("ls-files", "--others", "--directory", "-z")
    return [name.rstrip("/") for name in names]


def unignored_files(checkout: Path) -> set[str]:
    """The untracked files that no ignore rule covers."""
    return set(Worktree(checkout).git_fields("ls-files", "--others", "--exclude-standard", "-z"))


def ignored_folders(checkout: Path, folders: Collection[Path]) -> set[Path]:
    """Those that an ignore rule covers as a whole. They are given from the checkout's top."""
    if not folders:
        return set()
    listed = b"".join(b"./" + os.fsencode(folder) + b"/\0" for folder in folders)
    asked = Worktree(checkout).attempt("check-ignore", "--no-index", "-z", "--stdin", stdin=listed)
    return {Path(os.fsdecode(name)) for name in asked.stdout.split(b"\0")[:-1]}


def submodule_paths(checkout: Path) -> list[str]:
    entries = Worktree(checkout).git_fields("ls-files", "--stage", "-z")
    return [entry.partition("\t")[2] for entry in entries if history.is_submodule(entry)]


def submodule_git_dirs(git_dir: Path) -> list[Path]:
    """The repositories of a checkout's submodules at every depth, checked out or not."""
    found = []
    for folder, subfolders, names in os.walk(git_dir / "modules"):
        if is_git_dir(subfolders + names):
            subfolders.clear()
            found += [Path(folder), *submodule_git_dirs(Path(folder))]
    return found


def is_on_a_ref(git_dir: Path, commit: str, *, but_for_branch: str | None = None) -> bool:
    """Whether a branch, tag or remote-tracking branch has the commit."""
    refs = ["--branches", "--tags", "--remotes"]
    if but_for_branch:
        refs.insert(0, f"--exclude={but_for_branch}")
    return not _in_git_dir(git_dir, "rev-list", "-1", commit, "--not", *refs, "--")


def has_stash(git_dir: Path) -> bool:
    return bool(_in_git_dir(git_dir, "for-each-ref", "refs/stash"))


def staged_files(git_dir: Path) -> list[str]:
    """What the index alone holds. It needs no work tree."""
    if not (git_dir / "index").exists():
        return []
    options = ("--cached", "--name-only", "--diff-filter=d", "--ignore-submodules", "-z")
    return _in_git_dir(git_dir, "diff", *options).split("\0")[:-1]


def is_midway(git_dir: Path) -> bool:
    """Whether a rebase or merge has set commits or changes aside, to apply them later."""
    names = ("rebase-merge", "rebase-apply", "MERGE_AUTOSTASH")
    return any((git_dir / name).exists() for name in names)


def unpushed_commits(git_dir: Path) -> set[str]:
    """The commits of local branches that no remote-tracking branch has."""
    return set(_in_git_dir(git_dir, "rev-list", "--branches", "--not", "--remotes", "--").split())


def has_unpushed_commits(git_dir: Path) -> bool:
    """Whether the repository has a commit that none of its remotes is known to have."""
    unpushed = ("rev-list", "--all", "--not", "--remotes")
    if _in_git_dir(git_dir, *unpushed, "--tags"):
        return True
    only_tagged = set(_in_git_dir(git_dir, *unpushed).split())
    if not only_tagged:
        return False
    # Git does not record which tags a remote has, but the reflog says what was made here.
    if not _in_git_dir(git_dir, "for-each-ref", "--count=1", "refs/remotes"):
        return True
    reflog = _in_git_dir(git_dir, "log", "--walk-reflogs", "--all", "--format=%H %gs")
    for entry in reflog.splitlines():
        commit, _, action = entry.partition(" ")
        if commit in only_tagged and not action.startswith(("clone:", "checkout:")):
            return True
    return False


def _in_git_dir(git_dir: Path, *args: str) -> str:
    # Without a work tree, git would try to enter the one in core.worktree, which may be gone.
    return Worktree(git_dir).git("--git-dir=.", "--work-tree=.", *args)
