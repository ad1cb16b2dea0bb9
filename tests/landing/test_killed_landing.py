"""A landing that is killed between moving the checkout's files and moving the trunk."""

import os
import signal

import pytest

from support import faults
from support.waiting import is_running, until

CHANGE = {"a": "new\n", "src/app.txt": "better\n", "z": "last\n"}


class Pause:
    """Holds git at one moment of a landing, and notes which process is waiting there."""

    def __init__(self, project, folder, moment):
        self._project = project
        self._waiting = folder / "waiting"
        self._go = folder / "go"
        note = f"echo $$ >{folder}/pid; mv {folder}/pid {self._waiting}"
        wait = f"{note}; until [ -e {self._go} ]; do sleep 0.05; done"
        if moment == "moving the ref":
            hook = project / ".git/hooks/reference-transaction"
            condition = '[ "$1" = prepared ] && grep -q refs/heads/main'
            hook.write_text(f"#!/bin/sh\nif {condition}; then {wait}; fi\n")
            hook.chmod(0o755)
        else:
            project.write({".git/info/attributes": "z filter=slow\n"})
            project.git("config", "filter.slow.smudge", f"{wait}; cat")

    def kill_land(self, task_id):
        """Gives the process group that is still moving the trunk, if there is one."""
        faults.killed_once(self._project, self._waiting.exists, "land", task_id)
        pid = int(self._waiting.read_text())
        return os.getpgid(pid) if is_running(pid) else None

    def end(self):
        self._go.touch()


@pytest.mark.parametrize("moment", ["writing the files", "moving the ref"])
def test_the_move_finishes_though_land_is_killed(local, tmp_path, moment):
    workspace = local.verified(CHANGE)
    pause = Pause(local, tmp_path, moment)
    mover = pause.kill_land(workspace.id)
    pause.end()
    until(lambda: mover is None or not is_running(mover))
    assert local.git("status", "--porcelain") == ""
    assert local.rev() == workspace.rev()
    assert local.ok("status")["counts"]["landed"] == 1


@pytest.mark.parametrize(
    ("moment", "command"), [("writing the files", "status"), ("moving the ref", "doctor")]
)
def test_if_the_move_is_killed_too_the_next_command_takes_it_back(local, tmp_path, moment, command):
    local.commit({"notes": "old\n"})
    workspace = local.verified(CHANGE)
    local.write({"notes": "staged by a person\n"})
    local.git("add", "notes")
    before = local.rev()
    pause = Pause(local, tmp_path, moment)
    if mover := pause.kill_land(workspace.id):
        os.killpg(mover, signal.SIGKILL)
        until(lambda: not is_running(mover))
    pause.end()
    local.write({"a": "edited by a person since\n"})

    assert "interrupted landing" in local.text(command).output
    assert local.rev() == before
    assert local.git("status", "--porcelain").splitlines() == ["M  notes", "?? a"]
    assert (local / "a").read_text() == "edited by a person since\n"
    local.write({"a": None})
    assert local.ok("land", workspace.id)["task"]["landed"]
