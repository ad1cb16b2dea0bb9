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
from typing import TYPE_CHECKING, Any

from decapod_git.errors import as_decapod_error
from decapod_git.subsystems.agents.formats import AGENTS

if TYPE_CHECKING:
    from decapod_git.subsystems.session import Session

_MOST_PAYLOAD_BYTES = 16 << 20
_MOST_NOTES = 5


def _before_a_command(name: str, payload: dict[str, Any]) -> object:
    from decapod_git.subsystems.agents import shortcuts

    if payload.get("tool_name") != AGENTS[name].shell_tool:
        return None
    command = payload["tool_input"].get("command")
    if not command:
        return None
    if isinstance(command, list):
        import shlex

        command = shlex.join(command)
    reason = shortcuts.objection(command)
    if not reason:
        return None
    if name == "gemini":
        return {"decision": "deny", "reason": reason}
    denial = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": reason,
    }
    return {"hookSpecificOutput": denial}


def _session_for(payload: dict[str, Any]) -> "Session":
    from decapod_git.commands.sessions import open_session

    folder = payload.get("cwd")
    if folder and os.path.isdir(folder):
        return open_session(Path(folder))
    return open_session()


def _at_the_start(event: str, payload: dict[str, Any]) -> object:
    from decapod_git.commands.status.status import brief
    from decapod_git.subsystems.todo import heartbeat

    with closing(_session_for(payload)) as session:
        heartbeat.record(session, "agent.init")
        briefing = brief(session)
    notes = list(session.notes)
    if briefing.report:
        notes += briefing.report.notes
    text = "\n".join([briefing.text, *notes[:_MOST_NOTES]])
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _before_stopping(name: str, payload: dict[str, Any]) -> object:
    if payload.get("stop_hook_active"):  # it has been reminded once
        return None
    from decapod_git.commands.status.stopping import reminder

    with closing(_session_for(payload)) as session:
        reason = reminder(session.caller, payload.get("transcript_path"))
    if not reason:
        return None
    decision = "deny" if name == "gemini" else "block"
    return {"decision": decision, "reason": reason}


def _answer(name: str, payload: dict[str, Any]) -> object:
    events = AGENTS[name].events
    event = payload.get("hook_event_name")
    if event == events.start:
        return _at_the_start(events.start, payload)
    if event == events.shell:
        return _before_a_command(name, payload)
    if event == events.stop:
        return _before_stopping(name, payload)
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
        answer = _answer(args[0], payload)
    except Exception as error:
        print(f"git decapod: this hook did nothing: {_cause(error)}", file=sys.stderr, flush=True)
        return 0
    if answer:
        print(json.dumps(answer))
    return 0
