"""When a gate fails, the refusal says which of the failing tests the trunk has too."""

import pytest

from support import Project
from support.forging import events_of

# A runner in a few lines: each file in src/ is a test, which fails if it says so.
RUNNER = """\
{
    echo '<testsuite>'
    for file in src/*; do
        echo "<testcase classname='suite' name='${file#src/}'>"
        if grep -q broken $file; then echo '<failure/>'; fi
        echo '</testcase>'
    done
    echo '</testsuite>'
} > report.xml
! grep -r broken src
"""
POLICY = '[[gate]]\nname = "tests"\nrun = "sh run.sh"\njunit = "report.xml"\n'
FILES = {"run.sh": RUNNER, "src/old": "fine", "src/mine": "fine"}


@pytest.fixture
def project(copy_of):
    return copy_of("named", lambda path: Project.create(path, FILES).adopt(POLICY))


def runs_on(project, commit):
    runs = [event["run"] for event in events_of(project, "proofs") if event["type"] == "attested"]
    return [run["outcome"] for run in runs if run["commit"] == commit]


def test_the_failures_are_told_apart_from_one_run_of_the_base(project):
    base = project.commit({"src/old": "broken"})
    workspace = project.work({"src/mine": "broken"})
    refused = workspace.refused("verification_required", "done")
    assert refused.evidence["trunk_failures"] == ["suite::old"]
    assert refused.evidence["new_failures"] == ["suite::mine"]
    assert refused.evidence["fails_on_trunk"] is True
    assert "without this change too: suite::old." in refused.message
    assert "only with this change: suite::mine." in refused.message

    workspace.commit({"src/mine": "mended"})
    refused = workspace.refused("verification_required", "done")
    assert refused.evidence["new_failures"] == []
    assert "No test fails only with this change" in refused.message
    assert refused.ops[0] == "done"  # two attempts, and the base's run is not a third
    assert runs_on(project, base) == ["failed"]


def test_a_passing_base_does_not_hide_a_loop(project):
    workspace = project.work({"src/mine": "broken"})
    refusals = [workspace.refused("verification_required", "done") for _ in range(3)]
    assert [refused.ops[0] for refused in refusals] == ["done", "done", "todo.escalate"]
    assert refusals[0].evidence["trunk_failures"] == []
    assert refusals[0].evidence["fails_on_trunk"] is False
    assert runs_on(project, project.rev()) == ["passed"]


def test_a_pass_on_record_is_enough_and_a_failure_from_elsewhere_is_run_once(project):
    project.publish().ok("proof", "run")
    project.work({"src/mine": "broken"}).refused("verification_required", "done")
    assert runs_on(project, project.rev()) == ["passed"]

    base = project.commit({"src/old": "broken"})
    project.git("push", "--no-verify")
    project.refused("verification_required", "proof", "run")
    project.ok("sync")
    clone = project.clone("other")
    workspace = clone.work({"a": "a"})
    for _ in range(2):
        refused = workspace.refused("verification_required", "done")
        assert refused.evidence["trunk_failures"] == ["suite::old"]
    assert runs_on(clone, base) == ["failed", "failed"]


def test_the_judge_alone_runs_nothing(project):
    workspace = project.work({"src/mine": "broken"})
    project.refused("verification_required", "proof", "check", workspace.rev())
    assert project.git("for-each-ref", "refs/decapod/proofs") == ""


def test_a_base_that_cannot_be_set_up_does_not_hide_the_failure(tmp_path):
    policy = '[workspace]\nsetup = "test -e package.json"\n' + POLICY
    project = Project.create(tmp_path / "project", FILES | {"package.json": "{}"}).adopt(policy)
    workspace = project.start(project.add())
    project.commit({"package.json": None})
    workspace.git("merge", "--quiet", "main")
    workspace.commit({"package.json": "{}", "src/mine": "broken"})
    refused = workspace.refused("verification_required", "done")
    assert refused.outcomes == {"tests": "failed"}
    assert "trunk_failures" not in refused.evidence
