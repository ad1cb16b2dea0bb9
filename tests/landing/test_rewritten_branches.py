"""A reviewer's force-push to a task's branch, or the forge's "update by rebase"."""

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
    workspace = project.by("ann").work({"src/a.txt": "ours\n"})
    workspace.commit({"src/junk.txt": "junk\n"}, "Junk")
    workspace.ok("done")
    workspace.ok(*PUBLISH)
    return workspace


@pytest.fixture
def reviewer(project, work):
    return project.clone("reviewer", "--branch", work.branch, init=False)


def subjects(place):
    return place.git("log", "--format=%s", "origin/main..HEAD").splitlines()


def test_a_commit_that_a_reviewer_dropped_is_not_put_back(project, work, reviewer):
    reviewer.git("push", "--quiet", "--force", "origin", f"HEAD~1:{work.branch}")
    before = work.commit({"src/b.txt": "new\n"}, "New")
    work.ok("done")
    assert work.refused("merge_conflict", *PUBLISH).ops[0] == "workspace.update"
    assert work.ok("status").ops[0] == "workspace.update"
    assert before[:12] in work.ok("workspace", "update").notes
    work.ok("done")
    work.ok(*PUBLISH)
    assert subjects(work) == ["New", "Change"]
    assert project.remote.rev(work.branch) == work.rev()


def test_a_rebased_branch_is_followed_and_not_doubled(work, reviewer):
    reviewer.git("switch", "--quiet", "main")
    reviewer.commit({"src/meanwhile.txt": "1\n"})
    reviewer.git("rebase", "--quiet", "main", work.branch)
    reviewer.git("push", "--quiet", "--force", "origin", "main", work.branch)
    assert work.ok("workspace", "update")["commit"] == reviewer.rev()
    work.ok("done")
    work.ok(*PUBLISH)


def test_only_newer_commits_can_conflict_with_an_amended_one(project, work, reviewer):
    reviewer.write({"src/junk.txt": "theirs\n"})
    reviewer.git("commit", "--quiet", "--all", "--amend", "-m", "Theirs")
    reviewer.git("push", "--quiet", "--force")
    work.commit({"src/junk.txt": "newer\n"}, "New")
    assert work.refused("merge_conflict", "workspace", "update").evidence["files"] == [
        "src/junk.txt"
    ]
    work.write({"src/junk.txt": "both\n"})
    work.ok("workspace", "commit")
    assert subjects(work) == ["New", "Theirs", "Change"]
    work.ok("done")
    work.ok(*PUBLISH)
    assert project.remote.rev(f"{work.branch}~1") == reviewer.rev()


def test_a_merge_of_the_trunk_is_one_commit_of_the_reviewers(work, reviewer):
    reviewer.git("switch", "--quiet", "main")
    reviewer.commit({"src/meanwhile.txt": "1\n"})
    reviewer.git("switch", "--quiet", work.branch)
    reviewer.git("merge", "--quiet", "--no-edit", "main")
    reviewer.git("push", "--quiet", "origin", "main", work.branch)
    assert "Took in 1 commit by" in work.ok("workspace", "update").notes
