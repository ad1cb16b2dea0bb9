"""Git's records of linked worktrees, including those whose folders were deleted or moved."""

import os
from pathlib import Path

from msgspec import Struct

from decapod_git.git import branches
from decapod_git.git.primary_checkout import link_target as link_target
from decapod_git.git.process import Worktree
from decapod_git.git.repo import Repo


class Registration(Struct, frozen=True):
    """`git_dir` is the record, under .git/worktrees. `path` is where it says the files are."""

    git_dir: Path
    path: Path

    @property
    def is_present(self) -> bool:
        return os.path.lexists(self.path / ".git")

    @property
    def is_locked(self) -> bool:
        return (self.git_dir / "locked").exists()

    def head(self) -> str | None:
        return self._ask("rev-parse", "--quiet", "--verify", "HEAD^{commit}")

    def branch(self) -> str | None:
        return branches.name_of(self._ask("symbolic-ref", "--quiet", "HEAD") or "")

    def _ask(self, *args: str) -> str | None:
        return Worktree(self.git_dir).git_or_none("--git-dir=.", "--work-tree=.", *args)


def read(repo: Repo) -> list[Registration]:
    """It starts no git, so `status` can afford it."""
    return read_in(repo.common_dir)


def read_in(common_dir: Path) -> list[Registration]:
    found = []
    for record in sorted(common_dir.glob("worktrees/*/gitdir")):
        try:
            link = os.fsdecode(record.read_bytes()).rstrip("\n")
        except FileNotFoundError:  # it is being removed
            continue
        if link:
            path = Path(os.path.normpath(record.parent / link)).parent
            found.append(Registration(record.parent, path))
    return found


def disconnected_at(repo: Repo, registration: Registration) -> Path | None:
    """Where the worktree is now, if moving the repository has broken its link."""
    candidates = [registration.path]
    if not registration.is_present:
        # One that was inside the repository, or beside it, may have moved along with it.
        parts = registration.path.parts
        tops = (repo.base, repo.base.parent)
        starts = range(1, len(parts))
        candidates = [top.joinpath(*parts[start:]) for top in tops for start in starts]
    for folder in candidates:
        target = link_target(folder)
        if target and target.name == registration.git_dir.name and not target.exists():
            return folder
    return None


def disconnected(repo: Repo) -> dict[Path, Registration]:
    """The worktrees that `reconnect` can mend, by where they are now."""
    found = {}
    for registration in read(repo):
        if folder := disconnected_at(repo, registration):
            found[folder] = registration
    return found


def reconnect(repo: Repo) -> list[Path]:
    """Mend the links that moving the repository broke. Gives the worktrees that work again."""
    folders = list(disconnected(repo))
    if not folders:
        return []
    Worktree(repo.base).attempt("worktree", "repair", *map(str, folders))
    repo.drop_answers()
    still_broken = disconnected(repo)
    return [folder for folder in folders if folder not in still_broken]


def is_deleted(repo: Repo, registration: Registration) -> bool:
    """A lock is how git is told that a worktree is only away, as on a drive that is not mounted."""
    if registration.is_present or registration.is_locked:
        return False
    return disconnected_at(repo, registration) is None


def remove(registration: Registration) -> None:
    """Remove this record alone. `git worktree prune` would take every tool's."""
    import shutil  # it is slow to load, and most commands only read

    shutil.rmtree(registration.git_dir)
