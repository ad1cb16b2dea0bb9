import time

import pytest

from decapod_git import files

from support import tool, waiting
from support.clocks import shifted
from support.forging import events_of
from support.place import POLICY


def later(place, minutes, *args):
    return tool.forked(["--json", *args], place.path, place.env, before=shifted(minutes * 60))


def renewals(place):
    return [event["type"] for event in events_of(place, "todo")].count("renewed")


def beats(place, agent):
    return next(
        one["heartbeats"]
        for one in place.by("observer").ok("status")["agents"]
        if one["agent"] == agent
    )


def test_every_command_and_a_commit_is_one_heartbeat(local):
    ann = local.by("ann")
    workspace = ann.start(local.add())
    ann.ok("todo", "heartbeat")
    ann.ok("todo", "list")
    workspace.commit({"a": "a"}, hooks=True)
    assert beats(local, "ann") == 4
    assert renewals(local) == 0


def test_a_lease_is_renewed_once_per_half_lease_and_the_renewal_is_pushed(shared):
    ann = shared.by("ann")
    ann.ok("todo", "claim", shared.add())
    for minutes, expected in ((29, 0), (31, 1), (32, 1), (60, 1), (62, 2)):
        assert later(ann, minutes, "todo", "list").status == 0
        assert renewals(shared) == expected
        waiting.until(lambda: renewals(shared.remote) == renewals(shared))


def is_sending(place):
    return files.is_locked(place / ".git/decapod/renewal.lock")


def test_a_read_does_not_wait_for_the_remote_and_its_renewal_still_gets_there(plain, tmp_path):
    plain.adopt('lease = "2s"\n' + POLICY).publish().ok("sync")
    ann = plain.by("ann")
    ann.ok("todo", "claim", plain.add())
    slow = f"until test -e {tmp_path}/answer; do sleep 0.05; done; git-receive-pack"
    plain.git("config", "remote.origin.receivepack", slow)
    plain.git("config", "decapod.timeout", "50s")
    time.sleep(1)
    # This reads both pipes to their end.
    assert ann.run("git-decapod", "todo", "list").status == 0
    waiting.until(lambda: is_sending(plain))
    assert (renewals(plain), renewals(plain.remote)) == (1, 0)
    (tmp_path / "answer").touch()
    waiting.until(lambda: renewals(plain.remote) == 1 and not is_sending(plain))


def test_a_renewal_that_a_silent_remote_missed_is_sent_again_with_a_warning(shared, tmp_path):
    ann = shared.by("ann")
    task = shared.add()
    ann.ok("todo", "claim", task)
    bob = shared.clone("clone").by("bob")
    shared.git("config", "remote.origin.receivepack", f"echo $$ > {tmp_path}/pid; exec sleep 90 #")
    shared.git("config", "decapod.timeout", "1s")
    assert later(ann, 31, "todo", "list").notes == ""
    waiting.until(lambda: (tmp_path / "pid").exists() and not is_sending(shared))
    waiting.until(lambda: not waiting.is_running((tmp_path / "pid").read_text()), 10)

    shared.git("config", "--unset", "remote.origin.receivepack")
    warned = later(ann, 32, "todo", "list").notes
    assert "has not reached origin" in warned and "no answer for 1 s" in warned
    waiting.until(lambda: renewals(shared.remote) == 1 and not is_sending(shared))
    assert later(ann, 33, "todo", "list").notes == ""
    assert later(bob, 61, "todo", "claim", task).code == "claim_conflict"


def test_a_long_gate_keeps_its_lease_alive(plain):
    plain.adopt('lease = "2s"\n[[gate]]\nname = "tests"\nrun = "sleep 4"\n')
    workspace = plain.work({"a": "a"})
    workspace.ok("done")
    types = [event["type"] for event in events_of(plain, "todo")]
    assert 2 <= types[types.index("done") :].count("renewed") <= 8


def test_a_lapsed_task_is_taken_over_and_its_former_holder_told(shared):
    workspace = shared.by("ann").work({"a": "a"})
    bob = shared.clone("clone").by("bob")
    assert later(bob, 59, "todo", "claim", workspace.id).code == "claim_conflict"
    taken = later(bob, 61, "start")
    assert taken["task"]["holder"] == "bob" and taken["workspace"]["branch"] != workspace.branch
    assert "took it over" in workspace.refused("claim_required", "done").message
    assert "took it over" in workspace.ok("status").notes
    assert shared.ok("workspace", "prune")["removed"] == []
    assert shared.rev(workspace.branch) == workspace.rev()


