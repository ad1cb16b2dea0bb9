"""The coding agents that we fit into, each in a file of its name."""

from importlib import import_module
from typing import Literal, get_args

from decapod_git.subsystems.agents.agent import Agent

Name = Literal["claude", "codex", "gemini", "cursor", "copilot", "opencode"]
NAMES: tuple[Name, ...] = get_args(Name)


def named(name: str) -> Agent:
    """Only this agent's file is imported, since its hook runs before every shell command."""
    agent: Agent = import_module(f"{__name__}.{name}").AGENT
    return agent
