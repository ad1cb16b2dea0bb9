"""Claude Code's hooks and settings, in the forms that `tests/agents/play_claude.py` sees."""

import json

import pytest

from support import held_gate

LOCAL = ".claude/settings.local.json"


def answer(place, event, **payload):
    payload = {"cwd": str(place.path), "hook_event_name": event, **payload}
    done = place.text("hook", "claude", stdin=json.dumps(payload).encode())
    assert (done.status, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("tool", ["Monitor", "PowerShell"])
def test_its_other_shell_tools_are_checked(local, tool):
    skipping = {"command": "git push --no-verify"}
    assert '"deny"' in answer(local, "PreToolUse", tool_name=tool, tool_input=skipping)
    assert not answer(local, "PreToolUse", tool_name=tool, tool_input={"description": "No command"})


def test_it_may_stop_while_it_has_background_tasks(local):
    workspace = local.start(local.add())
    assert not answer(workspace, "Stop", background_tasks=[{"id": "b1", "type": "shell"}])
    assert workspace.id in answer(workspace, "Stop", background_tasks=[])


def test_it_may_stop_while_a_detached_run_proves_its_task(local):
    workspace = local.work({"a": "a"}, "--gate", "slow=" + held_gate.COMMAND)
    held_gate.hold()
    workspace.ok("done", "--detach")
    said_meanwhile = answer(workspace, "Stop")
    workspace.ok("wait", "--cancel")
    assert not said_meanwhile
    assert workspace.id in answer(workspace, "Stop")


def test_doctor_names_the_file_that_turns_our_entries_off(local, tmp_path):
    def warnings():
        checks = local.ok("doctor", CLAUDE_CONFIG_DIR=str(tmp_path / "own"))["checks"]
        return next(check for check in checks if check["name"] == "agents")["warnings"]

    local.ok("agents", "install", "claude")
    local.write({str(tmp_path / "own/settings.json"): '{"disableAllHooks": true}'})
    [warning] = warnings()
    assert "own/settings.json turns our hooks off" in warning
    local.write({LOCAL: '{"disableAllHooks": false, "disabledMcpjsonServers": ["decapod"]}'})
    [warning] = warnings()
    assert f"{LOCAL} turns our MCP server off" in warning