def test_a_takeover_looks_at_the_remote_first(shared):
    task = shared.by("ann").start(shared.add()).id
    bob = shared.clone("clone").by("bob")
    later(shared.by("ann"), 40, "todo", "heartbeat")
    assert later(bob, 61, "todo", "ready")["total"] == 1
    assert later(bob, 61, "todo", "claim", task).code == "claim_conflict"


def test_a_takeover_in_one_clone_leaves_the_former_workspace_alone(local):
    first = local.by("ann").work({"a": "a"})
    second = later(local.by("bob"), 61, "start")["workspace"]
    assert second["path"] != str(first.path) and (first / "a").exists()
    first.refused("claim_required", "done")


def test_autoclaim_takes_at_most_so_many_ready_tasks(local):
    first, second, _ = local.add(), local.add(), local.add()
    local.add("Blocked", "--priority", "critical", "--depends-on", first)
    ann = local.by("ann")
    assert ann.ok("todo", "heartbeat")["claimed_task_ids"] == []
    assert ann.ok("todo", "heartbeat", "--autoclaim", "--max-claims", "2")["claimed_task_ids"] == [
        first,
        second,
    ]


def test_status_shows_who_is_alive_and_on_what_across_clones(shared):
    task = shared.by("ann").start(shared.add()).id
    clone = shared.clone("clone")
    for minutes, alive in ((0, True), (61, False)):
        ann = next(
            one for one in later(clone, minutes, "status")["agents"] if one["agent"] == "ann"
        )
        assert (ann["alive"], ann["tasks"]) == (alive, [task])


MERGES = {
    "merge": "git merge --no-ff --no-edit {branch}",
    "squash": "git merge --squash {branch} && git commit -m Squashed",
    "rebase": "git cherry-pick main..{branch}",
}


@pytest.fixture
def published(plain):
    plain.adopt('land = "pr"\n' + POLICY).publish().ok("sync")
    workspace = plain.work({"a": "one\n"})
    workspace.commit({"a": "one\ntwo\n", "b": "b"})
    workspace.ok("done")
    workspace.ok("workspace", "publish")
    return workspace


@pytest.mark.parametrize("route", MERGES)
def test_a_task_is_landed_however_a_forge_merged_it(plain, published, route):
    waiting = plain.add("Next", "--depends-on", published.id)
    forge = plain.clone("forge", init=False)
    forge.commit({"other": "x"})
    assert forge.sh(MERGES[route].format(branch=f"origin/{published.branch}")).status == 0
    forge.commit({"a": "rewritten since\n"})
    forge.git("push", "origin", "main", f":{published.branch}")
    plain.remote.git("gc", "--quiet", "--prune=now")
    assert plain.clone("never-had-the-branch").task(published.id)["landed"]
    plain.ok("sync")
    assert [task["id"] for task in plain.ok("todo", "ready")["tasks"]] == [waiting]
    assert [one["task"] for one in plain.ok("workspace", "prune")["removed"]] == [published.id]


def test_an_abandoned_or_half_merged_branch_is_not_landed(plain, published):
    forge = plain.clone("forge", init=False)
    forge.git("cherry-pick", f"origin/{published.branch}~")
    forge.git("push", "origin", "main", f":{published.branch}")
    plain.ok("sync")
    assert not plain.task(published.id)["landed"]
    assert plain.ok("workspace", "prune")["removed"] == []


def test_a_squash_beside_another_change_to_the_same_file_is_seen_without_the_branch(plain):
    lines = [f"line {number}\n" for number in range(9)]
    plain.commit({"text": "".join(lines)})
    workspace = plain.adopt().publish().verified({"text": "".join(lines).replace("line 3", "ours")})
    plain.ok("sync")
    forge = plain.clone("forge")
    forge.commit({"text": "".join(lines).replace("line 5", "theirs")})
    forge.commit({"text": "".join(lines).replace("line 5", "theirs").replace("line 3", "ours")})
    assert forge.task(workspace.id)["landed"]


def test_work_that_was_amended_on_the_forge_can_be_recorded_as_landed(plain, published):
    forge = plain.clone("forge", init=False)
    unrelated, amended = (
        forge.commit({"other": "x"}),
        forge.commit({"a": "one\nas the reviewer wanted\n", "b": "b"}),
    )
    forge.git("push", "--quiet")
    assert (
        "--merged-as"
        in published.refused("merge_conflict", "land").envelope["blocked_by"][0]["resolve_hint"]
    )
    for wrong in (unrelated, published.rev()):
        published.bad("land", "--merged-as", wrong)
    assert published.ok("land", "--merged-as", amended)["task"]["landed_commit"] == amended
    assert len(plain.ok("workspace", "prune")["removed"]) == 1
