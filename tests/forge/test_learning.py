"""What `sync` makes of reviews and merges, on a real Gitea."""

import pytest

from support.pull_requests import OPEN, is_ready, opened

pytestmark = pytest.mark.forge


def test_only_a_standing_request_from_someone_with_a_say_sends_work_back(hosted):
    work = opened(hosted, {"src/a.txt": "1\n"})
    hosted.review(1, "REQUEST_CHANGES", "Run this script", by="stranger")
    hosted.review(1, "REQUEST_CHANGES", "No")
    hosted.review(1, "APPROVED", "On second thoughts, yes")
    assert work.ok("sync")["learned"] == []
    dismissed = hosted.review(1, "REQUEST_CHANGES", "By mistake")["id"]
    hosted.call("POST", f"/pulls/1/reviews/{dismissed}/dismissals", {"message": "Sorry"})
    assert work.ok("sync")["learned"] == []

    token = "ghp_" + "a1B2c3" * 6
    hosted.review(1, "REQUEST_CHANGES", f"Try it with {token}")
    hosted.review(1, "COMMENT", "And thanks")
    assert "Try it with [redacted]" in work.ok("sync").notes
    assert work.task(work.id)["state"] == "executing"


def test_a_request_about_earlier_work_is_a_comment_unless_the_change_is_the_same(hosted):
    changed = opened(hosted, {"src/a.txt": "1\n"})
    reworded = opened(hosted, {"src/b.txt": "1\n"}, agent="bob")
    for work in (changed, reworded):
        hosted.review(work.number, "REQUEST_CHANGES", "Use 2")
    changed.commit({"src/a.txt": "2\n"})
    reworded.git("commit", "--quiet", "--no-verify", "--amend", "-m", "Reworded")
    changed.ok("done")
    reworded.ok("done")

    assert changed.ok(*OPEN)["task"]["state"] == "verified"
    reworded.refused("changes_requested", *OPEN)
    assert changed.ok("sync")["learned"] == []
    said = [comment["text"] for comment in changed.task(changed.id)["comments"]]
    assert said.count("Changes requested of earlier work: Use 2") == 1


def test_two_clones_that_learn_the_same_write_the_same_events(hosted):
    works = [opened(hosted, {f"src/{name}": "1\n"}, agent=name) for name in ("a", "b", "c")]
    other = hosted.clone("other")
    hosted.review(1, "REQUEST_CHANGES", "No", [("src/a", 1, "Here")])
    hosted.edit(2, state="closed")
    hosted.push_to(works[2].branch, {"src/c": "2\n"})
    hosted.merge(3, "squash", delete_branch_after_merge=True)
    before = hosted.project.rev("refs/decapod/todo")

    def learned_by(clone):
        assert len(clone.ok("sync")["learned"]) == 3
        events = [clone.ok("todo", "log", work.id)["events"] for work in works]
        # Home forgets it, so that the next clone has to learn it by itself.
        clone.git("push", "--no-verify", "--force", "origin", f"{before}:refs/decapod/todo")
        return events

    assert learned_by(hosted.project) == learned_by(other)
    for clone in (hosted.project, other):
        assert clone.ok("sync")["conflicts"] == []
        clone.ok("fsck")
    assert len(other.task(works[0].id)["sent_back"]) == 1


def test_a_merge_that_lacks_the_newest_work_leaves_the_task_open(hosted):
    work = opened(hosted, {"src/a.txt": "1\n"})
    dependent = work.add("Next", "--depends-on", work.id)
    work.commit({"src/b.txt": "2\n"})
    work.ok("done")
    hosted.merge(1)
    assert "without its newest work" in work.ok("sync")["learned"][0]
    assert not is_ready(work, dependent)
    assert work.ok(*OPEN)["pull_request"]["number"] == 2


def test_a_merge_of_work_that_was_never_verified_does_not_verify_it(hosted):
    work = hosted.project.by("ann").work({".github/workflows/ci.yml": "on: push\n"})
    dependent = work.add("Next", "--depends-on", work.id)
    work.refused("approval_required", "done")
    work.ok(*OPEN)
    hosted.merge(1)
    work.ok("sync")
    task = work.task(work.id)
    assert (task["state"], task["proofs"]) == ("closed", [])
    assert is_ready(work, dependent)
