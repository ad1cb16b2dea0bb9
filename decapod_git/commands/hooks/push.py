"""pre-push: every ref is judged by the commit being pushed and the name that it gets on the remote."""

import os
from collections.abc import Sequence

from decapod_git.commands.hooks import updates
from decapod_git.commands.hooks.updates import Update
from decapod_git.errors import BadInput, Refusal
from decapod_git.git import branches
from decapod_git.subsystems.audit import override
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing import home


def check(session: Session, remote: str, pushed: Sequence[Update]) -> None:
    to_branches = [(branch, one) for one in pushed if (branch := branches.name_of(one.ref))]
    to_home = session.home is not None and remote in (
        session.home,
        session.repo.config.get(f"remote.{session.home}.url"),
    )
    if to_branches and to_home:
        home.pull(session)  # a witness or an approver may have spoken since the last sync
    for branch, one in to_branches:
        try:
            _check_branch(session, remote, branch, one)
        except (Refusal, BadInput) as error:
            if not override.use(session, "pre-push", f"{one.ref} to {one.new or 'nothing'}"):
                error.message = f"Not pushed to {branch}. {error.message}"
                raise
    if to_branches and to_home:
        # Git has settled what the outer push will send, so moving those refs now would make it fail.
        home.push(session, skip=[one.ref for one in pushed])


def check_for_framework(session: Session) -> None:
    """The pre-commit framework keeps git's stdin, and names only the first ref of the push, in variables."""
    remote, ref, local = (
        os.environ.get(f"PRE_COMMIT_{name}")
        for name in ("REMOTE_NAME", "REMOTE_BRANCH", "LOCAL_BRANCH")
    )
    if remote and ref and local:
        old = session.repo.commit_of(f"refs/remotes/{remote}/{branches.name_of(ref)}")
        check(
            session,
            remote,
            [Update(ref, old, session.commit(os.environ.get("PRE_COMMIT_TO_REF") or local))],
        )


def _check_branch(session: Session, remote: str, branch: str, one: Update) -> None:
    trunk = session.trunk
    if updates.is_protected(session, branch, one.old):
        # The remote's own word on its trunk outranks our tracking ref, which anyone here can move.
        is_the_trunk = branch == trunk.name and remote == session.repo.default_remote
        updates.check_protected(
            session, branch, one.old, one.new, one.old if is_the_trunk else trunk.remote
        )
    elif one.new:
        updates.check_work_branch(session, branch, one.new)
