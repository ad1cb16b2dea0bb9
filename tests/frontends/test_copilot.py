"""Copilot's settings and hooks, in the forms that `tests/agents/play_copilot.py` sees."""

import json

HOOKS = ".github/hooks/decapod.json"
HIDDEN = "hides our MCP server"


def test_its_hook_briefs_it_and_does_not_fail_without_our_program(local):
    local.ok("agents", "install", "copilot")
    command = json.loads((local / HOOKS).read_text())["hooks"]["SessionStart"][0]["hooks"][0]
    payload = json.dumps({"hook_event_name": "SessionStart", "cwd": str(local.path)})
    task = local.add()
    briefed = local.run("/bin/sh", "-c", command["command"], stdin=payload)
    assert task in json.loads(briefed.stdout)["additionalContext"]
    assert local.run("/bin/sh", "-c", command["command"], PATH="/nowhere").status == 0


def test_a_server_that_another_file_hides_is_reported(local):
    local.write({".mcp.json": "{}"})
    assert HIDDEN in local.text("agents", "install", "copilot").output
    assert HIDDEN in local.text("doctor").output
    local.ok("agents", "install", "claude")
    assert HIDDEN not in local.text("doctor").output


def test_uninstall_leaves_nothing(local):
    assert local.ok("agents", "install", "copilot")["files"] == [HOOKS, ".github/mcp.json"]
    local.ok("agents", "uninstall")
    assert not (local / ".github").exists()
