"""Finding the checkout that a person works in, where git itself does not say."""

import os
from pathlib import Path
from typing import Protocol

from decapod_git import files

# A worktree whose git folder has this file is some agent's workspace.
WORKSPACE_MARKER = "decapod-workspace.json"
_LINK_PREFIX = "gitdir: "
_RECORD = "main-worktree"


class _Repo(Protocol):
    """What this needs of `Repo`, which asks the questions."""

    path: Path
    common_dir: Path
    has_worktree: bool

    @property
    def config(self) -> dict[str, str]: ...
    @property
    def private_dir(self) -> Path: ...
    @property
    def is_linked(self) -> bool: ...
    def config_is_true(self, key: str) -> bool: ...
    def git(self, *args: str) -> str: ...
    def git_or_none(self, *args: str) -> str | None: ...


def link_target(folder: Path) -> Path | None:
    """The git folder that a `.git` file in this folder names, if there is such a file."""
    try:
        link = os.fsdecode((folder / ".git").read_bytes())
    except OSError:
        return None
    if not link.startswith(_LINK_PREFIX):
        return None
    return folder / link.removeprefix(_LINK_PREFIX).rstrip("\n")


def _main_setting(repo: _Repo, key: str, kind: str) -> str | None:
    """With extensions.worktreeConfig, git keeps these where a linked worktree does not see them."""
    own_config = repo.common_dir / "config.worktree"
    if repo.is_linked and own_config.exists():
        return repo.git_or_none("config", f"--file={own_config}", f"--type={kind}", key)
    return None


def is_bare(repo: _Repo) -> bool:
    """Whether the repository is, even when asked from one of its worktrees."""
    if "core.bare" in repo.config:
        return repo.config_is_true("core.bare")
    return _main_setting(repo, "core.bare", "bool") == "true"


def _opens(folder: Path, git_dir: Path) -> bool:
    return (link_target(folder) or folder / ".git").resolve() == git_dir.resolve()


def main_worktree(repo: _Repo) -> Path | None:
    """Its top, as seen from a linked worktree or from inside the git folder."""
    if is_bare(repo):
        return None
    # A submodule's git folder lives apart from its files, and names them in core.worktree.
    if named := repo.config.get("core.worktree"):
        return (repo.common_dir / named).resolve()
    if repo.common_dir.name == ".git" and not (repo.private_dir / _RECORD).exists():
        return repo.common_dir.parent.resolve()
    if named := _main_setting(repo, "core.worktree", "path"):
        return (repo.common_dir / named).resolve()
    for folder in (*_remembered(repo), *repo.path.parents, repo.common_dir.parent):
        if _opens(folder, repo.common_dir):
            return folder
    return None


def _remembered(repo: _Repo) -> list[Path]:
    try:
        return [Path(os.fsdecode((repo.private_dir / _RECORD).read_bytes()))]
    except OSError:
        return []


def remember(repo: _Repo) -> None:
    """After --separate-git-dir, git keeps no record of where the main worktree is."""
    if repo.is_linked or not repo.has_worktree or "core.worktree" in repo.config:
        return
    if link_target(repo.path) and _remembered(repo) != [repo.path]:
        files.replace_file(repo.private_dir / _RECORD, os.fsencode(repo.path))


def _peoples_worktrees(repo: _Repo) -> dict[Path, str]:
    """Path -> the ref that it has open, for those that are not workspaces. The oldest is first."""
    if not (repo.common_dir / "worktrees").is_dir():
        return {}
    found = []
    for block in repo.git("worktree", "list", "--porcelain", "-z").split("\0\0")[1:-1]:
        fields = dict(line.partition(" ")[::2] for line in block.split("\0"))
        path = Path(fields["worktree"])
        git_dir = link_target(path)
        if git_dir is None or fields.get("locked") == "initializing":
            continue
        if (git_dir / "commondir").exists() and not (git_dir / WORKSPACE_MARKER).exists():
            made = (git_dir / "commondir").stat().st_mtime
            found.append((made, path, fields.get("branch", "")))
    return {path: ref for _, path, ref in sorted(found)}


def of_default_branch(repo: _Repo) -> Path | None:
    """A bare repository's worktree that has its default branch open, or else is named after it."""
    worktrees = _peoples_worktrees(repo)
    if not worktrees:
        return None
    head = repo.git_or_none(f"--git-dir={repo.common_dir}", "symbolic-ref", "--quiet", "HEAD")
    for default in (head, "refs/heads/main", "refs/heads/master"):
        for path, ref in worktrees.items():
            if ref == default:
                return path
        for path in worktrees:
            if f"refs/heads/{path.name}" == default:
                return path
    return None


def oldest(repo: _Repo) -> Path | None:
    for path, ref in _peoples_worktrees(repo).items():
        if not ref.startswith("refs/heads/task/"):  # its `start` has yet to mark it
            return path
    return None
