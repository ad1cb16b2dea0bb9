"""The same pull requests on GitHub and GitLab, played against local stand-ins."""

import time

import pytest

from decapod_git.git.repo import Repo
from decapod_git.subsystems.forge import adapters
from decapod_git.subsystems.forge.model import Proposal
from decapod_git.subsystems.todo.model import LineComment

from support.stand_ins.forge import TOKEN
from support.stand_ins.github import GitHub
from support.stand_ins.gitlab import GitLab
from support.stand_ins.server import Answer

OPEN = ("workspace", "publish", "--open")


def opened(forge, *flags, title="A task"):
    work = forge.project.by("ann").verified({"src/a.txt": "one\ntwo\n"}, title=title)
    number = work.ok(*OPEN, *flags)["pull_request"]["number"]
    return work, forge.pulls[number - 1]


@pytest.fixture
def connect(monkeypatch):
    """The adapter itself, for what needs no task."""

    def to(forge):
        monkeypatch.setenv(forge.variable, TOKEN)
        return adapters.connected(Repo(forge.project.path))

    return to


@pytest.mark.parametrize(
    "kind",
    [(GitHub, "api.github.com"), (GitHub, "ghes-3.17"), (GitLab,)],
    ids=["github.com", "enterprise", "gitlab"],
)
def test_it_is_opened_sent_back_fixed_and_merged(stand_in, kind):
    forge = stand_in(*kind)
    project = forge.project
    work, pull = opened(forge, "--draft", title="Count to three")
    assert (pull.head, pull.base, pull.is_draft) == (work.branch, "main", True)
    assert pull.title.removeprefix("Draft: ") == "Count to three"
    assert work.id in pull.body

    pull.title, pull.body = "Count", f"Before.\n{pull.body}\nAfter."
    forge.request_changes(pull, "It stops early.", [("src/a.txt", 2, "Three is missing.")])
    assert project.ok("sync")["learned"] == [f"{work.id} was sent back by {forge.kind}:rev."]
    briefing = work.text("agent", "init").stdout
    assert f'{forge.kind}:rev, who wrote: "It stops early."' in briefing
    assert "src/a.txt:2" in briefing
    assert "Three is missing." in briefing

    fixed = work.commit({"src/a.txt": "one\ntwo\nthree\n"})
    work.ok("done")
    work.ok(*OPEN)
    assert (len(forge.pulls), pull.title) == (1, "Count")
    assert pull.body.startswith("Before.\n")
    assert pull.body.endswith("\nAfter.")
    assert fixed[:12] in pull.body
    assert project.ok("sync")["learned"] == []

    merge = forge.merge(pull)
    project.ok("sync")
    task = project.task(work.id)
    assert (task["landed_commit"], task["pull_request"]["state"]) == (merge, "merged")
    forge.server.calls.clear()
    project.ok("sync")
    assert forge.calls == []


@pytest.mark.parametrize(
    ("kind", "squash", "fast_forward"),
    [(GitHub, True, True), (GitLab, True, True), (GitLab, True, False), (GitLab, False, True)],
)
def test_edited_work_lands_in_the_commit_that_the_merge_made(stand_in, kind, squash, fast_forward):
    forge = stand_in(kind)
    work, pull = opened(forge)
    forge.push_to(pull, {"src/a.txt": "the reviewer's\n"})
    merge = forge.merge(pull, squash=squash, fast_forward=fast_forward)
    forge.project.ok("sync")
    task = forge.project.task(work.id)
    assert (task["landed"], task["pull_request"]["merged_as"]) == (True, merge)


def test_a_merge_whose_commit_gitlab_does_not_name_is_found_by_git(gitlab):
    work, pull = opened(gitlab)
    rebased = gitlab.merge(pull, squash=True, fast_forward=True)
    pull.squash_commit = None
    assert "Warning" not in gitlab.project.ok("sync").notes
    request = gitlab.project.task(work.id)["pull_request"]
    assert (request["state"], request["merged_as"]) == ("merged", rebased)


