"""What `proof evidence` makes of changes to a pytest project that never ran `init`."""

import time

import pytest

from support import Project, stats
from support.stats import FIX, FIXED, MEAN, MEDIAN, NEW_FUNCTION, REAL_FIX, TEST_EMPTY, with_test

pytestmark = pytest.mark.runners


@pytest.fixture
def branch(copy_of):
    project = copy_of("stats-plain", lambda path: Project.create(path, stats.FILES))
    project.git("switch", "--quiet", "--create", "change")
    return project


def graded(branch, files, *flags):
    branch.commit(files)
    result = branch.call("proof", "evidence", *flags)
    evidence = result["evidence"]
    assert (result.status == 1) == (evidence["grade"] == "not_demonstrated")
    return evidence


ROUNDING = "def mean(values, digits=9):\n    return round(sum(values) / len(values), digits)\n"
BY_HELPER = (
    MEAN.replace("len(values)", "size(values)") + "\n\ndef size(x):\n    return len(x) or 1\n"
)
STACK = (
    "\n\nclass Stack:\n    def push(self, item):\n        self.top = item\n        return self\n"
)
IMPORTS_MEDIAN = (
    "from stats import median\n\n\ndef test_median():\n    assert median([1, 2, 9]) == 2\n"
)
RECORD = "\n\n@dataclasses.dataclass\nclass Range:\n    low: int\n    high: int = 9\n"
RUNS_THE_SCRIPT = """\
import subprocess, sys
result = subprocess.run([sys.executable, "tool.py"], capture_output=True, text=True)
assert result.returncode == 0, result.stderr
assert result.stdout == "4\\n"
"""

DEMONSTRATED = {
    "an exception in the old code": (REAL_FIX, [TEST_EMPTY]),
    "a failed assertion": (
        {"stats.py": MEAN.replace("sum(values)", "abs(sum(values))")}
        | with_test("assert stats.mean([-2]) == 2"),
        [TEST_EMPTY],
    ),
    "an exception that the old code does not raise": (
        {"stats.py": MEAN.replace("    return", "    assert len(values) < 3\n    return")}
        | with_test("with pytest.raises(AssertionError):\n    stats.mean([1, 2, 3])"),
        [TEST_EMPTY],
    ),
    "a test with no assertion, on which the old code crashes": (
        FIX | with_test("stats.mean([])"),
        [TEST_EMPTY],
    ),
    "a new function": (NEW_FUNCTION | with_test("assert stats.median([1]) == 1"), [TEST_EMPTY]),
    "a new function that is imported by name": (
        NEW_FUNCTION | {"tests/test_median.py": IMPORTS_MEDIAN},
        ["tests.test_median::test_median"],
    ),
    "a new module": (
        {"middle.py": MEDIAN, "tests/test_median.py": IMPORTS_MEDIAN.replace("stats", "middle")},
        ["tests.test_median::test_median"],
    ),
    "a new class": (
        {"stats.py": MEAN + STACK} | with_test("assert stats.Stack().push(1).top == 1"),
        [TEST_EMPTY],
    ),
    "a new record, which has no function to empty": (
        {"stats.py": f"import dataclasses\n{MEAN}{RECORD}"}
        | with_test("assert stats.Range(1).high == 9"),
        [TEST_EMPTY],
    ),
    "a new script": (
        {"tool.py": "result = 2 + 2\nprint(result)\n"} | with_test(RUNS_THE_SCRIPT),
        [TEST_EMPTY],
    ),
    "a new parameter": (
        {"stats.py": ROUNDING} | with_test("assert stats.mean([1, 2, 2], digits=1) == 1.7"),
        [TEST_EMPTY],
    ),
    "a fix through a new helper": ({"stats.py": BY_HELPER} | stats.CHECKS_EMPTY, [TEST_EMPTY]),
    "one case of a parametrised test": (
        FIX
        | with_test(
            "assert stats.mean(values) == 0",
            before="@pytest.mark.parametrize('values', [[0], []], ids=['zero', 'none'])\n",
        ),
        [f"{TEST_EMPTY}[none]"],
    ),
}


@pytest.mark.parametrize("name", DEMONSTRATED)
def test_demonstrated(branch, name):
    files, tests = DEMONSTRATED[name]
    if "parametrised" in name:
        path = "tests/test_stats.py"
        files = files | {path: files[path].replace("test_empty()", "test_empty(values)")}
    evidence = graded(branch, files)
    assert (evidence["grade"], evidence["tests"]) == ("demonstrated", tests), evidence["reason"]
    assert evidence["unshown"] is None


@pytest.mark.parametrize(
    "files",
    [
        stats.with_test("assert stats.mean([4]) == 4"),
        {"README.md": "# stats\n", "docs/conf.py": "project = 'stats'\n"},
        {".github/workflows/ci.yml": "on: push\n"},
    ],
    ids=["tests", "documents", "settings"],
)
def test_no_code(branch, files):
    assert graded(branch, files)["grade"] == "no_code"


