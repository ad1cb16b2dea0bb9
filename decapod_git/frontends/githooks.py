"""What the hook scripts call. It does without click, since it runs in every commit."""

import os
import sys
from collections.abc import Sequence

from decapod_git.commands.sessions import open_session
from decapod_git.errors import DecapodError, Fault, Refusal, as_decapod_error
from decapod_git.frontends import terminal
from decapod_git.operations.envelope import next_op
from decapod_git.subsystems.session import Session


def _lines() -> list[list[str]]:
    return [
        line.rsplit(" ", 3) for line in os.fsdecode(sys.stdin.buffer.read()).split("\n") if line
    ]


def _commit(session: Session, hook: str) -> None:
    from decapod_git.commands.hooks import commit, ticket

    try:
        commit.check(session.caller, session.notes, merging=hook == "pre-merge-commit")
    except Refusal:
        from decapod_git.subsystems.audit import override

        if not override.use(
            session, hook, f"commit on {session.caller.branch or 'a detached HEAD'}"
        ):
            raise
    if session.caller.marker or session.caller.named_agent:
        from decapod_git.subsystems.todo import heartbeat

        heartbeat.record(session, "commit")
    if session.caller.marker and session.caller.branch:
        from decapod_git.subsystems.workspace import pushing

        pushing.forget(
            session.repo, session.caller.branch
        )  # there is something of its own to push again
    ticket.issue(session.caller)


def _judge(session: Session, hook: str, args: Sequence[str]) -> None:
    if hook in ("pre-commit", "pre-push") and any(session.repo.common_dir.glob("hooks/*.old")):
        from decapod_git.subsystems.setup import hooks

        hooks.reinstate(
            session.repo, session.notes
        )  # the hook that ran before us may have been lefthook's
    if hook in ("pre-commit", "pre-merge-commit"):
        _commit(session, hook)
        return
    from decapod_git.commands.hooks.updates import update

    if hook == "pre-push" and args:
        from decapod_git.commands.hooks import push

        push.check(session, args[0], [update(ref, old, new) for _, new, ref, old in _lines()])
    elif hook == "framework-pre-push":
        from decapod_git.commands.hooks import push

        push.check_for_framework(session)
    elif hook == "pre-receive":
        from decapod_git.commands.hooks import receive

        receive.check(session, [update(ref, old, new) for old, new, ref in _lines()])
    elif hook == "reference-transaction" and args:
        from decapod_git.commands.hooks import strict

        strict.check(
            session,
            [update(ref, old, new) for old, new, ref in _lines()],
            committed=args[0] == "committed",
        )
    else:
        # Not status 2, which would block an agent whose settings have a typo.
        raise Fault("bad_usage", "`hook` is for the scripts that `git decapod init` installs.")


def run(args: Sequence[str]) -> int:
    """Whatever goes wrong refuses: a gate that cannot decide is closed."""
    session = open_session()
    lines, status = [], 0
    try:
        _judge(session, args[0] if args else "", args[1:])
    except (Exception, KeyboardInterrupt) as raised:
        if os.environ.get("DECAPOD_DEBUG") and not isinstance(raised, DecapodError):
            raise
        error = as_decapod_error(raised)
        lines = (
            terminal.refusal(error.code, error.message, error.hint, None)
            if isinstance(error, Refusal)
            else [error.message]
        )
        lines[0] = f"git decapod: {lines[0]}"
        lines += terminal.steps([next_op(session.caller, step) for step in error.steps])
        status = error.exit_status
    finally:
        session.close()
    terminal.write(sys.stderr, [*terminal.notes(list(session.notes)), *lines])
    return status


if __name__ == "__main__":
    os._exit(run(sys.argv[1:]))  # all is flushed, and Python's tidying would only delay git
