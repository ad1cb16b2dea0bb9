"""Agents' settings, and their hooks, fed the payloads that each maker documents."""

import json
import tomllib

import pytest

from decapod_git.frontends import cli
from decapod_git.subsystems.agents import known

FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
THEIRS = {
    "model": "größe",
    "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "mine"}]}]},
}


def snapshot(place):
    found = [
        path for path in place.path.rglob("*") if ".git" not in path.relative_to(place.path).parts
    ]
    return {path: path.is_file() and path.read_bytes() for path in found}


def fire(place, agent, event, **payload):
    """Through the command that was installed for that event."""
    hook = json.loads((place / FILES[agent]).read_text())["hooks"][event][-1]["hooks"][0]
    assert hook["timeout"] == (300_000 if agent == "gemini" else 30)
    payload = {"session_id": "s", "cwd": str(place.path), "hook_event_name": event, **payload}
    done = place.run("sh", "-c", hook["command"], stdin=json.dumps(payload))
    assert (done.status, done.stderr) == (0, "")
    return json.loads(done.stdout) if done.stdout else None


@pytest.mark.parametrize("agent", FILES)
@pytest.mark.parametrize("present", [False, True])
def test_uninstall_undoes_install_exactly(local, agent, present):
    if present:
        saved = "\ufeff" + json.dumps(THEIRS, indent="\t").replace("\n", "\r\n")
        local.write(
            {FILES[agent]: saved, ".mcp.json": "{ }", ".codex/config.toml": "# Mine\nmodel = 'x'"}
        )
    before = snapshot(local)
    assert (
        local.ok("agents", "install", agent)["files"]
        and not local.ok("agents", "install", agent)["files"]
    )
    assert (json.loads((local / FILES[agent]).read_bytes()).get("model") == "größe") == present
    if agent == "codex":
        assert tomllib.loads((local / ".codex/config.toml").read_text())["mcp_servers"]["decapod"][
            "args"
        ] == ["mcp"]
    local.ok("agents", "uninstall", agent)
    assert snapshot(local) == before


def test_later_edits_survive_and_an_unreadable_file_changes_nothing(local):
    local.write({FILES["gemini"]: json.dumps(THEIRS), ".mcp.json": "{ mine\n}"})
    assert (
        ".mcp.json" in local.bad("agents", "install", "claude").message
        and not (local / ".claude").exists()
    )
    local.ok("agents", "install", "gemini")
    local.write(
        {
            FILES["gemini"]: json.dumps(
                json.loads((local / FILES["gemini"]).read_text()) | {"later": 1}
            )
        }
    )
    local.ok("agents", "uninstall")
    assert json.loads((local / FILES["gemini"]).read_text()) == THEIRS | {"later": 1}


@pytest.mark.parametrize("agent", FILES)
def test_an_agent_is_briefed_denied_and_reminded_once(local, agent):
    local.ok("agents", "install", agent)
    shell, stop, tool = (
        ("BeforeTool", "AfterAgent", "run_shell_command")
        if agent == "gemini"
        else ("PreToolUse", "Stop", "Bash")
    )
    task = local.add()
    assert (
        task
        in fire(local, agent, "SessionStart", source="startup")["hookSpecificOutput"][
            "additionalContext"
        ]
    )
    assert (
        fire(
            local,
            agent,
            shell,
            tool_name=tool,
            tool_input={"command": "echo 'git commit --no-verify'"},
        )
        is None
    )
    denied = fire(
        local, agent, shell, tool_name=tool, tool_input={"command": "git commit --no-verify"}
    )
    assert (
        denied["decision"]
        if agent == "gemini"
        else denied["hookSpecificOutput"]["permissionDecision"]
    ) == "deny"
    assert fire(local, agent, stop, stop_hook_active=False) is None
    workspace = local.start()
    for place in (local, workspace):
        assert (
            task in fire(local, agent, stop, stop_hook_active=False, cwd=str(place.path))["reason"]
        )
    assert fire(local, agent, stop, stop_hook_active=True) is None
    local.write({"../another.jsonl": "a session that started nothing"})
    assert fire(local, agent, stop, transcript_path=str(local / "../another.jsonl")) is None
    workspace.ok("todo", "escalate", task, "--reason", "Stuck")
    assert fire(local, agent, stop, cwd=str(workspace.path)) is None


@pytest.mark.parametrize(
    "payload", [b"", b"[]", b"{", b'{"hook_event_name": "PreToolUse", "tool_name": "Bash"}']
)
def test_a_bad_payload_blocks_nothing(local, payload):
    done = local.text("hook", "claude", "--unknown", stdin=payload)
    assert (done.status, done.stdout) == (0, "") and "malformed" in done.stderr


@pytest.mark.parametrize("agent", FILES)
def test_a_commit_message_may_mention_a_shortcut(local, agent):
    local.ok("agents", "install", agent)
    workspace = local.start(local.add())
    hooks = known.named(agent)
    call = {
        "cwd": str(workspace.path),
        "tool_name": hooks.shell_tools[0],
        "tool_input": {"command": "git commit -m 'no --no-verify'"},
    }
    assert fire(local, agent, hooks.events.shell, **call) is None


def test_the_command_line_knows_every_agent():
    assert cli._CODING_AGENTS == known.NAMES


def test_doctor_finds_an_outdated_entry_and_install_brings_it_up_to_date(local):
    def finding(result):
        return next(one for one in result["checks"] if one["name"] == "agents")

    older = {"matcher": "Old", "hooks": [{"command": "git-decapod hook claude"}]}
    local.write({FILES["claude"]: json.dumps({"hooks": {"PreToolUse": [older]}})})
    assert "hooks.PreToolUse" in finding(local.ok("doctor"))["warnings"][0]
    local.ok("agents", "install", "claude")
    assert len(json.loads((local / FILES["claude"]).read_text())["hooks"]["PreToolUse"]) == 1
    assert finding(local.ok("doctor"))["warnings"] == []
    local.write({".mcp.json": "{"})
    assert "FAILED agents: claude: .mcp.json" in local.call("doctor").message
