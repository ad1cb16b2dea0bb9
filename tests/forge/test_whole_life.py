"""A pull request from its opening to its end, on a real Gitea whose main is protected."""

import pytest

from support.pull_requests import OPEN, is_ready, opened, standings

pytestmark = pytest.mark.forge


def test_it_is_opened_sent_back_fixed_added_to_and_merged(hosted):
    project = hosted.project
    work = project.by("ann").verified({"src/a.txt": "one\ntwo\n"}, title="Count to three")
    dependent = project.add("Count on", "--depends-on", work.id)
    published = work.ok(*OPEN)
    request = published["pull_request"]
    assert (request["number"], request["state"]) == (1, "open")
    assert request["url"] == f"{hosted.gitea.root}/{hosted.name}/pulls/1"
    assert published["task"]["pull_request"]["url"] == request["url"]
    pull = hosted.pull(1)
    assert (pull["title"], pull["head"]["ref"]) == ("Count to three", work.branch)
    assert work.id in pull["body"]
    assert "grep -rn broken" in pull["body"]

    hosted.edit(1, title="Count", body=f"Before.\r\n{pull['body']}\r\nAfter.")
    hosted.review(1, "REQUEST_CHANGES", "It stops early.", [("src/a.txt", 2, "Three is missing.")])
    assert project.ok("sync")["learned"] == [f"{work.id} was sent back by gitea:reviewer."]
    assert project.ok("sync")["learned"] == []
    briefing = work.text("agent", "init").stdout
    assert 'gitea:reviewer, who wrote: "It stops early."' in briefing
    assert "src/a.txt:2" in briefing
    assert "Three is missing." in briefing
    work.refused("changes_requested", "done")

    fixed = work.commit({"src/a.txt": "one\ntwo\nthree\n"})
    work.ok("done")
    assert work.ok(*OPEN)["pull_request"]["number"] == 1
    pull = hosted.pull(1)
    assert pull["title"] == "Count"
    assert pull["body"].startswith("Before.\r\n")
    assert pull["body"].endswith("\r\nAfter.")
    assert pull["body"].count("Gates run") == 1
    assert fixed[:12] in pull["body"]
    project.ok("sync")
    assert project.task(work.id)["state"] == "verified"

    theirs = hosted.push_to(work.branch, {"src/b.txt": "four\n"})
    step = work.refused("merge_conflict", *OPEN).steps[0]
    assert work.ok(*step["command"].split()[2:])["commit"] == theirs
    work.ok("done")
    work.ok(*OPEN)

    refused = work.refused("verification_required", "land", "--push")
    assert "protected branch" in refused.message
    assert refused.steps[0]["command"].endswith("--open")
    assert not is_ready(project, dependent)
    merge = hosted.merge(1)
    project.ok("sync")
    task = project.task(work.id)
    assert (task["landed"], task["pull_request"]["state"]) == (True, "merged")
    assert is_ready(project, dependent)
    assert standings(project)[merge] == ("proven", work.id)
    assert project.ok("fsck")


def test_each_style_of_merge_lands_verified_work_on_a_trunk_that_has_moved(hosted):
    styles = ["squash", "merge", "rebase"]
    works = [opened(hosted, {f"src/{style}.txt": "1\n"}, agent=style) for style in styles]
    assert works[0].ok(*OPEN)["pull_request"]["number"] == 1  # it is on the list's second page
    merges = [hosted.merge(work.number, style) for work, style in zip(works, styles, strict=True)]
    hosted.project.ok("sync")
    audited = standings(hosted.project)
    expected = ["proven", "branch_proven", "branch_proven"]
    for work, merge, standing in zip(works, merges, expected, strict=True):
        task = hosted.project.task(work.id)
        assert (task["landed_commit"], task["pull_request"]["state"]) == (merge, "merged")
        assert audited[merge] == (standing, work.id)


@pytest.mark.parametrize("style", ["merge", "rebase", "squash"])
def test_edited_work_lands_in_each_style_and_is_not_called_proven(hosted, style):
    work = opened(hosted, {"src/a.txt": "ours\n"})
    dependent = hosted.project.add("Next", "--depends-on", work.id)
    hosted.project.ok("sync")
    hosted.push_to(work.branch, {"src/a.txt": "the reviewer's\n"})
    merge = hosted.merge(work.number, style, delete_branch_after_merge=True)

    person = hosted.clone("person")
    person.ok("sync")
    assert person.task(work.id)["landed"]
    assert is_ready(person, dependent)
    audited = standings(person)
    assert audited[merge][0] == "unproven"
    assert work.id in [task for _, task in audited.values()]


def test_a_close_without_a_merge_waits_for_a_person(hosted):
    project = hosted.project
    work = opened(hosted, {"src/a.txt": "1\n"})
    dependent = project.add("Next", "--depends-on", work.id)
    hosted.edit(1, state="closed")
    project.ok("sync")
    assert project.task(work.id)["pull_request"]["state"] == "closed"
    assert [wait["needs"] for wait in project.ok("review")["waiting"]] == ["answer"]
    assert not is_ready(project, dependent)
    work.commit({"src/a.txt": "2\n"})
    work.ok("done")
    work.refused("approval_required", *OPEN)

    hosted.edit(1, state="open")
    assert work.ok(*OPEN)["pull_request"]["number"] == 1
    assert project.task(work.id)["escalation"] is None


def test_work_that_was_sent_back_and_merged_all_the_same_lands(hosted, released):
    project = hosted.project
    work = opened(hosted, {"src/a.txt": "1\n"})
    proofs = project.task(work.id)["proofs"]
    hosted.review(1, "REQUEST_CHANGES", "Use 2.")
    project.ok("sync")
    hosted.push_to(work.branch, {"src/a.txt": "2\n"})
    merge = hosted.merge(1, "squash")
    project.ok("sync")
    task = project.task(work.id)
    assert (task["landed_commit"], task["proofs"]) == (merge, proofs)

    old = released(hosted.clone("old", init=False))
    old.ok("sync")
    old.ok("fsck")
    assert old.task(work.id)["landed"]
