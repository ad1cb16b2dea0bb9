"""Telling a test runner's settings from the rest of a file that also describes the package.

Each function takes the gate's command, since that says which tools' settings bear on it.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from decapod_git.subsystems.policy import limits
from decapod_git.subsystems.proof import jsonc

Document = dict[str, Any]
# The keys that lead to one setting.
Key = tuple[str, ...]

# The parts of [tool.*] that only say how to build, version and install the package.
_PACKAGING_TOOLS = ("bumpversion", "commitizen", "flit", "poetry", "setuptools", "uv")
_PACKAGING_TABLES = ("build", "dev-dependencies", "metadata", "version")
_PACKAGING_SECTIONS = ("bdist_wheel", "bumpversion", "egg_info", "metadata", "options", "sdist")
_PYTEST_PLUGINS = (
    ("project", "entry-points", "pytest11"),
    ("tool", "poetry", "plugins", "pytest11"),
)
# Any tool may keep its settings in package.json, so it is the other keys that are listed.
_PACKAGE_KEYS = re.compile(
    r"name|version|description|keywords|homepage|bugs|license|author|contributors|maintainers"
    r"|funding|repository|private|publishConfig|files|directories|man|bin|main|module|browser"
    r"|type|types|typings|typesVersions|exports|sideEffects|engines|os|cpu|packageManager"
    r"|dependencies|\w+Dependencies(Meta)?|overrides|resolutions"
)
# In place of a command, for a package.json any of whose scripts may be run.
ANY_SCRIPT = ""
_DENO_PACKAGE_KEYS = ("name", "version", "license", "exports", "imports", "scopes", "publish")
_ALWAYS_REACHED = {"test", "install", "prepare"}
_SECTION = re.compile(r"\[([\w:.,*/!{} -]+)\]\s*")


def _words(command: str) -> set[str]:
    return set(re.findall(r"\w+", command.lower()))


def _bears_on(tool: str, command: str) -> bool:
    """A command that does not name pytest, such as `make test`, may run any tool."""
    words = _words(command)
    if "pytest" not in words:
        return True
    return tool.startswith(("pytest", "coverage")) or not words.isdisjoint(_words(tool))


def _table(document: Document, name: str) -> Document:
    table = document.get(name, {})
    if not isinstance(table, dict):
        raise ValueError(f"{name} is not a table")
    return table


def _pyproject_keys(document: Document, command: str) -> Iterator[Key]:
    yield from _PYTEST_PLUGINS
    tools = _table(document, "tool")
    for tool in tools:
        if tool.partition("_")[0] in _PACKAGING_TOOLS or not _bears_on(tool, command):
            continue
        if tool in ("hatch", "pdm"):  # these both build the package and run its scripts
            names = _table(tools, tool).keys() - _PACKAGING_TABLES
            yield from (("tool", tool, name) for name in names)
        else:
            yield ("tool", tool)


def _scripts_reached(scripts: Document, command: str) -> set[str]:
    """The scripts that the command may come to run. A word in common is enough, for `test:*`."""
    if command == ANY_SCRIPT:
        return set(scripts)
    by_word: dict[str, list[str]] = {}
    for name in scripts:
        for word in _words(name) or {"test"}:
            by_word.setdefault(word, []).append(name)
    reached = set()
    waiting = _ALWAYS_REACHED | _words(command)
    while waiting:
        word = waiting.pop()
        for spelling in (word, f"pre{word}", f"post{word}"):
            for name in by_word.pop(spelling, []):
                if name not in reached:
                    reached.add(name)
                    waiting |= _words(f"{name} {scripts[name]}")
    return reached


def _package_keys(document: Document, command: str) -> Iterator[Key]:
    for name in document:
        if name != "scripts" and not _PACKAGE_KEYS.fullmatch(name):
            yield (name,)
    for name in _scripts_reached(_table(document, "scripts"), command):
        yield ("scripts", name)


def _deno_keys(document: Document, command: str) -> Iterator[Key]:
    for name in document:
        if name != "tasks" and name not in _DENO_PACKAGE_KEYS:
            yield (name,)
    for name in _scripts_reached(_table(document, "tasks"), command):
        yield ("tasks", name)


def _ini_keys(document: Document, command: str) -> Iterator[Key]:
    for section, text in document.items():
        tool = re.split(r"[:.]", section.removeprefix("tool:"))[0]
        is_a_tools = tool not in _PACKAGING_SECTIONS and _bears_on(tool, command)
        if is_a_tools or section in ("", "DEFAULT") or "pytest11" in text:
            yield (section,)


def _read_toml(text: str) -> Document:
    import tomllib

    limits.check(text)
    return tomllib.loads(text)


def _write_toml(document: Document) -> str:
    import tomlkit

    return tomlkit.dumps(document)


def _read_json(text: str, loads: Callable[[str], Any] = json.loads) -> Document:
    document = loads(text)
    if not isinstance(document, dict):
        raise ValueError("it is not an object")
    return document


def _read_jsonc(text: str) -> Document:
    return _read_json(text, jsonc.loads)


def _write_json(document: Document) -> str:
    return json.dumps(document, indent=2) + "\n"


def _read_ini(text: str) -> Document:
    """Each section's text, unparsed, since pytest, tox and setuptools each parse it differently."""
    sections: dict[str, list[str]] = {"": []}
    lines = sections[""]
    for line in text.splitlines():
        if line.startswith("["):
            heading = _SECTION.fullmatch(line)
            if heading is None or heading[1] in sections:
                raise ValueError("a section's heading is unclear, or is repeated")
            lines = sections[heading[1]] = []
        elif _SECTION.match(line.lstrip()):
            raise ValueError("only some parsers take an indented heading for one")
        if line.strip():
            lines.append(line + "\n")
    return {name: "".join(lines) for name, lines in sections.items()}


