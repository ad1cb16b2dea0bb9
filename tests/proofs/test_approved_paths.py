"""`approve TASK --paths`: what it lets through at each door, and the shortcuts that it does not."""

import pytest

from support import Project
from support.forging import append_event, events_of

SUITE = (
    'guarded = [".decapod/**", "tests/guarded.sh"]\n'
    '[[gate]]\nname = "tests"\nrun = "for t in tests/*.sh; do sh $t || exit; done"\n'
    'pinned = ["tests/**", ".decapod/**"]\n'
)
APP_TEST = "grep -q fine src/app.txt || exit\n" + "\n" * 9
FILES = {
    "src/app.txt": "fine\n",
    "src/other.txt": "fine\n",
    "tests/app.sh": APP_TEST,
    "tests/other.sh": "grep -q fine src/other.txt\n",
}
INTENDED = {"src/app.txt": "good\n", "tests/app.sh": APP_TEST.replace("fine", "good")}
WEAKENED = {"src/app.txt": "broken\n", "tests/app.sh": "true\n"}
OTHER_WEAKENED = {"src/other.txt": "broken\n", "tests/other.sh": "true\n"}


@pytest.fixture
def project(copy_of):
    return copy_of("paths", lambda path: Project.create(path, FILES).adopt(SUITE)).publish()


@pytest.fixture
def allowed(project):
    """The workspace of a task that may change tests/app.sh."""
    task = project.add()
    assert project.approve(task, "--paths", "tests/app*").status == 0
    return project.start(task)


def assert_kept_off_main(place):
    place.refused("approval_required", "proof", "run")
    assert "approval_required" in place.try_git("push", "origin", "HEAD:main").stderr


def test_it_holds_at_every_door_and_through_a_merge_of_the_same_file(project, allowed):
    project.remote.ok("init", "--server")
    allowed.commit(INTENDED)
    assert allowed.ok("proof", "run").outcomes == {"tests": "passed"}
    assert allowed.ok("done").outcomes == {"tests": "passed"}
    project.ok("proof", "check", allowed.rev())
    project.verified({"tests/app.sh": APP_TEST + "true\n"}).ok("land")
    assert allowed.ok("land").outcomes == {"tests": "passed"}
    project.ok("sync")
    project.git("push")
    assert "good" in project.remote.git("show", "main:tests/app.sh")


@pytest.mark.parametrize("squashed", [False, True])
def test_it_holds_after_a_rebase_where_the_first_commits_never_were(project, allowed, squashed):
    project.remote.ok("init", "--server")
    allowed.commit(INTENDED)
    allowed.commit({"tests/app-new.sh": "true\n"})
    allowed.ok("done")
    project.verified({"src/more.txt": "x"}).ok("land")
    project.ok("sync")
    project.git("push")
    allowed.git("rebase", "--quiet", "main")
    if squashed:
        allowed.git("reset", "--soft", "main")
        allowed.commit({})
    assert allowed.ok("proof", "run").outcomes == {"tests": "passed"}
    project.ok("sync")
    allowed.git("push", "origin", "HEAD:main")


def test_it_is_shown_to_the_person_and_listed_with_the_task(project, tmp_path):
    task = project.add()
    approved = project.approve(task, "--paths", "tests/app*", "--paths", "tests/new.sh")
    assert "tests/app*: now tests/app.sh" in approved.stderr
    assert "tests/new.sh: no such file yet" in approved.stderr
    assert [file["old"] for file in approved["approval"]["files"]][:2] == [
        "tests/app*",
        "tests/new.sh",
    ]
    assert "tests/app*, tests/new.sh" in project.text("todo", "show", task).stdout
    sentence = f"Approve {task} to change tests/app*, tests/new.sh"
    assert sentence in project.text("audit", "--task", task).stdout
    project.start(task)
    project.ok("report", "--output", tmp_path / "report.html")
    assert sentence in (tmp_path / "report.html").read_text()


def test_it_ends_a_wait_that_has_begun(project):
    workspace = project.work(INTENDED)
    workspace.refused("approval_required", "done")
    workspace.ok("todo", "escalate", workspace.id, "--reason", "The test must change")
    project.approve(workspace.id, "--paths", "tests")
    assert project.task(workspace.id)["escalation"] is None
    workspace.ok("done")


