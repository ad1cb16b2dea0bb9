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
    *("**/tests/**", "**/test/**", "**/test_*.py", "**/*_test.py", "**/conftest.py"),
    *(
        "pyproject.toml",
        "setup.cfg",
        "tox.ini",
        "**/pytest.ini",
        "**/.pytest.ini",
        "**/pytest.toml",
        "**/.pytest.toml",
    ),
    # Python or pytest would load any of these before the first test.
    *(
        "**/sitecustomize.py",
        "**/usercustomize.py",
        "**/pytest.py",
        "**/pytest/**",
        "**/_pytest/**",
    ),
    *("**/*.dist-info/**", "**/*.egg-info/**"),
]
_NODE_PINS = [
    *(
        "**/test/**",
        "**/tests/**",
        "**/__tests__/**",
        "**/__snapshots__/**",
        "**/*.test.*",
        "**/*.spec.*",
    ),
    *("package.json", ".npmrc", "jest.config.*", "vitest.config.*", "vite.config.*", ".mocharc*"),
]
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


class Detected(NamedTuple):
    gate: Gate
    workspace: WorkspacePolicy
    because: str


def detect(repo: Repo) -> Detected | None:
    names = repo.git_fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names = [
        name for name in names if not re.search(r"(^|/)(\.?venv|node_modules|site-packages)/", name)
    ]
    detectors = [_pytest, _node, _cargo, _go, _make]
    if not {"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "conftest.py"} & set(names):
        detectors.insert(
            4, detectors.pop(0)
        )  # a stray test script does not make it a Python project
    return next(filter(None, (detector(repo.path, names) for detector in detectors)), None)


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def _source_roots(names: Sequence[str]) -> list[str]:
    """The folders that hold the project's packages, so that the tests find them without an install."""
    packages = {PurePosixPath(name).parent for name in names if name.endswith("/__init__.py")}
    roots = {
        str(package.parent)
        for package in packages
        if not packages & set(package.parents) and len(package.parts) <= 4
    }
    roots |= (
        {"src"}
        if any(name.startswith("src/") and name.endswith(".py") for name in names)
        else set()
    )
    plain = [
        root
        for root in roots
        if re.fullmatch(r"[\w/-]+", root) and not re.search("test|doc|example|bench", root)
    ]
    return sorted(
        root for root in plain if not any(root.startswith(f"{other}/") for other in plain)
    )


def _pytest(top: Path, names: Sequence[str]) -> Detected | None:
    configured = "pytest.ini" in names or any(
        "pytest" in _text(top / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini")
    )
    if not configured and not any(
        re.search(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$", name) for name in names
    ):
        return None
    path = (
        'PYTHONPATH="'
        + ":".join(["$PWD", *(f"$PWD/{root}" for root in _source_roots(names)), "$PYTHONPATH"])
        + '"'
    )
    lock = next(
        (name for name, (tool, _) in _PYTHON_LOCKS.items() if name in names and shutil.which(tool)),
        None,
    )
    venv = next(
        (name for name in (".venv", "venv") if (top / name / "bin" / "python").exists()), None
    )
    if lock:
        start, because = f"{path} .venv/bin/python -m pytest", f"pytest, set up from {lock}"
    else:
        program = (
            "pytest"
            if not venv and shutil.which("pytest") and not _python_has_pytest()
            else "python3 -m pytest"
        )
        start = f'PATH="$DECAPOD_PRIMARY/{venv or ".venv"}/bin:$PATH" {path} {program}'
        because = f"pytest, from the project's {venv}" if venv else "pytest, from PATH"
    gate = Gate(
        "tests", f"{start} -q --junitxml={_REPORT}", junit=_REPORT, pinned=list(_PYTEST_PINS)
    )
    return Detected(gate, WorkspacePolicy(_PYTHON_LOCKS[lock][1] if lock else None), because)


def _python_has_pytest() -> bool:
    return not subprocess.run(
        ["/bin/sh", "-c", "python3 -c 'import pytest'"], cwd="/", capture_output=True
    ).returncode


def _node(top: Path, names: Sequence[str]) -> Detected | None:
    try:
        package = json.loads(_text(top / "package.json"))
        script = package["scripts"]["test"]
    except (ValueError, KeyError, TypeError):
        return None
    if "no test specified" in str(script):
        return None
    lock = next((name for name in _NODE_LOCKS if name in names), None)
    needs = package.get("dependencies") or package.get("devDependencies")
    tool, setup = (
        _NODE_LOCKS[lock] if lock else ("npm", "npm install --no-package-lock" if needs else None)
    )
    # Installing runs these too, but only when a lockfile changes, and what they build must be this commit's.
    builds = [
        f"{tool} run {name} && "
        for name in ("postinstall", "prepare")
        if name in package["scripts"]
    ]
    because = "the test script of package.json" + (f", set up from {lock}" if lock else "")
    return Detected(
        Gate("tests", f"{''.join(builds)}{tool} test", env={"CI": "true"}, pinned=list(_NODE_PINS)),
        WorkspacePolicy(setup),
        because,
    )


def _cargo(_top: Path, names: Sequence[str]) -> Detected | None:
    # Cargo.toml is not pinned: code that needs a new dependency would not build with the old one.
    gate = Gate("tests", "cargo test", pinned=["**/tests/**", ".cargo/**"])
    return (
        Detected(gate, WorkspacePolicy(keep=["target"]), "Cargo.toml")
        if "Cargo.toml" in names
        else None
    )


def _go(_top: Path, names: Sequence[str]) -> Detected | None:
    gate = Gate("tests", "go test ./...", pinned=["**/*_test.go", "**/testdata/**"])
    return Detected(gate, WorkspacePolicy(), "go.mod") if "go.mod" in names else None


def _make(top: Path, names: Sequence[str]) -> Detected | None:
    makefiles = [
        "GNUmakefile",
        "makefile",
        "Makefile",
    ]  # make reads the first that exists, so all are pinned
    for target in ("test", "check"):
        if any(
            re.search(rf"^{target}\s*:(?!=)", _text(top / name), re.MULTILINE)
            for name in makefiles
            if name in names
        ):
            gate = Gate(
                "tests",
                f"make {target}",
                pinned=[*makefiles, "**/*.mk", "**/tests/**", "**/test/**"],
            )
            return Detected(gate, WorkspacePolicy(), f"the Makefile's {target} target")
    return None
