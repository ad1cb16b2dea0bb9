"""`done --detach`, `land --detach` and `wait`."""

import json
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support import Project, held_gate, waiting
from support.forging import events_of


def runners(project):
    """The processes of this project's detached runs."""
    found = []
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if os.fsencode(project / ".git/decapod/runs") in command.read_bytes():
                found.append(int(command.parent.name))
    return found


@pytest.fixture
def slow(copy_of):
    project = copy_of("held", lambda path: Project.create(path).adopt(held_gate.POLICY))
    held_gate.hold()
    yield project
    held_gate.release()
    waiting.until(lambda: not runners(project))


@pytest.fixture
def workspace(slow):
    return slow.by("ann").work({"src/new.txt": "fine\n"})


def detach(place, *args):
    """The run's id, once its gate has begun."""
    before = len(held_gate.runs())
    run = place.ok(*args, "--detach")["run"]["id"]
    held_gate.until_begun(before + 1)
    return run


def test_done_returns_at_once_and_wait_gives_its_answer(slow, workspace):
    # A shell tool reads both pipes to their end, so the run must hold neither.
    begun = workspace.run("git-decapod", "done", "--detach", "--json")
    run = begun["run"]["id"]
    assert begun.steps[0]["command"].startswith(f"git decapod wait {run}")
    held_gate.until_begun()

    early = workspace.refused("still_running", "wait", "--timeout", "0")
    assert early["run"]["id"] == run and "tests" in early.message
    assert slow.task(workspace.id)["state"] != "verified"
    status = workspace.ok("status")
    assert [one["id"] for one in status["runs"]] == [run]
    assert status.steps[0]["op"] == "wait"

    held_gate.release()
    answer = workspace.ok("wait", run)
    assert answer["task"]["state"] == "verified"
    assert [gate["name"] for gate in answer["gates"]] == ["tests"]
    assert answer.steps[0]["op"] == "land"
    assert f"Verified {workspace.id}" in workspace.text("wait").stdout
    assert workspace.ok("status")["runs"] == []
    waiting.until(lambda: not runners(slow))


def test_a_refusal_comes_through_wait_as_done_gives_it(workspace):
    workspace.commit({"src/new.txt": "broken\n"})
    held_gate.release()
    detach(workspace, "done")
    waited = workspace.refused("verification_required", "wait")
    direct = workspace.refused("verification_required", "done")
    assert "src/new.txt:1:broken" in workspace.text("wait").output
    assert waited.gate == direct.gate
    assert waited.steps == direct.steps
    assert waited["gates"][0]["tree"] == direct["gates"][0]["tree"]


def test_what_needs_no_gate_is_refused_at_once(slow, workspace):
    workspace.write({"src/new.txt": "edited\n"})
    workspace.refused("dirty_workspace", "done", "--detach")
    slow.by("bob").refused("claim_required", "done", workspace.id, "--detach")
    slow.by("ann").start(slow.add()).refused("no_changes", "done", "--detach")
    slow.by("ann").refused("verification_required", "land", workspace.id, "--detach")
    assert slow.bad("wait").code == "unknown_run"


def test_a_second_done_on_the_same_tree_joins_the_run(workspace):
    run = detach(workspace, "done")
    assert workspace.ok("done", "--detach")["run"]["id"] == run
    with workspace.spawn("done", "--json") as second:
        time.sleep(1)
        assert second.poll() is None
        held_gate.release()
        answer = json.loads(second.stdout.read())
    assert answer["result"]["task"]["state"] == "verified"
    assert len(held_gate.runs()) == 1


def test_a_reworded_commit_joins_the_run_and_lands(slow, workspace):
    run = detach(workspace, "done")
    workspace.git("commit", "--amend", "--no-verify", "-m", "Reworded")
    assert workspace.ok("done", "--detach")["run"]["id"] == run
    assert workspace.ok("status").steps[0]["op"] == "wait"
    held_gate.release()
    assert workspace.ok("wait").steps[0]["op"] == "land"
    assert workspace.ok("land")["commit"] == workspace.rev()
    assert len(held_gate.runs()) == 1


def test_a_done_that_a_shell_left_running_is_not_run_again(workspace):
    with workspace.spawn("done"):
        held_gate.until_begun()
        try:
            workspace.ok("done", "--detach")
            waiting.until(
                lambda: "another `done`" in workspace.call("wait", "--timeout", "0").message
            )
        finally:
            held_gate.release()
    assert workspace.ok("wait")["task"]["state"] == "verified"
    assert len(held_gate.runs()) == 1


def test_newer_work_cancels_the_run_on_the_older(workspace):
    first = detach(workspace, "done")
    workspace.commit({"src/new.txt": "finer\n"})
    second = detach(workspace, "done")
    assert not waiting.is_running(held_gate.runs()[0])
    held_gate.release()
    assert workspace.ok("wait", second)["task"]["work"]["commit"] == workspace.rev()
    assert "was cancelled" in workspace.call("wait", first).message


