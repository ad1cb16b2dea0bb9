"""Landing by pull request, as far as git alone can see it."""

import pytest

from support import Project
from support.place import POLICY

PUBLISH = ("workspace", "publish")


@pytest.fixture
def project(copy_of):
    built = copy_of("by-pr", lambda path: Project.create(path).adopt('land = "pr"\n' + POLICY))
    built.publish().ok("sync")
    return built


@pytest.fixture
def work(project):
    workspace = project.by("ann").verified({"src/a.txt": "ours\n"})
    workspace.ok(*PUBLISH)
    return workspace


def reviewer_pushes(project, branch, files):
    """Under the agents' own name and address, as a person on the same machine would."""
    reviewer = project.clone("reviewer", "--branch", branch, init=False)
    reviewer.git("config", "--unset", "user.email")
    reviewer.commit(files, "A reviewer's touch")
    reviewer.git("push", "--quiet")
    return reviewer


def test_land_is_never_offered_and_still_works(project):
    work = project.by("ann").work({"src/a.txt": "ours\n"})
    project.add("Next", "--depends-on", work.id)

    def offers():
        answers = [work.call("status"), work.call("agent", "init"), project.call("status")]
        answers += [project.call("todo", "show", work.id), project.call("review", work.id)]
        answers += [project.by("bob").call("start"), work.call("workspace", "remove")]
        return {op for answer in answers for op in answer.ops}

    assert work.ok("done").ops == ["workspace.publish"]
    assert "land" not in offers()
    work.ok(*PUBLISH)
    assert "land" not in offers()
    assert project.ok("todo", "show", work.id).ops[0] == "sync"
    merging = project.try_git("merge", "--no-ff", work.branch)
    assert merging.status
    assert "decapod land" not in merging.stderr
    project.git("merge", "--abort")

    assert "land" not in work.ok("land").ops
    assert "land" not in offers()
    assert project.ok("land", work.id, "--push")["task"]["landed"]


def test_opening_is_offered_where_the_forge_is_known(project):
    project.git("config", "decapod.forge", "GitHub")
    work = project.by("ann").work({"src/a.txt": "ours\n"})
    assert work.ok("done").steps[0]["command"].endswith("--open")
    assert "publish --open" in work.text("agent", "init").stdout


@pytest.mark.parametrize("has_synced", [False, True])
def test_a_reviewers_commit_is_taken_in_by_the_first_step(project, work, has_synced):
    theirs = reviewer_pushes(project, work.branch, {"src/b.txt": "theirs\n"}).rev()
    work.write({"src/a.txt": "ours, amended\n"})
    work.git("commit", "--quiet", "--no-verify", "--all", "--amend", "--no-edit")
    work.ok("done")
    if has_synced:
        work.ok("sync")
        assert work.ok("status").ops[0] == "workspace.update"
    refused = work.refused("merge_conflict", *PUBLISH)
    assert theirs in refused.evidence["commits"]
    assert project.remote.rev(work.branch) == theirs
    assert refused.ops[0] == "workspace.update"

    assert work.refused("merge_conflict", "workspace", "update").evidence["files"] == ["src/a.txt"]
    work.write({"src/a.txt": "ours, amended\n"})
    work.ok("workspace", "commit")
    work.ok("done")
    work.ok(*PUBLISH)
    assert project.remote.git("merge-base", theirs, work.branch) == theirs


def test_once_taken_in_it_may_be_rebased_but_not_dropped(project, work):
    ours = work.rev()
    theirs = reviewer_pushes(project, work.branch, {"src/b.txt": "theirs\n"}).rev()
    assert work.refused("merge_conflict", *PUBLISH).ops[0] == "workspace.update"
    assert work.ok("workspace", "update")["commit"] == theirs
    work.ok("done")
    work.ok(*PUBLISH)

    work.git("reset", "--quiet", "--hard", ours)
    work.git("commit", "--quiet", "--no-verify", "--amend", "-m", "Reworded")
    work.ok("done")
    assert work.refused("merge_conflict", *PUBLISH).evidence["commits"] == [theirs]

    work.git("cherry-pick", theirs)
    work.ok("done")
    work.ok(*PUBLISH)
    assert project.remote.rev(work.branch) == work.rev()


def squash(reviewer, branch):
    reviewer.git("switch", "--quiet", "main")
    reviewer.commit({"src/meanwhile.txt": "1\n"})
    reviewer.git("merge", "--quiet", "--squash", branch)
    squashed = reviewer.commit({}, "Squashed")
    reviewer.git("push", "--quiet")
    return squashed


def test_edited_and_squashed_work_has_landed_and_is_not_called_proven(project, work):
    dependent = project.add("Next", "--depends-on", work.id)
    reviewer = reviewer_pushes(project, work.branch, {"src/a.txt": "theirs\n"})
    project.ok("sync")
    assert not project.task(work.id)["landed"]
    squashed = squash(reviewer, work.branch)
    project.ok("sync")
    assert project.task(work.id)["landed_commit"] == squashed
    assert project.ok("todo", "show", dependent)["ready"]
    newest = project.call("proof", "audit")["commits"][0]
    assert (newest["commit"], newest["standing"], newest["task"]) == (squashed, "unproven", work.id)


def test_an_edit_that_takes_everything_out_lands_nothing(project, work):
    squash(reviewer_pushes(project, work.branch, {"src/a.txt": None}), work.branch)
    project.ok("sync")
    assert not project.task(work.id)["landed"]


def test_a_branch_that_is_deleted_unseen_is_told_of(project, work):
    reviewer = reviewer_pushes(project, work.branch, {"src/a.txt": "theirs\n"})
    squash(reviewer, work.branch)
    reviewer.git("push", "--quiet", "origin", f":{work.branch}")
    assert f"workspace publish {work.id} --open" in project.ok("sync").notes


def test_a_long_description_is_cut_to_what_a_forge_takes(project):
    work = project.by("ann").verified({"src/a.txt": "1\n"}, "--description", "word " * 13_000)
    body = work.ok(*PUBLISH)["pull_request"]["body"]
    assert len(body) < 12_000
    assert "(cut short)" in body
