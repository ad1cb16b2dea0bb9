"""Adopting the tool where the host takes only pull requests."""

import pytest

from support.place import CHECK

GATE = f"--gate=tests={CHECK}"
URL = "https://forge.example.test/project.git"


@pytest.fixture
def hosted(plain):
    plain.publish()
    plain.git("remote", "set-url", "origin", URL)
    plain.git("config", f"url.{plain.remote.path}.insteadOf", URL)
    hook = plain.remote / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\n! grep ' refs/heads/main$'\n")
    hook.chmod(0o755)
    return plain


def offered(result, op):
    return [step["params"] for step in result.envelope["allowed_next_ops"] if step["op"] == op]


def merge_on_the_host(project, branch, squash):
    remote = project.remote
    parents = ["-p", "main"] if squash else ["-p", "main", "-p", branch]
    merged = remote.git("commit-tree", f"{branch}^{{tree}}", *parents, "-m", "Adopt (#1)")
    remote.git("update-ref", "refs/heads/main", merged)
    return merged


@pytest.mark.parametrize(
    ("flags", "squash"), [([], False), (["--commit", "--strict"], True)], ids=["before", "after"]
)
def test_the_branch_is_offered_and_leaves_a_sound_clone(hosted, flags, squash):
    begin = hosted.rev()
    first = hosted.ok("init", GATE, *flags)
    assert {"commit": True, "branch": "adopt-decapod"} in offered(first, "init")
    assert ("not pushed" in hosted.text("doctor").stdout) == bool(flags)
    on_branch = hosted.ok("init", "--commit", "--branch", "adopt-decapod")
    assert hosted.rev("main") == hosted.rev("HEAD~") == begin
    assert offered(on_branch, "workspace.publish")
    assert hosted.ok("workspace", "publish")["pull_request"]["base"] == "main"
    merged = merge_on_the_host(hosted, "adopt-decapod", squash)
    hosted.git("switch", "main")
    hosted.git("pull", "--ff-only")
    assert hosted.ok("doctor")["gates_live"] and not hosted.git("status", "--porcelain")
    workspace = hosted.verified({"src/new.txt": "x\n"})
    assert workspace.rev("HEAD~") == merged


def test_doctor_mends_a_trunk_whose_adoption_was_squashed_on_the_host(hosted):
    hosted.ok("init", GATE, "--commit")
    hosted.git("push", "origin", "main:adopt")
    merged = merge_on_the_host(hosted, "adopt", squash=True)
    hosted.git("fetch")
    assert "git pull --rebase" in hosted.text("doctor").stdout
    hosted.git("pull", "--rebase")
    assert hosted.rev() == merged


@pytest.mark.parametrize("name", ["main", "a..b", "-x", "@{-1}"])
def test_a_branch_that_cannot_be_used_is_refused_before_anything_is_written(hosted, name):
    hosted.bad("init", f"--branch={name}")
    assert not hosted.git("status", "--porcelain")


def test_a_branch_that_was_asked_for_is_pushed_next_on_any_remote(plain):
    plain.publish()
    assert offered(plain.ok("init", GATE, "--branch", "adopt"), "workspace.publish")
    plain.ok("workspace", "publish")
    assert plain.remote.rev("adopt") == plain.rev()
