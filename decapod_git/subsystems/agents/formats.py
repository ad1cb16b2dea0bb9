"""Where each agent keeps its project settings, and how its hooks are named, timed and answered."""

from typing import Any, Literal, NamedTuple

Name = Literal["claude", "codex", "gemini"]
SERVER = "decapod"
_HOOK_SECONDS, _TOOL_SECONDS = 30, 3600


class Agent(NamedTuple):
    """`events` are its names for start, shell and stop. `per_second` is the unit of its hooks' timeouts."""

    hooks_file: str
    servers_file: str
    events: tuple[str, str, str]
    shell_tool: str
    per_second: int
    server_options: dict[str, int]
    afterwards: str


AGENTS: dict[str, Agent] = {
    "claude": Agent(
        ".claude/settings.json",
        ".mcp.json",
        ("SessionStart", "PreToolUse", "Stop"),
        "Bash",
        1,
        {},
        "Start a new session for it to take effect.",
    ),
    "codex": Agent(
        ".codex/hooks.json",
        ".codex/config.toml",
        ("SessionStart", "PreToolUse", "Stop"),
        "Bash",
        1,
        {"tool_timeout_sec": _TOOL_SECONDS},
        "Codex uses them once you trust the project, and each hook under /hooks.",
    ),
    "gemini": Agent(
        ".gemini/settings.json",
        ".gemini/settings.json",
        ("SessionStart", "BeforeTool", "AfterAgent"),
        "run_shell_command",
        1000,
        {"timeout": _TOOL_SECONDS * 1000},
        "Start a new session for it to take effect.",
    ),
}


def hook_command(name: str) -> str:
    return f"git-decapod hook {name}"


def hook_groups(name: str) -> dict[str, dict[str, Any]]:
    agent = AGENTS[name]
    hook = {
        "type": "command",
        "command": hook_command(name),
        "timeout": _HOOK_SECONDS * agent.per_second,
    }
    start, shell, stop = agent.events
    return {
        start: {"hooks": [hook]},
        shell: {"matcher": agent.shell_tool, "hooks": [hook]},
        stop: {"hooks": [hook]},
    }


def server(name: str) -> dict[str, Any]:
    return {"command": "git-decapod", "args": ["mcp"], **AGENTS[name].server_options}
