"""Grades in a repository with a pytest project in each of several folders."""

import pytest

from support import Project, stats

pytestmark = pytest.mark.runners


def inside(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def gate(folder, log):
    run = f"echo {folder} >> {log}; python -m pytest -q --junitxml=out.xml"
    return f"""
[[gate]]
name = "{folder}"
dir = "{folder}"
run = "{run}"
select = "{run} {{files}}"
junit = "out.xml"
inputs = ["{folder}"]
pinned = ["{folder}/tests/**", "{folder}/pyproject.toml"]
"""


@pytest.fixture
def log(tmp_path):
    return tmp_path / "runs"


def adopted(tmp_path, log, *folders):
    files = inside("api", stats.FILES) | inside("cli", stats.FILES)
    policy = "".join(gate(folder, log) for folder in folders)
    return Project.create(tmp_path / "project", files).adopt(policy)


def test_a_fix_in_one_folder_runs_only_that_gate(tmp_path, log):
    project = adopted(tmp_path, log, "api", "cli")
    workspace = project.work(inside("api", stats.REAL_FIX), "--kind", "fix")
    assert workspace.ok("done")["evidence"]["tests"] == [stats.TEST_EMPTY]
    assert log.read_text().split().count("cli") == 1  # as the trunk had no proof of it

    log.write_text("")
    workspace.commit({"api/stats.py": stats.FIXED + "\n\nUNUSED = 1\n"})
    workspace.ok("done")
    assert set(log.read_text().split()) == {"api"}


def test_tests_of_one_name_in_two_folders_are_told_apart(tmp_path, log):
    project = adopted(tmp_path, log, "api", "cli")
    files = inside("api", stats.REAL_FIX) | inside("cli", stats.REAL_FIX) | {"cli/more.py": "x = 1"}
    evidence = project.work(files).ok("proof", "evidence", "--hunks")["evidence"]
    assert evidence["tests"] == [f"api: {stats.TEST_EMPTY}", f"cli: {stats.TEST_EMPTY}"]
    assert evidence["unshown"] == [{"path": "cli/more.py", "line": 1}]


def test_a_new_project_is_graded_with_its_functions_emptied(tmp_path, log):
    project = adopted(tmp_path, log, "new")
    workspace = project.work(inside("new", stats.FILES), "--kind", "feature")
    assert workspace.ok("done")["evidence"]["tests"] == ["tests.test_stats::test_mean"]
    idle = stats.OLD_TESTS.replace("assert stats.mean([1, 3]) == 2", "stats.mean([1])")
    workspace.commit({"new/tests/test_stats.py": idle})
    workspace.refused("evidence_required", "done")


def test_settings_in_a_folders_manifest_are_pinned_and_its_version_is_not(tmp_path, log):
    project = adopted(tmp_path, log, "api")
    bumped = stats.FILES["pyproject.toml"].replace('"1"', '"2"')
    workspace = project.work({"api/pyproject.toml": bumped})
    assert workspace.ok("done").outcomes == {"api": "passed"}
    workspace.commit({"api/pyproject.toml": bumped + "[tool.pytest.ini_options]\naddopts = '-x'\n"})
    assert "api (pinned)" in workspace.ok("done").outcomes
