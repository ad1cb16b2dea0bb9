"""Nothing acknowledged is lost, and nothing needs mending by hand. `make stress` runs these harder."""

import os
import resource
import signal
import tempfile
import time
from pathlib import Path

import pytest

from support import Project, faults, tool


def test_kill_during_a_write(any_kind):
    assert faults.kill_writes(any_kind, 5)


def test_kill_during_a_proof(project):
    assert faults.kill_proofs(project, 5)


def test_kill_during_a_sync(shared):
    assert faults.kill_syncs(shared, 5)


def test_sixteen_writers_beside_a_gc_loop(any_kind):
    assert faults.write_beside_gc(any_kind, 16, 2)


def test_a_lock_that_our_killed_writer_left_is_removed(local):
    local.add()
    lock = local / ".git/refs/decapod/todo.lock"
    lock.touch()
    local.add()
    assert not lock.exists() and local.ok("todo", "list")["total"] == 2


def test_a_stale_lock_that_is_not_ours_gives_a_bounded_wait_and_its_name(local):
    workspace = local.verified({"a": "a"})
    lock = local / ".git/refs/heads/main.lock"
    lock.touch()
    began = time.monotonic()
    failed = workspace.call("land")
    assert failed.status == 3 and str(lock) in failed.message and time.monotonic() - began < 30
    assert lock.exists() and local.git("status", "--porcelain") == ""


@pytest.mark.parametrize("room", [0, 200, 600])
def test_a_write_that_finds_no_room_fails_and_loses_nothing(local, room):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    local.add("Before")
    args = ["todo", "add", "No room", "--description", os.urandom(2000).hex()]
    assert tool.forked(args, local.path, {}, before=fill_the_disk).status != 0
    local.add("After")
    assert faults.titles(local) == ["Before", "After"]
    local.ok("fsck")


def test_with_git_read_only_reads_are_right_and_writes_say_what_to_allow():
    def as_someone_who_may_only_read():
        if os.getuid() == 0:
            os.setuid(65534)

    # Not under pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory() as folder:
        project = Project.create(Path(folder, "project")).adopt()
        workspace = project.verified({"a": "a"})
        waiting = project.add("Waiting", "--depends-on", workspace.id)
        project.git("merge", "--quiet", "--ff-only", workspace.branch)
        project.write({"../.gitconfig": "[safe]\ndirectory = *\n"})
        project.sh("chmod -R a+rX .. && chmod -R a-w .git")

        def call(*args):
            return tool.forked(["--json", *args], project.path, {"HOME": folder}, before=as_someone_who_may_only_read)

        assert [task["id"] for task in call("todo", "ready")["tasks"]] == [waiting]
        assert call("todo", "search", "waiting")["total"] == 1
        assert call("status").status == 0
        for args in (["todo", "add", "More"], ["start"], ["proof", "run", "--force"]):
            failed = call(*args)
            assert (failed.status, failed.code) == (3, "read_only")
            assert f"{project.path}/.git" in failed.message and "Allow writes" in failed.message
