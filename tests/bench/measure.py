"""Timing whole processes, and printing the figures."""

import json
import random
import statistics
import subprocess
import sys
import time
from collections import defaultdict

# A child starts with its parent's peak memory, so a small parent has to measure it.
_PEAK = """import os, sys
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
print(os.wait4(child, 0)[2].ru_maxrss, file=sys.stderr)"""
# In the answer to an operation, to MCP's greeting, and to its ping.
_SIGNS_OF_SUCCESS = ('"success":true', '"serverInfo"', '"result":{}')


def milliseconds(cwd, *argv):
    began = time.perf_counter()
    done = subprocess.run(
        list(map(str, argv)), cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True
    )
    elapsed = (time.perf_counter() - began) * 1000
    assert done.returncode == 0, (argv, done.stdout[-2000:], done.stderr[-2000:])
    return elapsed


def megabytes(cwd, *argv):
    done = subprocess.run(
        [sys.executable, "-S", "-c", _PEAK, *map(str, argv)],
        cwd=cwd,
        capture_output=True,
        check=True,
    )
    return int(done.stderr.split()[-1]) / 1024


class Server:
    """A process that answers a line with a line."""

    def __init__(self, cwd, *argv):
        self.process = subprocess.Popen(
            argv, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def tell(self, message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def milliseconds(self, message):
        began = time.perf_counter()
        self.tell(message)
        answer = self.process.stdout.readline()
        elapsed = (time.perf_counter() - began) * 1000
        assert any(sign in answer for sign in _SIGNS_OF_SUCCESS), answer
        return elapsed


def marked(text, missed):
    if missed:
        return f"{text} **miss**"
    return text


def against(value, limit, unit="x", digits=2):
    return marked(f"{value:.{digits}f}{unit}", value > limit)


def table(heading, rows):
    print()
    for row in [heading, ["---"] * len(heading), *rows]:
        print(f"| {' | '.join(row)} |")


def medians(cases, floor, rounds, slow):
    """Time the `cases`, which give milliseconds. Those named in `slow` run in every fifth round.

    Each round runs the cases in a shuffled order, and a first round only warms up. A shared
    machine changes speed from one second to the next, by more than the targets allow. So each
    sample is divided by the `floor` case's time just before and after it, and the median of that
    is given at the median floor.
    """
    shares = defaultdict(list)
    floors = [cases[floor]()]
    chance = random.Random(1)
    for number in range(rounds + 1):
        print(f"Round {number} of {rounds}", file=sys.stderr, flush=True)
        due = [key for key in cases if key != floor and (key[0] not in slow or number % 5 == 1)]
        for key in chance.sample(due, len(due)):
            elapsed = cases[key]()
            floors.append(cases[floor]())
            if number:
                shares[key].append(elapsed / statistics.mean(floors[-2:]))
    usual = statistics.median(floors)
    return {floor: usual} | {key: statistics.median(found) * usual for key, found in shares.items()}
