"""The repositories that are measured. They are built once, and each run works on copies."""

import json
import os
import random
import subprocess
from pathlib import Path

from decapod_git.git.repo import Repo
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.ledger.stream import write_commit
from decapod_git.subsystems.federation.events import Added as NodeAdded
from decapod_git.subsystems.federation.stream import FEDERATION
from decapod_git.subsystems.todo import events
from decapod_git.subsystems.todo.model import id_from
from decapod_git.subsystems.todo.stream import TODO

SIZES = {"1,000": 1000, "10,000": 10_000, "100,000": 100_000}
LONG, LONG_COMMITS, LONG_TASKS = "long history", 20_000, 5000
GRAPH, GRAPH_NODES, GRAPH_TASKS = "large graph", 10_000, 1000
NEEDLE = "zebra"  # in 20 titles of every store
_VOCABULARY = "fix parser cart login cache retry export invoice search upload timeout schema"
_WORDS = _VOCABULARY.split()


def run(cwd, *argv, stdin=None):
    return subprocess.run(
        list(map(str, argv)), cwd=cwd, input=stdin, check=True, capture_output=True, text=True
    ).stdout.strip()


def call(cwd, *args):
    return json.loads(run(cwd, "git-decapod", *args, "--json"))["result"]


def tasks(number):
    """(title, description, priority, the position of what it depends on or None).

    Three in ten depend on another.
    """
    chance = random.Random(1)
    for place in range(number):
        title = " ".join([*chance.sample(_WORDS, 4), str(place)])
        if place % (number // 20) == 0:
            title += f" {NEEDLE}"
        needs = chance.randrange(place) if place and chance.random() < 0.3 else None
        yield title, " ".join(chance.choices(_WORDS, k=20)), chance.randrange(4), needs


def project(path):
    (path / "src").mkdir(parents=True)
    (path / "src/app.py").write_text("print('hello')\n")
    run(path, "git", "init", "--quiet")
    run(path, "git", "add", ".")
    run(path, "git", "commit", "--quiet", "-m", "Begin")
    return path


def _import(path, number):
    with (file := path.with_suffix(".jsonl")).open("w") as lines:
        for place, (title, description, priority, needs) in enumerate(tasks(number)):
            issue = {
                "id": f"b-{place}",
                "title": title,
                "description": description,
                "priority": priority,
            }
            issue["dependencies"] = [] if needs is None else [{"depends_on_id": f"b-{needs}"}]
            print(json.dumps(issue | {"created_at": f"{1_700_000_000 + place}Z"}), file=lines)
    call(path, "import", file)


def _write_history(path):
    """The tool's own commits, an event each, without a process and a flush for every one."""
    ledger, chance, ids, tip = Ledger(Repo(path)), random.Random(1), [], None
    planned, real_fsync, os.fsync = tasks(LONG_TASKS), os.fsync, lambda _: None
    for number in range(LONG_COMMITS):
        transaction = Transaction(TODO, ledger.state_at(TODO, tip), "bench")
        if number % (LONG_COMMITS // LONG_TASKS):
            transaction.emit(
                events.Commented(chance.choice(ids), " ".join(chance.choices(_WORDS, k=10)))
            )
        else:
            title, description, _, needs = next(planned)
            added = events.Added(
                title, description, depends_on=[] if needs is None else [ids[needs]]
            )
            ids.append(id_from(transaction.emit(added)))
        tip = write_commit(ledger.repo, TODO, transaction.state, transaction.entries, "bench")
    os.fsync = real_fsync
    ledger.exclusively(lambda: ledger.move(TODO, tip))
    ledger.repo.close()


def _write_nodes(path):
    """One in ten is a decision with a scope, and one in a hundred forbids something."""

    def emit(transaction):
        for place, (title, body, _, _) in enumerate(tasks(GRAPH_NODES)):
            if place % 10:
                transaction.emit(NodeAdded("lesson", title, body))
                continue
            rule = {"sources": ["cmd:true"], "scope": [f"part{place}/**"]}
            if place % 100 == 0:
                rule["forbid"] = [r"exec\("]
            transaction.emit(NodeAdded("decision", title, body, **rule))

    ledger = Ledger(Repo(path))
    ledger.write(FEDERATION, "bench", emit)
    ledger.repo.close()


def build(folder: Path, name, fill=None):
    """A packed bare repository with the project, 20 decisions, and the tasks that `fill` adds."""
    bare = folder / f"{name.replace(' ', '-')}.git"
    if not bare.exists():
        print(f"Building the store: {name}", flush=True)
        folder.mkdir(exist_ok=True)
        run(folder, "rm", "-rf", "building", "building.git")
        path = project(folder / "building")
        # Or it may still be packing when the next store takes this folder.
        run(path, "git", "config", "gc.autoDetach", "false")
        call(path, "init", "--gate", "tests=true", "--commit")
        if fill:
            fill(path)
        elif name == LONG:
            _write_history(path)
        elif name == GRAPH:
            _import(path, GRAPH_TASKS)
            _write_nodes(path)
        else:
            _import(path, SIZES[name])
        for number in range(20):
            rule = [
                f"--title=Use one {_WORDS[number % 12]} module",
                f"--scope=lib/{number}/**",
                r"--forbid=eval\(",
            ]
            call(path, "federation", "add", "--type", "decision", "--sources", "cmd:true", *rule)
        run(folder, "git", "init", "--quiet", "--bare", "building.git")
        refs = ["refs/heads/*", "refs/decapod/*"]
        run(path, "git", "push", "--quiet", "--no-verify", folder / "building.git", *refs)
        run(folder / "building.git", "git", "gc", "--quiet")
        (folder / "building.git").rename(bare)
    return bare
