"""A deno.json: its `test` task, or else `deno test`, which also tests a workspace's members."""

import posixpath
import re
from functools import lru_cache
from typing import Any

from decapod_git.subsystems.policy.model import Gate, WorkspacePolicy
from decapod_git.subsystems.proof import jsonc
from decapod_git.subsystems.setup.runners import npm_script
from decapod_git.subsystems.setup.runners.npm_pins import TEST_PINS
from decapod_git.subsystems.setup.runners.npm_script import Command
from decapod_git.subsystems.setup.runners.npm_workspace import listed_folders
from decapod_git.subsystems.setup.runners.project import (
    JUNIT_REPORT,
    Detected,
    Project,
    strings,
    table,
)
from decapod_git.text import one_line, some

MARKS = r"deno\.jsonc?"
_MANIFESTS = rf"{MARKS}|package\.json"
_TEST_FILE = r"((^|[/._])test|(^|/)__tests__/.*)\.(m?[jt]s|[jt]sx)\Z"
_FOR_ANOTHER_RUNNER = re.compile(r"""['"](vitest|bun:test|@jest/globals)['"]""")
_FOR_DENO = re.compile(r"\bDeno\.test\b|@std/|deno\.land/|node:test")
_PINS = [*TEST_PINS, "**/*_test.*", "**/test.*", "**/deno.json", "**/deno.jsonc", "package.json"]


def _settings(project: Project) -> dict[str, Any]:
    return project.parsed("deno.json", jsonc.loads) or project.parsed("deno.jsonc", jsonc.loads)


def _test_task(project: Project) -> str | None:
    """The command of the task, which is empty if it only depends on other tasks."""
    task = table(_settings(project), "tasks").get("test")
    if isinstance(task, dict):
        if task.get("dependencies") and not task.get("command"):
            return ""
        task = task.get("command")
    if not isinstance(task, str) or npm_script.cannot_fail(task):
        return None
    return task


@lru_cache(maxsize=16)  # each member asks
def _members(project: Project) -> list[str]:
    listed = _settings(project).get("workspace")
    patterns = strings(listed) or strings(table(listed).get("members"))
    return listed_folders(project, patterns, _MANIFESTS)


def _root_of(project: Project) -> Project:
    for above in project.above():
        if above.way_to(project) in _members(above):
            return above
    return project


def _has_tests(project: Project) -> bool:
    texts = project.texts(project.matching(_TEST_FILE))
    return any(_FOR_DENO.search(text) and not _FOR_ANOTHER_RUNNER.search(text) for text in texts)


def _setup(root: Project) -> str | None:
    """With no lockfile, deno fetches what a test imports, unless it is to be in node_modules."""
    if "deno.lock" in root.names:
        return "deno install --frozen"
    if "package.json" in root.names or _settings(root).get("nodeModulesDir") == "manual":
        return "deno install --no-lock"
    return None


def _members_tested(project: Project, command: Command) -> list[str]:
    """A member with a task of its own gets its own gate, as that may give it other options."""
    if command.paths or command.has_option("--ignore", "--filter"):
        return []
    settings = _settings(project)
    if table(settings, "test").get("include"):
        return []
    excluded = strings(settings.get("exclude")) + strings(table(settings, "test").get("exclude"))
    left_out = listed_folders(project, [f"{path}/**" for path in excluded], _MANIFESTS)
    members = [folder for folder in _members(project) if folder not in left_out]
    return [folder for folder in members if _test_task(project.at(folder)) is None]


def detect(project: Project) -> Detected | None:
    task = _test_task(project)
    if task is None and not _has_tests(project):
        return None
    run = "deno task test"
    because = "the test task of deno.json"
    if task is None:
        task = run = "deno test --allow-all"
        because = "deno.json"
    elif npm_script.as_a_check(task) != task:
        task = run = npm_script.as_a_check(task)
    commands = npm_script.commands_of({"test": task})
    last = commands[-1]
    testing = [command for command in commands if "deno test" in command.text]
    members = []
    junit = select = None
    if (
        testing == [last]
        and last.words[0] != "sh"
        and not any(one.changes_folder for one in commands)
    ):
        members = _members_tested(project, last)
        if not last.has_option("--junit-path", "--"):
            junit = JUNIT_REPORT
            run += f" --junit-path={JUNIT_REPORT}"
            select = f"{run} {{files}}"
            # The types are the gate's to check. On old code they would stop every test.
            if not last.has_option("--check", "--no-check"):
                select = f"{run} --no-check {{files}}"
    root = _root_of(project)
    way = project.way_to(root)
    pinned_above = []
    if way != ".":
        pinned_above = [f"{way}/deno.json", f"{way}/deno.jsonc"]
    # Members import each other by name, and need not declare it.
    uses = [posixpath.normpath(f"{way}/{folder}") for folder in _members(root)]
    env = {"CI": "true", "DENO_NO_UPDATE_CHECK": "1"}
    return Detected(
        Gate("tests", run, env=env, pinned=list(_PINS), junit=junit, select=select),
        WorkspacePolicy(_setup(root)),
        because,
        programs=["deno"],
        members=[folder for folder in members if _has_tests(project.at(folder))],
        uses=uses,
        setup_in=way,
        gaps=_gaps(project),
        pinned_above=pinned_above,
    )


def _gaps(project: Project) -> list[str]:
    settings = _settings(project)
    excluded = strings(table(settings, "test").get("exclude"))
    if not excluded:
        return []
    place = one_line(project.from_top("deno.json"))
    return [f"The settings in {place} leave these out of the tests: {some(excluded)}."]
