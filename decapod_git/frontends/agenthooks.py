"""What coding agents' hooks call: a JSON payload in, and JSON or nothing out.

It never exits with 2, which these agents take for a block, and never says "allow", which would skip the user's
permission prompt. It does without click for the same reason, and for speed.
"""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from decapod_git.errors import as_decapod_error
from decapod_git.subsystems.agents.formats import AGENTS

_MOST_PAYLOAD_BYTES = 16 << 20


def _before_a_command(name: str, payload: dict[str, Any]) -> object:
    from decapod_git.subsystems.agents import shortcuts

    command = (
        payload["tool_input"].get("command")
        if payload.get("tool_name") == AGENTS[name].shell_tool
        else None
    )
    if isinstance(command, list):
        import shlex

        command = shlex.join(command)
    if not (reason := command and shortcuts.objection(command)):
        return None
    if name == "gemini":
        return {"decision": "deny", "reason": reason}
    denial = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": reason,
    }
    return {"hookSpecificOutput": denial}


def _answer(name: str, payload: dict[str, Any]) -> object:
    (start, shell, stop), event = AGENTS[name].events, payload.get("hook_event_name")
    if event == shell:
        return _before_a_command(name, payload)
    if event not in (start, stop) or (event == stop and payload.get("stop_hook_active")):
        return None
    from decapod_git.commands.sessions import open_session
    from decapod_git.subsystems.todo import heartbeat

    folder = payload.get("cwd")
    with closing(
        open_session(Path(folder) if folder and os.path.isdir(folder) else None)
    ) as session:
        if event == start:
            from decapod_git.commands.status.status import brief

            heartbeat.record(session, "agent.init")
            briefing = brief(session)
            notes = [*session.notes, *(briefing.report.notes if briefing.report else ())]
            text = "\n".join([briefing.text, *notes[:5]])
            return {"hookSpecificOutput": {"hookEventName": start, "additionalContext": text}}
        from decapod_git.commands.status.stopping import reminder

        reason = reminder(session.caller, payload.get("transcript_path"))
        return reason and {"decision": "deny" if name == "gemini" else "block", "reason": reason}


def run(args: Sequence[str]) -> int:
    """A failure must not stop the agent: the git hooks and the proofs still stand behind these."""
    try:
        answer = _answer(args[0], json.loads(sys.stdin.buffer.read(_MOST_PAYLOAD_BYTES)))
    except Exception as error:
        is_malformed = isinstance(error, ValueError | KeyError | TypeError | AttributeError)
        cause = (
            f"the payload is malformed ({error})"
            if is_malformed
            else as_decapod_error(error).message
        )
        print(f"git decapod: this hook did nothing: {cause}", file=sys.stderr, flush=True)
        return 0
    if answer:
        print(json.dumps(answer))
    return 0