def test_only_the_tests_that_need_the_change_are_named(branch):
    harmless = "\n\ndef test_one():\n    assert stats.mean([1]) == 1\n"
    calls_only = "\n\ndef test_calls():\n    stats.median([1])\n"
    tests = stats.CHECKS_EMPTY["tests/test_stats.py"] + harmless + calls_only
    evidence = graded(branch, {"stats.py": FIXED + MEDIAN, "tests/test_stats.py": tests})
    assert evidence["tests"] == [TEST_EMPTY]


def test_an_old_test_that_the_change_makes_pass_counts(branch):
    branch.git("switch", "--quiet", "main")
    branch.commit(stats.CHECKS_EMPTY)
    branch.git("switch", "--quiet", "--create", "repair")
    assert graded(branch, FIX)["tests"] == [TEST_EMPTY]


def test_a_test_that_loses_its_expected_failure_counts(branch):
    branch.git("switch", "--quiet", "main")
    branch.commit(with_test("assert stats.mean([]) == 0", before="@pytest.mark.xfail\n"))
    branch.git("switch", "--quiet", "--create", "repair")
    assert graded(branch, REAL_FIX)["tests"] == [TEST_EMPTY]


def test_new_data_for_an_old_test_counts(branch):
    cases = "import json\nfor case in json.load(open('tests/cases.json')):\n    stats.mean(case)"
    branch.git("switch", "--quiet", "main")
    branch.commit(with_test(cases) | {"tests/cases.json": "[[1]]"})
    branch.git("switch", "--quiet", "--create", "repair")
    assert graded(branch, FIX | {"tests/cases.json": "[[1], []]"})["tests"] == [TEST_EMPTY]


def test_files_saved_on_windows_are_graded_alike(branch):
    files = NEW_FUNCTION | with_test("assert stats.median([1]) == 1")
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()}
    assert graded(branch, saved)["tests"] == [TEST_EMPTY]


def test_a_test_files_name_stays_text(branch):
    name = "tests/test_a b$(touch x);'.py"
    evidence = graded(branch, FIX | {name: stats.CHECKS_EMPTY["tests/test_stats.py"]})
    assert evidence["grade"] == "demonstrated"


def test_a_loosened_assertion_gets_a_note(branch):
    tests = stats.CHECKS_EMPTY["tests/test_stats.py"].replace("== 2", "is not None")
    branch.commit(FIX | {"tests/test_stats.py": tests})
    answer = branch.ok("proof", "evidence")
    assert answer["evidence"]["grade"] == "demonstrated"
    assert "old assertion: tests/test_stats.py:" in answer.notes


def test_a_bare_command_is_judged_by_its_exit_status(branch):
    gate = "tests=python -B -c 'import stats; stats.mean([])'"
    evidence = graded(branch, FIX, "--gate", gate)
    assert (evidence["grade"], evidence["tests"]) == ("demonstrated", [])
    assert "exit status" in evidence["reason"]


def test_a_given_command_that_names_its_report_is_read_test_by_test(branch):
    gate = "unit=python -m pytest --junitxml=out/report.xml tests"
    assert graded(branch, REAL_FIX, "--gate", gate)["tests"] == [TEST_EMPTY]


@pytest.mark.parametrize(
    ("call", "grade"),
    [("stats.median([1])", "not_demonstrated"), ("assert stats.median([1]) == 1", "demonstrated")],
)
def test_bare_pytest_is_judged_by_its_exit_status(branch, call, grade):
    evidence = graded(branch, NEW_FUNCTION | with_test(call), "--gate", "unit=python -m pytest -q")
    assert (evidence["grade"], evidence["tests"]) == (grade, [])


def test_a_module_that_needs_the_new_function_to_load_shows_nothing(branch):
    files = {
        "limits.py": "def most():\n    return 9\n",
        "stats.py": f"import limits\nMOST = limits.most() + 1\n{MEAN}",
    }
    gate = "tests=python -B -c 'import limits, stats'"
    assert graded(branch, files, "--gate", gate)["grade"] == "not_demonstrated"


def test_a_bare_command_that_only_calls_a_new_function_shows_nothing(branch):
    gate = "tests=python -B -c 'import stats; stats.median([1])'"
    assert graded(branch, NEW_FUNCTION, "--gate", gate)["grade"] == "not_demonstrated"


def test_a_runner_that_is_not_installed_is_not_taken_for_a_missing_test(branch):
    branch.commit(REAL_FIX)
    refused = branch.call("proof", "evidence", "--gate", "tests=python -S -m pytest")
    assert "No module named pytest" in refused.evidence["log_tail"]
    assert "installed" in refused.envelope["blocked_by"][0]["resolve_hint"]


