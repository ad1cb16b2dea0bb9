"""A TOML settings file. The tables that we add stand in a marked block at its end."""

import re
import tomllib
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from decapod_git.subsystems.agents.entries import PROGRAM, Settings

_BEGIN = "# git-decapod:begin"
_END = "# git-decapod:end"


def parsed(text: str) -> Settings:
    return tomllib.loads(text)


def rewritten(text: str, settings: Settings) -> str:
    outside, inside = _split(text)
    try:
        document = tomlkit.parse(outside)
        block = _block(inside, _update(document, settings))
    except TOMLKitError as error:
        raise ValueError(str(error)) from None
    edited = tomlkit.dumps(document)
    if edited and block:
        edited += "\n"
    edited += block
    if parsed(edited) != settings:
        raise ValueError("its other settings would change")
    return edited


def _split(text: str) -> tuple[str, str]:
    """The text outside our block, and the text inside it."""
    found = re.search(f"(?s)\n?{_BEGIN}[ \t]*\n(.*?){_END}[ \t]*\n?", text)
    if not found:
        return text, ""
    before = text[: found.start()]
    after = text[found.end() :]
    if before and after and not before.endswith("\n"):
        before += "\n"
    return before + after, found[1]


def _block(inside: str, tables: Settings) -> str:
    """Codex adds its own tables inside our block, and a person may too. Those stay as written."""
    document = tomlkit.parse(inside)
    new_tables = _update(document, tables)
    comments = re.findall(r"(?m)^[ \t]*#.*", inside)
    kept = tomlkit.dumps(document).strip("\n")
    parts = [kept, *(line for line in comments if line not in kept), tomlkit.dumps(new_tables)]
    text = "\n\n".join(part.strip("\n") for part in parts if part)
    if PROGRAM in text:
        return f"{_BEGIN}\n{text}\n{_END}\n"
    return f"{text}\n" if text else ""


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
