"""Work that a merge dropped is not landed, and work that was reverted is shown so."""

import re


def reverted_in(place, task_id):
    revert = place.task(task_id)["reverted"]
    return revert and revert["commit"]


def revert(place, *commits):
    place.git("-c", "core.hooksPath=/dev/null", "revert", "--no-edit", *commits)
    return place.rev()


def test_a_task_merged_with_the_ours_strategy_is_not_landed_and_can_be_brought_back(local):
    work = local.verified({"src/a.txt": "a\n"})
    dependent = local.add("Later", "--depends-on", work.id)
    local.git("merge", "--quiet", "--no-verify", "--no-edit", "-s", "ours", work.branch)
    local.verified({"src/b.txt": "b\n"}).ok("land")
    assert not local.task(work.id)["landed"]
    assert not local.ok("todo", "show", dependent)["ready"]
    assert work.id not in [one["task"] for one in local.call("proof", "audit")["commits"]]

    refusal = work.refused("no_changes", "land")
    assert not local.task(work.id)["landed"]
    assert refusal.ops[0] == "workspace.update"
    work.ok("workspace", "update")
    command = re.search("`(git diff .*)`", refusal.envelope["blocked_by"][0]["resolve_hint"])[1]
    assert work.sh(command).status == 0
    work.commit({})
    work.ok("done")
    assert work.ok("land")["task"]["landed"]
    assert (local / "src/a.txt").read_text() == "a\n"


def test_a_merge_that_changes_nothing_does_not_hide_a_squash_before_it(local):
    work = local.verified({"src/a.txt": "a\n"})
    local.git("merge", "--quiet", "--squash", work.branch)
    squashed = local.commit({"src/other.txt": "with more\n"})
    local.git("merge", "--quiet", "--no-verify", "--no-edit", work.branch)
    assert local.task(work.id)["landed_commit"] == squashed


def test_a_revert_is_shown_in_every_clone_until_the_change_is_back(shared, released):
    work = shared.verified({"src/a.txt": "a\n"})
    shared.verified({"src/b.txt": "b\n"}).ok("land")
    merge = work.ok("land", "--push")["commit"]
    behind = shared.clone("behind")
    undoing = revert(shared, "-m", "1", merge)
    shared.git("push", "--quiet", "--no-verify")
    assert reverted_in(shared, work.id) == undoing
    assert f"reverted in {undoing[:12]}" in shared.text("todo", "show", work.id).stdout
    assert " reverted " in shared.text("todo", "list", "--all").stdout
    newest, landing, *_ = shared.call("proof", "audit")["commits"]
    assert (newest["reverts"], landing["reverted_by"]) == ([work.id], undoing)
    shared.ok("sync")
    behind.ok("sync")
    assert len(behind.task(work.id)["comments"]) == 1

    revert(shared, undoing)
    assert reverted_in(shared, work.id) is None
    shared.ok("sync")
    behind.ok("sync")  # its trunk ends with the revert
    assert reverted_in(behind, work.id) is None
    old = released(shared.clone("old", init=False))
    old.ok("sync")
    old.ok("fsck")


def test_a_task_is_reverted_only_when_all_of_its_commits_are(local):
    work = local.work({"src/a.txt": "a\n"})
    first, second = work.rev(), work.commit({"src/b.txt": "b\n"})
    work.ok("done")
    work.ok("land")
    revert(local, second)
    assert reverted_in(local, work.id) is None
    last = revert(local, first)
    assert reverted_in(local, work.id) == last
    local.git("reset", "--quiet", "--hard", "HEAD~")
    assert reverted_in(local, work.id) is None


def test_a_revert_is_known_by_its_content_or_with_conflicts_by_its_message(local):
    by_hand = local.verified({"src/a.txt": "a\n"})
    by_hand.ok("land")
    conflicting = local.verified({"src/app.txt": "finer\n"})
    conflicting.ok("land")
    local.commit({}, f"Revert\n\nThis reverts commit {by_hand.rev()}.")
    assert reverted_in(local, by_hand.id) is None
    removal = local.commit({"src/a.txt": None}, "Tidy up")
    local.commit({"src/app.txt": "finest\n"})
    message = f"Revert\n\nThis reverts commit {conflicting.rev()}."
    resolved = local.commit({"src/app.txt": "fine\n"}, message)
    assert reverted_in(local, by_hand.id) == removal
    assert reverted_in(local, conflicting.id) == resolved


def test_a_reverted_task_is_done_again_and_its_first_landing_keeps_its_standing(local, released):
    work = local.verified({"src/a.txt": "a\n"})
    local.verified({"src/b.txt": "b\n"}).ok("land")
    local.git("merge", "--quiet", "--squash", work.branch)
    squashed = local.commit({})
    undoing = revert(local, squashed)  # before anything has noticed the landing
    assert reverted_in(local, work.id) == undoing
    assert "todo.reopen" in local.ok("todo", "show", work.id).ops
    local.ok("todo", "reopen", work.id, "--reason", "It broke the site")
    again = local.start(work.id)
    again.commit({"src/c.txt": "better\n"})
    again.ok("done")
    task = again.ok("land")["task"]
    assert (task["landed"], task["reverted"]) == (True, None)
    audited = {one["commit"]: one for one in local.call("proof", "audit")["commits"]}
    assert (audited[squashed]["standing"], audited[squashed]["task"]) == ("branch_proven", work.id)
    released(local).ok("fsck")


def test_a_reviewer_in_another_clone_sees_a_revert_that_nobody_has_recorded(shared):
    work = shared.verified({"src/a.txt": "a\n"})
    work.ok("land", "--push")
    other = shared.clone("other")
    undoing = revert(shared, work.rev())
    shared.git("push", "--quiet", "--no-verify")
    assert other.ok("review", work.id)["task"]["reverted"]["commit"] == undoing
