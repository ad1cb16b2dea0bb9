"""`make bench AGAINST=COMMIT`: time the working tree beside another commit, in the same run."""

import math
import os
import random
import statistics
import subprocess
import sys
import time
from collections import defaultdict

import cases
import install
import stores
from cases import MIDDLE
from measure import table

ROUNDS = int(os.environ.get("BENCH_ROUNDS", 25))
SECONDS = int(os.environ.get("BENCH_SECONDS", 180))  # No round begins after this.
SIDES = ("ours", "theirs")
LEFT_OUT = ("push, no hook",)
CHANCE_OF_FALSE_ALARM = 0.002  # For each row, of which there are about thirty.
TOLERATED = 1.03


def cases_of(folder, tasks, graph):
    """Each side works in clones of its own, whose hooks and indexes it made itself."""
    folder.mkdir()
    timed, path, _ = cases.of_store(
        folder / "tasks", MIDDLE, tasks, with_slow=False, with_api=False
    )
    timed["done", MIDDLE] = cases.done(path)
    timed |= cases.of_graph(folder / "graph", graph)
    return {key: case for key, case in timed.items() if key[0] not in LEFT_OUT}


def pairs_of_samples(timed, pythons):
    """Case -> a {side: milliseconds} for each round. A first round only warms up.

    The two samples of a pair are taken one after the other, and the sides take turns to go first.
    """
    pairs = defaultdict(list)
    chance = random.Random(1)
    keys = list(timed["ours"])
    deadline = time.monotonic() + SECONDS
    sides = list(SIDES)
    for number in range(ROUNDS + 1):
        print(f"Round {number} of {ROUNDS}", file=sys.stderr, flush=True)
        sides.reverse()
        for key in chance.sample(keys, len(keys)):
            pair = {}
            for side in sides:
                with install.on_path(pythons[side]):
                    pair[side] = timed[side][key]()
            if number:
                pairs[key].append(pair)
        if number and time.monotonic() > deadline:
            break
    return {key: pairs[key] for key in keys}


def range_of_median(ratios):
    """Where the true median lies, by the sign test. None if there are too few to say."""
    ordered = sorted(ratios)
    count = len(ordered)
    found = None
    outside = 0
    for rank in range(count // 2):
        outside += 2 * math.comb(count, rank) / 2**count
        if outside > CHANCE_OF_FALSE_ALARM:
            break
        found = ordered[rank], ordered[-1 - rank]
    return found


def verdict(ratios):
    bounds = range_of_median(ratios)
    if bounds is None:
        return "too few rounds"
    low, high = bounds
    text = f"{low:.2f} to {high:.2f}"
    if low > TOLERATED:
        return f"{text} **slower**"
    return text


def row(key, pairs):
    work, store = key
    size = "10,000 tasks" if store == MIDDLE else "10,000 nodes"
    times = [statistics.median(pair[side] for pair in pairs) for side in SIDES]
    ratios = [pair["ours"] / pair["theirs"] for pair in pairs]
    shown = [f"{one:.1f} ms" for one in times]
    return [work, size, *shown, f"{statistics.median(ratios):.2f}", verdict(ratios)]


def main(name):
    try:
        commit = stores.run(install.ROOT, "git", "rev-parse", "--verify", f"{name}^{{commit}}")
    except subprocess.CalledProcessError:
        sys.exit(f"AGAINST={name} is not a commit of this repository.")
    pythons = {
        "ours": install.package(install.ROOT, "venv"),
        "theirs": install.package(install.export(commit), "venv-against"),
    }
    install.private_home()
    with install.on_path(pythons["ours"]):
        bare = [stores.build(install.FOLDER / "stores", one) for one in (MIDDLE, stores.GRAPH)]
    work = install.fresh_folder("work")
    timed = {}
    for side in SIDES:
        with install.on_path(pythons[side]):
            timed[side] = cases_of(work / side, *bare)

    pairs = pairs_of_samples(timed, pythons)
    print(f"The working tree against {commit[:7]}; {len(pairs['done', MIDDLE])} rounds.")
    heading = ["Work", "Store", "Ours", "Theirs", "Ours over theirs", "Within noise"]
    table(heading, [row(key, found) for key, found in pairs.items()])


if __name__ == "__main__":
    main(sys.argv[1])
