"""nox's session for tests, on the Python at hand."""

import ast
import re
import shlex

from decapod_git.subsystems.setup.runners.project import Project
from decapod_git.subsystems.setup.runners.python import task, venv
from decapod_git.subsystems.setup.runners.python.manifest import read_python
from decapod_git.subsystems.setup.runners.python.task import Task

_FOR_TESTS = r"(unit_?)?tests?|unit|pytest"


def _session_name(function: ast.FunctionDef) -> str | None:
    for decorator in function.decorator_list:
        if not re.match(r"(\w+\.)?session\b", ast.unparse(decorator)):
            continue
        for keyword in getattr(decorator, "keywords", []):
            if keyword.arg == "name" and isinstance(keyword.value, ast.Constant):
                return str(keyword.value.value)
        return function.name
    return None


def _calls(function: ast.FunctionDef, method: str) -> list[list[str]]:
    """The arguments of each call. One that is computed is given as a placeholder."""
    found = []
    for call in ast.walk(function):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(f".{method}"):
            given = [
                one for one in call.args if not re.fullmatch(r"\*\w+\.posargs", ast.unparse(one))
            ]
            words = [str(one.value) if isinstance(one, ast.Constant) else "{}" for one in given]
            if any(keyword.arg == "env" for keyword in call.keywords):
                words.append("{}")
            found.append(words)
    return found


def _installs_only_what_is_declared(words: list[str]) -> bool:
    return all(re.fullmatch(r"-e|-r|\.(\[.*\])?|\S+\.txt|pytest", word) for word in words)


def read(project: Project) -> Task | None:
    functions = [
        one
        for one in read_python(project.text("noxfile.py")).body
        if isinstance(one, ast.FunctionDef)
    ]
    for function in functions:
        name = _session_name(function)
        if name and re.fullmatch(_FOR_TESTS, name):
            return _task(name, function)
    return None


def _task(name: str, function: ast.FunctionDef) -> Task:
    installed = [word for words in _calls(function, "install") for word in words]
    lines = [shlex.join(words) for words in _calls(function, "run")]
    commands = task.commands_in(lines)
    # What else a session installs or does is code, which only nox can follow.
    if not commands or not _installs_only_what_is_declared(installed) or _calls(function, "chdir"):
        commands = None
    extras = [found[1] for word in installed if (found := re.fullmatch(r"\.\[(.*)\]", word))]
    files = [word.removeprefix("-r") for word in installed if word.endswith(".txt")]
    steps, nox = venv.tool("nox")
    return Task(
        "nox",
        commands,
        run=f"{nox} --force-python python3 --error-on-missing-interpreters -s {name}",
        steps=[*steps, "mkdir -p .nox", "echo '*' > .nox/.gitignore"],
        runs_pytest_once=task.runs_pytest_once(lines) and len(function.decorator_list) == 1,
        pinned=["noxfile.py"],
        requirements=[file for file in files if "constraints" not in file],
        extras=[extra.strip() for listed in extras for extra in listed.split(",")],
    )
