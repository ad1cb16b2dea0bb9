"""Seeded random histories over three clones whose clocks disagree."""

import os
import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from support import tool
from support.clocks import shifted
from support.forging import events_of

SEEDS = range(int(os.environ.get("CONVERGENCE_SEEDS", 4)))
STEPS = 45
SKEW_SECONDS = (-86400, 0, 5000)


class Clone:
    def __init__(self, place, skew):
        self.place, self.skew, self.name = place, skew, place.path.name
        self.url = place.git("remote", "get-url", "origin")

    def call(self, *args):
        result = tool.forked(
            ["--json", "--agent", self.name, *args], self.place.path, {}, before=shifted(self.skew)
        )
        assert result.envelope and result.status in (0, 1, 2), result.output
        return result

    def set_online(self, online):
        self.place.git("remote", "set-url", "origin", self.url if online else "/nonexistent")

    def sync(self):
        self.set_online(True)
        assert self.call("sync").status == 0

    def log(self):
        return events_of(self.place, "todo")


def random_command(chance, tasks, number):
    task, other = chance.choice(tasks), chance.choice(tasks)
    return chance.choice(
        [
            [
                "add",
                f"Task {number}",
                *chance.choice([[], ["--depends-on", task], ["--parent", task]]),
            ],
            ["edit", task, "--title", f"Title {number}"],
            ["edit", task, "--priority", chance.choice(["low", "high"]), "--tags", f"tag{number}"],
            ["edit", task, chance.choice(["--depends-on", "--parent"]), other],
            ["comment", task, f"Comment {number}"],
            ["claim", task],
            ["claim", task],
            ["claim", "--next"],
            ["release", task],
            ["handoff", task, "--to", f"clone{chance.randrange(3)}", "--summary", "Yours"],
            ["close", task, "--reason", "Moot"],
            ["reopen", task],
            ["escalate", task, "--reason", "Stuck"],
        ]
    )


def index_rows(place):
    place.ok("todo", "list")
    with closing(sqlite3.connect(place / ".git/decapod/cache/todo.sqlite")) as db:
        return [
            db.execute(f"SELECT * FROM {table} ORDER BY 1, 2").fetchall()
            for table in ("tasks", "needs", "tags")
        ]


@pytest.mark.parametrize("seed", SEEDS)
def test_clones_converge_lose_nothing_and_never_overturn_home(shared, tmp_path, seed):
    chance, tasks = random.Random(seed), [shared.add() for _ in range(3)]
    shared.ok("sync")
    clones = [
        Clone(shared.clone(f"clone{number}"), skew) for number, skew in enumerate(SKEW_SECONDS)
    ]
    acknowledged, published, granted = set(), [], set()
    for number in range(STEPS):
        clone, roll = chance.choice(clones), chance.random()
        if roll < 0.15:
            clone.sync()
        elif roll < 0.3:
            clone.set_online(False)
        elif roll < 0.38:
            assert clone.call("sync", "--remote", str(tmp_path / "peers.bundle")).status == 0
        else:
            args = random_command(chance, tasks, number)
            result = clone.call("todo", *args)
            if result.status == 0 and args[0] == "add":
                tasks.append(result["task"]["id"])
            if result.status == 0 and args[0] == "claim" and not result["provisional"]:
                granted.add(result["task"]["claim"]["id"])
        acknowledged |= {event["id"] for event in clone.log()}
        at_home = events_of(shared.remote, "todo")
        assert at_home[: len(published)] == published, (
            "home's log, verdicts included, only ever grows"
        )
        published = at_home

    for clone in clones * 2:
        clone.sync()
    final = events_of(shared.remote, "todo")
    assert final[: len(published)] == published
    assert {clone.place.rev("refs/decapod/todo") for clone in clones} == {
        shared.remote.rev("refs/decapod/todo")
    }
    times = Counter(event["id"] for event in final)
    assert acknowledged <= times.keys() and set(times.values()) == {1}
    assert granted <= {event["id"] for event in final if "rejected" not in event}
    for clone in clones:
        caught_up = index_rows(clone.place)
        clone.place.ok("cache", "rebuild")
        assert index_rows(clone.place) == caught_up
    clones[0].place.ok("fsck")
