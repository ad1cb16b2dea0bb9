"""pre-push: each ref is judged by the commit pushed, and the name that it gets on the remote."""

import os
from collections.abc import Sequence

from decapod_git.commands.hooks.updates import Update
from decapod_git.errors import BadInput, Refusal
from decapod_git.git import branches
from decapod_git.git.repo import Repo
from decapod_git.judge import pushes
from decapod_git.subsystems.audit import override
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import heartbeat


def _is_home(repo: Repo, remote: str) -> bool:
    """Git gives the remote's name, or its URL if it was pushed to by that."""
    if repo.home is None:
        return False
    return remote in (repo.home, repo.config.get(f"remote.{repo.home}.url"))


def _require_admitted(session: Session, remote: str, branch: str, update: Update) -> None:
    judged = pushes.Pushes(session.clone, session.actor, session.notes)
    finding = None
    if pushes.is_protected(session.clone, branch, update.old):
        accepted = session.trunk.remote
        # The remote's own word on its trunk outranks our tracking ref, which anyone here can move.
        if branch == session.trunk.name and remote == session.repo.trunk_remote:
            accepted = update.old
        finding = judged.to_protected(branch, update.old, update.new, accepted)
    elif update.new:
        finding = judged.to_work_branch(branch, update.new)
    if finding:
        raise finding.refusal()


def _check_branch(session: Session, remote: str, branch: str, update: Update) -> None:
    try:
        _require_admitted(session, remote, branch, update)
    except (Refusal, BadInput) as error:
        if not override.use(session.caller, session.notes, "pre-push", update.in_words):
            error.message = f"Not pushed to {branch}. {error.message}"
            raise


def check(session: Session, remote: str, pushed: Sequence[Update], *, sending: bool = True) -> None:
    """The ledger goes ahead of the push, unless that is only planned."""
    of_branches = [update for update in pushed if update.ref.startswith(branches.HEADS)]
    if not of_branches:
        return
    is_home = _is_home(session.repo, remote)
    if is_home:
        session.home.pull()  # a witness or an approver may have spoken since the last sync
        heartbeat.tell_of_losses(session, "push")
    for update in of_branches:
        _check_branch(session, remote, update.ref.removeprefix(branches.HEADS), update)
    if is_home and sending:
        # Git has settled what the outer push will send, so moving those refs would make it fail.
        session.home.push(skip=[update.ref for update in pushed])


def check_for_framework(session: Session) -> None:
    """The pre-commit framework keeps git's stdin, and names only the first ref, in variables."""
    remote = os.environ.get("PRE_COMMIT_REMOTE_NAME")
    ref = os.environ.get("PRE_COMMIT_REMOTE_BRANCH")
    local = os.environ.get("PRE_COMMIT_LOCAL_BRANCH")
    if not (remote and ref and local):
        return
    old = session.repo.commit_of(f"refs/remotes/{remote}/{branches.name_of(ref)}")
    new = session.clone.commit(os.environ.get("PRE_COMMIT_TO_REF") or local)
    check(session, remote, [Update(ref, old, new)])