def _write_ini(document: Document) -> str:
    return "".join(document[name] for name in sorted(document))


class _Format(NamedTuple):
    read: Callable[[str], Document]
    write: Callable[[Document], str]
    keys: Callable[[Document, str], Iterator[Key]]


_FORMATS = {
    "pyproject.toml": _Format(_read_toml, _write_toml, _pyproject_keys),
    "package.json": _Format(_read_json, _write_json, _package_keys),
    "deno.json": _Format(_read_jsonc, _write_json, _deno_keys),
    "deno.jsonc": _Format(_read_jsonc, _write_json, _deno_keys),
    "setup.cfg": _Format(_read_ini, _write_ini, _ini_keys),
    "tox.ini": _Format(_read_ini, _write_ini, _ini_keys),
}
FILE_NAMES = tuple(_FORMATS)


def _take_settings(name: str, document: Document, command: str) -> dict[Key, Any]:
    """Remove the runner's settings from the document, and give them."""
    settings = {}
    for key in sorted(_FORMATS[name].keys(document, command)):
        table = document
        for part in key[:-1]:
            table = _table(table, part)
        if key[-1] in table:
            settings[key] = table.pop(key[-1])
    return settings


def differ(name: str, before: str, after: str, command: str) -> bool:
    """Whether the runner's settings differ. They do if either file cannot be read."""
    read = _FORMATS[name].read
    try:
        old = _take_settings(name, read(before), command)
        new = _take_settings(name, read(after), command)
    except (ValueError, RecursionError):
        return True
    # As text, since `==` overlooks the order of keys, and takes 1 for true.
    return repr(old) != repr(new)


def _order_of(table: Document, now: Document, before: Document) -> list[str]:
    """As in the new file. A key that it lacks follows the one that it used to follow."""
    names = [name for name in now if name in table]
    position = 0
    for name in before:
        if name in table and name not in names:
            names.insert(position, name)
        if name in names:
            position = names.index(name) + 1
    return names


def _put_in_order(table: Document, now: Document, before: Document, keys: list[Key]) -> None:
    """A formatter that the gate runs may insist on the order of the keys around the settings."""
    for name in _order_of(table, now, before):
        table[name] = table.pop(name)
    for name in {key[0] for key in keys if len(key) > 1}:
        inner = [key[1:] for key in keys if key[0] == name]
        _put_in_order(table[name], _table(now, name), _table(before, name), inner)


def restored(name: str, before: str, after: str, command: str) -> str | None:
    """The new file with the old settings in it. None where the old file has to serve."""
    read, write, _ = _FORMATS[name]
    try:
        old = read(before)
        new = read(after)
        settings = _take_settings(name, old, command)
        _take_settings(name, new, command)
        if old == new:
            return None
        for key, value in settings.items():
            table = new
            for part in key[:-1]:
                table[part] = _table(table, part)
                table = table[part]
            table[key[-1]] = value
        _put_in_order(new, read(after), read(before), list(settings))
        text = write(new)
        if _take_settings(name, read(text), command) != settings:
            return None
    except (ValueError, RecursionError):
        return None
    return text
