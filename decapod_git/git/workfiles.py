"""Looking at a worktree's files and index."""

import re
from collections.abc import Sequence
from pathlib import Path

from decapod_git.git.process import Worktree
from decapod_git.git.repo import Repo

# How `git ls-files -v` tags a file that is marked assume-unchanged or skip-worktree.
_UNWATCHED_TAGS = ("h", "s", "S")


def uncommitted(
    path: Path, *, every_file: bool = False, every_submodule: bool = True
) -> dict[str, bool]:
    """Path -> whether git tracks it, for all that is changed, staged, or new and not ignored.

    Without `every_submodule`, a submodule's `ignore` setting holds, as it does for `git status`.
    """
    untracked = "all" if every_file else "normal"
    options = ["--no-renames", f"--untracked-files={untracked}"]
    if every_submodule:
        options.append("--ignore-submodules=none")
    entries = Worktree(path).git_fields("status", "--porcelain", "-z", *options)
    return {entry[3:]: not entry.startswith("??") for entry in entries}


def with_work_inside(path: Path, names: Sequence[str]) -> list[str]:
    """Those of the names that are repositories with uncommitted work of their own."""
    inner = [name for name in names if (path / name / ".git").exists()]
    return [name for name in inner if uncommitted(path / name, every_submodule=False)]


def has_any(repo: Repo, glob: str) -> bool:
    """Whether the glob matches, from the top, any file that is not ignored."""
    from decapod_git import globs

    candidates = files_under(repo, globs.rough_pathspecs([glob]))
    return bool(globs.select([glob], candidates))


def files_under(repo: Repo, pathspecs: Sequence[str]) -> list[str]:
    """The files that are tracked, or not ignored."""
    options = ("--cached", "--others", "--exclude-standard", "-z")
    return repo.git_fields("ls-files", *options, "--", *pathspecs)


def changed_since(repo: Repo, commit: str | None) -> list[str]:
    """The files that are untracked, or new or changed since that commit. All, if it is unknown."""
    if not commit or not repo.objects.has_commit(commit):
        commit = repo.empty_tree
    changed = repo.git_fields("diff-index", "--name-only", "--diff-filter=d", "-z", commit, "--")
    return changed + repo.git_fields("ls-files", "--others", "--exclude-standard", "-z")


def _literally(names: Sequence[str]) -> list[str]:
    return [f":(literal){name}" for name in names]


def tracked(path: Path, names: Sequence[str]) -> set[str]:
    """The tracked files at or under these names."""
    return set(Worktree(path).git_fields("ls-files", "-z", "--", *_literally(names)))


def edited_while_unwatched(worktree: Worktree) -> list[str]:
    """The edits that `git status` has been told to pass over."""
    edited = []
    for entry in worktree.git_fields("ls-files", "-v", "-z"):
        tag, _, name = entry.partition(" ")
        if tag not in _UNWATCHED_TAGS or not (worktree.path / name).is_file():
            continue
        if worktree.git("hash-object", "--", name) != worktree.git("rev-parse", f":0:{name}"):
            edited.append(name)
    return edited


def unmerged(path: Path) -> list[str]:
    return Worktree(path).git_fields("diff", "--name-only", "--diff-filter=U", "-z")


def staged_blob(repo: Repo, name: str) -> str | None:
    """The id of a file in the index that is about to be committed."""
    return repo.git_or_none("rev-parse", "--quiet", "--verify", f":{name}")


def with_conflict_markers(path: Path) -> list[str]:
    """The unmerged files that nobody has resolved yet."""
    unresolved = []
    for name in unmerged(path):
        file = path / name
        if file.is_file() and re.search(rb"^<{7} ", file.read_bytes(), re.MULTILINE):
            unresolved.append(name)
    return unresolved
