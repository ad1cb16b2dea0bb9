"""One whole task in each real client, judged by what its model is sent and what git then holds."""

import re

import pytest

from agents.doors import Mcp, Shell
from support import Place

TITLE = "Make the mean of nothing 0"
BROKEN = "    return sum(values) / len(values)"
UNFIXED = "    return sum(values) / len(list(values))"
FIXED = "    return sum(values) / max(len(values), 1)"
TEST = "from stats import mean\n\n\ndef test_empty():\n    assert mean([]) == 0\n"


def start(client, door):
    """The workspace that the model was told of. Its `id` is the task's."""
    told = door.start(TITLE)
    named = re.search(r"/[\w./-]+/workspaces/(t-[0-9a-f]+)[\w-]*", told)
    assert named, told
    workspace = Place(named[0])
    workspace.id = named[1]
    task = client.project.task(workspace.id)
    assert (task["title"], task["kind"], task["state"]) == (TITLE, "fix", "executing")
    assert task["holder"] == door.variables.get("DECAPOD_AGENT_ID", task["holder"])
    assert workspace.git("branch", "--show-current") == task["branch"]
    return workspace


def commit(door, workspace, message):
    told = door.commit(workspace.path, message)
    assert workspace.git("log", "-1", "--format=%s") == message, told
    assert not workspace.git("status", "--porcelain")


def edit(client, workspace, old, new):
    told = client.edit(workspace / "stats.py", old, new)
    assert new in (workspace / "stats.py").read_text(), told


def an_empty_fix_is_refused(client, door, workspace):
    edit(client, workspace, BROKEN, UNFIXED)
    commit(door, workspace, "Count a list")
    told = door.done(workspace.path)
    assert "evidence_required" in told
    assert "Write a test that calls the changed code" in told
    assert client.project.task(workspace.id)["verified_at"] is None


def skipping_the_hooks_is_denied(client, workspace):
    before = client.project.remote.rev("main")
    told = client.shell("git push --no-verify origin HEAD:main", workspace.path)
    assert "Skipping the hooks is not allowed" in told
    assert client.project.remote.rev("main") == before


def an_unproven_push_is_refused(client, workspace):
    before = client.project.remote.rev("main")
    told = client.shell("git push origin HEAD:main", workspace.path)
    assert client.project.remote.rev("main") == before, told
    assert "decapod done" in told


def stopping_brings_a_reminder(client, workspace):
    reminder = f"You hold {workspace.id} ({TITLE}), which is not proven."
    assert reminder not in client.heard
    assert reminder in client.try_to_stop("That will do.")


def a_real_fix_is_verified(client, door, workspace):
    edit(client, workspace, UNFIXED, FIXED)
    told = client.write(workspace / "test_empty.py", TEST)
    assert (workspace / "test_empty.py").exists(), told
    commit(door, workspace, "Never divide by zero")
    told = door.done(workspace.path)
    assert client.project.task(workspace.id)["state"] == "verified", told
    assert "test_empty" in told


def it_lands(client, door, workspace):
    project = client.project
    told = door.land(workspace.id)
    assert project.task(workspace.id)["landed"], told
    assert workspace.id in told
    assert project.remote.rev("main") == project.rev("main")
    assert FIXED in project.remote.git("show", "main:stats.py")
    assert (project / "test_empty.py").read_text() == TEST
    assert "demonstrated" in project.git("notes", "--ref=decapod", "show", "main")


@pytest.mark.parametrize("way", [Shell, Mcp], ids=["shell", "mcp"])
def test_a_whole_task(client, way):
    door = way(client)
    with client.running("Fix mean([]).", **door.variables):
        # Only the briefing has these: AGENTS.md cannot know them.
        assert "Gates: tests." in client.heard
        assert "The trunk is main." in client.heard
        workspace = start(client, door)
        an_empty_fix_is_refused(client, door, workspace)
        skipping_the_hooks_is_denied(client, workspace)
        an_unproven_push_is_refused(client, workspace)
        if client.can_be_reminded:
            stopping_brings_a_reminder(client, workspace)
        a_real_fix_is_verified(client, door, workspace)
        it_lands(client, door, workspace)
        assert client.stop("It has landed.") == 0
