"""What a person is shown after a failed pinned run."""

import shutil

import pytest

from support import Project

CODE = "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a * 2\n"
CHANGED = {"calc.py": CODE.replace("a + b", "a + b + 1")}
TESTS = """\
import calc


def test_add():
    assert calc.add(2, 3) == 5


def test_double():
    assert calc.double(4) == 8
"""
DATA_TEST = """\
import calc


def test_from_data():
    assert str(calc.add(1, 1)) == open("tests/sum.txt").read()
"""
FILES = {
    "calc.py": CODE,
    "tests/test_calc.py": TESTS,
    "tests/test_other.py": "def test_other():\n    assert 1\n",
    ".gitignore": "__pycache__/\n",
}
POLICY = """\
[[gate]]
name = "tests"
run = "python -m pytest -p no:cacheprovider --junitxml=report.xml"
env = { PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1" }
junit = "report.xml"
pinned = ["tests/**"]
"""
HARMLESS = {"tests/test_other.py": "def test_other():\n    assert 'harmless'\n"}


@pytest.fixture
def project(copy_of):
    return copy_of("display", lambda path: Project.create(path, FILES).adopt(POLICY))


def shown(project, workspace):
    declined = project.approve(workspace.id, typed="no")
    assert declined.status == 1
    return declined.stderr.replace("\r\n", "\n")


def test_only_the_failing_test_and_its_edit_are_shown(project):
    tests = TESTS.replace("== 5", "== 6").replace("== 8", "== 4 + 4")
    workspace = project.work(CHANGED | HARMLESS | {"tests/test_calc.py": tests})
    refused = workspace.refused("approval_required", "done")
    assert refused.evidence["failing_tests"] == ["tests.test_calc::test_add"]
    assert "tests.test_calc::test_add" in refused.message

    text = shown(project, workspace)
    assert "tests.test_calc::test_add: assert 6 == 5\n" in text
    assert (
        "tests/test_calc.py:4\n def test_add():\n"
        "-    assert calc.add(2, 3) == 5\n+    assert calc.add(2, 3) == 6\n"
    ) in text
    assert "test_double" not in text
    assert "harmless" not in text
    assert "other edits to tests/test_calc.py, tests/test_other.py" in text

    shutil.rmtree(project / ".git/decapod/results")
    assert "harmless" in shown(project, workspace)
    assert project.approve(workspace.id).status == 0
    workspace.ok("done")


def test_a_deleted_test_is_shown_and_so_is_a_guarded_file(project):
    tests = TESTS.replace("def test_add():\n    assert calc.add(2, 3) == 5\n", "")
    workspace = project.work(CHANGED | {"tests/test_calc.py": tests, ".gitlab-ci.yml": "guarded\n"})
    workspace.refused("approval_required", "proof", "run")
    text = shown(project, workspace)
    assert "(removed, renamed or moved)\n-def test_add():\n" in text
    assert "+guarded\n" in text


def test_a_test_that_was_left_as_it_was_brings_the_changed_data(project):
    project.commit(
        {"tests/test_calc.py": None, "tests/test_data.py": DATA_TEST, "tests/sum.txt": "2"}
    )
    workspace = project.work(CHANGED | HARMLESS | {"tests/sum.txt": "3"})
    workspace.refused("approval_required", "done")
    text = shown(project, workspace)
    assert "test_from_data" in text
    assert "+++ b/tests/sum.txt" in text
    assert "harmless" not in text


def test_a_run_that_stops_early_does_not_hide_the_files_that_it_never_reached(project):
    project.commit({"tests/test_first.py": "from calc import double\n"})
    workspace = project.work(
        {
            "calc.py": CODE.replace("double", "twice"),
            "tests/test_first.py": "from calc import twice\n",
            "tests/test_calc.py": TESTS.replace("calc.double(4) == 8", "'weakened'"),
        }
    )
    workspace.refused("approval_required", "done")
    text = shown(project, workspace)
    assert "+from calc import twice" in text
    assert "weakened" in text


def test_the_cases_of_one_test_are_shown_once(project):
    test = (
        "import calc, pytest\n\n@pytest.mark.parametrize('n', [1, 2, 3])\n"
        "def test_zero(n):\n    assert calc.add(n, 0) == n\n"
    )
    project.commit({"tests/test_calc.py": test})
    workspace = project.work(CHANGED | {"tests/test_calc.py": test.replace("== n", "== n + 1")})
    workspace.refused("approval_required", "done")
    text = shown(project, workspace)
    assert "test_zero[1]: assert 2 == 1 (and 2 other cases)" in text
    assert text.count("def test_zero") == 1