def test_from_a_fork_it_is_opened_on_the_project_and_lands_there(either):
    either.work_from_a_fork("acme/fork")
    work = either.project.by("ann").verified({"src/a.txt": "ours\n"})
    either.add("The project's own, from a branch of that name", "", work.branch)
    assert work.ok(*OPEN)["pull_request"]["number"] == 2
    pull = either.pulls[1]
    assert pull.fork == "acme/fork"
    either.push_to(pull, {"src/a.txt": "the reviewer's\n"})
    merge = either.merge(pull, squash=True, fast_forward=True)
    either.project.ok("sync")
    assert either.project.task(work.id)["landed_commit"] == merge


def test_a_late_review_is_a_comment_and_a_close_waits_for_a_person(either):
    project = either.project
    work, pull = opened(either)
    either.request_changes(pull, "Too short.")
    work.commit({"src/a.txt": "longer\n"})
    work.ok("done")
    work.ok("workspace", "publish")
    either.follow_branch(pull)
    (news,) = project.ok("sync")["learned"]
    assert "asked for changes to earlier work" in news
    either.close(pull)
    project.ok("sync")
    task = project.task(work.id)
    assert (task["state"], task["pull_request"]["state"]) == ("verified", "closed")
    work.refused("approval_required", *OPEN)


def test_only_a_last_verdict_that_stands_from_someone_with_a_say_counts(either, connect):
    either.project.remote.git("branch", "topic", "main")
    pull = either.add("By hand", None, "topic")

    def standing():
        return [(review.author, review.text) for review in forge.reviews(1)]

    with connect(either) as forge:
        either.request_changes(pull, "No.", by="stranger")
        either.request_changes(pull, "No.", by="reader")
        assert standing() == []
        either.request_changes(pull, "First.", [("old.txt", 1, "Of the first.")])
        either.request_changes(pull, "Mine.", by="second")
        either.approve(pull)
        assert standing() == [("second", "Mine.")]
        either.dismiss(pull, by="second")
        assert standing() == []

        lines = [("a.txt", 3, "Here."), ("b.txt", None, "Why drop it?"), ("c.txt", 1, "And here.")]
        either.request_changes(pull, "Again.", lines)
        (review,) = forge.reviews(1)
        assert (review.text, review.commit) == ("Again.", pull.commit)
        assert review.comments == [LineComment(path, n, "rev", text) for path, n, text in lines]
        either.comment(pull, "An afterthought.")
        either.begin_review(pull)
        either.push_to(pull, {"later.txt": "1\n"})
        either.follow_branch(pull)
        assert forge.reviews(1) == [review]


def test_single_comments_on_lines_go_with_their_authors_request(either, connect):
    either.project.remote.git("branch", "topic", "main")
    pull = either.add("By hand", None, "topic")
    either.comment_on_lines(pull, [("a.txt", 1, "Settled.")])
    either.approve(pull)
    either.comment_on_lines(pull, [("a.txt", 2, "Before.")])
    either.request_changes(pull, "No.", [("a.txt", 3, "With it.")])
    time.sleep(1.1)  # GitHub's times are in whole seconds
    either.comment_on_lines(pull, [("a.txt", 4, "Run this.")], by="stranger")
    either.comment_on_lines(pull, [("a.txt", 5, "After.")])
    with connect(either) as forge:
        (review,) = forge.reviews(1)
    assert [comment.text for comment in review.comments] == ["Before.", "With it."]
    (later,) = review.afterthoughts
    assert later.comments == [LineComment("a.txt", 5, "rev", "After.")]


