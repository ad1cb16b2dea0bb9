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

pytestmark = pytest.mark.runners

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


def graded(tmp_path, name, base, change):
    project = RUNNERS[name].create(tmp_path / "project")
    project.commit(base)
    project.commit(change)
    return project.call("proof", "evidence")["evidence"]


def node_test(title, body, skip="false"):
    imports = "import test from 'node:test';\nimport assert from 'node:assert';\n"
    imports += "import * as more from '../more.mjs';\n"
    return f"{imports}test('{title}', {{ skip: {skip} }}, () => {{\n  {body};\n}});\n"


ONE = "export function one() { return 0; }\n"


def test_a_name_that_is_only_undefined_on_the_old_code_shows_nothing(tmp_path):
    body = "assert.equal(more.FIXED, true); assert.equal(typeof more.idle, 'function')"
    change = {
        "more.mjs": f"{ONE}export const FIXED = true;\nexport function idle() {{}}\n",
        "test/more.test.mjs": node_test("is there", body),
    }
    assert graded(tmp_path, "node", {"more.mjs": ONE}, change)["grade"] == "not_demonstrated"


def test_two_tests_with_one_title_are_told_apart(tmp_path):
    change = {
        "more.mjs": ONE.replace("0", "1"),
        "test/a.test.mjs": node_test("works", "", skip="true"),
        "test/b.test.mjs": node_test("works", "assert.equal(more.one(), 1)"),
    }
    assert graded(tmp_path, "node", {"more.mjs": ONE}, change)["tests"] == ["works #2"]


def test_a_new_signature_with_its_updated_test_counts_as_a_failure_to_build(tmp_path):
    def files(result, value, check):
        test = f"func TestHalf(t *testing.T) {{\n\tif {check} {{\n\t\tt.Fail()\n\t}}\n}}\n"
        return {
            "half.go": f"package calc\n\nfunc Half(n int) {result} {{\n\treturn {value}\n}}\n",
            "half_test.go": f'package calc\n\nimport "testing"\n\n{test}',
        }

    base = files("int", "n / 2", "Half(4) != 2")
    change = files("(int, bool)", "n / 2, n%2 == 0", "_, even := Half(3); even")
    evidence = graded(tmp_path, "go", base, change)
    assert evidence["tests"] == ["example.test/calc::TestHalf"]
    assert evidence["reason"].startswith("Only this was shown")


def test_a_rust_function_with_no_neutral_value_counts_as_a_failure_to_build(tmp_path):
    code = "pub struct Pair(pub i32);\nimpl Pair { pub fn new(n: i32) -> Self { Pair(n * 2) } }\n"
    test = "#[test]\nfn doubles() {\n    assert_eq!(calc::Pair::new(2).0, 4);\n}\n"
    change = {"src/lib.rs": code + RUNNERS["cargo"].files()["src/lib.rs"], "tests/pair.rs": test}
    evidence = graded(tmp_path, "cargo", {}, change)
    assert evidence["grade"] == "demonstrated" and "Only this was shown" in evidence["reason"]