def test_a_command_that_cannot_start_on_the_old_code_shows_nothing(branch):
    branch.write({"bin/tool": "#!/bin/sh\n"})
    (branch / "bin/tool").chmod(0o755)
    evidence = graded(branch, {}, "--gate", "tests=env ./bin/tool")
    assert evidence["grade"] == "not_demonstrated" and "could not be run" in evidence["reason"]


SPARE = "def one():\n    return 1\n\n\ndef two():\n    return 2\n\n\n"


@pytest.fixture
def with_spare_edits(branch):
    branch.git("switch", "--quiet", "main")
    branch.commit({"stats.py": SPARE + MEAN})
    branch.git("switch", "--quiet", "--create", "more")
    spare = SPARE.replace("return 1", "return 10").replace("return 2", "return 20")
    return REAL_FIX | {"stats.py": spare + FIXED}


def test_hunks_that_no_test_needs_are_listed(branch, with_spare_edits):
    evidence = graded(branch, with_spare_edits, "--hunks")
    assert evidence["unshown"] == [{"path": "stats.py", "line": 2}, {"path": "stats.py", "line": 6}]


def test_hunks_keep_to_their_budget(branch, with_spare_edits):
    branch.commit(with_spare_edits)
    answer = branch.ok("proof", "evidence", "--hunks", "--max-runs", "1")
    assert answer["evidence"]["unshown"] == [{"path": "stats.py", "line": 2}]
    assert [hunk["line"] for hunk in answer["untried"]] == [6, 10]
    assert "1 run left 2 hunks untried" in answer["evidence"]["reason"]


def every_file(project):
    files = [path for path in project.path.rglob("*") if path.is_file()]
    return {path: path.read_bytes() for path in files} | dict.fromkeys(project.path.rglob("*/"))


def test_the_repository_is_left_as_it_was(branch):
    branch.commit(NEW_FUNCTION | with_test("assert stats.median([1]) == 1"))
    branch.write({"stats.py": "uncommitted"})
    before = every_file(branch)
    answer = branch.ok("proof", "evidence", "--hunks")
    assert answer["evidence"]["grade"] == "demonstrated" and "uncommitted" in answer.notes
    assert every_file(branch) == before


def test_a_commit_on_the_trunk_is_compared_with_its_parent(branch):
    branch.git("switch", "--quiet", "main")
    fix = branch.commit(REAL_FIX)
    branch.commit({"README.md": "# stats\n"})
    assert branch.ok("proof", "evidence", fix)["evidence"]["tests"] == [TEST_EMPTY]
    assert branch.ok("proof", "evidence")["evidence"]["grade"] == "no_code"
    assert branch.ok("proof", "evidence", "--base", "HEAD~2")["evidence"]["tests"] == [TEST_EMPTY]


def test_a_branch_is_not_credited_with_what_the_trunk_did_since(branch):
    branch.commit({"other.py": "LIMIT = 1\n"})
    branch.git("switch", "--quiet", "main")
    branch.commit(REAL_FIX)
    branch.git("switch", "--quiet", "change")
    branch.git("merge", "--quiet", "--no-edit", "main")
    branch.refused("evidence_required", "proof", "evidence", "--base", "main")


def test_a_bare_repository_can_be_graded(branch):
    branch.commit(REAL_FIX)
    branch.publish().git("push", "--quiet", "origin", "change")
    assert branch.remote.ok("proof", "evidence", "change")["evidence"]["tests"] == [TEST_EMPTY]


def test_a_shallow_clone_is_told_to_fetch_more(branch):
    branch.commit(REAL_FIX)
    branch.publish().git("push", "--quiet", "origin", "change")
    options = ["--depth=1", "--no-single-branch", "--branch=change"]
    shallow = branch.clone("shallow", *options, init=False)
    assert "--unshallow" in shallow.bad("proof", "evidence", "--base", "origin/main").message


def test_a_project_of_an_unknown_kind_is_asked_for_a_gate(plain):
    plain.commit({"src/app.txt": "other\n"})
    assert "--gate NAME=COMMAND" in plain.bad("proof", "evidence").message
    assert "NAME=COMMAND" in plain.bad("proof", "evidence", "--gate", "make test").message


def test_a_test_that_never_ends_on_the_old_code_does_not_hide_the_others(branch):
    endless = "import time\n\n\ndef wait():\n    time.sleep(3600)\n"
    branch.git("switch", "--quiet", "main")
    branch.commit({"waiting.py": endless})
    branch.git("switch", "--quiet", "--create", "repair")
    test = "import waiting\n\n\ndef test_wait():\n    waiting.wait()\n"
    branch.commit(REAL_FIX | {"waiting.py": endless.replace("3600", "0"), "tests/test_z.py": test})
    began = time.monotonic()
    assert branch.ok("proof", "evidence")["evidence"]["tests"] == [TEST_EMPTY]
    assert time.monotonic() - began < 300
