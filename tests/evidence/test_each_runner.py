"""With what `init` would write, each real runner's changes are graded test by test."""

import pytest

from support.runner_projects import (
    CALL_OF_MEDIAN,
    FIX,
    MEDIAN,
    RUNNERS,
    SKIPPED_TEST,
    TEST_OF_FIX,
    TEST_OF_MEDIAN,
    TEST_THAT_ALWAYS_PASSED,
)

SHOWING_NOTHING = (TEST_THAT_ALWAYS_PASSED, SKIPPED_TEST, CALL_OF_MEDIAN)


@pytest.mark.parametrize("name", RUNNERS)
def test_a_fix_is_refused_until_a_test_needs_it(tmp_path, name):
    runner = RUNNERS[name]
    project = runner.create(tmp_path / "project")
    project.ok("init", "--commit")
    workspace = project.work(runner.files(FIX, MEDIAN, *SHOWING_NOTHING), "--kind", "fix")
    workspace.refused("evidence_required", "done")
    workspace.commit(runner.files(FIX, MEDIAN, *SHOWING_NOTHING, TEST_OF_FIX, TEST_OF_MEDIAN))
    evidence = workspace.ok("done")["evidence"]
    assert set(evidence["tests"]) == {runner.name_of(TEST_OF_FIX), runner.name_of(TEST_OF_MEDIAN)}


def test_rusts_tests_inside_the_source_file_are_laid_over_the_old_code(tmp_path):
    runner = RUNNERS["cargo"]
    project = runner.create(tmp_path / "project")
    grades = {}
    for pieces in (
        (FIX, TEST_OF_FIX, TEST_THAT_ALWAYS_PASSED),
        (MEDIAN, TEST_OF_MEDIAN),
        (MEDIAN, CALL_OF_MEDIAN),
        (TEST_THAT_ALWAYS_PASSED,),
    ):
        project.git("switch", "--detach", "main")
        project.commit(runner.files(*pieces, into_old_file=True))
        evidence = project.call("proof", "evidence")["evidence"]
        grades[pieces] = (evidence["grade"], [test.split("::")[-1] for test in evidence["tests"]])
    assert list(grades.values()) == [
        ("demonstrated", ["mean_of_nothing"]),
        ("demonstrated", ["median_of_three"]),
        ("not_demonstrated", []),
        ("no_code", []),
    ]
