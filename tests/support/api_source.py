"""The API's methods and types, from the registry. Run as a script, it writes their two files."""

import keyword
import subprocess
import sys
import textwrap
from collections import defaultdict
from pathlib import Path

from msgspec import inspect as types

from decapod_git.operations import catalog, params, registry
from decapod_git.operations.envelope import Envelope

FOLDER = Path(__file__).parents[2] / "decapod_git/api"
OFFERED = [name for name in catalog.NAMES if name not in catalog.FOR_PEOPLE]
# Where two types have one name. A public name, once released, stays with its type.
RENAMED = {
    "commands.pull_requests.text.PullRequest": "PullRequestText",
    "commands.setup.fsck.Checked": "CheckedLedger",
    "commands.worker.operations.Work": "WorkerRuns",
    "operations.describe.Described": "DescribedOperation",
    "subsystems.context.docs.Described": "DescribedDocument",
    "subsystems.context.docs.Shown": "ShownDocument",
    "subsystems.federation.reading.Shown": "ShownNode",
    "subsystems.health.operations.Checked": "CheckedHealth",
    "subsystems.health.standing.Evidence": "HealthEvidence",
    "subsystems.interview.generating.Kept": "KeptFile",
    "subsystems.todo.reading.Shown": "ShownTask",
    "subsystems.workspace.removing.Kept": "KeptWorkspace",
}
_PATHS = ("cwd", "file", "output", "sign", "path", "paths", "touched_paths", "specs")
_SIMPLE = {
    types.IntType: "int",
    types.BoolType: "bool",
    types.DictType: "dict[str, Any]",
    types.AnyType: "Any",
}
_WIDTH = 100
_METHODS = '''\
"""A method for each operation. Written by `make generate`, from the operations' declarations."""

# The connection gives whatever the operation's declaration says, which mypy cannot follow.
# mypy: disable-error-code="no-any-return"

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal

from decapod_git.api import types
from decapod_git.api.connection import Connection

StrPath = str | PathLike[str]


class Group:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
'''
_TYPES = '''\
"""The types of the operations' results and of their parts. Written by `make generate`."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = {names}

_DECLARED_AS = {homes}

if TYPE_CHECKING:
{imports}
else:

    def __getattr__(name: str) -> type:
        """Import a type when it is first used: all of them would bring in the whole tool."""
        if name not in _DECLARED_AS:
            raise AttributeError(f"module {{__name__!r}} has no attribute {{name!r}}")
        module, _, attribute = _DECLARED_AS[name].rpartition(".")
        return getattr(import_module(f"decapod_git.{{module}}"), attribute)
'''


def python_name(word):
    name = word.replace("-", "_")
    if keyword.iskeyword(name):
        return f"{name}_"
    return name


def _home(kind):
    return f"{kind.__module__.removeprefix('decapod_git.')}.{kind.__name__}"


def _public_name(kind):
    return RENAMED.get(_home(kind), kind.__name__)


def _annotation(operation, parameter):
    text = "str"
    if parameter.name in _PATHS or (operation.name, parameter.name) == (
        "internalize.create",
        "source",
    ):
        text = "StrPath"
    if parameter.choices:
        text = f"Literal{parameter.choices}"
    if parameter.is_list:
        text = f"Sequence[{text}]"
    elif not isinstance(parameter.type, types.StrType | types.LiteralType):
        text = _SIMPLE[type(parameter.type)]
    if parameter.required:
        return text
    if parameter.default is None and text != "Any":
        text += " | None"
    return f"{text} = {parameter.default!r}"


def _signature(operation):
    parts = ["self"]
    for parameter in params.of(operation).values():
        if parameter.name not in operation.arguments and "*" not in parts:
            parts.append("*")
        parts.append(f"{parameter.name}: {_annotation(operation, parameter)}")
    result = " | ".join(f"types.{_public_name(kind)}" for kind in operation.results)
    return f"({', '.join(parts)}) -> {result}"


