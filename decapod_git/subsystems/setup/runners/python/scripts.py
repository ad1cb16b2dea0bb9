"""The environment and script for tests that hatch or pdm is told of."""

import re
import shlex
from typing import Any

from decapod_git.subsystems.setup.runners.project import Project, strings, table
from decapod_git.subsystems.setup.runners.python import task, venv
from decapod_git.subsystems.setup.runners.python.task import Task

_HATCH_ENVIRONMENTS = ("hatch-test", "test", "tests", "default")
_HATCH_LISTS = ("dependencies", "extra-dependencies")
_ROOT = r"\{root(?::real)?\}"


def _commands(script: Any) -> list[list[str]] | None:
    lines = strings(script) or strings([script])
    lines = [re.sub(r"\{args(?::([^{}]*))?\}", lambda found: found[1] or "", one) for one in lines]
    return task.commands_in([re.sub(_ROOT, ".", line) for line in lines])


def hatch(project: Project) -> Task | None:
    place: tuple[str, ...] = ("hatch.toml", "envs")
    if "envs" not in project.toml("hatch.toml"):
        place = ("pyproject.toml", "tool", "hatch", "envs")
    environments = table(project.toml(place[0]), *place[1:])
    name = next((name for name in _HATCH_ENVIRONMENTS if name in environments), None)
    if name is None:
        return None
    own = table(environments, name)
    template = str(own.get("template", "default"))
    if name == "hatch-test" or own.get("detached"):
        template = name
    settings = table(environments, template) | own
    lists = [
        (*place, name if key in own else template, key) for key in _HATCH_LISTS if settings.get(key)
    ]
    scripts = table(environments, template, "scripts") | table(own, "scripts")
    wanted = ("test", "tests") if name == "default" else ("test", "tests", "run")
    script = next((one for one in wanted if one in scripts), None)
    commands = _commands(scripts.get(script or ""))
    steps, program = venv.tool("hatch")
    run = f"{program} run {name}:{script}"
    if name == "hatch-test":
        run = f"{program} test"
    # Only hatch can fill in a requirement such as `a @ {root:uri}/a`.
    has_placeholders = any(
        "{" in line for key in _HATCH_LISTS for line in strings(settings.get(key))
    )
    if has_placeholders:
        lists = []
        if script or name == "hatch-test":
            commands = None
    return Task(
        "hatch",
        commands,
        task.shell_values(table(settings, "env-vars"), _ROOT),
        # Its environments would otherwise lie outside the checkout, and outlive their lists.
        run=f'HATCH_DATA_DIR="$PWD/.venv/hatch" {run}',
        steps=steps,
        pinned=["hatch.toml"],
        lists=lists,
        extras=strings(settings.get("features")),
        groups=strings(settings.get("dependency-groups")),
    )


def pdm(project: Project) -> Task | None:
    scripts = table(project.toml("pyproject.toml"), "tool", "pdm", "scripts")
    if "test" not in scripts:
        return None
    script = scripts["test"]
    variables = table(scripts, "_", "env") | table(script, "env")
    if isinstance(script, dict):
        script = script.get("cmd") or script.get("shell") or "{}"
    if isinstance(script, list):
        script = shlex.join(strings(script))
    steps, program = venv.tool("pdm")
    commands = _commands(script)
    if "pre_test" in scripts:
        commands = None
    run = f'PDM_PYTHON="$PWD/{venv.PYTHON}" {program} run test'
    return Task("pdm", commands, task.shell_values(variables, _ROOT), run, steps)
