"""Worktrees: listing, making and removing them, and changing their files without losing anyone's work."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from decapod_git.git import branches, history, refs
from decapod_git.git.process import GitError, Worktree
from decapod_git.git.repo import Repo


class Listed(NamedTuple):
    path: Path
    head: str | None
    branch: str | None
    git_dir: Path
    lock: str | None


def listing(repo: Repo) -> list[Listed]:
    """Every worktree whose folder exists, the main one first."""
    found = []
    for number, block in enumerate(filter(None, repo.git("worktree", "list", "--porcelain", "-z").split("\0\0"))):
        fields = dict(line.partition(" ")[::2] for line in block.split("\0"))
        path = Path(fields["worktree"]) if number else repo.primary
        if path is None or "bare" in fields or not (path / ".git").exists():
            continue
        git_dir = git_dir_of(path) if number else repo.common_dir
        head = fields.get("HEAD", "")
        branch = branches.name_of(fields.get("branch", ""))
        found.append(Listed(path, head if head.strip("0") else None, branch, git_dir, fields.get("locked")))
    return found


def git_dir_of(linked: Path) -> Path:
    return (linked / os.fsdecode((linked / ".git").read_bytes()).removeprefix("gitdir: ").rstrip("\n")).resolve()


def add(repo: Repo, path: Path, branch: str, start: str | None) -> None:
    """Check out `branch` at `path`, making it at `start` if that is given."""
    target = ["--no-track", "-b", branch, "--", str(path), start] if start else ["--", str(path), branch]
    # --force takes over the registration of a folder that someone deleted.
    Worktree(repo.path).git("worktree", "add", "--quiet", "--force", *target)


def add_submodules(path: Path) -> None:
    if (path / ".gitmodules").exists():
        Worktree(path).git("submodule", "update", "--init", "--recursive", env={"GIT_TERMINAL_PROMPT": "0"})


def remove(repo: Repo, path: Path) -> None:
    """The caller has checked for unsaved work. Git would refuse on ignored files' behalf, and for any submodule."""
    Worktree(repo.common_dir).git("worktree", "remove", "--force", "--force", "--", str(path), detached=True)


def repair(repo: Repo, folder: Path) -> list[str]:
    """Reconnect the worktrees in `folder` after the repository has moved. Gives those that needed it."""
    adrift = [
        str(link.parent) for link in folder.glob("*/.git") if link.is_file() and not git_dir_of(link.parent).exists()
    ]
    return adrift if adrift and repo.git_or_none("worktree", "repair", *adrift) is not None else []


def start_branch(path: Path, branch: str) -> None:
    Worktree(path).git("switch", "--quiet", "--create", branch)


def uncommitted(path: Path, *, every_file: bool = False) -> dict[str, bool]:
    """Path -> whether git tracks it, for all that is changed, staged, or new and not ignored."""
    options = (
        "--porcelain",
        "-z",
        "--no-renames",
        f"--untracked-files={'all' if every_file else 'normal'}",
        "--ignore-submodules=none",
    )
    return {entry[3:]: not entry.startswith("??") for entry in Worktree(path).git_fields("status", *options)}


def has_any(repo: Repo, glob: str) -> bool:
    """Whether a file that is not ignored matches, or lies under a match."""
    return bool(files_under(repo, [f":(glob){glob}", f":(glob){glob}/**"]))


def files_under(repo: Repo, pathspecs: Sequence[str]) -> list[str]:
    return repo.git_fields("ls-files", "--cached", "--others", "--exclude-standard", "-z", "--", *pathspecs)


def changed_since(repo: Repo, commit: str | None) -> list[str]:
    """The files here that are untracked, or new or different since that commit. All, if it is unknown."""
    since = commit if commit and repo.objects.has_commit(commit) else repo.empty_tree
    changed = repo.git_fields("diff-index", "--name-only", "--diff-filter=d", "-z", since, "--")
    return changed + repo.git_fields("ls-files", "--others", "--exclude-standard", "-z")


def tracked(path: Path, names: Sequence[str]) -> set[str]:
    return set(Worktree(path).git_fields("ls-files", "-z", "--", *(f":(literal){name}" for name in names)))


