"""In a file that also describes the package, only the test runner's settings are pinned."""

import json
import tomllib

import pytest

from support import Project, programs
from support.forging import events_of

pytestmark = pytest.mark.runners

PYPROJECT = '[project]\nversion = "1"\n\n[tool.pytest.ini_options]\naddopts = "-q"\n'
BUMPED = PYPROJECT.replace('"1"', '"2"')
FILES = {"src/app.txt": "fine\n", "pyproject.toml": PYPROJECT, "tests/pyproject.toml": PYPROJECT}
BOTH_RUNS = {"tests": "passed", "tests (pinned)": "passed"}


def policy(run="true pytest"):
    pinned = 'pinned = ["tests/**", "**/pyproject.toml"]'
    return f'[[gate]]\nname = "tests"\nrun = "{run}"\n{pinned}\n'


@pytest.fixture
def unadopted(tmp_path):
    return Project.create(tmp_path / "project", FILES)


def test_a_version_bump_costs_one_run_at_every_door(unadopted):
    project = unadopted.adopt(policy()).publish()
    project.remote.ok("init", "--server")
    workspace = project.work({"pyproject.toml": "\ufeff" + BUMPED.replace("\n", "\r\n")})
    assert workspace.ok("done").outcomes == {"tests": "passed"}
    project.ok("sync")
    workspace.ok("land", "--push")
    assert [event["type"] for event in events_of(project, "proofs")].count("attested") == 1


def test_the_pinned_run_has_the_old_settings_in_the_new_file(unadopted, tmp_path):
    project = unadopted.adopt(policy(f"cp pyproject.toml {tmp_path}/seen # pytest"))
    workspace = project.work({"pyproject.toml": BUMPED.replace("-q", "-k nothing")})
    assert workspace.ok("done").outcomes == BOTH_RUNS
    assert tomllib.loads((tmp_path / "seen").read_text()) == tomllib.loads(BUMPED)


def test_a_broken_or_deleted_file_and_one_among_the_tests_are_pinned_whole(unadopted):
    project = unadopted.adopt(policy())
    for files in (
        {"pyproject.toml": BUMPED + "[broken"},
        {"pyproject.toml": None},
        {"tests/pyproject.toml": BUMPED},
    ):
        assert project.work(files).ok("done").outcomes == BOTH_RUNS


@pytest.mark.parametrize("pyproject", [BUMPED, BUMPED.replace("-q", "-v")])
def test_what_the_release_verified_lands_with_no_run(unadopted, released, tmp_path, pyproject):
    project = unadopted.adopt(policy(f"echo pytest >> {tmp_path}/runs")).publish()
    workspace = project.work({"pyproject.toml": pyproject, "tests/new": "x"})
    assert released(workspace).ok("done").outcomes == BOTH_RUNS
    assert workspace.ok("land", "--push").outcomes == BOTH_RUNS
    assert (tmp_path / "runs").read_text() == "pytest\n" * 2


def test_deselecting_a_test_behind_a_version_bump_is_stopped(plain):
    tests = "def test():\n    pass\n\n\ndef test_fine():\n    assert 'fine' in open('app').read()\n"
    plain.commit({"app": "fine", "tests/test_app.py": tests, "pyproject.toml": PYPROJECT})
    plain.adopt(policy("python -m pytest"))
    deselecting = BUMPED.replace("-q", "-k 'not fine'")
    workspace = plain.work({"app": "broken", "pyproject.toml": deselecting})
    assert workspace.refused("approval_required", "done").evidence["files"] == ["pyproject.toml"]


def test_emptying_a_script_that_the_test_script_runs_is_stopped(plain):
    programs.need("npm")
    scripts = {"test": "npm run unit", "unit": "grep -q fine src/app.txt"}
    plain.commit({"package.json": json.dumps({"version": "1.0.0", "scripts": scripts})})
    plain.adopt('[[gate]]\nname = "tests"\nrun = "npm test"\npinned = ["package.json"]\n')
    emptied = json.dumps({"version": "2.0.0", "scripts": scripts | {"unit": "true"}})
    workspace = plain.work({"src/app.txt": "broken", "package.json": emptied})
    assert workspace.refused("approval_required", "done").evidence["files"] == ["package.json"]
