"""Guessing how a project is tested, for the policy that `init` writes."""

import json
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.model import Gate, WorkspacePolicy

_REPORT = "decapod-junit.xml"
_PYTEST_PINS = [
    "**/tests/**",
    "**/test/**",
    "**/test_*.py",
    "**/*_test.py",
    "**/conftest.py",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "**/pytest.ini",
    "**/.pytest.ini",
    "**/pytest.toml",
    "**/.pytest.toml",
    # Python or pytest would load any of these before the first test.
    "**/sitecustomize.py",
    "**/usercustomize.py",
    "**/pytest.py",
    "**/pytest/**",
    "**/_pytest/**",
    "**/*.dist-info/**",
    "**/*.egg-info/**",
]
_NODE_PINS = [
    "**/test/**",
    "**/tests/**",
    "**/__tests__/**",
    "**/__snapshots__/**",
    "**/*.test.*",
    "**/*.spec.*",
    "package.json",
    ".npmrc",
    "jest.config.*",
    "vitest.config.*",
    "vite.config.*",
    ".mocharc*",
]
# Lockfile -> its tool, and the command that installs from it.
_NODE_LOCKS = {
    "package-lock.json": ("npm", "npm ci"),
    "npm-shrinkwrap.json": ("npm", "npm ci"),
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
}
_PYTHON_LOCKS = {
    "uv.lock": ("uv", "uv sync --frozen --all-extras"),
    "poetry.lock": (
        "poetry",
        "env -u VIRTUAL_ENV POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction",
    ),
}
_PYTHON_PROJECT_FILES = {"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "conftest.py"}
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_INSTALLED_FILE = r"(^|/)(\.?venv|node_modules|site-packages)/"
_PYTEST_FILE = r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$"
_MOST_PACKAGE_DEPTH = 4


class Detected(NamedTuple):
    gate: Gate
    workspace: WorkspacePolicy
    because: str


def detect(repo: Repo) -> Detected | None:
    """The gate and setup that suit the project, if its kind is known."""
    listed = repo.git_fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names = [name for name in listed if not re.search(_INSTALLED_FILE, name)]
    if _PYTHON_PROJECT_FILES.intersection(names):
        detectors = [_pytest, _node, _cargo, _go, _make]
    else:
        # A stray test script does not make it a Python project.
        detectors = [_node, _cargo, _go, _make, _pytest]
    for detector in detectors:
        if found := detector(repo.path, names):
            return found
    return None


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _source_roots(names: Sequence[str]) -> list[str]:
    """The folders that hold the project's packages, so that tests find them with no install."""
    packages = {PurePosixPath(name).parent for name in names if name.endswith("/__init__.py")}
    roots = set()
    for package in packages:
        is_outermost = packages.isdisjoint(package.parents)
        if is_outermost and len(package.parts) <= _MOST_PACKAGE_DEPTH:
            roots.add(str(package.parent))
    if any(name.startswith("src/") and name.endswith(".py") for name in names):
        roots.add("src")
    usable = [root for root in roots if _can_hold_source(root)]
    return sorted(root for root in usable if not _is_inside_any(root, usable))


def _can_hold_source(folder: str) -> bool:
    if not re.fullmatch(r"[\w/-]+", folder):  # it goes into a shell command unquoted
        return False
    return not re.search("test|doc|example|bench", folder)


def _is_inside_any(folder: str, others: Sequence[str]) -> bool:
    return any(folder.startswith(f"{other}/") for other in others)


def _pytest(top: Path, names: Sequence[str]) -> Detected | None:
    if not _uses_pytest(top, names):
        return None
    python_path = _python_path(names)
    for lockfile, (tool, setup) in _PYTHON_LOCKS.items():
        if lockfile in names and shutil.which(tool):
            gate = _pytest_gate(f"{python_path} .venv/bin/python -m pytest")
            return Detected(gate, WorkspacePolicy(setup), f"pytest, set up from {lockfile}")
    program = "python3 -m pytest"
    if venv := _virtualenv(top):
        because = f"pytest, from the project's {venv}"
    else:
        venv = ".venv"
        because = "pytest, from PATH"
        if shutil.which("pytest") and not _python_has_pytest():
            program = "pytest"
    gate = _pytest_gate(f'PATH="$DECAPOD_PRIMARY/{venv}/bin:$PATH" {python_path} {program}')
    return Detected(gate, WorkspacePolicy(), because)


def _uses_pytest(top: Path, names: Sequence[str]) -> bool:
    if "pytest.ini" in names:
        return True
    if any("pytest" in _text(top / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini")):
        return True
    return any(re.search(_PYTEST_FILE, name) for name in names)


def _python_path(names: Sequence[str]) -> str:
    roots = [f"$PWD/{root}" for root in _source_roots(names)]
    folders = ":".join(["$PWD", *roots, "$PYTHONPATH"])
    return f'PYTHONPATH="{folders}"'


def _pytest_gate(command: str) -> Gate:
    run = f"{command} -q --junitxml={_REPORT}"
    return Gate("tests", run, junit=_REPORT, pinned=list(_PYTEST_PINS))


def _virtualenv(top: Path) -> str | None:
    for name in (".venv", "venv"):
        if (top / name / "bin" / "python").exists():
            return name
    return None


def _python_has_pytest() -> bool:
    command = ["/bin/sh", "-c", "python3 -c 'import pytest'"]
    return subprocess.run(command, cwd="/", capture_output=True).returncode == 0


def _node(top: Path, names: Sequence[str]) -> Detected | None:
    try:
        package = json.loads(_text(top / "package.json"))
        script = package["scripts"]["test"]
    except (ValueError, KeyError, TypeError):
        return None
    if "no test specified" in str(script):
        return None
    tool = "npm"
    setup = None
    because = "the test script of package.json"
    if lockfiles := [name for name in _NODE_LOCKS if name in names]:
        tool, setup = _NODE_LOCKS[lockfiles[0]]
        because += f", set up from {lockfiles[0]}"
    elif package.get("dependencies") or package.get("devDependencies"):
        setup = "npm install --no-package-lock"
    # Installing runs these too, but only when a lockfile changes, and what they build must be
    # this commit's.
    builds = [name for name in ("postinstall", "prepare") if name in package["scripts"]]
    commands = [f"{tool} run {name}" for name in builds]
    commands.append(f"{tool} test")
    gate = Gate("tests", " && ".join(commands), env={"CI": "true"}, pinned=list(_NODE_PINS))
    return Detected(gate, WorkspacePolicy(setup), because)


def _cargo(_top: Path, names: Sequence[str]) -> Detected | None:
    if "Cargo.toml" not in names:
        return None
    # Cargo.toml is not pinned: code that needs a new dependency would not build with the old one.
    gate = Gate("tests", "cargo test", pinned=["**/tests/**", ".cargo/**"])
    return Detected(gate, WorkspacePolicy(keep=["target"]), "Cargo.toml")


def _go(_top: Path, names: Sequence[str]) -> Detected | None:
    if "go.mod" not in names:
        return None
    gate = Gate("tests", "go test ./...", pinned=["**/*_test.go", "**/testdata/**"])
    return Detected(gate, WorkspacePolicy(), "go.mod")


def _make(top: Path, names: Sequence[str]) -> Detected | None:
    texts = [_text(top / name) for name in _MAKEFILES if name in names]
    # make reads the first makefile that exists, so all are pinned.
    pinned = [*_MAKEFILES, "**/*.mk", "**/tests/**", "**/test/**"]
    for target in ("test", "check"):
        rule = rf"^{target}\s*:(?!=)"
        if any(re.search(rule, text, re.MULTILINE) for text in texts):
            gate = Gate("tests", f"make {target}", pinned=pinned)
            return Detected(gate, WorkspacePolicy(), f"the Makefile's {target} target")
    return None
