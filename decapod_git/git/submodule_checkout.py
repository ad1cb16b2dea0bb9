"""Checking out a worktree's submodules. One that cannot be had is reported, and stops nothing."""

import shlex
import shutil
from contextlib import closing
from pathlib import Path

from decapod_git.errors import Fault
from decapod_git.git import submodules, transport, workfiles
from decapod_git.git.process import Worktree
from decapod_git.git.repo import Repo
from decapod_git.git.submodules import Stores, Submodule
from decapod_git.text import one_line

_FROM_THIS_CLONE = ("-c", "protocol.file.allow=always")
_CAUSE_WIDTH = 300


def update(path: Path, before: str | None = None) -> list[str]:
    """Gives a sentence for each submodule that was left as it was.

    With `before`, the commit that a merge began on, only what the merge changed is followed.
    """
    if not (path / ".gitmodules").is_file():
        return []
    with closing(Repo(path)) as repo:
        return _update_all(repo, Stores.of_clone(repo), before)


def _update_all(repo: Repo, stores: Stores, before: str | None) -> list[str]:
    problems = []
    for module in submodules.of(repo, repo):
        try:
            problems += _update_one(repo, stores.inside(module), module, before)
        except Fault as fault:
            problems.append(_sentence(repo, module, fault))
    return problems


def _sentence(repo: Repo, module: Submodule, fault: Fault) -> str:
    command = ["git", "-C", str(repo.path), "submodule", "update", "--init", "--checkout"]
    again = shlex.join([*command, "--recursive", "--", module.folder])
    return (
        f"The submodule {module.folder} could not be checked out at {module.commit[:12]}. "
        f"If the work needs it, run `{again}` once this is put right: "
        f"{one_line(fault.message, _CAUSE_WIDTH)}"
    )


def _update_one(repo: Repo, stores: Stores, module: Submodule, before: str | None) -> list[str]:
    top = repo.path / module.folder
    was = None
    if before:
        was = repo.git_or_none("rev-parse", "--quiet", "--verify", f"{before}:{module.folder}")
    if was == module.commit:
        return []
    if before and (top / ".git").exists():
        # Left behind, it would look like a change, and the next commit would undo the trunk's.
        head = Worktree(top).git("rev-parse", "HEAD")
        try:
            _move(repo, stores, module)
        except Fault:
            if head == was:
                _empty_if_untouched(top)
            raise
        was = head
    elif module.url:
        was = None
        _clone(repo, stores, module, module.url)
    else:
        return []
    with closing(Repo(top)) as inner:
        return _update_all(inner, stores, was)


def _move(repo: Repo, stores: Stores, module: Submodule) -> None:
    with closing(Repo(repo.path / module.folder)) as inner:
        if not submodules.has_commit(inner.git_dir, module.commit):
            _fetch(inner, stores, module.commit)
        options = ("--quiet", "--detach", "--no-overwrite-ignore", "--no-recurse-submodules")
        inner.git("checkout", *options, module.commit)


def _empty_if_untouched(top: Path) -> None:
    """Its commits stay in its git folder, from where `git submodule update` brings it back."""
    if not (top / ".git").is_file() or (top / ".gitmodules").exists():
        return
    inner = Worktree(top)
    if inner.git("status", "--porcelain", "--ignored", "--untracked-files=normal"):
        return
    if not workfiles.edited_while_unwatched(inner):
        shutil.rmtree(top)
        top.mkdir()


def _fetch(inner: Repo, stores: Stores, commit: str) -> None:
    remote = inner.default_remote or "origin"
    try:
        transport.fetch(inner, remote, [f"+refs/heads/*:refs/remotes/{remote}/*"], prune=False)
        if not submodules.has_commit(inner.git_dir, commit):
            transport.fetch(inner, remote, [commit], prune=False)
    except Fault:
        here = stores.having(commit)
        if not here:
            raise
        inner.git(*_FROM_THIS_CLONE, "fetch", "--no-recurse-submodules", str(here[0]), commit)


def _clone(repo: Repo, stores: Stores, module: Submodule, url: str) -> None:
    """As git does; or else from another worktree's copy, which needs no network."""
    try:
        _clone_or_leave_empty(repo, module)
    except Fault:
        here = stores.having(module.commit)
        if not here or "=" in module.name:  # -c cannot give such a key
            raise
        source = ("-c", f"submodule.{module.name}.url={here[0]}")
        _clone_or_leave_empty(repo, module, *_FROM_THIS_CLONE, *source)
        Worktree(repo.path / module.folder).git("config", "--", "remote.origin.url", url)


def _clone_or_leave_empty(repo: Repo, module: Submodule, *settings: str) -> None:
    top = repo.path / module.folder
    git_dir = repo.git_dir / "modules" / module.name
    is_new = not git_dir.exists() and not any(top.glob("*"))
    try:
        transport.update_submodule(repo, module.folder, settings)
    except Fault:
        # A clone that lacks the commit has no files, which git would show as uncommitted work.
        if is_new:
            shutil.rmtree(git_dir, ignore_errors=True)
            (top / ".git").unlink(missing_ok=True)
        raise
