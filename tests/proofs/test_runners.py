"""After a plain `init`, each real runner's results are read test by test."""

import json
import re
import tomllib
from contextlib import closing

import pytest

from decapod_git.git.repo import Repo
from decapod_git.subsystems.proof.results import kept, reading

from support import Place
from support.runner_projects import (
    FIX,
    MEDIAN,
    OLD_TEST,
    RUNNERS,
    SKIPPED_TEST,
    TEST_OF_FIX,
    TEST_OF_MEDIAN,
    TEST_THAT_ALWAYS_PASSED,
)

pytestmark = pytest.mark.runners

TESTS = (TEST_THAT_ALWAYS_PASSED, SKIPPED_TEST, TEST_OF_FIX)
WHY_IT_FAILS = "ZeroDivisionError|NaN|divide by zero"
WHY_IT_DOES_NOT_LOAD = (
    "cannot import name 'median'|does not provide an export named 'median'"
    "|median.* is not a function|undefined: Median|unresolved import `calc::median`"
)


def written_gate(project):
    return tomllib.loads((project / ".decapod/config.toml").read_text())["gate"][0]


def kept_for(project, answer):
    with closing(Repo(project.path)) as repo:
        return kept.kept(repo, answer["gates"][0]["attestation"])


def outcomes(cases):
    return {case.name: case.outcome for case in cases}


def only_failure(cases):
    (failure,) = [case for case in cases if case.outcome == "failed"]
    assert "\x1b" not in failure.detail
    return failure


def run_by_hand(project, files, gate, selected):
    """The gate's `select`, or its `run` if it has none, in a folder that no gate has used."""
    place = Place(project.path.with_name("elsewhere"), **project.env, **gate.get("env", {}))
    place.write(files)
    command = gate.get("select", gate["run"]).replace("{files}", selected).replace("{dirs}", "./")
    log = project.path.with_name("log")
    log.write_text(place.sh(f"exec 2>&1; {command}", FORCE_COLOR="1").stdout)
    return reading.read(place.path, gate["junit"], log)


@pytest.mark.parametrize("name", RUNNERS)
def test_a_gate_and_its_selection_report_each_test_under_one_name(tmp_path, name):
    runner = RUNNERS[name]
    project = runner.create(tmp_path / "project")
    project.ok("init", "--commit")
    workspace = project.work(runner.files(*TESTS))
    cases = kept_for(project, workspace.refused("verification_required", "proof", "run"))
    of_new_file = {
        runner.name_of(TEST_THAT_ALWAYS_PASSED): "passed",
        runner.name_of(SKIPPED_TEST): "skipped",
        runner.name_of(TEST_OF_FIX): "failed",
    }
    assert outcomes(cases) == of_new_file | {runner.name_of(OLD_TEST): "passed"}
    assert re.search(WHY_IT_FAILS, only_failure(cases).detail)

    workspace.commit(runner.files(FIX, *TESTS))
    counts = workspace.ok("proof", "run")["gates"][0]["counts"]
    assert counts == {"tests": 4, "failures": 0, "skipped": 1}
    assert workspace.git("status", "--porcelain", "--ignored") == ""

    gate = written_gate(project)
    if name == "cargo":
        assert "select" not in gate
        return
    if name == "go":  # it runs a whole package
        of_new_file[runner.name_of(OLD_TEST)] = "passed"
    selected = run_by_hand(project, runner.files(*TESTS), gate, runner.new_tests)
    assert outcomes(selected) == of_new_file


@pytest.mark.parametrize("name", RUNNERS)
def test_a_test_of_a_function_that_is_missing_fails_with_the_cause(tmp_path, name):
    runner = RUNNERS[name]
    project = runner.create(tmp_path / "project")
    project.ok("init")
    gate = written_gate(project)
    both = f"{runner.new_tests} {runner.old_tests}"
    cases = run_by_hand(project, runner.files(TEST_OF_MEDIAN), gate, both)
    assert re.search(WHY_IT_DOES_NOT_LOAD, only_failure(cases).detail)
    assert str(tmp_path) not in only_failure(cases).name
    if name not in ("go", "cargo"):  # these build all the tests before they run any
        assert outcomes(cases)[runner.name_of(OLD_TEST)] == "passed"


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("vitest", "sh test.sh"),
        ("jest", "npm run unit && echo done"),
        ("node", "NODE_OPTIONS=--no-warnings node --test test/"),
    ],
)
def test_a_script_that_takes_no_reporter_gets_a_select_with_its_own_report(tmp_path, name, script):
    runner = RUNNERS[name]
    package = json.loads(runner.files()["package.json"])
    package["scripts"] = {"test": script, "unit": package["scripts"]["test"]}
    package["devDependencies"] = {name: "*"}
    changed = {"package.json": json.dumps(package)}
    project = runner.create(tmp_path / "project", changed)
    project.ok("init")
    gate = written_gate(project)
    assert gate["run"] == "npm test" and "junit" not in gate
    gate["junit"] = re.search(r"decapod-(junit\.xml|jest\.json)", gate["select"])[0]
    files = runner.files(MEDIAN, TEST_OF_MEDIAN) | changed
    cases = run_by_hand(project, files, gate, runner.new_tests)
    assert outcomes(cases) == {runner.name_of(TEST_OF_MEDIAN): "passed"}
