"""Agents and people who only follow what they are told get through, in any clone."""

import os

from support.place import POLICY


def follow(place, answer):
    """Runs the first step as printed."""
    followed = place.sh(answer.steps[0]["command"] + " --json")
    assert followed.status == 0, followed.output
    return followed


def test_work_reaches_an_approver_in_another_clone_and_the_holder_is_told_to_go_on(shared):
    ann, person = shared.by("ann"), shared.clone("person")
    workspace = ann.work({".gitlab-ci.yml": "new"})
    escalated = follow(workspace, workspace.refused("approval_required", "done"))
    assert follow(workspace, escalated)["branch"] == workspace.branch
    before = ann.task(workspace.id)["claim"]["expires_at"]
    assert person.approve(workspace.id).status == 0
    ann.ok("sync")
    status = ann.ok("status")
    assert (status["escalated"], status["approvals"]) == ([], [])
    assert ann.task(workspace.id)["claim"]["expires_at"] > before
    assert follow(ann, follow(ann, status))["pushed"]
    assert shared.remote.git("show", "main:.gitlab-ci.yml") == "new"


def test_work_that_failed_its_gates_is_not_published_for_review(shared):
    for files in ({"src/app.txt": "broken"}, {"src/app.txt": "broken", ".gitlab-ci.yml": "new"}):
        workspace = shared.work(files)
        assert workspace.call("done").status == 1
        workspace.refused("verification_required", "workspace", "publish")


def test_a_clone_that_is_behind_is_led_to_the_work_and_never_in_a_circle(shared):
    other = shared.clone("other", init=False)
    follow(other, other.ok("status"))
    assert "sync" not in other.ok("status").ops
    assert "sync" in shared.ok("todo", "add", "New").ops
    shared.ok("sync")
    os.utime(other / ".git/decapod/last-talk", (1, 1))
    assert other.ok("todo", "ready").ops[0] == "sync"
    follow(other, other.ok("status"))
    assert other.ok("status").ops[0] == "start"


def test_a_new_rule_binds_another_clone_with_no_sync(shared):
    workspace = shared.clone("other").work({"src/a.py": "print(1)"})
    shared.decide("--forbid", "print")
    workspace.refused("decision_required", "done")
    assert "(forbids print)" in workspace.text("context", "src/a.py").stdout


def test_a_failure_that_scrolled_by_is_in_the_answer(local):
    gate = "echo 'not ok 1 adds'; seq -f 'ok %g' 2 500; exit 1"
    tail = (
        local.work({"a": "a"}, "--gate", gate)
        .refused("verification_required", "done")
        .evidence["log_tail"]
    )
    assert tail.startswith("not ok 1 adds\n...\n") and tail.endswith("ok 500")


def test_a_doubt_about_a_proof_stays_in_the_commits_note(plain, tmp_path):
    flaky = f"test -e {tmp_path}/ran || ! touch {tmp_path}/ran"
    workspace = plain.adopt().work({"a": "a"}, "--gate", flaky)
    workspace.refused("verification_required", "done")
    workspace.ok("done")
    assert "is flaky" in workspace.git("notes", "--ref=decapod", "show").partition("Flag: ")[2]


def test_proving_the_commit_that_adopts_the_tool_asks_for_no_approval(plain):
    assert plain.publish().adopt(POLICY).ok("proof", "run").notes == ""


def test_escalated_tasks_are_not_counted_as_held(local):
    workspace = local.start(local.add())
    workspace.ok("todo", "escalate", workspace.id, "--reason", "Stuck")
    assert "0 held, 1 waiting or escalated" in local.refused("dependency_blocked", "start").message
