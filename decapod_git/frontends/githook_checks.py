"""Reading what git tells a hook, running its check, and explaining a refusal."""

import os
import sys
from collections.abc import Sequence

from decapod_git.commands.sessions import open_session
from decapod_git.errors import DecapodError, Fault, Refusal, as_decapod_error
from decapod_git.git import branches
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.session import Session


def _lines() -> list[list[str]]:
    """The fields of each line that git sent. Only the first of four can hold a space."""
    text = os.fsdecode(sys.stdin.buffer.read())
    return [line.rsplit(" ", 3) for line in text.split("\n") if line]


def _commit(session: Session, hook: str, args: Sequence[str]) -> None:
    # Git answers these while Python imports.
    session.repo.ask_ahead(branches.CURRENT, branches.listing(session.repo))
    from decapod_git.commands.hooks import commit

    try:
        commit.check(session.caller, session.notes, merging=hook == "pre-merge-commit")
    except Refusal:
        from decapod_git.subsystems.audit import override

        if not override.is_asked_and_allowed(session.clone, session.notes):
            raise
        branch = session.caller.branch or "a detached HEAD"
        # The commit has no id yet, so `proof audit` knows it by its tree.
        subject = f"commit on {branch}, of tree {session.repo.git('write-tree')}"
        override.use(session.caller, session.notes, hook, subject)
    if session.caller.marker or session.caller.named_agent:
        from decapod_git.subsystems.todo import heartbeat

        heartbeat.record(session, "commit")
    if session.caller.marker and session.caller.branch:
        from decapod_git.subsystems.workspace import pushing

        # The branch has something of its own to push again.
        pushing.forget(session.repo, session.caller.branch)
    if "--keep-ticket" not in args:
        from decapod_git.commands.hooks import ticket

        ticket.issue(session.caller)


def _send_large_files(session: Session, args: Sequence[str], lines: list[list[str]]) -> None:
    """Our hook stands where Git LFS would put its own. If both run, ours finds nothing to send."""
    repo = session.repo
    if lines and ((repo.common_dir / "lfs").is_dir() or "lfs.storage" in repo.config):
        from decapod_git.git import lfs

        lfs.upload(repo, args, lines)


def _judge(session: Session, hook: str, args: Sequence[str]) -> None:
    if hook in ("pre-commit", "pre-push") and any(session.repo.common_dir.glob("hooks/*.old")):
        from decapod_git.subsystems.setup import hooks

        # The hook that ran before us may have been lefthook's.
        hooks.reinstate(session.repo, session.notes)
    if hook in ("pre-commit", "pre-merge-commit"):
        _commit(session, hook, args)
        return
    from decapod_git.commands.hooks.updates import update

    if hook in ("pre-push", "planned-push") and args:
        from decapod_git.commands.hooks import push

        lines = _lines()
        pushed = [update(ref, old, new) for _, new, ref, old in lines]
        push.check(session, args[0], pushed, sending=hook == "pre-push")
        if hook == "pre-push":
            _send_large_files(session, args, lines)
    elif hook == "framework-pre-push":
        from decapod_git.commands.hooks import push

        push.check_for_framework(session)
    elif hook == "pre-receive":
        from decapod_git.commands.hooks import receive

        updates = [update(ref, old, new) for old, new, ref in _lines()]
        receive.check(session, updates)
    elif hook == "reference-transaction" and args:
        from decapod_git.commands.hooks import strict

        updates = [update(ref, old, new) for old, new, ref in _lines()]
        strict.check(session.caller, session.notes, updates, committed=args[0] == "committed")
    else:
        # Not status 2, which would block an agent whose settings have a typo.
        raise Fault("bad_usage", "`hook` is for the scripts that `git decapod init` installs.")


def _explanation(caller: Caller, error: DecapodError) -> list[str]:
    from decapod_git.commands import by_pull_request
    from decapod_git.frontends import terminal
    from decapod_git.operations.envelope import next_op

    if isinstance(error, Refusal):
        lines = terminal.refusal(error.code, error.message, error.hint, None)
    else:
        lines = [error.message]
    lines[0] = f"git decapod: {lines[0]}"
    steps = by_pull_request.without_land(caller.clone, error.steps)
    return lines + terminal.steps([next_op(caller, step) for step in steps])


def run(args: Sequence[str]) -> int:
    """Run the hook that the first argument names. Whatever goes wrong refuses."""
    hook = args[0] if args else ""
    session = open_session()
    lines = []
    status = 0
    try:
        _judge(session, hook, args[1:])
    except (Exception, KeyboardInterrupt) as raised:
        if os.environ.get("DECAPOD_DEBUG") and not isinstance(raised, DecapodError):
            raise
        error = as_decapod_error(raised)
        if isinstance(error, Refusal) and hook != "pre-receive":
            from decapod_git.subsystems.todo import feedback

            feedback.remind(session.caller, session.notes, error)
        lines = _explanation(session.caller, error)
        status = error.exit_status
    finally:
        session.close()
    notes = list(session.notes)
    if notes or lines:
        from decapod_git.frontends import terminal

        terminal.write(sys.stderr, [*terminal.notes(notes), *lines])
    return status
