"""A project with a past: 10,000 tasks, and a trunk of 10,000 commits that nearly all of them made.

Of ten tasks, six landed by fast-forward, one by a merge that `land` proved, and three by a squash
on a forge, which left none of their own commits.
"""

import os
import random
from pathlib import Path
from typing import NamedTuple

import stores
from msgspec.structs import replace
from stores import call, run

from decapod_git.git import commit_log
from decapod_git.git.repo import Repo
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.proof import lookup
from decapod_git.subsystems.proof.stream import PROOFS, Attested, Summarised
from decapod_git.subsystems.todo import events
from decapod_git.subsystems.todo.model import Attempt, Citation, Work, id_from
from decapod_git.subsystems.todo.stream import TODO

TASKS = COMMITS = 10_000
WAITING = 30  # verified and published, but not landed
_FILES = 1000
_TASKS_A_TRANSACTION = 500
_ROUTES = ["forward"] * 6 + ["merge"] + ["squash"] * 3


class Planned(NamedTuple):
    """The marks that `git fast-import` knows a task's commits by."""

    route: str
    base: str
    work: str
    landing: str | None


def file_of(number):
    """The file that the task with this number adds a line to."""
    return f"lib/{number % 20}/module_{number % _FILES}.py"


class _Script:
    """The input of `git fast-import`."""

    def __init__(self):
        self.parts = []
        self.contents = {}

    def commit(self, ref, parents, files):
        mark = len(self.parts) + 1
        lines = [f"commit {ref}", f"mark :{mark}"]
        lines.append(f"committer Bench <bench@example.test> {1_700_000_000 + mark} +0000")
        lines += ["data <<END", f"Change {mark}", "END", f"from {parents[0]}"]
        lines += [f"merge {parent}" for parent in parents[1:]]
        for path, content in files.items():
            lines += [f"M 100644 inline {path}", f"data {len(content)}", content]
        self.parts.append("\n".join(lines) + "\n")
        return f":{mark}"

    def line_added(self, number):
        path = file_of(number)
        self.contents[path] = self.contents.get(path, "") + f"value_{number} = {number}\n"
        return {path: self.contents[path]}


def _write_commits(path):
    """Gives each task's plan, and the commit that each mark became."""
    script, chance, plans = _Script(), random.Random(1), []
    trunk = [run(path, "git", "rev-parse", "main")]
    for number in range(TASKS):
        files = script.line_added(number)
        route = chance.choice(_ROUTES) if number > 1 else "forward"
        if number >= TASKS - WAITING:
            work = script.commit(f"refs/heads/{_branch(number)}", trunk[-1:], files)
            plans.append(Planned("waiting", trunk[-1], work, None))
        elif route == "forward":
            trunk.append(script.commit("refs/heads/main", trunk[-1:], files))
            plans.append(Planned(route, trunk[-2], trunk[-1], trunk[-1]))
        else:
            work = script.commit("refs/unpublished", trunk[-2:-1], files)
            parents = [trunk[-1], work] if route == "merge" else [trunk[-1]]
            trunk.append(script.commit("refs/heads/main", parents, files))
            plans.append(Planned(route, trunk[-3], work, trunk[-1]))
        if number == 1:
            for _ in range(COMMITS - TASKS + WAITING):
                by_hand = {"by_hand.py": f"version = {len(trunk)}\n"}
                trunk.append(script.commit("refs/heads/main", trunk[-1:], by_hand))
    marks = path / ".git/marks"
    stream = "".join(script.parts)
    run(path, "git", "fast-import", "--quiet", "--force", f"--export-marks={marks}", stdin=stream)
    commits = dict(line.split() for line in marks.read_text().splitlines())
    return plans, commits | {trunk[0]: trunk[0]}


def _branch(number):
    return f"agent/bench/task-{number}"


class _Past:
    """Writes the events that `start`, `done` and `land` would, with a real run as the pattern."""

    def __init__(self, ledger, pattern, plans, commits):
        self.ledger, self.pattern, self.plans = ledger, pattern, plans
        found = {one.id: one for one in commit_log.of(ledger.repo, list(commits.values()))}
        self.commits = {mark: found[oid] for mark, oid in commits.items()}
        self.patch_ids = commit_log.patch_ids(ledger.repo, [self.commits[p.work] for p in plans])
        self.titles = list(stores.tasks(TASKS))
        self.citations, self.ids = {}, {}

    def _attest(self, transaction, commit):
        passed = replace(self.pattern, commit=commit.id, tree=commit.tree, tested=commit.tree)
        attestation = transaction.emit(Attested(passed))
        return Citation(passed.gate, passed.definition, commit.tree, attestation)

    def _runs(self, transaction, number):
        plan = self.plans[number]
        self.citations[number] = self._attest(transaction, self.commits[plan.work])
        if plan.route == "merge":
            self._attest(transaction, self.commits[plan.landing])

    def _task(self, transaction, number):
        plan = self.plans[number]
        commit, base = self.commits[plan.work], self.commits[plan.base].id
        task = self.ids[number] = id_from(transaction.emit(events.Added(*self.titles[number][:2])))
        attempt = Attempt(_branch(number), base)
        claim = transaction.emit(events.Claimed(task, f"agent-{number % 8}", 3600, attempt=attempt))
        work = Work(commit.id, commit.tree, base, self.patch_ids[commit.id])
        done = transaction.emit(events.Done(task, claim, work))
        transaction.emit(events.Verified(task, claim, done, [], [self.citations[number]]))
        if plan.landing:
            transaction.emit(events.Landed(task, commit.id, self.commits[plan.landing].id))

    def _notes(self, transaction, number):
        plan, task = self.plans[number], self.ids[number]
        work = self.commits[plan.work]
        is_landing = plan.route == "forward"
        transaction.emit(Summarised(work.id, "Proven\n", work.parent, task, is_landing))
        if plan.route == "merge":
            merge = self.commits[plan.landing]
            transaction.emit(Summarised(merge.id, "Proven\n", merge.parent, task, True))

    def write(self):
        for stream, step in ((PROOFS, self._runs), (TODO, self._task), (PROOFS, self._notes)):
            for start in range(0, TASKS, _TASKS_A_TRANSACTION):

                def emit(transaction, step=step, start=start):
                    for number in range(start, start + _TASKS_A_TRANSACTION):
                        step(transaction, number)

                self.ledger.write(stream, "bench", emit)


def _write_past(path):
    tree = call(path, "proof", "run")["tree"]
    plans, commits = _write_commits(path)
    run(path, "git", "reset", "--quiet", "--hard")
    ledger = Ledger(Repo(path))
    pattern = lookup.attestations(ledger, tree)[-1].run
    real_fsync, os.fsync = os.fsync, lambda _: None
    _Past(ledger, pattern, plans, commits).write()
    os.fsync = real_fsync
    ledger.repo.close()


def build(folder: Path):
    return stores.build(folder, "trunk", _write_past)
