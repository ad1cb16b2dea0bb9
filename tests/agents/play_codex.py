"""What is Codex's own: its sandbox, its prompts for approval, and its record of trust."""

import shutil

import pytest

from agents.clients import only
from agents.clients.codex import Codex
from agents.doors import Shell
from agents.play_detached import a_slow_fix
from agents.play_task import FIXED

PROVE = "echo new > new.txt && git add new.txt && git commit -m New && git decapod done"


pytestmark = only(Codex)


def share_the_settings(project):
    project.git("add", ".codex")
    project.git("commit", "--no-verify", "-m", "Share Codex's settings")
    project.git("push", "--no-verify")


def test_the_sandbox_is_widened_no_further_than_install_says(client):
    project = client.project
    elsewhere = client.home / ".cache/git-decapod/another-clone"
    with client.running("Look about."):
        assert "Read-only file system" in client.shell(f"mkdir {elsewhere}", project.path)
        assert "Read-only file system" in client.shell("touch .codex/new", project.path)
        assert "exited with code 0" in client.shell("touch .git/hooks/new", project.path)


def test_a_detached_proof_stays_in_its_command(client, hold):
    project = client.project
    door = Shell(client)
    with client.running("Fix mean([])."):
        workspace = a_slow_fix(client, door, hold)
        begun = client.begin("git decapod done --detach", workspace.path)
        assert "Process running" in begun
        assert "still_running" in door.wait(workspace.id, "1s")

        hold.unlink()
        told = client.until_ended(begun)
        assert project.task(workspace.id)["state"] == "verified", told
        assert "the command stayed with it" in told
        assert f"Verified {workspace.id}" in door.wait(workspace.id, "0")

        told = door.detach(workspace.path, "land")
        assert project.task(workspace.id)["landed"], told
        assert FIXED in project.git("show", "main:stats.py")


def test_reads_are_not_asked_about(client):
    """Without a terminal, whatever Codex would ask about is refused."""
    client.may_write_by_mcp = False
    task = client.project.add("Already there")
    with client.running("Look about."):
        assert task in client.mcp("read", {"op": "todo.list"})
        assert '"success":true' in client.mcp("status", {})
        told = client.mcp("call", {"op": "todo.add", "params": {"title": "Not allowed"}})
        assert "interactive approval is unavailable" in told
        assert client.project.ok("todo", "list")["total"] == 1


@pytest.mark.parametrize("place", ["subfolder", "workspace"])
def test_a_session_that_starts_elsewhere_in_the_clone(client, place):
    project = client.project
    share_the_settings(project)
    workspace = project.start("--title", "A chore", "--kind", "chore")
    (project / "sub").mkdir()
    client.options = ["--cd", project / "sub"]
    if place == "workspace":
        # Codex guards the git folder of the worktree that it starts in, unless that is named.
        own = workspace.git("rev-parse", "--absolute-git-dir")
        client.options = ["--cd", workspace.path, "--add-dir", own]
    with client.running("Do the chore."):
        assert "Gates: tests." in client.heard
        told = client.shell(f"{PROVE} && git decapod land", workspace.path)
    assert project.task(workspace.id)["landed"], told
    assert (project / "new.txt").exists()


def test_a_clone_with_shared_settings_and_its_workspaces_outside(client):
    share_the_settings(client.project)
    project = client.project = client.project.clone("other")
    root = client.home / "work/spaces"
    project.git("config", "decapod.workspaceRoot", root)
    project.ok("agents", "install", "codex")
    shutil.rmtree(client.home / ".cache")  # as people do, to make room
    with client.running("Do a chore."):
        told = client.shell("git decapod start --title Chore --kind chore", project.path)
        assert list(root.glob("t-*")), told
        told = client.shell(f"{PROVE} && git decapod land", next(root.glob("t-*")))
        assert (project / "new.txt").exists(), told
        told = client.shell("git decapod workspace prune", project.path)
        assert not list(root.glob("t-*")), told


def test_a_change_to_its_own_settings_lands_only_from_outside_the_sandbox(client):
    project = client.project
    share_the_settings(project)
    workspace = project.verified({".codex/notes.md": "New\n", "a.txt": "a"}, "--kind", "chore")
    before = project.rev("main")
    with client.running("Land it."):
        assert "Read-only file system" in client.shell("git decapod land", project.path)
        assert project.rev("main") == before
        assert not project.git("status", "--porcelain")
        told = client.mcp("land", {"id": workspace.id})
    assert (project / ".codex/notes.md").exists(), told


def test_doctor_reads_the_trust_that_codex_records(client):
    assert "does not trust this project" in client.project.text("doctor").stdout
    client.prepare()
    assert "codex:" not in client.project.text("doctor").stdout


@pytest.mark.parametrize("is_open", [False, True], ids=["closed", "open"])
def test_the_network_is_the_users_to_open(client, is_open):
    """The model's server stands for the remote, and has no such repository."""
    project = client.project
    project.git("remote", "set-url", "origin", f"{client.url}/project.git")
    if is_open:
        client.options = ["-c", "sandbox_workspace_write.network_access=true"]
    with client.running("Sync."):
        told = client.shell("git decapod sync", project.path)
    assert ("not found" if is_open else "Failed to connect") in told


def test_it_does_not_start_without_the_server(client):
    config = client.project / ".codex/config.toml"
    config.write_text(config.read_text().replace('"git-decapod"', '"not-installed"'))
    with pytest.raises(pytest.fail.Exception, match="required MCP"), client.running("Begin."):
        pass