def test_a_run_proves_the_commit_that_it_began_on_and_later_work_cannot_land(slow, workspace):
    proven = workspace.rev()
    detach(workspace, "done")
    workspace.commit({"src/new.txt": "broken\n"})
    held_gate.release()
    answer = workspace.ok("wait")
    assert answer["task"]["work"]["commit"] == proven
    assert workspace.rev()[:12] in answer.output
    assert answer.steps[0]["op"] == "done"
    workspace.refused("verification_required", "land")


def test_cancelling_stops_the_gate_and_verifies_nothing(slow, workspace):
    run = detach(workspace, "done")
    slow.by("bob").refused("claim_required", "wait", run, "--cancel")
    cancelled = workspace.ok("wait", "--cancel")
    assert not waiting.is_running(held_gate.runs()[0])
    assert slow.task(workspace.id)["state"] != "verified"
    held_gate.release()
    assert workspace.sh(cancelled.steps[0]["command"]).status == 0
    assert slow.task(workspace.id)["state"] == "verified"


def test_a_killed_run_is_reported_and_nobody_hangs(slow, workspace):
    detach(workspace, "done")
    for pid in runners(slow):
        os.kill(pid, signal.SIGKILL)
    lost = workspace.call("wait")
    assert (lost.status, lost.code) == (3, "run_lost")
    held_gate.release()
    assert workspace.sh(lost.steps[0]["command"]).status == 0
    assert slow.task(workspace.id)["state"] == "verified"


def test_a_run_keeps_the_lease_alive_with_nobody_waiting(plain):
    plain.adopt('lease = "4s"\n' + held_gate.POLICY)
    workspace = plain.by("ann").work({"src/new.txt": "fine\n"})

    def renewals():
        return [event["type"] for event in events_of(plain, "todo")].count("renewed")

    held_gate.hold()
    try:
        detach(workspace, "done")
        before = renewals()
        waiting.until(lambda: renewals() >= before + 2)
    finally:
        held_gate.release()
    assert workspace.ok("wait")["task"]["state"] == "verified"


def test_a_nameless_agent_waits_from_the_primary_checkout(slow):
    workspace = slow.work({"src/new.txt": "fine\n"})
    held_gate.release()
    detach(workspace, "done")
    answer = slow.ok("wait")
    assert answer["task"]["state"] == "verified"
    assert slow.ok("wait", workspace.id)["task"] == answer["task"]
    assert slow.sh(answer.steps[0]["command"]).status == 0
    assert slow.task(workspace.id)["landed"]


def test_a_nameless_agent_is_not_given_the_answer_of_its_earlier_landing(slow):
    held_gate.release()
    slow.ok("land", slow.verified({"src/old.txt": "fine\n"}).id, "--detach")
    slow.ok("wait")
    held_gate.hold()
    run = detach(slow.work({"src/new.txt": "fine\n"}), "done")
    assert slow.refused("still_running", "wait", "--timeout", "0")["run"]["id"] == run


def test_a_run_whose_workspace_was_removed_says_how_to_go_on(slow, workspace):
    ann = slow.by("ann")
    detach(workspace, "done")
    ann.ok("workspace", "remove", workspace.id, "--force")
    held_gate.release()
    failed = ann.call("wait")
    assert "workspace has been removed" in failed.message
    assert ann.sh(failed.steps[0]["command"]).status == 0


def test_land_goes_on_in_the_background_and_pushes(slow, workspace):
    slow.publish()
    other = slow.by("bob").work({"src/other.txt": "fine\n"})
    first = detach(workspace, "done")
    assert workspace.refused("still_running", "land")["run"]["id"] == first
    held_gate.release()
    workspace.ok("wait")
    other.ok("done")
    other.ok("land", "--push")

    held_gate.hold()
    before = slow.remote.rev("main")
    run = detach(workspace, "land", "--push")
    assert workspace.ok("land", "--push", "--detach")["run"]["id"] == run
    assert slow.rev("main") == before
    held_gate.release()
    answer = workspace.ok("wait")
    assert answer["pushed"] and answer["task"]["landed"]
    assert answer["commit"] == slow.remote.rev("main") != before


def test_a_cancelled_landing_moves_nothing_and_leaves_the_queue(slow, workspace):
    held_gate.release()
    workspace.ok("done")
    other = slow.by("bob").verified({"src/other.txt": "fine\n"})
    other.ok("land")
    before = slow.rev("main")
    held_gate.hold()
    detach(workspace, "land")
    workspace.ok("wait", "--cancel")
    assert slow.rev("main") == before
    assert slow.ok("status")["queue"] == []


@pytest.mark.parametrize(
    ("args", "code"),
    [
        (["wait", "r-0"], "unknown_run"),
        (["wait", ""], "unknown_run"),
        (["wait", "../.."], "unknown_run"),
        (["wait", "--timeout", "soon"], "bad_params"),
        (["land", "--set-aside", "--detach"], "not_applicable"),
    ],
)
def test_bad_input(local, args, code):
    assert local.bad(*args).code == code
