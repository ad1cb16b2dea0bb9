"""Sorting files, reading failures and choosing the tests to run."""

import shlex

import pytest

from decapod_git.subsystems.evidence import failures, paths, selection
from decapod_git.subsystems.evidence.failures import Cause
from decapod_git.subsystems.policy.model import Gate


@pytest.mark.parametrize(
    "path",
    [
        "tests/data.json",
        "pkg/test_a.py",
        "a_test.go",
        "src/parse.spec.ts",
        "src/__snapshots__/a.snap",
        "conftest.py",
        "src/test/CalcTest.java",
        "spec/helper.rb",
    ],
)
def test_files_of_the_tests(path):
    assert paths.is_of_the_tests(path)


@pytest.mark.parametrize(
    "path",
    [
        "src/contest.py",
        "latest.go",
        "testing.py",
        "attests/a.py",
        "notes.py",
        "news.py",
        "api_spec.py",
        "src/a/spec/b.py",
        "src/main/ABTest.java",
        "src/a/prompt.md",
    ],
)
def test_files_that_are_code(path):
    assert not paths.is_of_the_tests(path) and not paths.is_a_document(path)


@pytest.mark.parametrize(
    "path", ["README", "Changelog.txt", "a/b.MD", "docs/conf.py", "LICENSE-MIT"]
)
def test_documents(path):
    assert paths.is_a_document(path)


IN_CODE = "tests/test_a.py:5: in test_a\n    f()\nstats.py:2: "
IN_TEST = "tests/test_a.py:5: "


@pytest.mark.parametrize(
    ("detail", "cause"),
    [
        (f"assert 1 == 2\n{IN_TEST}AssertionError", Cause.BEHAVIOUR),
        (f"{IN_CODE}ZeroDivisionError", Cause.BEHAVIOUR),
        (f"name 'lenght' is not defined\n{IN_CODE}NameError", Cause.BEHAVIOUR),
        (f"'NoneType' object has no attribute 'x'\n{IN_CODE}AttributeError", Cause.BEHAVIOUR),
        (f"module 'stats' has no attribute 'mode'\n{IN_TEST}AttributeError", Cause.MISSING_NAME),
        (f"got an unexpected keyword argument 'n'\n{IN_TEST}TypeError", Cause.MISSING_NAME),
        (f"assert hasattr(stats, 'median')\n{IN_TEST}AssertionError", Cause.MISSING_NAME),
        (f"No module named 'six'\n{IN_CODE}ModuleNotFoundError", Cause.MISSING_NAME),
        ("TypeError: mode is not a function\n    at /top/a.test.js:3:9", Cause.MISSING_NAME),
        ("TypeError: x.map is not a function\n    at mean (/top/calc.js:3:9)", Cause.BEHAVIOUR),
        ("./a_test.go:9: undefined: Mode\nFAIL\tcalc [build failed]", Cause.MISSING_NAME),
        (f"Failed: Timeout >1.0s\n{IN_CODE}Failed", Cause.OTHER),
        ("Error: Test timed out in 5000ms.", Cause.OTHER),
        ("[XPASS(strict)] later", Cause.OTHER),
    ],
)
def test_why_a_test_failed_on_the_old_code(detail, cause):
    assert failures.on_old_code(detail, "/top", {"median"}) is cause


def gate(select):
    return Gate("tests", "run all", select=select)


def test_only_files_that_the_runner_can_take_are_selected():
    changed = ["tests/test_a.py", "tests/conftest.py", "tests/helpers.py", "a.test.ts", "a.snap"]
    assert selection.files_for(gate("pytest {files}"), changed, []) == ["tests/test_a.py"]
    assert selection.files_for(gate("npm test -- {files}"), changed, []) == ["a.test.ts"]
    assert selection.files_for(gate(None), changed, []) == []


def test_a_files_name_is_one_argument_and_never_an_option():
    names = ["-p evil_test.py", "a $(b)/{dirs}_test.go"]
    words = shlex.split(selection.command(gate("run {files} {dirs}"), names))
    assert words == ["run", f"./{names[0]}", names[1], "./", "./a $(b)"]
