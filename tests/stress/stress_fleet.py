"""Eight agents in four clones drain 200 dependent tasks, with real processes and hooks."""

import os
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from support import Place
from support.forging import events_of

TASKS = int(os.environ.get("STRESS_TASKS", 200))
CLONES, AGENTS = 4, 8


def command(place, *args):
    return place.run("git-decapod", *args, "--json")


def drain(agent, needs, finished, failures):
    try:
        while len(finished) < len(needs) and not failures:
            started = command(agent, "start")
            if started.status == 1:
                time.sleep(2)
                continue
            assert started.status == 0 and not started["provisional"], started.output
            task, workspace = (
                started["task"]["id"],
                Place(started["workspace"]["path"], **agent.env),
            )
            assert all((workspace / f"done/{other}").exists() for other in needs[task]), (
                "a dependency's work is missing"
            )
            workspace.commit({f"done/{task}": agent.env["DECAPOD_AGENT_ID"]}, hooks=True)
            for args in (["done"], ["land", "--push"], ["workspace", "remove"]):
                result = command(workspace, *args)
                assert result.status == 0, result.output
            finished.append(task)
    except BaseException as failure:
        failures.append(failure)
        raise


def test_a_fleet_does_every_task_once(shared):
    chance, needs = random.Random(1), {}
    for number in range(TASKS):
        earlier = chance.sample(list(needs), min(len(needs), chance.choice([0, 1, 1, 2])))
        needs[shared.add(f"Task {number}", "--depends-on", ",".join(earlier))] = earlier
    shared.ok("sync")
    shared.remote.ok("init", "--server")
    clones = [shared.clone(f"clone{number}") for number in range(CLONES)]
    agents = [clones[number % CLONES].by(f"agent{number}") for number in range(AGENTS)]

    began, finished, failures = time.monotonic(), [], []
    with ThreadPoolExecutor(AGENTS) as pool:
        list(pool.map(lambda agent: drain(agent, needs, finished, failures), agents))
    seconds = time.monotonic() - began

    for place in [*clones, *clones, shared]:
        place.ok("sync")
    log = events_of(shared.remote, "todo")
    for kind in ("claimed", "verified"):
        assert Counter(
            e["task"] for e in log if e["type"] == kind and "rejected" not in e
        ) == dict.fromkeys(needs, 1)
    assert (
        sorted(finished)
        == sorted(needs)
        == shared.remote.git("ls-tree", "--name-only", "main:done").split()
    )
    assert shared.ok("status")["counts"]["landed"] == TASKS
    assert len({clone.rev("refs/decapod/todo") for clone in clones}) == 1
    shared.ok("fsck")
    lost = sum(e["type"] == "claimed" and "rejected" in e for e in log)
    runs = sum(e["type"] == "attested" for e in events_of(shared.remote, "proofs"))
    shares = sorted(
        Counter(e["holder"] for e in log if e["type"] == "claimed" and "rejected" not in e).values()
    )
    print(
        f"\nfleet: {TASKS} tasks, {sum(map(len, needs.values()))} dependencies, "
        f"{seconds:.0f} s, none done twice"
    )
    print(
        f"fleet: {lost} claims lost a race; {runs} gate runs; "
        f"{shares[0]} to {shares[-1]} tasks an agent"
    )