def obstacle(repo: Repo, checkout: Listed, old: str, new: str) -> str | None:
    """Why `advance` would fail or overwrite something; None if it is safe."""
    worktree = Worktree(checkout.path)
    if worktree.git_or_none("rev-parse", "--quiet", "--verify", "MERGE_HEAD"):
        return "a merge is under way there"
    # A landing that was killed may still be writing files.
    refs.past_locks(
        repo,
        lambda: worktree.git("read-tree", "-m", "--dry-run", "HEAD", "HEAD", detached=True) if checkout.head else None,
        None,
        [],
    )
    # Git overwrites ignored files without a word.
    added = [change.path for change in history.changes(repo, old, new) if change.old is None]
    if present := [name for name in added if (checkout.path / name).is_file()]:
        known = tracked(checkout.path, present)
        if untracked := [name for name in present if name not in known]:
            return f"the untracked file {untracked[0]} would be overwritten"
    worktree.attempt("update-index", "-q", "--refresh", detached=True)
    try:
        _read_tree(repo, checkout.path, "--dry-run", old, new)
    except GitError as error:
        return error.stderr.removeprefix("error: ")
    return None


def _read_tree(repo: Repo, path: Path, *args: str) -> None:
    refs.past_locks(repo, lambda: Worktree(path).git("read-tree", "-m", "-u", *args, detached=True), None, [])


def advance(repo: Repo, path: Path, old: str, new: str) -> None:
    """Carry the index and files from one commit to another, keeping local changes."""
    _read_tree(repo, path, old, new)


def is_rebasing(checkout: Listed, branch: str) -> bool:
    names = [checkout.git_dir / folder / "head-name" for folder in ("rebase-merge", "rebase-apply")]
    return any(name.exists() and os.fsdecode(name.read_bytes()).strip() == branches.HEADS + branch for name in names)


def unseen_work(path: Path, generated: Sequence[str], since: float) -> list[str]:
    """What deleting the folder would destroy though `git status` passes over it. `generated` were made by `since`."""
    worktree = Worktree(path)
    flagged = [e[2:] for e in worktree.git_fields("ls-files", "-v", "-z") if e[0] in "hsS" and (path / e[2:]).is_file()]
    found = [n for n in flagged if worktree.git("hash-object", "--", n) != worktree.git("rev-parse", f":0:{n}")]
    if generated:
        others = worktree.git_fields(
            "ls-files", "--others", "--exclude-standard", "-z", "--", *(f":(literal){n}" for n in generated)
        )
        found += [name for name in others if (path / name).lstat().st_mtime > since]
    if (path / ".gitmodules").exists():
        unpushed = "git rev-list -1 HEAD --branches --not --remotes --tags"
        script = f'test -z "$({unpushed})" || echo "unpushed commits in $displaypath"'
        found += worktree.git("submodule", "foreach", "--quiet", "--recursive", script).splitlines()
    return found


def commit(path: Path, message: str, only: Sequence[str] = (), leave: Sequence[str] = ()) -> None:
    """Commit the files named in `only`, or else everything but `leave`. The hooks run."""
    worktree = Worktree(path)
    if only:
        worktree.git("add", "--force", "--sparse", "--", *only)
    else:
        worktree.git("add", "--all", "--", ".", *(f":(exclude,literal){name}" for name in leave))
    worktree.git("commit", "--quiet", "--file=-", *(["--only", "--", *only] if only else []), stdin=message.encode())


def merge_in(path: Path, commit: str, message: str) -> list[str]:
    """Merge into the checked-out branch. Gives the conflicted files, which are left to be resolved."""
    worktree = Worktree(path)
    try:
        worktree.git("merge", "--quiet", "--ff", "--no-edit", "-m", message, commit)
    except GitError:
        if conflicts := unmerged(path):
            return conflicts
        raise
    return []


def unmerged(path: Path) -> list[str]:
    return Worktree(path).git_fields("diff", "--name-only", "--diff-filter=U", "-z")


def staged_blob(repo: Repo, name: str) -> str | None:
    """The id of a file in the index that is about to be committed."""
    return repo.git_or_none("rev-parse", "--quiet", "--verify", f":{name}")


def with_conflict_markers(path: Path) -> list[str]:
    """The unmerged files that nobody has resolved yet."""
    files = [name for name in unmerged(path) if (path / name).is_file()]
    return [name for name in files if re.search(rb"^<{7} ", (path / name).read_bytes(), re.MULTILINE)]
