"""The steps that lead a person and the agents on, and what is said only once."""

from support.place import CHECK, POLICY

GUARDED = {".gitlab-ci.yml": "new"}


def shown(answer):
    """The steps that a terminal has room for."""
    return answer.ops[:3]


def test_status_leads_from_a_written_policy_to_a_shared_ledger(plain):
    project = plain.publish()
    project.write({".decapod/config.toml": POLICY})
    project.ok("init")
    project.ok("proof", "run")
    for op in ("init", "land"):
        step = project.ok("status").steps[0]
        assert step["op"] == op
        assert project.sh(step["command"]).status == 0
    assert project.remote.rev("main") == project.rev()
    status = project.ok("status")
    assert status["unproven_trunk_commits"] == [] and "sync" in shown(status)
    assert "sync" not in project.by("ann").ok("status").ops
    project.ok("sync")
    assert "sync" not in project.ok("status").ops


def test_a_person_is_led_to_work_that_may_be_stuck(local):
    assert "review" not in local.ok("status").ops
    stuck = local.by("ann").work({"a": "a"})
    assert local.ok("status").ops[0] == "review"
    local.ok("todo", "release", stuck.id, "--force", "--reason", "Silent")
    assert "No task is ready" not in stuck.text("status").stdout


def test_a_holder_who_waits_for_an_approval_is_not_sent_to_be_refused_again(shared):
    work = shared.by("ann").work(GUARDED)
    escalate = work.refused("approval_required", "done").steps[0]
    assert work.sh(escalate["command"]).status == 0
    assert "todo.escalate" not in work.refused("approval_required", "done").ops
    assert work.ok("status").ops[0] == "workspace.publish"
    work.ok("workspace", "publish")
    assert work.ok("status").ops[0] == "sync"
    assert shared.text("status").stdout.count("Waiting for") == 1
    assert shared.approve(work.id).ops[-1] == "review"
    assert work.ok("status").ops[0] == "done"


def test_asking_a_holder_to_publish_reaches_them(shared):
    person = shared.clone("person")
    work = shared.by("ann").verified({"a": "a"})
    assert person.ok("review", work.id).ops[0] == "todo.comment"
    assert person.ok("todo", "comment", work.id, "Please publish").ops == ["sync"]
    person.ok("sync")
    work.ok("sync")
    status = work.ok("status")
    assert 'by person@example.test, who wrote: "Please publish"' in status.notes
    assert "workspace.publish" in shown(status)
    work.ok("workspace", "publish")
    assert shown(work.ok("status")) == ["land", "land", "sync"]

    shared.ok("reject", work.id, "--reason", "Not so")
    assert work.ok("status").notes.count("Not so") == 1


def test_work_that_cannot_be_published_yet_is_not_asked_to_be(shared):
    work = shared.by("ann").work({"a": "a"})
    text = shared.clone("person").text("review", work.id).output
    assert "has not been called done" in text and "publish" not in text


def test_unproven_commits_here_and_on_the_remote_are_one_warning(shared):
    pushed = shared.commit({"a": "a"})
    shared.git("push", "--no-verify")
    unpushed = shared.commit({"b": "b"})
    status = shared.ok("status")
    assert status["unproven_trunk_commits"] == [unpushed, pushed]
    assert status.notes == (
        f"Warning: 2 unproven commits arrived on main: {unpushed[:12]}, {pushed[:12]}. "
        f"Not pushed yet: {unpushed[:12]}. `git decapod proof audit` says more."
    )


def test_code_that_is_ahead_of_the_ledger_or_behind_the_trunk_misleads_nobody(shared):
    shared.verified({"b": "b"}).ok("land", "--push")
    work = shared.by("ann").work({"a": "a\n", **GUARDED})
    work.refused("approval_required", "done")
    person = shared.clone("person")
    shared.approve(work.id)
    work.ok("done")
    work.ok("land", "--push")
    person.git("fetch")
    assert "`git pull` brings it" in person.bad("why", "a:1").message
    person.git("pull")
    assert "proofs may be missing here" in person.ok("status").notes
    assert person.ok("why", "a:1")["task"]["landed"]
    assert person.ok("status")["unproven_trunk_commits"] == []


def test_a_terminal_is_not_told_the_same_progress_twice_in_a_row(shared):
    task_id = shared.add()
    argv = ["git-decapod", "todo", "escalate", task_id, "--reason", "Why?"]
    assert shared.at_a_terminal(*argv).count("Talking to origin") == 1


def test_review_gives_a_title_and_a_command_once(local):
    work = local.by("ann").verified({"a": "a"}, "--gate", CHECK, title="Ask")
    text = local.text("review", work.id).stdout
    assert text.count("Ask") == 1 and text.count(f"$ {CHECK}") == 1
    assert text.count("passed") == 2


def test_init_offers_to_prove_a_policy_that_was_tried_before_its_commit(plain):
    project = plain.publish()
    project.write({".decapod/config.toml": POLICY})
    project.ok("init")
    assert shown(project.ok("init", "--commit")) == ["proof.run", "land", "todo.add"]


def test_the_review_of_reverted_work_offers_to_have_it_done_again(local):
    work = local.by("ann").verified({"a": "a"})
    work.ok("land")
    assert shown(local.ok("review", work.id)) == ["review", "why", "report"]
    local.git("revert", "--no-edit", "HEAD")
    assert shown(local.ok("review", work.id)) == ["review", "todo.reopen", "why"]
