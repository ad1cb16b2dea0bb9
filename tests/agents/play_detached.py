"""A proof that outlasts the tool call that began it, in each real client."""

import re

import pytest

from agents.doors import Mcp, Shell
from agents.play_task import BROKEN, FIXED, commit, edit, start

PATIENCE = "90s"
SLOW_TEST = """\
import os
import time

from stats import mean


def test_empty():
    while os.path.exists({hold!r}):
        time.sleep(0.05)
    assert mean([]) == 0
"""


def a_slow_fix(client, door, hold):
    workspace = start(client, door)
    edit(client, workspace, BROKEN, FIXED)
    client.write(workspace / "test_empty.py", SLOW_TEST.format(hold=str(hold)))
    commit(door, workspace, "Never divide by zero")
    return workspace


def detach(door, workspace, op):
    """The run that the model was told of."""
    told = door.detach(workspace.path, op)
    named = re.search(r"\br-[0-9a-f]{8}\b", told)
    assert named, told
    return named[0]


@pytest.mark.parametrize("way", [Shell, Mcp], ids=["shell", "mcp"])
def test_a_detached_proof_and_landing(client, way, hold):
    if way is Shell and not client.shell_can_detach:
        pytest.skip(f"nothing outlives its shell's command: see play_{client.name()}.py")
    project = client.project
    door = way(client)
    with client.running("Fix mean([]).", **door.variables):
        workspace = a_slow_fix(client, door, hold)
        run = detach(door, workspace, "done")
        assert "still_running" in door.wait(run, "1s")
        assert detach(door, workspace, "done") == run
        assert project.task(workspace.id)["verified_at"] is None

        hold.unlink()
        told = door.wait(run, PATIENCE)
        assert project.task(workspace.id)["state"] == "verified", told
        assert "test_empty" in told

        told = door.wait(detach(door, workspace, "land"), PATIENCE)
        assert project.task(workspace.id)["landed"], told
        assert FIXED in project.git("show", "main:stats.py")
        assert client.stop("It has landed.") == 0