def test_the_open_one_is_found_or_else_the_last_to_end_as_sync_sees_it(either, connect):
    either.project.remote.git("branch", "a+b/c", "main")
    first, second, third = (either.add("By hand", None, "a+b/c") for _ in range(3))
    either.close(second)
    either.close(third)
    second.ended_at = third.ended_at = "2020-01-01T00:00:00Z"
    with connect(either) as forge:
        assert forge.find("a") is None
        found = forge.find("a+b/c")
        assert (found.number, found.body, found.merged_as, found.ended_at) == (1, "", None, None)
        assert forge.update(found, "Text", "next").base == first.base == "next"
        first.base = "main"
        either.merge(first, squash=True)
        assert forge.find("a+b/c") == forge.state(1)
        assert forge.state(1).ended_by == "rev"


def test_one_that_is_opened_meanwhile_is_taken_over(either):
    work = either.project.by("ann").verified({"src/a.txt": "1\n"})

    def open_it_first(call):
        if call.method == "POST":
            either.add("By hand", "Mine.", work.branch)

    either.interfere = open_it_first
    work.ok(*OPEN)
    (pull,) = either.pulls
    assert pull.body.startswith("Mine.")
    assert work.id in pull.body


def test_github_is_asked_by_the_projects_name_of_today(github, connect):
    def redirect(call):
        if "/Old/Name" in call.path:
            location = github.server.origin + call.path.replace("Old/Name", github.name)
            if call.query:
                location += f"?head={call.query['head']}&state=all"
            return Answer(301 if call.method == "GET" else 307, {}, {"Location": location})
        return None

    github.interfere = redirect
    github.set_up(github.project, url=github.url("Old/Name"))
    github.project.remote.git("branch", "topic", "main")
    with connect(github) as forge:
        assert forge.open(Proposal("Title", "Text", "topic", "main", False)) == forge.find("topic")


def test_github_goes_by_association_for_one_who_may_not_see_permissions(github, connect):
    def refuse(call):
        if call.path.endswith("/permission"):
            return Answer(
                403, {"message": "Must have push access to view collaborator permission."}
            )
        return None

    github.interfere = refuse
    github.project.remote.git("branch", "topic", "main")
    pull = github.add("By hand", None, "topic")
    github.request_changes(pull, "No.", by="stranger")
    github.request_changes(pull, "No.")
    with connect(github) as forge:
        assert [review.author for review in forge.reviews(1)] == ["rev"]


def test_gitlab_obeys_nothing_in_a_task(gitlab):
    words = "Try:\n```\n/merge\n```\n/close\n/assign me"
    work = gitlab.project.by("ann").verified(
        {"src/a.txt": "1\n"}, "--description", words, title="[Draft] the plan"
    )
    work.ok(*OPEN)
    (pull,) = gitlab.pulls
    assert (gitlab.obeyed, pull.is_draft) == ([], False)
    assert "/merge" in pull.body
    work.ok(*OPEN)
    assert "PUT" not in [call.method for call in gitlab.calls]
    pull.body = pull.body.replace("Try", "Tried")
    work.ok(*OPEN)
    assert "Try:" in pull.body
    assert gitlab.obeyed == []


def test_gitlab_has_no_verdict_in_a_comment_and_keeps_internal_notes(gitlab, connect):
    gitlab.project.remote.git("branch", "topic", "main")
    pull = gitlab.add("By hand", None, "topic")
    gitlab.comment(pull, "requested changes", by="second")
    gitlab.comment(pull, "For members only.", internal=True)
    pull.list("notes").extend([None, None])
    gitlab.request_changes(pull, "For all.")
    with connect(gitlab) as forge:
        assert [(review.author, review.text) for review in forge.reviews(1)] == [
            ("rev", "For all.")
        ]
        pull.state = "locked"
        assert forge.state(1).state == "open"


def test_a_gitlab_project_that_has_moved_can_still_be_written(gitlab, connect):
    gitlab.moved["old/name"] = gitlab.name
    gitlab.set_up(gitlab.project, url=gitlab.url("old/name"))
    gitlab.project.remote.git("branch", "topic", "main")
    with connect(gitlab) as forge:
        assert forge.open(Proposal("Title", "Text", "topic", "main", False)).number == 1
