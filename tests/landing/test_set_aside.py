"""A local landing that has come to conflict with the remote, and `land --set-aside`."""

import subprocess

import pytest

from support import landers
from support.landers import answer_of, runs, turn_taken, verified
from support.place import POLICY


@pytest.fixture
def project(copy_of):
    project = copy_of("queue", landers.build).publish()
    project.ok("sync")
    return project


def push_from_elsewhere(project, files):
    other = project.clone("other", init=False)
    other.commit(files, "Theirs")
    other.git("push", "--quiet")
    return other


def diverge(project):
    mine = project.by("ann").verified({"src/app.txt": "ours\n"})
    mine.ok("land")
    push_from_elsewhere(project, {"src/app.txt": "theirs\n"})
    return mine


def states(answer):
    return {one["task"]: one["state"] for one in answer["set_aside"]["tasks"]}


def test_the_first_step_frees_the_clone_and_all_the_work_lands(project, private_home, released):
    clean, waiter = verified(project, "bc")
    mine = project.by("ann").verified({"src/app.txt": "ours\n"})
    dependent = project.add("Next", "--depends-on", mine.id)
    mine.ok("land")
    clean.ok("land")
    old_tip = project.rev("main")
    push_from_elsewhere(project, {"src/app.txt": "theirs\n"})
    project.write({"gate.sh": landers.GATE + "# Mine\n", "notes": "Mine\n"})

    refused = waiter.refused("merge_conflict", "land", "--push")
    status = project.ok("status")
    assert status["trunk_conflicts"] == ["src/app.txt"] and "nothing can land" in status.notes
    assert status.steps[0]["command"] == refused.steps[0]["command"]
    freed = waiter.ok(*refused.steps[0]["command"].split()[2:])

    assert project.rev(freed["set_aside"]["branch"]) == old_tip
    assert project.rev("main") == project.remote.rev("main")
    assert (project / "src/app.txt").read_text() == "theirs\n"
    assert project.git("status", "--short").split() == ["M", "gate.sh", "??", "notes"]
    assert states(freed) == {mine.id: "executing", clean.id: "verified"}
    assert project.ok("status")["trunk_conflicts"] == []
    assert dependent not in [task["id"] for task in project.ok("todo", "ready")["tasks"]]
    assert "conflicts with main in src/app.txt" in mine.ok("status").notes
    assert "land it again" in clean.ok("status").notes
    assert project.ok("land", "--set-aside")["set_aside"] is None

    old = released(project).clone("old")
    old.ok("fsck")
    seen = [old.task(work.id) for work in (mine, clean)]
    assert [(task["state"], task["holder"], task["landed"]) for task in seen] == [
        ("executing", "ann", False),
        ("verified", "b", False),
    ]

    runs(private_home)
    answers = landers.land_at_once(project, [clean, waiter], "--push")
    assert [answer["task"]["landed"] for answer in answers] == [True, True]
    assert len(runs(private_home)) == 1
    mine.refused("merge_conflict", "workspace", "update")
    mine.commit({"src/app.txt": "both\n"})
    mine.ok("done")
    assert mine.ok("land", "--push")["unblocked"] == [dependent]
    project.ok("fsck")


def test_work_that_began_on_the_conflicting_landing_can_land_without_it(project):
    mine = project.by("ann").verified({"src/app.txt": "ours\n"})
    mine.ok("land")
    (above,) = verified(project, "b")
    above.ok("land")
    in_hand = project.by("c").work({"src/c": "1\n"})
    assert len(project.ok("workspace", "prune")["removed"]) == 2
    push_from_elsewhere(project, {"src/app.txt": "theirs\n"})

    freed = project.ok("land", "--set-aside")
    assert [one["stacked_on"] for one in freed["set_aside"]["tasks"]] == [None, mine.id]
    assert freed.steps[0]["params"] == {"id": mine.id, "agent": "ann"}
    assert "--unstack" in in_hand.ok("status").notes
    for workspace in (project.by("b").start(above.id), in_hand):
        workspace.ok("workspace", "update", "--unstack")
        workspace.ok("done")
        workspace.ok("land", "--push")
    assert project.git("ls-files", "src").split() == ["src/app.txt", "src/b", "src/c"]
    assert (project / "src/app.txt").read_text() == "theirs\n"
    assert (project.by("ann").start(mine.id) / "src/app.txt").read_text() == "ours\n"


def test_it_overwrites_no_uncommitted_file_and_waits_for_its_turn(project):
    mine = diverge(project)
    before = project.rev("main")
    project.bad("land", mine.id, "--set-aside")
    project.write({"src/app.txt": "unsaved\n"})
    project.refused("dirty_workspace", "land", "--set-aside")
    assert (project / "src/app.txt").read_text() == "unsaved\n"
    assert project.git("branch", "--list", "set-aside*") == ""
    assert project.task(mine.id)["landed"]

    project.git("restore", ".")
    with turn_taken(project):
        running = project.spawn("land", "--set-aside", "--json")
        with pytest.raises(subprocess.TimeoutExpired):
            running.wait(3)
        assert project.rev("main") == before
    assert states(answer_of(running)) == {mine.id: "executing"}


def test_one_that_is_killed_once_the_trunk_has_moved_is_finished_by_the_next(project, private_home):
    mine = diverge(project)
    hook = project / ".git/hooks/reference-transaction"
    hook.write_text(
        '#!/bin/sh\nif [ $1 = committed ] && grep -q " refs/heads/main$"; then\n'
        '  kill -9 "$(cat "$HOME/pid")"\nfi\n'
    )
    hook.chmod(0o755)
    with turn_taken(project):
        running = project.spawn("land", "--set-aside")
        (private_home / "pid").write_text(str(running.pid))
    assert answer_of(running).status == -9
    hook.unlink()
    status = project.ok("status")
    assert "has not finished" in status.notes and status.steps[0]["params"] == {"set_aside": True}
    assert states(project.ok("land", "--set-aside")) == {mine.id: "executing"}
    assert "has not finished" not in project.ok("status").notes


def test_trunks_that_merge_but_fail_together_have_the_same_way_out(project):
    left, waiter = verified(project, ["left", "b"])
    left.ok("land")
    push_from_elsewhere(project, {"src/right": "1\n"})
    assert waiter.refused("verification_required", "land").steps[1]["params"] == {"set_aside": True}
    assert states(project.ok("land", "--set-aside")) == {left.id: "verified"}
    waiter.ok("land", "--push")
    left.refused("verification_required", "land")


def test_the_only_policy_is_not_set_aside(plain):
    plain.publish().adopt(POLICY)
    push_from_elsewhere(plain, {"theirs": "1\n"})
    before = plain.rev("main")
    assert "switch the gates off" in plain.bad("land", "--set-aside").message
    assert plain.rev("main") == before


def test_a_worker_spends_no_tries_on_trunks_that_conflict(project):
    diverge(project)
    project.add()
    project.git("config", "decapod.worker", "touch a; git add a; git commit -qm Work --no-verify")
    worked = project.ok("work", "--land")
    assert [(run["outcome"], run["tries"]) for run in worked["runs"]] == [("verified", 1)]
    assert worked.steps[0]["params"] == {"set_aside": True}
