"""`make bench ONLY=targets`: the reads and the commit hook, at 10,000 tasks and 10,000 nodes."""

import math
import os
from functools import partial

import cases
import install
import stores
from cases import MIDDLE
from measure import against, medians, milliseconds, table
from stores import GRAPH, run

ROUNDS = int(os.environ.get("BENCH_ROUNDS", 25))
FLOOR = ("read floor", "")
NO_HOOK = ("commit, no hook", "")
# The heading, the case, and the most that it may take, in read floors.
ROWS = [
    ("`todo show`", ("todo show", MIDDLE), 1.25),
    ("`todo ready`", ("todo ready", MIDDLE), 1.25),
    ("`todo search`", ("todo search", MIDDLE), 1.25),
    ("`status`", ("status", MIDDLE), 1.4),
    ("`context`", ("context", MIDDLE), 1.4),
    ("`agent.init`", ("agent.init", MIDDLE), 1.4),
    ("`context`, 10,000 nodes", ("context", GRAPH), 1.5),
    ("`agent.init`, 10,000 nodes", ("agent.init", GRAPH), 1.5),
    ("A read by RPC", ("rpc read", MIDDLE), 0.04),
    ("A read by MCP", ("MCP read", MIDDLE), 0.04),
    ("A ping by MCP, which the SDK answers alone", ("MCP ping", MIDDLE), None),
    ("A read by the API", ("API read", MIDDLE), 0.04),
    ("Added to a commit by our hook", ("commit", MIDDLE), 0.75),
    ("The same, when it needs the full check", ("commit, checked in full", MIDDLE), 1.4),
    ("First `todo ready` in a fresh clone", ("first query", MIDDLE), 15),
    ("First `todo search` in a fresh clone", ("first search", MIDDLE), 10),
]


def report(ms):
    rows = []
    for heading, case, most in ROWS:
        time = ms[case]
        if case[0].startswith("commit"):
            time -= ms[NO_HOOK]
        share = time / ms[FLOOR]
        digits = 3 if share < 0.1 else 2
        shown = against(share, most or math.inf, digits=digits)
        rows.append([heading, f"{time:.1f} ms", shown, f"{most}x" if most else ""])
    table(["At 10,000 tasks", "Time", "Of the read floor", "Target"], rows)


def main():
    python = install.package(install.ROOT, "venv")
    install.private_home()
    with install.on_path(python):
        tasks, graph = (stores.build(install.FOLDER / "stores", name) for name in (MIDDLE, GRAPH))
        work = install.fresh_folder("work")
        every, _, _ = cases.of_store(work / "tasks", MIDDLE, tasks)
        every |= cases.of_graph(work / "graph", graph)
        timed = {case: every[case] for _, case, _ in ROWS}
        timed[FLOOR] = partial(milliseconds, work, python, "-c", cases.READ_FLOOR)
        timed[NO_HOOK] = partial(cases.commit, stores.project(work / "no hook"))
        ms = medians(timed, FLOOR, ROUNDS, cases.SLOW)
        print(f"Read floor {ms[FLOOR]:.0f} ms; {run(work, 'git', 'version')}; {ROUNDS} rounds.")
    report(ms)


if __name__ == "__main__":
    main()
