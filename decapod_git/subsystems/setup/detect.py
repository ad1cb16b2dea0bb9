"""Guessing how a project is tested, for the policy that `init` writes."""

from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.model import Policy
from decapod_git.subsystems.setup.runners import builders, javascript, python
from decapod_git.subsystems.setup.runners.project import Detected, Project

_PYTHON_PROJECT_FILES = {"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "conftest.py"}


def detect(repo: Repo, commit: str | None = None) -> Detected | None:
    """The gate and setup that suit the commit, or else the worktree, if its kind is known."""
    project = Project(repo, commit)
    detectors = [javascript.detect, builders.cargo, builders.go, builders.make]
    if _PYTHON_PROJECT_FILES.intersection(project.names):
        detectors.insert(0, python.detect)
    else:
        detectors.append(python.detect)  # a stray test script does not make it a Python project
    for detector in detectors:
        if found := detector(project):
            return found
    return None


def policy_for(repo: Repo, commit: str | None = None) -> Policy:
    """A policy with the gate and setup that `init` would write. It only reads the repository."""
    found = detect(repo, commit)
    if found is None:
        return Policy()
    return Policy(gate=[found.gate], workspace=found.workspace)
