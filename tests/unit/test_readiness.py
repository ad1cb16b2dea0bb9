"""The index's count of what a task waits for, against a plain statement of the rule."""

import random
import sqlite3
from contextlib import closing

import msgspec
import pytest
from msgspec.structs import replace

from decapod_git.subsystems.todo.index import TASKS
from decapod_git.subsystems.todo.model import Task, path_of

from support.sql_work import counted_steps

IDS = [f"t-{number:012x}" for number in range(8)]


def ancestors(tasks, task):
    while task.parent:
        task = tasks[task.parent]
        yield task


def open_needs(tasks, task):
    return [tasks[other] for other in task.depends_on if not tasks[other].settled]


def waits_for_work_under(tasks, first, parent):
    seen, stack = set(), [first]
    while stack:
        task = stack.pop()
        if task.id in seen:
            continue
        seen.add(task.id)
        for one in [task, *ancestors(tasks, task)]:
            if one.id == parent.id:
                return True
            stack += open_needs(tasks, one)
        stack += [tasks[child] for child in task.children if not tasks[child].settled]
    return False


def is_ready(tasks, task):
    if task.settled or open_needs(tasks, task):
        return False
    if not all(tasks[child].settled for child in task.children):
        return False
    return all(
        parent.settled or waits_for_work_under(tasks, needed, parent)
        for parent in ancestors(tasks, task)
        for needed in open_needs(tasks, parent)
    )


def changed_at_random(tasks, chance):
    """Every edge leads to an earlier id, since the ledger refuses cycles."""
    place = chance.randrange(len(IDS))
    earlier, later = IDS[:place], IDS[place + 1 :]
    change = chance.choice(
        [
            {"state": chance.choice(["draft", "draft", "closed"])},
            {"parent": chance.choice([None, *later])},
            {"depends_on": chance.sample(earlier, min(place, chance.randrange(3)))},
        ]
    )
    tasks = {**tasks, IDS[place]: replace(tasks[IDS[place]], **change)}
    return {
        key: replace(task, children=[child for child in IDS if tasks[child].parent == key])
        for key, task in tasks.items()
    }


@pytest.mark.parametrize("seed", range(8))
def test_the_index_follows_the_rule_and_some_open_task_is_always_ready(seed):
    chance = random.Random(seed)
    indexed, tasks = {}, {key: Task(id=key, title=key) for key in IDS}
    with closing(sqlite3.connect(":memory:")) as db:
        for statement in TASKS.schema:
            db.execute(statement)
        for _ in range(60):
            for _ in range(chance.choice([1, 1, 5])):
                tasks = changed_at_random(tasks, chance)
            changed = [task for task in tasks.values() if indexed.get(task.id) != task]
            chance.shuffle(changed)
            cut = chance.randrange(len(changed) + 1)  # a large change is indexed in batches
            for batch in (changed[:cut], changed[cut:]):
                TASKS.update(db, {path_of(task.id): msgspec.json.encode(task) for task in batch})
            indexed = tasks
            found = db.execute("SELECT id FROM tasks WHERE blockers = 0 AND free_at IS NOT NULL")
            ready = {key for (key,) in found}
            assert ready == {key for key in IDS if is_ready(tasks, tasks[key])}
            assert ready or all(task.settled for task in tasks.values())


def as_files(tasks):
    return {path_of(task.id): msgspec.json.encode(task) for task in tasks}


def updated(db, batches):
    for statement in TASKS.schema:
        db.execute(statement)
    for batch in batches:
        TASKS.update(db, batch)


def contents(db):
    sources = ["tasks", "needs", "names", "holding_back", "tally WHERE number"]
    sources.append("passed_down WHERE task IN (SELECT parent FROM tasks)")
    rows = [set(db.execute(f"SELECT * FROM {source}")) for source in sources]
    return [*rows, set(db.execute("SELECT sql FROM sqlite_master"))]


@pytest.mark.parametrize("seed", range(4))
def test_an_index_built_at_once_is_the_one_that_updates_arrive_at(seed):
    chance = random.Random(seed)
    tasks = {key: Task(id=key, title=key, ref=f"ref of {key}") for key in IDS}
    with closing(sqlite3.connect(":memory:")) as followed:
        updated(followed, [as_files(tasks.values())])
        for _ in range(30):
            tasks = changed_at_random(changed_at_random(tasks, chance), chance)
            TASKS.update(followed, as_files(tasks.values()))
            with closing(sqlite3.connect(":memory:")) as built:
                TASKS.build(built, [as_files([task]) for task in tasks.values()])
                assert contents(built) == contents(followed)


def test_building_at_once_is_less_work():
    tasks = [Task(id=f"t-{number:012x}", title="A task") for number in range(300)]
    steps = []
    for make in (TASKS.build, updated):
        with closing(sqlite3.connect(":memory:")) as db, counted_steps(db) as counter:
            make(db, [as_files(tasks)])
        steps.append(counter.steps)
    assert steps[0] < 0.6 * steps[1]
