"""Taking a task from a stuck agent, and handing one to another clone."""

from support import tool
from support.clocks import shifted
from support.place import POLICY
from support.waiting import until

REASON = "No commit for a day"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def take(place, task):
    return place.ok("todo", "release", task, "--force", "--reason", REASON)


def hand(workspace, to):
    return workspace.ok("todo", "handoff", workspace.id, "--to", to, "--summary", "Yours")


def start_an_hour_later(place, *args):
    result = tool.forked(["--json", "start", *args], place.path, place.env, b"", shifted(61 * 60))
    assert result.status == 0, result.output
    return result


def command_in(comment):
    return comment["text"].split("`")[-2]


def carriers(project):
    return project.remote.git("for-each-ref", "--format=%(objectname)", "refs/heads/wip").split()


def test_the_next_holder_goes_on_and_the_former_is_told_by_every_command(local):
    ann = local.by("ann").work({"a": "a"})
    first = ann.commit({"b": "b"}, hooks=True)
    ann.write({"draft": "mine"})
    assert "--force" not in local.by("bob").refused("claim_conflict", "start", ann.id).output
    assert "--reason" in local.bad("todo", "release", ann.id, "--force").message
    assert "draft" in take(local, ann.id).notes
    local.bad("todo", "release", ann.id, "--force", "--reason", "Again")

    assert "left for others" in ann.refused("dependency_blocked", "start").message
    assert "decapod start" not in ann.text("status").output

    bob = local.by("bob").start(ann.id)
    assert bob.rev() == first and bob.path != ann.path
    assert REASON in ann.try_git("commit", "--allow-empty", "-m", "More").output
    told = f'test@example.test took {ann.id} from you: "{REASON}"'
    for command in ("status", "agent init", "todo heartbeat", "done", "workspace commit"):
        assert ann.text(*command.split()).output.count(told) == 1
    for command in (["audit", "--op", "todo.release"], ["todo", "log", ann.id]):
        assert f"from ann by force: {REASON}" in local.text(*command).stdout
    bob.ok("done")
    bob.ok("land")
    local.ok("workspace", "prune")
    assert (ann / "draft").read_text() == "mine"


def test_commits_in_another_clone_arrive_once_it_has_learnt(shared, released):
    ann = shared.by("ann").work({"a": "a"})
    desk = shared.clone("desk")
    said = desk.text("todo", "release", ann.id, "--force", "--reason", REASON)
    assert "only in their clone" in said.stdout
    bob = desk.by("bob").start(ann.id)
    assert bob.rev() == shared.rev()
    bob.commit({"b": "b"})

    assert REASON in ann.refused("claim_required", "done").message
    assert carriers(shared) == [ann.rev()]
    bob.ok("sync")
    assert "not in this workspace yet" in bob.ok("status").notes
    bob.ok("start", ann.id)
    assert (bob / "a").exists() and (bob / "b").exists()
    bob.ok("done")
    bob.ok("land", "--push")
    assert carriers(shared) == []

    old = released(shared.clone("old", init=False))
    old.ok("sync")
    old.ok("todo", "reopen", ann.id)
    old.ok("sync")
    old.ok("fsck")
    shared.ok("sync")
    shared.ok("fsck")


def test_published_work_is_taken_up_while_its_clone_is_silent(shared):
    ann = shared.by("ann").verified({"a": "a"})
    ann.ok("workspace", "publish")
    desk = shared.clone("desk")
    assert take(desk, ann.id)["task"]["state"] == "draft"
    assert desk.start().rev() == ann.rev()


def test_a_holder_who_wakes_after_the_landing_is_told(shared):
    ann = shared.by("ann").work({"a": "a"})
    desk = shared.clone("desk")
    take(desk, ann.id)
    bob = desk.by("bob").start()
    bob.commit({"b": "b"})
    bob.ok("done")
    bob.ok("land", "--push")
    assert REASON in ann.try_git("push", "origin", "HEAD:refs/heads/wip/mine").output
    assert REASON in shared.by("ann").ok("todo", "list").notes
    assert REASON not in shared.by("ann").ok("status").notes


def test_a_holder_on_the_release_passes_commits_on_as_the_comments_say(shared, released):
    ann = released(shared).clone("old").by("ann").work({"a": "a"})
    said = shared.text("todo", "release", ann.id, "--force", "--reason", REASON)
    assert "`todo show` gives the push" in said.stdout
    ann.refused("claim_required", "done")
    (comment,) = ann.task(ann.id)["comments"]
    assert REASON in comment["text"]
    assert ann.sh(command_in(comment)).status == 0
    bob = shared.by("bob").start()
    assert bob.rev() == ann.rev()

    bob.commit({"b": "b"})
    hand(bob, "ann")
    assert REASON in ann.text("start", ann.id).output
    assert ann.sh(command_in(ann.task(ann.id)["comments"][-1])).status == 0
    assert ann.rev() == bob.rev()
    ann.ok("fsck")


