"""Faults, shared by the quick tests and `make stress`, which asks for more rounds."""

import json
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from support.waiting import until


def titles(place):
    return [task["title"] for task in place.ok("todo", "list", "--all", "--limit", "0")["tasks"]]


def killed_after(place, seconds, *args):
    """Kill the command and its git processes, as a dying machine would. True if it succeeded."""
    quiet = subprocess.DEVNULL
    argv, env = ["git-decapod", *args], {**os.environ, **place.env}
    with subprocess.Popen(
        argv,
        cwd=place.path,
        env=env,
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    ) as run:
        with suppress(subprocess.TimeoutExpired):
            run.wait(seconds)
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
    return run.returncode == 0


def _moments(place, rounds, *args):
    """Times spread over one run of the command, after Python's start, which can hurt nothing."""
    spans = []
    for command in (["--version"], args):
        began = time.monotonic()
        assert killed_after(place, 120, *command)
        spans.append(time.monotonic() - began)
    start, end = spans[0] * 0.9, spans[1] * 1.15
    # On a busy machine these two timings can be far off, so the first kill does not depend on them.
    return [0.05, *(start + (end - start) * number / rounds for number in range(1, rounds))]


def kill_writes(project, rounds):
    """Each of these gives how many runs were killed before they had answered."""
    acknowledged, killed = [], 0
    for number, moment in enumerate(_moments(project, rounds, "todo", "add", "First")):
        finished = killed_after(project, moment, "todo", "add", f"Killed {number}")
        project.add(f"After {number}")
        acknowledged.append(f"After {number}")
        if finished:
            acknowledged.append(f"Killed {number}")
        killed += not finished
    found = titles(project)
    assert set(acknowledged) <= set(found) and len(found) == len(set(found))
    project.ok("fsck")
    assert "bad sha1 file" not in project.try_git("fsck").output
    return killed


def kill_proofs(project, rounds):
    workspace, killed = project.work({"a": "first"}), 0
    for number, moment in enumerate(_moments(workspace, rounds, "done")):
        workspace.commit({"a": str(number)})
        killed += not killed_after(workspace, moment, "done")
        assert workspace.ok("done")["task"]["work"]["commit"] == workspace.rev()
    project.ok("fsck")
    return killed


def kill_landings(project, rounds):
    killed = 0
    for number, moment in enumerate(_moments(project.verified({"first": "x"}), rounds, "land")):
        workspace = project.verified({f"landed/{number}": "x"})
        killed += not killed_after(workspace, moment, "land")
        assert workspace.ok("land")["task"]["landed"]
        assert (
            project.git("status", "--porcelain") == "" and (project / f"landed/{number}").exists()
        )
    project.git("push")
    return killed


def kill_syncs(shared, rounds):
    clone, killed, expected = shared.clone("clone"), 0, []

    def diverge(number):
        expected.extend([f"Ours {number}", f"Theirs {number}"])
        clone.add(expected[-2])
        shared.add(expected[-1])
        shared.ok("sync")

    diverge("first")
    for number, moment in enumerate(_moments(clone, rounds, "sync")):
        diverge(number)
        killed += not killed_after(clone, moment, "sync")
        clone.ok("sync")
    shared.ok("sync")
    assert sorted(titles(shared)) == sorted(titles(clone)) == sorted(expected)
    clone.ok("fsck")
    return killed


def write_beside_gc(project, writers, each):
    """Gives how many times gc ran meanwhile."""
    stop, collections = threading.Event(), []

    def collect():
        while not stop.is_set():
            collections.append(project.try_git("gc", "--quiet"))

    def write(writer):
        lines = [
            json.dumps({"op": "todo.add", "params": {"title": f"{writer}-{n}"}})
            for n in range(each)
        ]
        served = project.run("git-decapod", "rpc", "--stdin", stdin="\n".join(lines))
        assert served.status == 0, [
            line for line in served.stdout.splitlines() if '"success":false' in line
        ]

    with ThreadPoolExecutor(writers + 1) as pool:
        pool.submit(collect)
        try:
            list(pool.map(write, range(writers)))
        finally:
            stop.set()
    assert sorted(titles(project)) == sorted(
        f"{writer}-{n}" for writer in range(writers) for n in range(each)
    )
    project.ok("fsck")
    project.git("fsck", "--strict")
    return len(collections)


def killed_once(place, condition, *args):
    with subprocess.Popen(
        ["git-decapod", *args],
        cwd=place.path,
        env={**os.environ, **place.env},
        start_new_session=True,
    ) as run:
        until(condition)
        os.killpg(run.pid, signal.SIGKILL)
