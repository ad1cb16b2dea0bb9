"""Imports point down only, and a command imports only what it runs."""

import ast
import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "decapod_git"
LAYERS = ["git", "ledger", "subsystems", "operations", "frontends"]
ONLY_IN = {"dulwich": "git", "click": "frontends"}


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def starts_git(tree):
    lists = (node.elts for node in ast.walk(tree) if isinstance(node, ast.List) and node.elts)
    return any(isinstance(items[0], ast.Constant) and items[0].value == "git" for items in lists)


def test_imports_point_down_and_only_the_git_layer_starts_git():
    wrong = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__main__.py"}:
        layer, tree = path.relative_to(PACKAGE).parts[0], ast.parse(path.read_text())
        above = LAYERS[LAYERS.index(layer) + 1 :] if layer in LAYERS else LAYERS
        names = [name.split(".") for name in imported(tree)]
        wrong += [(path, name) for name in names if name[0] == "decapod_git" and name[1] in above]
        wrong += [(path, name) for name in names if ONLY_IN.get(name[0], layer) != layer]
        wrong += [(path, "git")] * (layer != "git" and ["subprocess"] in names and starts_git(tree))
    assert wrong == []


HEAVY = {"dulwich", "re2", "platformdirs", "xml", "tempfile"}


@pytest.mark.parametrize(
    ("args", "unneeded"),
    [
        (["decapod_git", "todo", "ready"], HEAVY | {"tomllib"}),
        (["decapod_git", "status"], HEAVY),
        (["decapod_git.frontends.githooks", "pre-commit"], HEAVY | {"click"}),
    ],
)
def test_reads_and_hooks_leave_the_heavy_libraries_alone(local, args, unneeded):
    local.decide("--scope", "elsewhere/**", "--forbid", "print")
    workspace = local.start(local.add())
    workspace.write({"src/new.py": "print(1)"})
    workspace.git("add", ".")
    traced = workspace.run("python", "-X", "importtime", "-m", *args)
    loaded = set(re.findall(r"\| +(\w+)", traced.stderr))
    assert traced.status == 0 and "msgspec" in loaded
    assert loaded & unneeded == set()
