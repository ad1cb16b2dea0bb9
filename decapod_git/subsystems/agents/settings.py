"""Putting our entries into an agent's settings file, and taking them out. All else in it stays."""

import json
import re
import tomllib
from typing import Any

from decapod_git import prose
from decapod_git.errors import BadInput
from decapod_git.subsystems.agents import formats
from decapod_git.subsystems.agents.formats import AGENTS, SERVER

_BEGIN, _END = "# git-decapod:begin", "# git-decapod:end"


def _part(parent: dict[str, Any], key: str, kind: type[Any]) -> Any:
    if not isinstance(parent.setdefault(key, kind()), kind):
        raise ValueError(f"`{key}` is not {'an object' if kind is dict else 'a list'}")
    return parent[key]


def _edit_hooks(settings: dict[str, Any], name: str, present: bool) -> None:
    def is_ours(hook: object) -> bool:
        return isinstance(hook, dict) and hook.get("command") == formats.hook_command(name)

    for event, ours in formats.hook_groups(name).items():
        groups = _part(_part(settings, "hooks", dict), event, list)
        holding = [
            group
            for group in groups
            if isinstance(group, dict) and any(map(is_ours, group.get("hooks") or ()))
        ]
        groups += [ours] * (present and not holding)
        for group in [] if present else holding:
            group["hooks"] = [hook for hook in group["hooks"] if not is_ours(hook)]
            if not group["hooks"]:
                groups.remove(group)
        if not groups:
            del settings["hooks"][event]


def _is_our_server(entry: object) -> bool:
    return isinstance(entry, dict) and str(entry.get("command")).endswith("git-decapod")


def _edit_json(text: str, name: str, file: str, present: bool) -> str:
    before, settings = (json.loads(text.strip() or "{}") for _ in range(2))
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    if file == AGENTS[name].hooks_file:
        _edit_hooks(settings, name, present)
    if file == AGENTS[name].servers_file:
        servers = _part(settings, "mcpServers", dict)
        if present and not _is_our_server(servers.setdefault(SERVER, formats.server(name))):
            raise ValueError(f"it has another server named {SERVER}")
        if not present and servers.get(SERVER) == formats.server(name):
            del servers[SERVER]
    for key in ("hooks", "mcpServers"):
        if settings.get(key) == {} and before.get(key) != {}:
            del settings[key]
    indent = re.search(r"\n([ \t]+)\S", text)
    rewritten = (
        json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        if settings
        else ""
    )
    return text if settings == before else rewritten


def _edit_toml(text: str, name: str, present: bool) -> str:
    if not present:
        return re.sub(f"(?s)\n?{_BEGIN}\n.*?{_END}\n?", "", text)
    if (
        entry := _part(tomllib.loads(text), "mcp_servers", dict).get(SERVER)
    ) and not _is_our_server(entry):
        raise ValueError(f"it has another server named {SERVER}")
    lines = [
        f"[mcp_servers.{SERVER}]",
        *(f"{key} = {json.dumps(value)}" for key, value in formats.server(name).items()),
    ]
    edited = text if entry else text + "\n" * bool(text) + "\n".join([_BEGIN, *lines, _END, ""])
    tomllib.loads(edited)
    return edited


def edited(content: bytes, name: str, file: str, *, present: bool) -> bytes:
    """Saved as it was, with its line ends, indent and byte-order mark. Empty if nothing is left in it."""
    text = prose.decoded(content, file)
    try:
        new = (
            _edit_toml(text, name, present)
            if file.endswith(".toml")
            else _edit_json(text, name, file, present)
        )
    except (ValueError, TypeError, RecursionError) as error:
        comments = " Comments in it would be lost, so remove them." * bool(
            re.search(r"(?m)(^|\s)/[/*]", text)
        )
        raise BadInput(
            "bad_file", f"{file} cannot be edited: {error}.{comments} Nothing was changed."
        ) from None
    return content if new == text else prose.encoded(new, content) if new else b""
