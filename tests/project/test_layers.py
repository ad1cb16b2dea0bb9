"""Imports point down only, and a command imports only what it runs."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "decapod_git"
LAYERS = ["git", "ledger", "subsystems", "judge", "commands", "operations", "frontends", "api"]
# Within these layers, a folder or file imports only those before it.
ORDER = {
    "subsystems": [
        "declare",
        "fragments",
        "syntax",
        "policy",
        "clone",
        "caller",
        "sharing",
        "session",
        "audit",
        "federation",
        "todo",
        "proof",
        "evidence",
        "forge",
        "setup",
        "workspace",
        "health",
        "internalize",
        "constitution",
        "standards",
        "context",
        "interview",
        "reflex",
        "agents",
        "streams",
    ],
    "commands": [
        "sessions",
        "by_pull_request",
        "runs",
        "guidance",
        "hooks",
        "proving",
        "provenance",
        "tasks",
        "pull_requests",
        "landing",
        "wait",
        "worker",
        "reflexes",
        "status",
        "sync",
        "catching_up",
        "review",
        "tracing",
        "audit",
        "setup",
        "report",
        "transfer",
    ],
}
ONLY_IN = {"dulwich": "git", "click": "frontends"}


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "a relative import would hide from these tests"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def starts_git(tree):
    lists = (node.elts for node in ast.walk(tree) if isinstance(node, ast.List) and node.elts)
    return any(isinstance(items[0], ast.Constant) and items[0].value == "git" for items in lists)


def modules():
    """Each module's path below the package, as names, and its syntax tree."""
    for path in sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__main__.py"}):
        yield path.relative_to(PACKAGE).with_suffix("").parts, ast.parse(path.read_text())


def own_imports(tree):
    for name in imported(tree):
        package, *names = name.split(".")
        if package == "decapod_git":
            yield names


def height(names):
    """Files at the top of the package are below every layer."""
    layer = names[0]
    if layer not in LAYERS:
        return -1, 0
    if layer not in ORDER or names[1] == "__init__":
        return LAYERS.index(layer), 0
    return LAYERS.index(layer), ORDER[layer].index(names[1])


def test_imports_point_down_and_only_the_git_layer_starts_git():
    wrong = []
    for module, tree in modules():
        layer = module[0]
        wrong += [(module, names) for names in own_imports(tree) if height(names) > height(module)]
        libraries = {name.partition(".")[0] for name in imported(tree)}
        wrong += [(module, name) for name in libraries if ONLY_IN.get(name, layer) != layer]
        if layer != "git" and "subprocess" in libraries and starts_git(tree):
            wrong.append((module, "git"))
    assert wrong == []


def test_no_files_import_each_other():
    trees = dict(modules())
    graph = {}
    for module, tree in trees.items():
        graph[module] = set()
        for names in own_imports(tree):
            graph[module] |= {tuple(names), tuple(names[:-1])} & trees.keys()
    assert len(list(TopologicalSorter(graph).static_order())) == len(trees)


def test_the_judge_has_no_way_to_write_run_or_refuse():
    acting = {"session", "sharing", "runner", "proving", "process", "checkout", "summaries"}
    for module, tree in modules():
        if module[0] != "judge":
            continue
        assert [names for names in own_imports(tree) if acting & set(names)] == [], module
        assert [node for node in ast.walk(tree) if isinstance(node, ast.Raise)] == [], module


def test_the_architecture_page_has_a_line_for_every_folder():
    page = (PACKAGE.parent / "docs/architecture.md").read_text()
    folders = {module[-2] for module, _ in modules() if len(module) > 1}
    assert [folder for folder in folders if f"{folder}/`" not in page] == []


_READ_THE_POLICY = ("status", "agent init", "context", "pre-commit", "in scope", "pre-push")
# Each library that is slow to import, with the only commands here that may.
NEEDED_BY = {
    **dict.fromkeys(["click", "cronsim", "dulwich", "jinja2", "lxml", "mcp", "tomlkit", "xml"], ()),
    "inspect": (),  # see frontends/startup.py
    "re2": ("in scope",),
    **dict.fromkeys(["tree_sitter", "tempfile"], ("agent's shell",)),
    "tomllib": _READ_THE_POLICY,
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
# Likewise our own modules that are easily pulled in by one that every command needs.
NEEDED_BY |= {
    f"decapod_git.{module}": users
    for module, users in {
        "background": (),
        "git.only_copies": ("pre-push",),
        "commands.proving.unproven": ("status", "agent init"),
        "operations.envelope": ("todo", "status", "agent init", "context", "federation"),
        "subsystems.policy.model": _READ_THE_POLICY,
        "subsystems.todo.events": (),
        "subsystems.workspace.roots": (),
    }.items()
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
    shell = (
        '{"hook_event_name": "PreToolUse", "tool_name": "Bash", '
        '"tool_input": {"command": "git status"}}'
    )
    project.ok("land", proven.id)
    project.verified({"b": "b"})  # every read looks for its landing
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
        place.run("python", "-m", *args, stdin=stdin)  # which brings the indexes up to date
        traced = place.run("python", "-X", "importtime", "-m", *args, stdin=stdin)
        modules = re.findall(r"\| +([\w.]+)", traced.stderr)
        loaded = {*modules, *(module.partition(".")[0] for module in modules)}
        assert traced.status == 0 and "decapod_git" in loaded
        assert [
            one for one, users in NEEDED_BY.items() if one in loaded and name not in users
        ] == [], name
