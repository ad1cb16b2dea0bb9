"""What we need to know of a coding agent. Each file in `known/` says where its agent differs.

The defaults are Claude Code's protocol for hooks, which most others have adopted. A hook imports
this before every shell command, so nothing slow may be imported at the top, here or in `known/`.
"""

import os
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

from decapod_git.subsystems.agents.entries import PROGRAM, Entry, Hook

if TYPE_CHECKING:
    from decapod_git.git.repo import Repo

Payload = dict[str, Any]
HOOK_SECONDS = 30
TOOL_SECONDS = 3600


class Events(NamedTuple):
    """An agent's names for the moments at which it calls our hook."""

    start: str
    shell: str
    stop: str


class ShellCommand(NamedTuple):
    """What the agent is about to run, and where."""

    script: str
    folder: str


class RestrictedShell(NamedTuple):
    """What an agent's shell does to git: the settings that it blanks, and its other variables.

    `sign` is a variable by which that shell is known.
    """

    sign: str
    blanked: tuple[str, ...]
    variables: dict[str, str]


class Problem(NamedTuple):
    """A fault in an agent's set-up, with its cure. One that is not `fatal` is a warning."""

    text: str
    fatal: bool = False


class Agent(ABC):
    name: str
    events = Events("SessionStart", "PreToolUse", "Stop")
    shell_tools: tuple[str, ...] = ("Bash",)
    reads_comments = False  # in its JSON settings
    restricted_shell: RestrictedShell | None = None

    @abstractmethod
    def entries(self, repo: "Repo") -> list[Entry]:
        """All that `agents install` puts into its settings files."""

    def make_folders(self, repo: "Repo") -> None:
        """Make those that its entries name, on installing and whenever a session starts."""
        return

    def afterwards(self, repo: "Repo") -> str:
        """What `agents install` says once it has changed them."""
        return "Start a new session for it to take effect."

    def problems(self, repo: "Repo") -> list[Problem]:
        """What `doctor` finds besides missing entries and programs. Its files all parse."""
        return []

    def runs_our_hook(self, repo: "Repo") -> bool:
        """With a `restricted_shell`: whether a session started here calls us before a command."""
        return False

    @property
    def hook_command(self) -> str:
        return f"{PROGRAM} hook {self.name}"

    def hooks(self, file: str, timeout: int = HOOK_SECONDS) -> list[Entry]:
        """Our entry for each event."""
        hook = {"type": "command", "command": self.hook_command, "timeout": timeout}
        groups: dict[str, dict[str, Any]] = {
            self.events.start: {"hooks": [hook]},
            self.events.shell: {"matcher": "|".join(self.shell_tools), "hooks": [hook]},
            self.events.stop: {"hooks": [hook]},
        }
        return [
            Hook(file, ("hooks", event), group, self.hook_command)
            for event, group in groups.items()
        ]

    def event(self, payload: Payload) -> str | None:
        """Which of `events` this is. Any other gets no answer."""
        return payload.get("hook_event_name")

    def folder(self, payload: Payload) -> str:
        """Where the session is."""
        return payload.get("cwd") or os.curdir

    def shell_command(self, payload: Payload) -> ShellCommand | None:
        if payload.get("tool_name") not in self.shell_tools:
            return None
        script = payload["tool_input"].get("command")
        if not script:
            return None
        if isinstance(script, list):
            import shlex

            script = shlex.join(script)
        return ShellCommand(script, self.command_folder(payload))

    def command_folder(self, payload: Payload) -> str:
        """Where the shell tool runs this command."""
        return self.folder(payload)

    def to_run_alone(self, payload: Payload) -> str | None:
        """What it has to do, if other calls may run between our check and this command."""
        return None

    def may_stop(self, payload: Payload) -> bool:
        """Whether it goes without a reminder, whatever it holds."""
        return bool(payload.get("stop_hook_active"))  # it has been reminded once

    def transcript(self, payload: Payload) -> str | None:
        return payload.get("transcript_path")

    def briefing(self, text: str) -> object:
        context = {"hookEventName": self.events.start, "additionalContext": text}
        return {"hookSpecificOutput": context}

    def denial(self, reason: str) -> object:
        decision = {
            "hookEventName": self.events.shell,
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
        return {"hookSpecificOutput": decision}

    def reminder(self, reason: str) -> object:
        return {"decision": "block", "reason": reason}
