"""Small Python projects, and installers that take everything from the wheels in .tools."""

import json
import os

from support import programs

WHEELS = programs.TOOLS / "wheels"
CODE = "ANSWER = 42\n"
BROKEN = "ANSWER = 0\n"
_BACKENDS = {
    "hatchling": "hatchling.build",
    "setuptools": "setuptools.build_meta",
    "poetry-core": "poetry.core.masonry.api",
    "pdm-backend": "pdm.backend",
}


def a_test_of(module):
    return f"import {module}\n\n\ndef test_answer():\n    assert {module}.ANSWER == 42\n"


def pyproject(name, dependencies=(), more="", backend="hatchling"):
    return (
        f'[build-system]\nrequires = ["{backend}"]\nbuild-backend = "{_BACKENDS[backend]}"\n\n'
        f'[project]\nname = "{name}"\nversion = "1"\nrequires-python = ">=3.11"\n'
        f"dependencies = {json.dumps(list(dependencies))}\n{more}"
    )


def package(name, *args, folder=".", **keys):
    files = {
        "pyproject.toml": pyproject(name, *args, **keys),
        f"src/{name}/__init__.py": CODE,
        f"tests/test_{name}.py": a_test_of(name),
    }
    return {os.path.normpath(f"{folder}/{path}"): text for path, text in files.items()}


def go_offline(monkeypatch, home, *tools):
    """Only the tools that are named are put on PATH."""
    if not any(WHEELS.glob("pytest-*.whl")):
        programs.lacking(f"{WHEELS} has not been filled")
    folder = home / "bin"
    folder.mkdir()
    for tool in tools:
        program = programs.TOOLS / "python/bin" / tool
        if not program.exists():
            programs.lacking(f"{tool} is not installed")
        (folder / tool).symlink_to(program)
    monkeypatch.setenv("PATH", programs.path_with(folder))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(WHEELS))
    monkeypatch.setenv("PIP_COMPILE", "0")
    monkeypatch.setenv("PDM_CHECK_UPDATE", "0")
    monkeypatch.setenv("VIRTUALENV_NO_PERIODIC_UPDATE", "1")
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    settings = home / ".config/uv/uv.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text(
        f"offline = true\nno-index = true\nfind-links = [{json.dumps(str(WHEELS))}]\n"
    )
