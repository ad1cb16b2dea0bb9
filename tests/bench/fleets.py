"""Simulating fleets that are too large, and suites that are too slow, to run for real.

Each agent works for a while, lands, and begins again once it has its answer. A change is at fault
with a fixed chance, and then fails every run that it is in. The queue halves as the real one does.
"""

import heapq
import random
import statistics
from typing import NamedTuple

from measure import table

from decapod_git.commands.landing import batch_size

MEAN_WORK_SECONDS = 30 * 60
CHANGES = 20_000
FAILURE_RATES = (0.01, 0.05, 0.1, 0.2)


class Change(NamedTuple):
    asked_at: float
    is_at_fault: bool


class Outcome(NamedTuple):
    runs_per_change: float
    median_wait: float


class Queue:
    def __init__(self):
        self.waiting = []
        # How many from the head are known to fail together.
        self._known_to_fail = 0
        self._outcomes = ""

    def _fails(self, size):
        return any(change.is_at_fault for change in self.waiting[:size])

    def one_turn(self):
        """Gives the changes that got their answer, the runs, and how many changes were merged."""
        size = merged = len(self.waiting[: batch_size.most_after(self._outcomes)])
        if 0 < self._known_to_fail <= size:
            merged = self._known_to_fail
            size = merged // 2
        runs = 1
        while size > 1 and self._fails(size):
            self._known_to_fail = size
            size //= 2
            runs += 1
        size = max(size, 1)
        outcomes = batch_size.LANDED * size
        if self._fails(size):
            self._known_to_fail = 0
            outcomes = batch_size.FAILED
        self._outcomes = (self._outcomes + outcomes)[-batch_size.REMEMBERED :]
        self._known_to_fail = max(0, self._known_to_fail - size)
        answered, self.waiting = self.waiting[:size], self.waiting[size:]
        return answered, runs, merged


def simulate(agents, gate_seconds, failure_rate, per_change):
    chance = random.Random(1)
    finishing = [chance.expovariate(1 / MEAN_WORK_SECONDS) for _ in range(agents)]
    heapq.heapify(finishing)
    queue = Queue()
    now = 0
    all_runs = 0
    waits = []
    while len(waits) < CHANGES:
        if not queue.waiting:
            now = max(now, finishing[0])
        while finishing and finishing[0] <= now:
            queue.waiting.append(Change(heapq.heappop(finishing), chance.random() < failure_rate))
        answered, runs, merged = queue.one_turn()
        all_runs += runs
        now += runs * gate_seconds + merged * per_change
        for change in answered:
            waits.append(now - change.asked_at)
            heapq.heappush(finishing, now + chance.expovariate(1 / MEAN_WORK_SECONDS))
    return Outcome(all_runs / len(waits), statistics.median(waits))


def report(per_change):
    rows = []
    for minutes in (1, 10):
        for agents in (8, 32, 128, 512):
            row = [f"{minutes} min", str(agents)]
            for rate in FAILURE_RATES:
                outcome = simulate(agents, minutes * 60, rate, per_change)
                row.append(f"{outcome.median_wait / 60:.0f} min, {outcome.runs_per_change:.2f}")
            rows.append(row)
    table(["Gate", "Agents", *(f"{rate:.0%} at fault" for rate in FAILURE_RATES)], rows)
