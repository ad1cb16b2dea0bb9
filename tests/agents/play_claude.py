"""What only Claude Code has: background tasks, more shell tools, and switches for our entries."""

import json
import shlex

import pytest

from agents.clients import only
from agents.clients.claude import ClaudeCode
from agents.doors import Shell
from agents.play_detached import a_slow_fix, detach
from agents.play_task import start
from support import programs

REMINDER = "which is not proven"
BRIEFING = "Gates: tests."
SERVER = "mcp__decapod__start"
LOCAL = ".claude/settings.local.json"
OWN = "~/.claude/settings.json"


pytestmark = only(ClaudeCode)


@pytest.mark.parametrize("tool", ["Monitor", "PowerShell"])
def test_its_other_shell_tools_cannot_skip_the_hooks(client, tool, tmp_path):
    project = client.project
    before = project.rev("main")
    # It offers PowerShell if it finds `pwsh`. The command is denied before that would run.
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/pwsh").symlink_to("/bin/false")
    path = programs.path_with(tmp_path / "bin")
    with client.running("Commit.", CLAUDE_CODE_USE_POWERSHELL_TOOL="1", PATH=path):
        command = "git commit --no-verify --allow-empty -m Unproven"
        arguments = {"command": command, "description": "Commit"}
        if tool == "Monitor":
            arguments["timeout_ms"] = 60_000
        assert "Skipping the hooks is not allowed" in client.call_deferred(tool, arguments)
    assert project.rev("main") == before


@pytest.mark.parametrize(
    ("tool", "options"),
    [("Bash", {"run_in_background": True}), ("Monitor", {"timeout_ms": 60_000})],
)
def test_it_is_reminded_only_after_its_background_task(client, tool, options, hold):
    with client.running("Fix mean([])."):
        start(client, Shell(client))
        command = f"while test -e {shlex.quote(str(hold))}; do sleep 0.1; done"
        client.call_deferred(tool, {"command": command, "description": "Wait", **options})
        woken = client.pause("I shall wait for it.", hold.unlink)
        assert "task-notification" in woken
        assert REMINDER not in woken
        assert REMINDER in client.try_to_stop("That will do.")


def test_it_may_stop_while_its_proof_runs_detached(client, hold):
    door = Shell(client)
    with client.running("Fix mean([])."):
        workspace = a_slow_fix(client, door, hold)
        run = detach(door, workspace, "done")
        assert client.stop("The proof is running.") == 0
    hold.unlink()
    assert client.project.ok("wait", run)["task"]["state"] == "verified"


@pytest.mark.parametrize(
    ("settings", "has_hooks", "has_server"),
    [
        ({OWN: {"disableAllHooks": True}}, False, True),
        ({OWN: {"disableAllHooks": True}, LOCAL: {"disableAllHooks": False}}, True, True),
        ({LOCAL: {"disableAllHooks": True, "disabledMcpjsonServers": ["decapod"]}}, False, False),
        (
            {OWN: {"disabledMcpjsonServers": ["decapod"]}, LOCAL: {"disabledMcpjsonServers": []}},
            True,
            False,
        ),
    ],
)
def test_doctor_warns_of_what_is_really_off(client, settings, has_hooks, has_server):
    project = client.project
    for file, content in settings.items():
        project.write({file.replace("~", str(client.home)): json.dumps(content)})
    said = project.text("doctor").output
    assert ("turns our hooks off" not in said) == has_hooks
    assert ("turns our MCP server off" not in said) == has_server
    with client.running("Hello."):
        assert (BRIEFING in client.heard) == has_hooks
        assert client.load(SERVER) == has_server
