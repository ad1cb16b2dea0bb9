"""`make bench ONLY=desk`: time `review`, `why` and `proof audit` in a project with a long past."""

import os
import shutil
from functools import partial

import cases
import install
import trunk_store
from install import FOLDER
from measure import against, medians, milliseconds, table
from stores import call, run

ROUNDS = int(os.environ.get("BENCH_ROUNDS", 25))
STORE = "long trunk"
AUDITED = 1000
AUDIT = f"`proof audit` of {AUDITED:,} commits"
MOST_FLOORS = 3
MOST_AUDIT_SECONDS = 2


def _commands(path):
    """Each is tried once here, so that what is timed is known to give the whole answer."""
    waiting = call(path, "review")["tasks"]
    assert len(waiting) == trunk_store.WAITING
    assert call(path, "review", waiting[0]["id"])["diff"]
    file = trunk_store.file_of(500)
    newest = len((path / file).read_text().splitlines())
    for line in (1, newest):
        assert call(path, "why", f"{file}:{line}")["task"]["landed"]
    assert call(path, "why", "by_hand.py:1")["task"] is None
    audit = ["proof", "audit", f"main~{AUDITED}..main"]
    counts = call(path, *audit)["counts"]
    assert counts["proven"] + counts["branch_proven"] == AUDITED
    return {
        "`review`": ["review"],
        "`review ID`": ["review", waiting[0]["id"]],
        "`why`, a line 500 commits old": ["why", f"{file}:{newest}"],
        "`why`, a line 9,500 commits old": ["why", f"{file}:1"],
        "`why`, a line that no task made": ["why", "by_hand.py:1"],
        "`status`": ["status"],
        AUDIT: audit,
    }


def timed(folder):
    """The clone shares its ledger, so a command that fetches does so here too."""
    folder.mkdir()
    home = shutil.copytree(trunk_store.build(FOLDER / "stores"), folder / "home.git")
    path = cases.clone(home, folder / "clone", shared=True)
    return {
        (work, STORE): partial(milliseconds, path, "git-decapod", *args)
        for work, args in _commands(path).items()
    }


def report(ms):
    floor = ms["read floor", ""]
    rows = []
    for (work, store), time in sorted(ms.items()):
        if store == STORE and work != AUDIT:
            share = against(time / floor, MOST_FLOORS)
            rows.append([work, f"{time:.0f} ms", share, f"{MOST_FLOORS}x"])
    audit = ms[AUDIT, STORE]
    seconds = against(audit / 1000, MOST_AUDIT_SECONDS, " s")
    rows.append([AUDIT, seconds, f"{audit / floor:.2f}x", f"{MOST_AUDIT_SECONDS} s"])
    table(["At 10,000 tasks and 10,000 commits", "Time", "Of the read floor", "Target"], rows)


def main():
    python = install.package(install.ROOT, "venv")
    install.private_home()
    with install.on_path(python):
        work = install.fresh_folder("work")
        floor = ("read floor", "")
        every = timed(work / "desk")
        every[floor] = partial(milliseconds, work, python, "-c", cases.READ_FLOOR)
        ms = medians(every, floor, ROUNDS, ())
        print(f"Read floor {ms[floor]:.0f} ms; {run(work, 'git', 'version')}; {ROUNDS} rounds.")
    report(ms)


if __name__ == "__main__":
    main()
