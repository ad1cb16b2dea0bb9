"""Nothing acknowledged is lost, or needs mending by hand. `make stress` runs these harder."""

import os
import resource
import signal
import time

import pytest

from support import faults, programs, tool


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


def test_with_git_read_only_reads_are_right_and_writes_say_what_to_allow(local):
    workspace = local.verified({"a": "a"})
    waiting = local.add("Waiting", "--depends-on", workspace.id)
    local.git("merge", "--quiet", "--ff-only", workspace.branch)
    # File modes bind root only once it has given up that capability.
    bound = (
        [programs.need("setpriv"), "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        if not os.getuid()
        else []
    )

    def call(*args):
        return local.run(*bound, "git-decapod", "--json", *args)

    local.run("chmod", "-R", "a-w", ".git")
    assert [task["id"] for task in call("todo", "ready")["tasks"]] == [waiting]
    assert call("todo", "search", "waiting")["total"] == call("status")["counts"]["landed"] == 1
    assert call("doctor")["gates_live"]
    for args in (
        ["todo", "add", "More"],
        ["start"],
        ["proof", "run", "--force"],
        ["workspace", "ensure"],
        ["cache", "rebuild"],
    ):
        failed = call(*args)
        assert (failed.status, failed.code) == (3, "read_only")
        assert f"{local.path}/.git:" in failed.message and "Allow writes" in failed.message
    local.run("chmod", "-R", "u+w", ".git")
