"""What coding agents' hooks call: a JSON payload in, and JSON or nothing out.

It never exits with 2, which these agents take for a block, and never says "allow", which would
skip the user's permission prompt. It does without click for the same reason, and for speed.
"""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from decapod_git.errors import as_decapod_error
from decapod_git.subsystems.agents import known
from decapod_git.subsystems.agents.agent import Agent, Payload, ShellCommand

if TYPE_CHECKING:
    from decapod_git.subsystems.session import Session

_MOST_PAYLOAD_BYTES = 16 << 20
_MOST_NOTES = 5


def _session_in(folder: str) -> "Session":
    from decapod_git.commands.sessions import open_session

    if os.path.isdir(folder):
        return open_session(Path(folder).absolute())
    return open_session()


def _for_git_hooks(agent: Agent, payload: Payload, command: ShellCommand) -> str | None:
    """What our git hooks would say, where the agent's shell switches them off."""
    shell = agent.restricted_shell
    if shell is None:
        return None
    from decapod_git.subsystems.agents import git_calls

    calls = git_calls.in_script(command.script, Path(command.folder).absolute())
    if not calls:
        return None
    from decapod_git.git import restrictions
    from decapod_git.subsystems.agents import early_checks

    # The agent does not restrict its hooks, but a check may use no more than the command could.
    os.environ.update(shell.variables)
    restrictions.impose(shell.blanked)
    for call in calls:
        if reason := early_checks.objection(call, agent.to_run_alone(payload)):
            return reason
    return None


def _before_a_command(agent: Agent, payload: Payload) -> object:
    from decapod_git.subsystems.agents import shortcuts

    command = agent.shell_command(payload)
    if not command:
        return None
    if reason := shortcuts.objection(command.script):
        return agent.denial(reason)
    if reason := _for_git_hooks(agent, payload, command):
        return agent.denial(reason)
    return None


def _at_the_start(agent: Agent, payload: Payload) -> object:
    from decapod_git.commands.status.status import brief
    from decapod_git.subsystems.todo import heartbeat

    with closing(_session_in(agent.folder(payload))) as session:
        agent.make_folders(session.repo)
        heartbeat.record(session, "agent.init")
        briefing = brief(session)
    notes = list(session.notes)
    if briefing.report:
        notes += briefing.report.notes
    return agent.briefing("\n".join([briefing.text, *notes[:_MOST_NOTES]]))


def _before_stopping(agent: Agent, payload: Payload) -> object:
    if agent.may_stop(payload):
        return None
    from decapod_git.commands.status.stopping import reminder

    with closing(_session_in(agent.folder(payload))) as session:
        reason = reminder(session.caller, agent.transcript(payload))
    if not reason:
        return None
    return agent.reminder(reason)


def _answer(agent: Agent, payload: Payload) -> object:
    event = agent.event(payload)
    if event == agent.events.start:
        return _at_the_start(agent, payload)
    if event == agent.events.shell:
        return _before_a_command(agent, payload)
    if event == agent.events.stop:
        return _before_stopping(agent, payload)
    return None


def _cause(error: Exception) -> str:
    if isinstance(error, ValueError | KeyError | TypeError | AttributeError):
        return f"the payload is malformed ({error})"
    return as_decapod_error(error).message


def run(args: Sequence[str]) -> int:
    """Answer the payload on stdin.

    A failure must not stop the agent: the git hooks and the proofs still stand behind these.
    """
    try:
        payload = json.loads(sys.stdin.buffer.read(_MOST_PAYLOAD_BYTES))
        answer = _answer(known.named(args[0]), payload)
    except Exception as error:
        print(f"git decapod: this hook did nothing: {_cause(error)}", file=sys.stderr, flush=True)
        return 0
    if answer:
        print(json.dumps(answer))
    return 0
