"""One of tox's environments, for the Python at hand."""

import posixpath
import re
import shlex
import sys
from typing import Any

from decapod_git.subsystems.setup.runners.project import Project, strings, table
from decapod_git.subsystems.setup.runners.python import task, venv
from decapod_git.subsystems.setup.runners.python.manifest import Manifest, read_ini
from decapod_git.subsystems.setup.runners.python.task import Task

_PYTHON_FACTOR = r"py[\d.]*|pypy[\d.]*|\d\.\d+t?"
_CONDITION = re.compile(r"([\w{}.!,-]+):\s+(.*)")
_ROOT = r"\{(?:toxinidir|tox_root)\}"
_MOST_NAMES = 500
_IGNORE_ITS_FOLDER = ["mkdir -p .tox", "echo '*' > .tox/.gitignore"]


def _range(ends: re.Match[str]) -> str:
    return ",".join(map(str, range(int(ends[1]), int(ends[2]) + 1)))


def _expanded(text: str) -> list[str]:
    """`py{39,310}-a, b` is `py39-a`, `py310-a` and `b`."""
    names = re.findall(r"(?:\{[^{}]*\}|[^,\s{}])+", re.sub(r"#.*", "", text))
    found: list[str] = []
    while names and len(found) < _MOST_NAMES:
        name = names.pop(0)
        if braces := re.search(r"\{([^{}]*)\}", name):
            choices = re.sub(r"\b(\d{1,3})-(\d{1,3})\b", _range, braces[1]).split(",")
            names[:0] = [name.replace(braces[0], choice.strip(), 1) for choice in choices]
        else:
            found.append(name)
    return found


def _factors(listed: list[str]) -> list[str]:
    """`py`, and the other factors of the last listed environment that suits this Python."""
    major, minor = sys.version_info[:2]
    here = {f"py{major}{minor}", f"py{major}.{minor}", f"{major}.{minor}"}
    tested = [
        name.split("-") for name in listed if re.fullmatch(_PYTHON_FACTOR, name.split("-")[0])
    ]
    suited = [factors for factors in tested if factors[0] in here] or tested
    released = [one for one in suited if not re.search("main|master|dev|latest", "-".join(one))]
    if not released or any(len(factors) == 1 for factors in released):
        return ["py"]
    return ["py", *released[-1][1:]]


def _holds(condition: str, factors: list[str]) -> bool:
    for choice in _expanded(condition):
        if all((part.lstrip("!") in factors) != part.startswith("!") for part in choice.split("-")):
            return True
    return False


def _lines(text: str, factors: list[str]) -> list[str]:
    lines = []
    for line in map(str.strip, text.replace("\\\n", " ").splitlines()):
        conditional = _CONDITION.fullmatch(line)
        if conditional and _holds(conditional[1], factors):
            lines.append(conditional[2])
        elif line and not conditional:
            lines.append(line)
    return lines


def _toml_command(words: Any) -> str:
    flat = []
    for word in words if isinstance(words, list) else ["{}"]:
        if table(word).get("replace") == "posargs":
            flat += strings(table(word).get("default"))
        else:
            flat.append(str(word))
    return shlex.join(flat)


def _from_toml(config: dict[str, Any]) -> tuple[list[str], dict[str, list[str]]]:
    settings = {}
    for key, value in table(config, "env_run_base").items():
        if key.startswith("commands") and isinstance(value, list):
            settings[key] = [_toml_command(words) for words in value]
        elif isinstance(value, dict):
            settings[key] = [f"{name}={text}" for name, text in value.items()]
        else:
            settings[key] = strings(value) or [str(value)]
    return _factors(strings(config.get("env_list"))), settings


def _read(project: Project) -> tuple[list[str], dict[str, list[str]]]:
    """The environment's factors, and the lines of each of its settings."""
    in_pyproject = table(project.toml("pyproject.toml"), "tool", "tox")
    ini = read_ini(project.text("tox.ini") or str(in_pyproject.get("legacy_tox_ini", "")))
    if "testenv" not in ini:
        return _from_toml(in_pyproject or project.toml("tox.toml"))
    core = ini.get("tox", {})
    factors = _factors(_expanded(core.get("envlist") or core.get("env_list", "")))
    return factors, {key: _lines(text, factors) for key, text in ini["testenv"].items()}


def _base_section(project: Project) -> str:
    in_pyproject = table(project.toml("pyproject.toml"), "tool", "tox")
    if "[testenv]" in project.text("tox.ini") or "legacy_tox_ini" in in_pyproject:
        return "testenv"
    if in_pyproject:
        return "tool.tox.env_run_base"
    return "env_run_base"


def _filled(line: str) -> str:
    line = re.sub(r"\{posargs(?::((?:[^{}]|\{\w+\})*))?\}|\[\]", lambda found: found[1] or "", line)
    line = re.sub(r"\{env_?python\}", "python", line)
    line = re.sub(r"\{env_?bin_?dir\}/|\{tty:[^{}]*\}|^- ", "", line)
    return re.sub(_ROOT, ".", line).replace("{/}", "/")


def _installs_the_project(project: Project, settings: dict[str, list[str]]) -> bool:
    if "skip_install" in settings or not Manifest(project).is_package:
        return False
    # These two belong to tox as a whole, and not to an environment.
    texts = [project.text(name) for name in ("tox.ini", "tox.toml", "pyproject.toml")]
    return not any(re.search(r"(?im)^(skipsdist|no_package)\s*=\s*true", text) for text in texts)


def read(project: Project) -> Task | None:
    factors, settings = _read(project)
    if "commands" not in settings:
        return None
    name = shlex.quote("-".join(factors))
    lines = [_filled(line) for line in settings.get("commands_pre", []) + settings["commands"]]
    commands = task.commands_in(lines)
    if settings.keys() & {"changedir", "change_dir"}:
        commands = None
    pairs = [line.partition("=") for line in settings.get("setenv", settings.get("set_env", []))]
    variables = task.shell_values({key.strip(): value.strip() for key, _, value in pairs}, _ROOT)
    steps, tox = venv.tool("tox")
    deps = [_filled(line) for line in settings.get("deps", [])]
    files = [
        posixpath.normpath(line[2:].strip())
        for line in deps
        if re.fullmatch(r"-r\s*[\w./-]+", line)
    ]
    install = None
    if len(files) < len(deps):
        # In the usual place it would leave half an environment, which `tox run` refuses.
        devenv = f"{tox} devenv -q -e {name} --workdir .tox/devenv .venv"
        is_installed = _installs_the_project(project, settings)
        made = [*steps, venv.REMOVE, devenv, venv.IGNORE, *_IGNORE_ITS_FOLDER]
        install = venv.Install(made, f"set up from tox's {name}", has_the_project=is_installed)
    return Task(
        "tox",
        commands,
        variables,
        run=f"{tox} run -e {name} -x {_base_section(project)}.pass_env+=PYTEST_ADDOPTS",
        steps=[*steps, *_IGNORE_ITS_FOLDER],
        runs_pytest_once=task.runs_pytest_once(lines),
        pinned=["tox.ini", "tox.toml", "toxfile.py"],
        gaps=_gaps(project, factors),
        install=install,
        requirements=files,
        extras=[word for line in settings.get("extras", []) for word in _expanded(line)],
        groups=[word for line in settings.get("dependency_groups", []) for word in _expanded(line)],
    )


def _gaps(project: Project, factors: list[str]) -> list[str]:
    if len(factors) == 1:
        return []
    return [
        f"Of the environments of {project.from_top('tox.ini')}, only {'-'.join(factors)} is used."
    ]
