"""Where each agent keeps its project settings, and how its hooks are named, timed and answered."""

from typing import Any, Literal, NamedTuple

Name = Literal["claude", "codex", "gemini"]
SERVER = "decapod"
_HOOK_SECONDS = 30
_TOOL_SECONDS = 3600


class Events(NamedTuple):
    """An agent's names for the moments at which it calls our hook."""

    start: str
    shell: str
    stop: str


class Agent(NamedTuple):
    """`per_second` is the unit of its hooks' timeouts. `afterwards` is said after installing."""

    hooks_file: str
    servers_file: str
    events: Events
    shell_tool: str
    per_second: int
    server_options: dict[str, int]
    afterwards: str


AGENTS: dict[str, Agent] = {
    "claude": Agent(
        hooks_file=".claude/settings.json",
        servers_file=".mcp.json",
        events=Events("SessionStart", "PreToolUse", "Stop"),
        shell_tool="Bash",
        per_second=1,
        server_options={},
        afterwards="Start a new session for it to take effect.",
    ),
    "codex": Agent(
        hooks_file=".codex/hooks.json",
        servers_file=".codex/config.toml",
        events=Events("SessionStart", "PreToolUse", "Stop"),
        shell_tool="Bash",
        per_second=1,
        server_options={"tool_timeout_sec": _TOOL_SECONDS},
        afterwards="Codex uses them once you trust the project, and each hook under /hooks.",
    ),
    "gemini": Agent(
        hooks_file=".gemini/settings.json",
        servers_file=".gemini/settings.json",
        events=Events("SessionStart", "BeforeTool", "AfterAgent"),
        shell_tool="run_shell_command",
        per_second=1000,
        server_options={"timeout": _TOOL_SECONDS * 1000},
        afterwards="Start a new session for it to take effect.",
    ),
}


def hook_command(name: str) -> str:
    return f"git-decapod hook {name}"


def hook_groups(name: str) -> dict[str, dict[str, Any]]:
    """Our entry in the agent's settings for each event."""
    agent = AGENTS[name]
    hook = {
        "type": "command",
        "command": hook_command(name),
        "timeout": _HOOK_SECONDS * agent.per_second,
    }
    return {
        agent.events.start: {"hooks": [hook]},
        agent.events.shell: {"matcher": agent.shell_tool, "hooks": [hook]},
        agent.events.stop: {"hooks": [hook]},
    }


def server(name: str) -> dict[str, Any]:
    """Our entry among the agent's MCP servers."""
    return {"command": "git-decapod", "args": ["mcp"], **AGENTS[name].server_options}