def _wrapped(text, indent="", hanging=""):
    margin = " " * 8
    escaped = text.replace("\\", "\\\\")
    return textwrap.fill(
        escaped, _WIDTH, initial_indent=margin + indent, subsequent_indent=margin + hanging
    )


def _docstring(operation):
    lines = [_wrapped(f'"""{operation.description}')]
    own = [
        parameter
        for parameter in params.of(operation).values()
        if parameter.description not in (registry.ABOUT_AGENT, registry.ABOUT_CWD)
    ]
    if own:
        lines += ["", _wrapped("Args:")]
    for parameter in own:
        lines.append(_wrapped(f"{parameter.name}: {parameter.description}", " " * 4, " " * 8))
    return "\n".join([*lines, _wrapped('"""')])


def _method(name):
    operation = registry.find(name)
    return (
        f"    def {python_name(name.rpartition('.')[2])}{_signature(operation)}:\n"
        f"{_docstring(operation)}\n"
        f"        return self._connection.result({name!r}, locals())\n"
    )


def _second_names(group):
    """`todo.get` is `todo.show`; and `context`, called as it is, is `context.resolve`."""
    lines = []
    for alias, name in catalog.ALIASES.items():
        target_group, _, target = name.rpartition(".")
        if target_group == group:
            lines.append(f"    {alias.partition('.')[2] or '__call__'} = {target}\n")
    return lines


def _class_of(group):
    return f"{group.title()}Operations"


def methods():
    members = defaultdict(list)
    for name in OFFERED:
        members[name.rpartition(".")[0]].append(_method(name))
    ungrouped = members.pop("")
    parts = [_METHODS]
    for group, own in members.items():
        parts += [f"class {_class_of(group)}(Group):", *own, *_second_names(group)]
    parts.append("class Operations(Group):")
    parts.append("    def __init__(self, connection: Connection) -> None:")
    parts.append("        super().__init__(connection)")
    parts += [f"        self.{group} = {_class_of(group)}(connection)" for group in members]
    return "\n".join([*parts, "", *ungrouped])


def _collect(info, found):
    """Add the named types that `info` is made of."""
    if isinstance(info, types.StructType | types.NamedTupleType):
        name = _public_name(info.cls)
        if name in found:
            assert found[name] is info.cls, f"{_home(info.cls)} needs an entry in RENAMED"
            return
        found[name] = info.cls
        for field in info.fields:
            _collect(field.type, found)
    for part in ("type", "item_type", "value_type"):
        if hasattr(info, part):
            _collect(getattr(info, part), found)
    for alternative in getattr(info, "types", ()):
        _collect(alternative, found)


def result_types():
    found = {}
    results = [kind for name in OFFERED for kind in registry.find(name).results]
    for info in types.multi_type_info([Envelope, *results]):
        _collect(info, found)
    found = dict(sorted(found.items()))
    imports = []
    for name, kind in found.items():
        line = f"    from {kind.__module__} import {kind.__name__}"
        if name != kind.__name__:
            line += f" as {name}"
        imports.append(line)
    homes = {name: _home(kind) for name, kind in found.items()}
    return _TYPES.format(names=list(found), homes=homes, imports="\n".join(imports))


def _tidied(path, source):
    for command in (["check", "--fix-only", "--select=I,RUF022"], ["format"]):
        argv = [sys.executable, "-m", "ruff", *command, "--quiet", f"--stdin-filename={path}", "-"]
        done = subprocess.run(
            argv, cwd=FOLDER.parents[1], input=source, capture_output=True, text=True, check=True
        )
        source = done.stdout
    return source


def files():
    sources = {FOLDER / "methods.py": methods(), FOLDER / "types.py": result_types()}
    return {path: _tidied(path, source) for path, source in sources.items()}


if __name__ == "__main__":
    for path, source in files().items():
        path.write_text(source)
