"""The files of ours that a clone has outside its worktrees, and which of them can be lost."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from decapod_git import files
from decapod_git.git import only_copies, scratch
from decapod_git.git.repo import Repo
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.proof import checkout
from decapod_git.subsystems.workspace import roots

# In the private folder. What is not named here is kept, such as a person's edits in `replaced`.
_CACHES = (
    "*.lock",
    "branch-move.log",
    "cache",
    "carrying",
    "fetches",
    "forge-rate-limit",
    "heartbeats",
    "last-talk",
    "logs",
    "move.index",
    "notices.json",
    "push-trunk.config",
    "queue",
    "refused",
    "results",
    "runs",
    "shares-by-bundle",
    "starting",
    "submodules",
    "unsent-renewal",
    "working",
)
# These go with the hooks.
_OF_HOOKS = (
    "chained-hooks*",
    "declared",
    "hooks",
    "hooks-path-before",
    "installed-hooks",
    "made-hooks-folder",
    "remove-hooks.sh",
)
# These go with the last workspace.
_OF_WORKSPACES = ("main-worktree", "workspaces-made")
# Each is held for as long as a landing, a fetch, a detached run, a start or a worker's job runs.
_LONG_LOCKS = (
    "land.lock",
    "queue/*.ticket",
    "fetches/*.lock",
    "runs/*/lock",
    "starting/*",
    "working/*",
)


def _private(repo: Repo, patterns: tuple[str, ...]) -> list[Path]:
    return sorted(path for pattern in patterns for path in repo.private_dir.glob(pattern))


def _saved_folder(repo: Repo) -> Path:
    return repo.common_dir / "decapod-saved"


def new_bundle(repo: Repo) -> Path:
    """Where to save the ledger. An earlier purge's bundle is never written over."""
    paths = (_saved_folder(repo) / f"ledger-{number}.bundle" for number in count(1))
    return next(path for path in paths if not path.exists())


def sorted_out(repo: Repo) -> tuple[list[Path], list[Path]]:
    """The caches, and the files that have to be kept."""
    caches = _private(repo, _CACHES)
    known = {*caches, *_private(repo, _OF_HOOKS + _OF_WORKSPACES)}
    kept = [path for path in _private(repo, ("*",)) if path not in known and not _is_empty(path)]
    kept += sorted(_saved_folder(repo).glob("*"))
    if checkout.folder_of(repo).exists():
        caches.append(checkout.folder_of(repo))
    return caches, kept


def _is_empty(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def has_agent_settings(repo: Repo) -> bool:
    """Whether `agents install` has yet to be undone."""
    return bool(_private(repo, ("agent-settings/*",)))


def held_lock(repo: Repo) -> Path | None:
    """A lock that shows a command at work, if there is one."""
    for lock in [*_private(repo, _LONG_LOCKS), *checkout.folder_of(repo).glob("*/*.lock")]:
        with files.locked_if_free(lock, create=False) as is_free:
            if not is_free and lock.exists():
                return lock
    return None


def remove_caches(repo: Repo) -> None:
    for path in _private(repo, _CACHES):
        scratch.remove(path)
    linked_git_dirs = list(repo.common_dir.glob("worktrees/*/"))
    for git_dir in (repo.common_dir, *linked_git_dirs):
        marker.void_ticket(git_dir)
    if not any(map(marker.read, linked_git_dirs)):
        for path in _private(repo, _OF_WORKSPACES):
            scratch.remove(path)
    ref_folders = repo.common_dir.glob("refs/decapod*")
    for folder in (*_private(repo, ("*",)), repo.private_dir, *ref_folders):
        with suppress(OSError):  # only an empty one goes
            folder.rmdir()
    _remove_empty_root(repo)


def _remove_empty_root(repo: Repo) -> None:
    """Only the default one: a person may have made any other."""
    if repo.main_worktree is None:
        return
    ignore_file = repo.main_worktree / roots.DEFAULT / ".gitignore"
    if list(ignore_file.parent.glob("*")) != [ignore_file]:
        return
    if ignore_file.read_bytes() not in (roots.IGNORE_ALL, roots.RELEASED_IGNORE_ALL):
        return
    if f"{roots.DEFAULT}/.gitignore" not in only_copies.tracked_files(repo.main_worktree):
        ignore_file.unlink()
        ignore_file.parent.rmdir()
