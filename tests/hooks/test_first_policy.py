"""A push that brings the remote its first policy is searched for secrets from the adoption on."""

import pytest

from support import Project

TOKEN = "ghp_" + "a1B2" * 9


@pytest.mark.parametrize("branch", ["main", "adopt"])
def test_a_secret_after_the_adoption_is_refused_and_one_before_it_is_not(plain, branch):
    plain.publish()
    plain.git("checkout", "-B", branch)
    plain.commit({"old.txt": TOKEN})
    plain.adopt()
    clean = plain.commit({"a": "a"})
    plain.commit({"new.txt": TOKEN})
    plain.commit({"new.txt": None})
    refused = plain.try_git("push", "origin", branch)
    assert refused.status != 0
    assert "new.txt" in refused.stderr and "old.txt" not in refused.stderr
    plain.git("push", "origin", f"{clean}:refs/heads/{branch}")


def test_so_it_is_when_the_remote_is_empty(local, tmp_path):
    local.git("init", "--bare", tmp_path / "empty.git")
    local.commit({"new.txt": TOKEN})
    assert "looks like a secret" in local.try_git("push", tmp_path / "empty.git", "main").stderr


def test_a_secret_that_the_remote_has_already_stops_nobody(tmp_path):
    project = Project.create(tmp_path / "project").publish()
    other = project.clone("other", init=False)
    other.commit({"theirs.txt": TOKEN})
    other.git("push")
    project.adopt()
    project.git("pull", "--no-rebase", "--no-edit", "--no-verify")
    project.git("push")
    assert project.remote.rev("main") == project.rev()
