"""Putting our entries into an agent's settings file, and taking them out. All else in it stays."""

import json
import re
import tomllib
from typing import Any

from decapod_git import prose
from decapod_git.errors import BadInput
from decapod_git.subsystems.agents import formats
from decapod_git.subsystems.agents.formats import AGENTS, SERVER

_BEGIN = "# git-decapod:begin"
_END = "# git-decapod:end"
_USUAL_INDENT = "  "


def edited(content: bytes, name: str, file: str, *, present: bool) -> bytes:
    """The file with our entries present or absent. Empty if nothing is left in it.

    It keeps its line ends, indent and byte-order mark.
    """
    text = prose.decoded(content, file)
    try:
        if not file.endswith(".toml"):
            new = _edit_json(text, name, file, present)
        elif present:
            new = _add_to_toml(text, name)
        else:
            new = _remove_from_toml(text)
    except (ValueError, RecursionError) as error:
        message = f"{file} cannot be edited: {error}."
        if re.search(r"(?m)(^|\s)/[/*]", text):
            message += " Comments in it would be lost, so remove them."
        raise BadInput("bad_file", f"{message} Nothing was changed.") from None
    if new == text:
        return content
    if not new:
        return b""
    return prose.encoded(new, content)


def _object_at(parent: dict[str, Any], key: str) -> dict[str, Any]:
    value = parent.setdefault(key, {})
    if not isinstance(value, dict):
        raise ValueError(f"`{key}` is not an object")
    return value


def _list_at(parent: dict[str, Any], key: str) -> list[Any]:
    value = parent.setdefault(key, [])
    if not isinstance(value, list):
        raise ValueError(f"`{key}` is not a list")
    return value


def _is_our_hook(hook: object, name: str) -> bool:
    return isinstance(hook, dict) and hook.get("command") == formats.hook_command(name)


def _holds_our_hook(group: object, name: str) -> bool:
    if not isinstance(group, dict) or not isinstance(group.get("hooks"), list):
        return False
    return any(_is_our_hook(hook, name) for hook in group["hooks"])


def _add_hooks(hooks: dict[str, Any], name: str) -> None:
    for event, ours in formats.hook_groups(name).items():
        groups = _list_at(hooks, event)
        if not any(_holds_our_hook(group, name) for group in groups):
            groups.append(ours)


def _remove_hooks(hooks: dict[str, Any], name: str) -> None:
    for event in AGENTS[name].events:
        groups = _list_at(hooks, event)
        holding = [group for group in groups if _holds_our_hook(group, name)]
        for group in holding:
            group["hooks"] = [hook for hook in group["hooks"] if not _is_our_hook(hook, name)]
            if not group["hooks"]:
                groups.remove(group)
        if not groups:
            del hooks[event]


def _require_our_server(entry: object) -> None:
    if not isinstance(entry, dict) or not str(entry.get("command")).endswith("git-decapod"):
        raise ValueError(f"it has another server named {SERVER}")


def _add_entries(settings: dict[str, Any], name: str, file: str) -> None:
    if file == AGENTS[name].hooks_file:
        _add_hooks(_object_at(settings, "hooks"), name)
    if file == AGENTS[name].servers_file:
        servers = _object_at(settings, "mcpServers")
        servers.setdefault(SERVER, formats.server(name))
        _require_our_server(servers[SERVER])


def _remove_entries(settings: dict[str, Any], name: str, file: str) -> None:
    if file == AGENTS[name].hooks_file:
        _remove_hooks(_object_at(settings, "hooks"), name)
    if file == AGENTS[name].servers_file:
        servers = _object_at(settings, "mcpServers")
        if servers.get(SERVER) == formats.server(name):  # one that the user has edited stays
            del servers[SERVER]


def _parse_json(text: str) -> dict[str, Any]:
    settings = json.loads(text.strip() or "{}")
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return settings


def _indent_of(text: str) -> str:
    if found := re.search(r"\n([ \t]+)\S", text):
        return found[1]
    return _USUAL_INDENT


def _edit_json(text: str, name: str, file: str, present: bool) -> str:
    before = _parse_json(text)
    settings = _parse_json(text)
    if present:
        _add_entries(settings, name, file)
    else:
        _remove_entries(settings, name, file)
    for key in ("hooks", "mcpServers"):
        if settings.get(key) == {} and before.get(key) != {}:
            del settings[key]
    if settings == before:
        return text
    if not settings:
        return ""
    return json.dumps(settings, indent=_indent_of(text), ensure_ascii=False) + "\n"


def _add_to_toml(text: str, name: str) -> str:
    servers = _object_at(tomllib.loads(text), "mcp_servers")
    if entry := servers.get(SERVER):
        _require_our_server(entry)
        return text
    lines = [_BEGIN, f"[mcp_servers.{SERVER}]"]
    lines += [f"{key} = {json.dumps(value)}" for key, value in formats.server(name).items()]
    lines.append(_END)
    if text:
        text += "\n"
    text += "\n".join(lines) + "\n"
    tomllib.loads(text)  # an inline table, for one, cannot be added to
    return text


def _remove_from_toml(text: str) -> str:
    return re.sub(f"(?s)\n?{_BEGIN}\n.*?{_END}\n?", "", text)
