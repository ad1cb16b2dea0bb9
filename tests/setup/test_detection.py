"""Which runner a project is taken to use. tests/proofs/test_runners.py runs what comes of it."""

import json
from contextlib import closing

import pytest

from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.model import Policy
from decapod_git.subsystems.setup.detect import policy_for

from support import Project

UNITTEST = "import unittest\n\nclass A(unittest.TestCase):\n    def test_a(self): ...\n"
JUNIT, JEST = "decapod-junit.xml", "decapod-jest.json"


@pytest.fixture
def gate_for(tmp_path):
    def detect(files):
        project = Project.create(tmp_path / "project", files)
        with closing(Repo(project.path)) as repo:
            policy = policy_for(repo, project.rev())
            assert policy == policy_for(repo)
        return policy.gate[0]

    return detect


def test_a_commit_is_read_from_git_and_not_from_the_worktree(tmp_path):
    files = {"package.json": '{"scripts": {"test": "jest"}}', "package-lock.json": "{}"}
    project = Project.create(tmp_path / "project", files)
    project.commit(dict.fromkeys(files))
    with closing(Repo(project.path)) as repo:
        policy = policy_for(repo, project.rev("HEAD~"))
        assert policy_for(repo, project.rev()) == Policy()
    assert (policy.workspace.setup, policy.gate[0].junit) == ("npm ci", JEST)


@pytest.mark.parametrize(
    ("files", "ending"),
    [
        ({"test_a.py": UNITTEST}, "discover -v"),
        ({"tests/__init__.py": "", "tests/test_a.py": UNITTEST}, "discover -v"),
        ({"test/test_a.py": UNITTEST}, "discover -v -s ./test"),
        ({"my src/a/__init__.py": "", "my src/a/tests.py": UNITTEST}, "-s './my src'"),
    ],
)
def test_unittest_starts_where_it_finds_every_test(gate_for, files, ending):
    assert gate_for(files).run.endswith(ending)


@pytest.mark.parametrize(
    "more",
    [
        {"tests/test_b.py": "def test_b(): ...\n"},
        {"tests/test_b.py": "class TestB:\n    def test_b(self): ...\n"},
        {"tests/b_test.py": UNITTEST},
        {"tests/deep/test_b.py": UNITTEST},
        {"tests/conftest.py": ""},
        {"requirements-dev.txt": "pytest\n"},
    ],
    ids=lambda more: next(iter(more)),
)
def test_pytest_is_chosen_if_unittest_could_miss_a_test(gate_for, more):
    assert "pytest -q" in gate_for({"tests/test_a.py": UNITTEST} | more).run


@pytest.mark.parametrize(
    ("script", "junit", "in_select"),
    [
        ("jest --coverage", JEST, "npm test -- --json"),
        ("cross-env A='b c' jest", JEST, "npm test -- --json"),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", JEST, "npm test --"),
        ("eslint . && vitest run", JUNIT, "npm test -- --reporter"),
        ("vitest run --bail 1", JUNIT, f"{JUNIT} --passWithNoTests"),
        ("lint && tsc && vitest run && size", None, '$PATH" && tsc && vitest run --reporter'),
        ("npm run unit", None, "&& jest -c unit.js --json"),
        ("node --test --import tsx 'test/**/*.ts'", JUNIT, "--import tsx --test-reporter=spec"),
        ("tsc && node --test dist/", JUNIT, None),
        ("node --test --test-reporter=dot", None, None),
        ("jest -c a.js && jest -c b.js", None, None),
        ("jest | tee log", None, None),
        ("./run jest", None, None),
        ("npm run test", None, None),
        ("mocha", None, "&& mocha --reporter=xunit"),
    ],
)
def test_what_an_npm_script_allows(gate_for, script, junit, in_select):
    package = {"scripts": {"test": script, "unit": "jest -c unit.js"}}
    gate = gate_for({"package.json": json.dumps(package), "test/a.ts": ""})
    assert gate.junit == junit
    if in_select:
        assert in_select in gate.select
    else:
        assert gate.select is None


@pytest.mark.parametrize(("lockfile", "tool"), [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")])
def test_only_npm_needs_two_dashes_before_a_scripts_arguments(gate_for, lockfile, tool):
    gate = gate_for({"package.json": '{"scripts": {"test": "jest"}}', lockfile: ""})
    assert gate.run.startswith(f"{tool} test --json")


@pytest.mark.parametrize("files", [{"go.mod": "", "a.go": ""}, {"Cargo.toml": "", "a.rs": ""}])
def test_a_project_with_no_tests_yet_can_pass_by_building(gate_for, files):
    assert gate_for(files).junit is None
