"""Looking at a worktree's files and index."""

import re
from collections.abc import Sequence
from pathlib import Path

from decapod_git import globs
from decapod_git.git.process import Worktree
from decapod_git.git.repo import Repo


def uncommitted(path: Path, *, every_file: bool = False) -> dict[str, bool]:
    """Path -> whether git tracks it, for all that is changed, staged, or new and not ignored."""
    options = (
        "--porcelain",
        "-z",
        "--no-renames",
        f"--untracked-files={'all' if every_file else 'normal'}",
        "--ignore-submodules=none",
    )
    return {
        entry[3:]: not entry.startswith("??")
        for entry in Worktree(path).git_fields("status", *options)
    }


def has_any(repo: Repo, glob: str) -> bool:
    """Whether the glob matches, from the top, any file that is not ignored."""
    candidates = files_under(repo, globs.rough_pathspecs([glob]))
    return bool(globs.select([glob], candidates))


def files_under(repo: Repo, pathspecs: Sequence[str]) -> list[str]:
    return repo.git_fields(
        "ls-files", "--cached", "--others", "--exclude-standard", "-z", "--", *pathspecs
    )


def changed_since(repo: Repo, commit: str | None) -> list[str]:
    """The files here that are untracked, or new or different since that commit. All, if it is unknown."""
    since = commit if commit and repo.objects.has_commit(commit) else repo.empty_tree
    changed = repo.git_fields("diff-index", "--name-only", "--diff-filter=d", "-z", since, "--")
    return changed + repo.git_fields("ls-files", "--others", "--exclude-standard", "-z")


def tracked(path: Path, names: Sequence[str]) -> set[str]:
    return set(
        Worktree(path).git_fields("ls-files", "-z", "--", *(f":(literal){name}" for name in names))
    )


def unseen_work(path: Path, generated: Sequence[str], since: float) -> list[str]:
    """What deleting the folder would destroy though `git status` passes over it. `generated` were made by `since`."""
    worktree = Worktree(path)
    flagged = [
        e[2:]
        for e in worktree.git_fields("ls-files", "-v", "-z")
        if e[0] in "hsS" and (path / e[2:]).is_file()
    ]
    found = [
        n
        for n in flagged
        if worktree.git("hash-object", "--", n) != worktree.git("rev-parse", f":0:{n}")
    ]
    if generated:
        others = worktree.git_fields(
            "ls-files",
            "--others",
            "--exclude-standard",
            "-z",
            "--",
            *(f":(literal){n}" for n in generated),
        )
        found += [name for name in others if (path / name).lstat().st_mtime > since]
    if (path / ".gitmodules").exists():
        unpushed = "git rev-list -1 HEAD --branches --not --remotes --tags"
        script = f'test -z "$({unpushed})" || echo "unpushed commits in $displaypath"'
        found += worktree.git("submodule", "foreach", "--quiet", "--recursive", script).splitlines()
    return found


def unmerged(path: Path) -> list[str]:
    return Worktree(path).git_fields("diff", "--name-only", "--diff-filter=U", "-z")


def staged_blob(repo: Repo, name: str) -> str | None:
    """The id of a file in the index that is about to be committed."""
    return repo.git_or_none("rev-parse", "--quiet", "--verify", f":{name}")


def with_conflict_markers(path: Path) -> list[str]:
    """The unmerged files that nobody has resolved yet."""
    files = [name for name in unmerged(path) if (path / name).is_file()]
    return [
        name for name in files if re.search(rb"^<{7} ", (path / name).read_bytes(), re.MULTILINE)
    ]