def test_a_handoff_by_the_release_brings_what_was_pushed(shared, released):
    ann = released(shared).clone("old").by("ann").work({"a": "a"})
    hand(ann, "bob")
    assert "only in their clone" in shared.by("bob").ok("start").notes
    ann.git("push", "--no-verify", "origin", "HEAD")
    assert shared.by("bob").start(ann.id, "--resume").rev() == ann.rev()


def test_beginning_afresh_and_resuming_after_a_lapse(local):
    ann = local.by("ann").work({"a": "a"})
    take(local, ann.id)
    bob = local.by("bob").start(ann.id)
    bob.ok("start", ann.id, "--fresh")
    bob.ok("start", ann.id)
    assert bob.rev() == local.rev()
    own = bob.commit({"b": "b"})
    assert "nowhere else" in bob.ok("start", ann.id, "--fresh").notes

    cy = local.by("cy")
    branch = start_an_hour_later(cy, ann.id)["workspace"]["branch"]
    assert local.rev(branch) == local.rev()
    start_an_hour_later(cy, ann.id, "--resume")
    assert local.rev(branch) == own


def test_a_handoff_there_and_back_loses_no_commit(shared):
    ann = shared.by("ann").work({"src/app.txt": "broken\n"})
    other = shared.clone("other")
    ann.write({"draft": "mine"})
    assert "Not committed" in hand(ann, "bob").notes
    bob = other.by("bob").start()
    assert bob.rev() == ann.rev()
    assert bob.try_git("push", "origin", "HEAD").status == 1
    theirs = bob.commit({"b": "b"})
    ours = ann.commit({"c": "c"})
    hand(bob, "ann")
    assert shared.by("ann").start().path == ann.path
    assert ann.git("rev-parse", "HEAD^1", "HEAD^2").split() == [ours, theirs]

    hand(ann, "bob")
    assert other.by("bob").start().rev() == ann.rev()
    bob.ok("todo", "close", ann.id, "--reason", "Not wanted")
    assert carriers(shared) == []


def test_closing_keeps_commits_that_only_the_remote_had(shared):
    ann = shared.by("ann").work({"a": "a"})
    hand(ann, "bob")
    bob = shared.clone("other").by("bob")
    bob.ok("todo", "close", ann.id, "--reason", "Not wanted")
    assert carriers(shared) == [] and bob.rev(f"kept/{ann.rev()[:12]}") == ann.rev()


def test_a_secret_does_not_travel_until_it_is_out(shared):
    ann = shared.by("ann").work({"settings": f"token = {TOKEN}\n"})
    assert "looks like a secret" in hand(ann, "bob").notes
    assert carriers(shared) == []
    ann.git("reset", "--hard", "HEAD^")
    clean = ann.commit({"settings": "none\n"})
    shared.ok("sync")
    assert carriers(shared) == [clean]


def test_unproven_commits_stay_if_the_policy_has_no_branch_for_them(plain):
    plain.adopt(f"unproven = []\n{POLICY}").publish().ok("sync")
    ann = plain.by("ann").work({"a": "a"})
    assert "only in this clone" in hand(ann, "bob").notes
    assert (
        plain.remote.git("for-each-ref", "--contains", plain.rev(), "refs/heads").count("\n") == 0
    )
    ann.ok("proof", "run")
    plain.ok("sync")
    assert plain.clone("other").by("bob").start().rev() == ann.rev()


def test_a_handoff_made_offline_reaches_the_release_by_a_comment(shared, released):
    ann = shared.by("ann").work({"a": "a"})
    away = shared.remote.path.rename(shared.remote.path.with_name("away"))
    assert "only in this clone" in hand(ann, "bob").notes
    away.rename(shared.remote.path)
    shared.ok("sync")
    old = released(shared.clone("old", init=False))
    old.ok("sync")
    task = old.task(ann.id)
    branch = shared.task(ann.id)["handovers"][0]["carrier"]
    assert branch in task["comments"][-1]["text"] and old.rev(f"origin/{branch}") == ann.rev()


def test_a_job_whose_task_is_taken_stops_its_worker(local, tmp_path):
    task = local.add()
    began = tmp_path / "began"
    local.git("config", "decapod.worker", f"echo mine >draft; pwd >>{began}; sleep 120")
    with local.spawn("work", "--json") as job:
        until(began.exists)
        take(local, task)
        output, _ = job.communicate(timeout=60)
    assert REASON in output
    (workspace,) = began.read_text().split()
    assert (local / workspace / "draft").exists()
    assert local.task(task)["state"] == "draft"
