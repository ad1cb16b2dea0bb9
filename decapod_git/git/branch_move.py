"""Moving a branch together with the checkouts that have it open, so that no kill parts them."""

import os
import shlex
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from decapod_git import files
from decapod_git.git import branches, refs, worktrees
from decapod_git.git.process import GitError, Worktree, nul_terminated, text_of
from decapod_git.git.repo import Repo

# A lock file of git's that appeared this soon after a step began is taken for that step's.
_EARLIEST_LOCK_SECONDS = -0.1
_LATEST_LOCK_SECONDS = 2
_STALE_LOCK_SECONDS = 2


class Move(msgspec.Struct, frozen=True):
    """It is on record for as long as it is under way. `old` is None for a new branch."""

    branch: str
    old: str | None
    new: str


def _record(repo: Repo) -> Path:
    return repo.private_dir / "branch-move.json"


def is_unfinished(repo: Repo) -> bool:
    return _record(repo).exists()


def _checkouts(repo: Repo, branch: str) -> list[worktrees.Listed]:
    return [one for one in worktrees.listing(repo) if one.branch == branch]


def _script(repo: Repo, move: Move, reason: str) -> str:
    """Files first, then the ref. If a step fails, the trap takes the files back."""
    old_tree = move.old or repo.empty_tree
    record = str(_record(repo))
    lines = ["set -e"]
    undo = []
    for checkout in _checkouts(repo, move.branch):
        read_tree = ["git", "-C", str(checkout.path), "read-tree", "-m", "-u"]
        undo.append(shlex.join([*read_tree, move.new, old_tree]))
        lines.append(shlex.join([*read_tree, old_tree, move.new]))
        lines.append(shlex.join(["trap", "; ".join(undo), "EXIT"]))
        lines.append(shlex.join(["touch", record]))
    update_ref = ["git", "-c", "core.fsync=reference", "update-ref", "--no-deref", "-m", reason]
    ref = branches.HEADS + move.branch
    lines.append(shlex.join([*update_ref, ref, move.new, move.old or repo.zero]))
    lines.append("trap - EXIT")
    lines.append(shlex.join(["rm", "-f", record]))
    return "\n".join(lines)


def _run_detached(repo: Repo, script: str, lock: int) -> None:
    # A pipe would break when we are killed, and take git with it.
    with (repo.private_dir / "branch-move.log").open("w+b") as log:
        status = subprocess.call(
            ["/bin/sh", "-c", script],
            cwd=repo.path,
            env=Worktree(repo.path).env,
            stdin=lock,  # so the lock is held until the script ends, even if we end first
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        if status:
            log.seek(0)
            raise GitError("read-tree or update-ref", text_of(log.read()))


def run(repo: Repo, move: Move, reason: str, lock: int) -> bool:
    """False if the branch was no longer at `old`. `lock` is the descriptor that keeps others out.

    Ask `checkouts.obstacle` first: this overwrites ignored files.
    """
    script = _script(repo, move, reason)

    def attempt() -> None:
        files.replace_file(_record(repo), msgspec.json.encode(move))
        _run_detached(repo, script, lock)

    try:
        refs.past_locks(repo, attempt, None, [])
    except GitError:
        take_back_unfinished(repo)
        if repo.commit_of(branches.HEADS + move.branch) == move.old:
            raise
        return False
    return True


def take_back_unfinished(repo: Repo) -> list[Path]:
    """Undo what an interrupted move did to files and indexes. Gives the checkouts that it changed.

    The caller holds the lock that `run` was given.
    """
    record = _record(repo)
    try:
        move = msgspec.json.decode(record.read_bytes(), type=Move)
    except FileNotFoundError:
        return []
    except msgspec.DecodeError:  # the machine stopped before it was on disk
        record.unlink()
        return []
    checkouts = _checkouts(repo, move.branch)
    _remove_own_locks(repo, move, checkouts, record.stat().st_mtime)
    mended = [checkout.path for checkout in checkouts if _take_back(repo, checkout, move)]
    record.unlink()
    return mended


def _remove_own_locks(
    repo: Repo, move: Move, checkouts: Sequence[worktrees.Listed], step_began: float
) -> None:
    locks = [
        repo.common_dir / f"{branches.HEADS}{move.branch}.lock",
        repo.common_dir / "reftable/tables.list.lock",
    ]
    for checkout in checkouts:
        locks += [checkout.git_dir / "index.lock", checkout.git_dir / "HEAD.lock"]
    for lock in locks:
        with suppress(FileNotFoundError):
            made = lock.stat().st_mtime
            if not _EARLIEST_LOCK_SECONDS <= made - step_began <= _LATEST_LOCK_SECONDS:
                continue
            age = max(0, time.time() - made)
            time.sleep(max(0, _STALE_LOCK_SECONDS - age))
            # A `git commit` that waits for its editor has written to its lock.
            holds_nothing_else = lock.read_bytes().strip() in (b"", move.new.encode())
            if holds_nothing_else and lock.stat().st_mtime == made:
                lock.unlink()


def _differing(worktree: Worktree, *command: str) -> set[str]:
    return set(worktree.git_fields(*command, "--name-only", "--no-renames", "-z"))


def _take_back(repo: Repo, checkout: worktrees.Listed, move: Move) -> bool:
    """Path by path, and only where the content is the move's, so that a person's work stays."""
    worktree = Worktree(checkout.path)
    old = move.old or repo.empty_tree
    names = _differing(worktree, "diff-tree", "-r", old, move.new)
    names -= _differing(worktree, "diff-tree", "-r", old, checkout.head or repo.empty_tree)
    if not names:
        return False
    staged = names - _differing(worktree, "diff-index", "--cached", move.new)
    unstaged = names - _differing(worktree, "diff-index", "--cached", old)
    if staged:
        pathspecs = b"\0".join(os.fsencode(f":(literal){name}") for name in staged)
        from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
        worktree.git("reset", "--quiet", old, *from_stdin, stdin=pathspecs, detached=True)
    from decapod_git.git import only_copies

    ours = staged | unstaged
    as_new = only_copies.unchanged_files(checkout.path, move.new, repo.private_dir / "move.index")
    written = [name for name in ours & as_new if not _is_folder(checkout.path / name)]
    for name in written:
        (checkout.path / name).unlink(missing_ok=True)
    only_copies.remove_empty_folders(checkout.path, written)
    tracked = ours.intersection(only_copies.tracked_files(checkout.path))
    absent = [name for name in tracked if not os.path.lexists(checkout.path / name)]
    # Without --force this overwrites nothing.
    listed = nul_terminated(absent)
    worktree.attempt("checkout-index", "--index", "-z", "--stdin", stdin=listed, detached=True)
    worktree.attempt("update-index", "-q", "--refresh", detached=True)
    return bool(staged or written or absent)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
