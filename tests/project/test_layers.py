"""Imports point down only, and a command imports only what it runs."""

import ast
import re
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "decapod_git"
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


# Each library that is slow to import, with the only commands here that may.
NEEDED_BY = {
    **dict.fromkeys(["click", "cronsim", "dulwich", "jinja2", "lxml", "mcp", "tomlkit", "xml"], ()),
    "re2": ("in scope",),
    **dict.fromkeys(["tree_sitter", "tempfile"], ("agent's shell",)),
    "tomllib": ("status", "agent init", "context", "pre-commit", "in scope", "pre-push"),
    "sqlite3": (
        "todo",
        "status",
        "agent init",
        "context",
        "pre-commit",
        "in scope",
        "pre-push",
        "federation",
    ),
}
HOOK = "decapod_git.frontends.githooks"


def test_reads_and_hooks_import_no_library_that_they_do_not_need(project):
    project.decide("--scope", "rules/**", "--forbid", "print")
    proven = project.verified({"a": "a"})
    push = f"refs/heads/x {proven.rev()} refs/heads/x {'0' * 40}\n"
    busy, scoped = project.start(project.add()), project.start(project.add())
    for workspace, name in ((busy, "src/new.py"), (scoped, "rules/new.py")):
        workspace.write({name: "pass"})
        workspace.git("add", ".")
    shell = '{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "git status"}}'
    project.ok("land", proven.id)
    calls = [
        *(
            ("todo", busy, ["decapod_git", "todo", *args], "")
            for args in (["ready"], ["show", busy.id], ["search", "a"])
        ),
        *(
            (name, busy, ["decapod_git", *name.split()], "")
            for name in ("status", "agent init", "context")
        ),
        ("federation", busy, ["decapod_git", "federation", "list", "--json"], ""),
        ("pre-commit", busy, [HOOK, "pre-commit"], ""),
        ("in scope", scoped, [HOOK, "pre-commit"], ""),
        ("pre-push", proven, [HOOK, "pre-push", "origin"], push),
        ("agent's shell", busy, ["decapod_git", "hook", "claude"], shell),
    ]
    for name, place, args, stdin in calls:
        traced = place.run("python", "-X", "importtime", "-m", *args, stdin=stdin)
        loaded = set(re.findall(r"\| +(\w+)", traced.stderr))
        assert traced.status == 0 and "decapod_git" in loaded
        assert [
            one for one, users in NEEDED_BY.items() if one in loaded and name not in users
        ] == [], name
