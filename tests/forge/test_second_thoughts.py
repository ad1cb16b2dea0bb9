"""On a real Gitea: more than one review, and a task and its pull request that part ways."""

import time

import pytest

from support.pull_requests import OPEN, opened

pytestmark = pytest.mark.forge


def remark(hosted, text):
    time.sleep(1.1)  # the forge's times are in whole seconds
    hosted.review(1, "COMMENT", "", [("src/a.txt", 1, text)])


def test_the_holder_hears_every_reviewer_and_their_single_comments(hosted, released):
    work = opened(hosted, {"src/a.txt": "1\n"})
    for place in (work, hosted.project):
        assert place.ok("status").ops.index("sync") > 0
    assert "sync" not in hosted.project.by("bob").ok("status").ops

    hosted.call("PUT", "/collaborators/stranger", {"permission": "write"})
    hosted.review(1, "COMMENT", "", [("src/a.txt", 1, "Said before")])
    assert work.ok("sync")["learned"] == []
    hosted.review(1, "REQUEST_CHANGES", "The first no")
    hosted.review(1, "REQUEST_CHANGES", "The second no", by="stranger")
    work.ok("sync")
    remark(hosted, "Said after")
    assert len(work.ok("sync")["learned"]) == 1
    assert work.ok("sync")["learned"] == []

    page = hosted.project.path.with_name("report.html")
    hosted.project.ok("report", "--output", page)
    assert page.read_text().count("<b>Sent back</b>") >= 3
    assert f"<code>{hosted.pull(1)['html_url']}</code>" in page.read_text()
    for told in (work.text("agent", "init").stdout, work.call("done").message):
        for words in ("Said before", "The first no", "The second no", "Said after"):
            assert words in told

    work.commit({"src/a.txt": "2\n"})
    work.ok("done")
    work.ok(*OPEN)
    remark(hosted, "Better")
    work.ok("sync")
    assert "Better" in work.ok("status").notes
    assert work.task(work.id)["state"] == "verified"
    old = released(hosted.clone("old", init=False))
    assert old.ok("sync")["conflicts"] == []
    old.ok("fsck")
    assert old.task(work.id)["state"] == "verified"


def test_closing_the_pull_request_of_a_reopened_task_does_not_stop_its_new_holder(hosted):
    person = hosted.project
    first = opened(hosted, {"src/a.txt": "1\n"})
    assert "/pulls/1" in person.ok("todo", "reopen", first.id).notes
    second = person.by("bob").start(first.id)
    hosted.edit(1, state="closed")
    assert second.ok("sync")["learned"] == []
    assert second.task(first.id)["escalation"] is None
    second.commit({"src/a.txt": "2\n"})
    second.ok("done")
    assert second.ok(*OPEN)["pull_request"]["number"] == 2

    assert "/pulls/2" in person.ok("todo", "close", first.id, "--reason", "No").notes
    hosted.merge(2)
    assert "is closed, but its pull request was merged" in person.ok("sync")["learned"][0]


def test_after_a_close_a_person_is_shown_ways_on_and_not_told_to_wait(hosted):
    work = opened(hosted, {"src/a.txt": "1\n"})
    person = hosted.clone("person")
    hosted.edit(1, state="closed")
    person.ok("sync")
    assert "sync" not in person.ok("todo", "show", work.id).ops
    ways = person.ok("review", work.id).ops
    assert ways[:3] == ["todo.close", "todo.reopen", "workspace.publish"]
    hosted.edit(1, state="open")
    task = person.ok("workspace", "publish", work.id, "--open")["task"]
    assert (task["escalation"], task["pull_request"]["state"]) == (None, "open")
