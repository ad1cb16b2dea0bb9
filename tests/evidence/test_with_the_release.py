"""Kinds and grades in a ledger that is shared with a clone of the released program."""

import pytest

from support import Project

FILES = {"src/app.txt": "fine\n", "tests/run.sh": "true\n"}
POLICY = '[[gate]]\nname = "tests"\nrun = "sh tests/run.sh"\n'
UNTESTED = {"src/fix.txt": "fixed\n"}
TESTED = UNTESTED | {"tests/run.sh": "test -e src/fix.txt\n"}


@pytest.fixture
def ours(tmp_path):
    project = Project.create(tmp_path / "project", FILES).adopt(POLICY).publish()
    project.ok("sync")
    return project


def exchange(*clones):
    for clone in (*clones, *clones):
        clone.ok("sync")
    for clone in clones:
        clone.ok("fsck")


def test_the_release_accepts_our_events_and_keeps_our_fields(ours, released):
    released(ours.remote).ok("init", "--server")
    old = released(ours).clone("old")
    shown = ours.verified(TESTED, "--kind", "fix")
    excused = ours.work({"src/other.txt": "other\n"})
    ours.ok("todo", "edit", excused.id, "--kind", "feature")
    excused.refused("approval_required", "done", "--untested", "No printer")
    assert ours.approve(excused.id).status == 0
    excused.ok("done")
    before = [ours.task(workspace.id) for workspace in (shown, excused)]

    for workspace in (shown, excused):
        old.ok("sync")
        old.ok("todo", "comment", workspace.id, "Seen")
    exchange(old, ours)
    for task in before:
        for field in ("kind", "evidence", "untested"):
            assert ours.task(task["id"])[field] == task[field]
    assert ours.remote.rev("refs/decapod/evidence") == ours.rev("refs/decapod/evidence")
    shown.ok("land", "--push")


def test_a_fix_that_the_release_verified_is_graded_when_we_land_it(ours, released):
    old = released(ours).clone("old")
    tasks = [ours.add(title, "--kind", "fix") for title in ("Empty", "Real")]
    exchange(ours, old)
    for task, files in zip(tasks, ({"src/other.txt": "other\n"}, TESTED), strict=True):
        workspace = old.start(task)
        workspace.commit(files)
        workspace.ok("done")
        workspace.ok("workspace", "publish")
    ours.git("fetch")
    exchange(old, ours)
    ours.refused("evidence_required", "land", tasks[0])
    commit = ours.ok("land", tasks[1])["commit"]
    assert "Evidence: demonstrated" in ours.git("notes", "--ref=decapod", "show", commit)


def test_a_merge_in_which_the_release_replayed_our_events_is_accepted(ours, released, tmp_path):
    old = released(ours).clone("old")
    task = ours.add("Ours", "--kind", "fix")
    ours.git("bundle", "create", tmp_path / "ledger.bundle", "refs/decapod/todo")
    old.add("Theirs")
    old.ok("sync", "--remote", tmp_path / "ledger.bundle")
    exchange(old, ours)
    assert ours.task(task)["title"] == "Ours"