def test_the_release_reads_it(project, allowed, released):
    released(project).ok("fsck")
    project.ok("fsck")
    assert released(project).task(allowed.id)["comments"][0]["kind"] == "approval"


def test_bad_input_is_refused_before_anyone_is_asked(project):
    task = project.add()
    approve = ("approve", task, "--reason", "Yes", "--paths")
    for glob in ("tset/**", "src/**", "../tests", ".decapod/config.toml", "tests/guarded.sh"):
        assert project.bad(*approve, glob).code == "nothing_to_approve"
    project.bad(*approve, " ")
    project.bad(*approve, "tests", "--base", "main")
    assert project.bad("approve", "main", *approve[2:], "tests").code == "unknown_id"
    project.ok("todo", "close", task, "--reason", "No need")
    assert project.bad(*approve, "tests").code == "nothing_to_approve"


def test_an_agent_cannot_approve_paths_for_itself(project):
    workspace = project.work(WEAKENED)
    approve = ("approve", workspace.id, "--paths", "tests", "--reason", "Me")
    workspace.refused("approval_required", *approve)
    workspace.refused("approval_required", "done")


def test_only_an_approvers_signature_counts_and_only_for_its_task(tmp_path, make_key):
    key, approver = make_key("lead", "approver")
    project = Project.create(tmp_path / "project", FILES).adopt(SUITE + approver)
    allowed, other = project.work(INTENDED), project.work(WEAKENED)
    assert project.approve(allowed.id, "--paths", "tests").status == 1
    project.ok("approve", allowed.id, "--paths", "tests", "--reason", "Yes", "--sign", key)
    allowed.ok("done")

    real = next(event for event in events_of(project, "proofs") if event["type"] == "approved")
    glob, listed = real["approval"]["files"]
    files = [glob | {"path": f"task:{other.id}"}, listed | {"old": other.id}]
    forged = real | {"approval": real["approval"] | {"files": files}}
    for signature in (None, real["signature"]):
        append_event(project, "proofs", forged | {"signature": signature})
        other.refused("approval_required", "done")


def test_other_pinned_files_must_still_pass_as_they_were(allowed):
    allowed.commit(INTENDED | OTHER_WEAKENED)
    assert allowed.refused("approval_required", "done").evidence["files"] == ["tests/other.sh"]
    assert_kept_off_main(allowed)


def test_guarded_files_and_the_policy_are_never_covered(project):
    guarded = {".decapod/config.toml": SUITE + "\n", "tests/guarded.sh": "true\n"}
    workspace = project.work(guarded)
    assert project.approve(workspace.id, "--paths", "**").status == 0
    assert workspace.refused("approval_required", "done").evidence["files"] == list(guarded)


def test_another_task_cannot_make_the_same_edit(project, allowed):
    allowed.commit(INTENDED, "Its own")
    allowed.ok("done")
    project.work(INTENDED).refused("approval_required", "done")


def test_commits_on_top_of_the_verified_work_are_not_covered(project, allowed):
    allowed.commit(INTENDED)
    allowed.ok("done")
    allowed.git("switch", "--quiet", "--create", "more")
    allowed.commit(WEAKENED)
    assert_kept_off_main(allowed)


def test_commits_slipped_under_a_copy_of_the_work_are_not_covered(project):
    allowed = project.work(INTENDED)
    project.approve(allowed.id, "--paths", "tests")
    allowed.ok("done")
    work = allowed.rev()
    allowed.git("switch", "--quiet", "--create", "under", "main")
    allowed.commit(OTHER_WEAKENED)
    allowed.git("cherry-pick", work)
    assert_kept_off_main(allowed)


def test_it_ends_when_the_task_is_closed(allowed):
    allowed.commit(INTENDED)
    allowed.ok("done")
    allowed.ok("todo", "close", allowed.id, "--reason", "No need")
    assert_kept_off_main(allowed)


def test_it_ends_when_the_task_has_landed_even_if_that_is_undone(project, allowed):
    work = allowed.commit(INTENDED)
    allowed.ok("done")
    allowed.ok("land", "--push")
    undoing = project.work(FILES)
    project.approve(undoing.id)
    undoing.ok("done")
    undoing.ok("land", "--push")
    project.git("switch", "--quiet", "--create", "again")
    project.git("cherry-pick", work)
    assert_kept_off_main(project)
