"""A TOML settings file. The tables that we add stand in a marked block at its end."""

import re
import tomllib
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from decapod_git.subsystems.agents.entries import Settings

_BEGIN = "# git-decapod:begin"
_END = "# git-decapod:end"


def parsed(text: str) -> Settings:
    return tomllib.loads(text)


def rewritten(text: str, settings: Settings) -> str:
    document = tomlkit.parse(re.sub(f"(?s)\n?{_BEGIN}\n.*?{_END}\n?", "", text))
    new_tables = _update(document, settings)
    text = tomlkit.dumps(document)
    if new_tables:
        if text:
            text += "\n"
        text += f"{_BEGIN}\n{tomlkit.dumps(new_tables)}{_END}\n"
    if parsed(text) != settings:
        raise ValueError("its other settings would change")
    return text


def _update(table: Any, wanted: Settings) -> Settings:
    """Make `table` hold what is wanted, but for the tables that it lacks, which are returned."""
    new_tables = {}
    for key in [key for key in table if key not in wanted]:
        del table[key]
    for key, value in wanted.items():
        found = table.get(key)
        if found == value:
            continue
        if isinstance(value, dict) and isinstance(found, dict):
            if inner := _update(found, value):
                new_tables[key] = inner
        elif isinstance(value, dict) and not isinstance(table, InlineTable):
            new_tables[key] = value
        elif isinstance(value, list) and isinstance(found, list):
            _update_list(found, value)
        else:
            table[key] = value
    return new_tables


def _update_list(items: list[Any], wanted: list[Any]) -> None:
    """In place, so that its layout and comments stay."""
    for place in reversed(range(len(items))):
        if items[place] not in wanted:
            del items[place]
    for item in wanted[len(items) :]:
        items.append(item)
