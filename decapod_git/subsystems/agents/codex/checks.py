"""What would keep Codex from using our entries, in the project's settings or the user's own."""

import os
import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from decapod_git.errors import BadInput
from decapod_git.git.repo import Repo
from decapod_git.subsystems.agents.agent import Agent, Problem
from decapod_git.subsystems.agents.codex.names import CONFIG, HOOKS, WRITABLE_ROOTS
from decapod_git.subsystems.agents.entries import SERVER, Settings, value_at
from decapod_git.subsystems.agents.settings import editing
from decapod_git.text import some


def _read(path: Path) -> Settings:
    try:
        return editing.parsed(path.read_bytes(), str(path))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise BadInput("bad_file", f"{path} cannot be read: {error.strerror}.") from None


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


class _SetUp:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.user_file = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
        self.user = _read(self.user_file)
        self.project = _read(repo.path / CONFIG)
        # A linked worktree goes by the trust that was given to the main one.
        self.tops = [repo.path, repo.base]

    def setting(self, *keys: str) -> Any:
        """The project's value counts before the user's."""
        value = value_at(self.project, keys)
        if value is None:
            return value_at(self.user, keys)
        return value


def _is_trusted(set_up: _SetUp) -> bool:
    for top in set_up.tops:
        if level := value_at(set_up.user, ("projects", str(top), "trust_level")):
            return bool(level == "trusted")
    return False


def _our_hooks(top: Path, agent: Agent) -> Iterator[tuple[str, str]]:
    """Each one's event, and the key under which Codex records trust in it."""
    hooks = _read(top / HOOKS)
    for event in agent.events:
        name = re.sub(r"(?<=.)([A-Z])", r"_\1", event).lower()
        for place, group in enumerate(_as_list(value_at(hooks, ("hooks", event)))):
            for inner, hook in enumerate(_as_list(value_at(group, ("hooks",)))):
                if value_at(hook, ("command",)) == agent.hook_command:
                    yield event, f"{top / HOOKS}:{name}:{place}:{inner}"


def _of_trust(set_up: _SetUp, agent: Agent) -> Iterator[Problem]:
    if not _is_trusted(set_up):
        yield Problem(
            f"{set_up.user_file} does not trust this project, so .codex/ is not read. "
            "Start Codex here and trust it, and then each hook under /hooks."
        )
        return
    if set_up.setting("features", "hooks") is False:
        yield Problem("`features.hooks` is false, so no hook runs. Remove that setting.")
    idle = []
    for event, key in _our_hooks(set_up.repo.base, agent):
        state = value_at(set_up.user, ("hooks", "state", key))
        if not value_at(state, ("trusted_hash",)) or state.get("enabled") is False:
            idle.append(event)
    if idle:
        yield Problem(f"these hooks are untrusted or off: {some(idle)}. See /hooks in Codex.")


def _of_server(set_up: _SetUp) -> Iterator[Problem]:
    keys = ("mcp_servers", SERVER)
    if set_up.setting(*keys, "enabled") is False:
        return
    if set_up.setting(*keys, "required") and not find_spec("mcp"):
        text = (
            "it will not start here, since the server is `required` and lacks the `mcp` extra. "
            f"Install that, or set `required = false` in {CONFIG}."
        )
        yield Problem(text, fatal=True)
    passed_on = set_up.setting(*keys, "env_vars")
    if passed_on is not None and "DECAPOD_AGENT_ID" not in str(passed_on):
        yield Problem(
            "the server is not told the agent's name. Add DECAPOD_AGENT_ID to its `env_vars` "
            f"in {CONFIG}."
        )


def _of_sandbox(set_up: _SetUp) -> Iterator[Problem]:
    if set_up.setting("default_permissions"):
        yield Problem(
            "`default_permissions` sets `writable_roots` aside. Let that profile write to the "
            "same folders, or start Codex with `--sandbox workspace-write`."
        )
    if set_up.setting("sandbox_mode") == "read-only":
        yield Problem(
            "`sandbox_mode` is read-only, so its shell can start no task. "
            "Start Codex with `--sandbox workspace-write`."
        )
    in_force = _as_list(set_up.setting(*WRITABLE_ROOTS))
    own = _as_list(value_at(set_up.user, WRITABLE_ROOTS))
    if hidden := [str(folder) for folder in own if folder not in in_force]:
        yield Problem(
            f"the `writable_roots` in {CONFIG} replace those in {set_up.user_file}. "
            f"To keep writing to {some(hidden)} in this project, add that there."
        )


def problems(repo: Repo, agent: Agent) -> list[Problem]:
    try:
        set_up = _SetUp(repo)
        return [*_of_trust(set_up, agent), *_of_server(set_up), *_of_sandbox(set_up)]
    except BadInput as error:
        return [Problem(error.message, fatal=True)]
