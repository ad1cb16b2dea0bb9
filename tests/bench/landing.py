"""`make bench ONLY=landing`: count the gate's runs, and time it all, when many land at once."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import fleets
import install
from measure import marked, table
from stores import call, run

LANDERS = [int(number) for number in os.environ.get("BENCH_LANDERS", "8,32,128").split(",")]
GATE_SECONDS = 1
# It takes its time, and is counted, only once the landers have begun.
_GATE = """\
if test -e {runs}; then echo >> {runs}; sleep {seconds}; fi
! test -e left || ! test -e right
"""
_POLICY = '[[gate]]\nname = "tests"\nrun = "sh gate.sh"\n'


class Measured(NamedTuple):
    runs: int
    landed: int
    batches: int
    seconds: float


def _project(folder):
    path = folder / "project"
    (path / ".decapod").mkdir(parents=True)
    (path / "gate.sh").write_text(_GATE.format(runs=folder / "runs", seconds=GATE_SECONDS))
    run(path, "git", "init", "--quiet")
    run(path, "git", "add", "gate.sh")
    run(path, "git", "commit", "--quiet", "-m", "Begin")
    (path / ".decapod/config.toml").write_text(_POLICY)
    call(path, "init", "--commit")
    return path


def _clones(project, number):
    home = project.with_name("home.git")
    run(project, "git", "clone", "--quiet", "--bare", project, home)
    clones = [project.with_name(f"clone{one}") for one in range(number)]
    for clone in clones:
        run(project, "git", "clone", "--quiet", home, clone)
        call(clone, "init")
        call(clone, "sync")
    return clones


def _verified(clone, name):
    task = call(clone, "todo", "add", name)["task"]["id"]
    workspace = Path(call(clone, "start", task, "--agent", name)["workspace"]["path"])
    (workspace / name).write_text(name)
    call(workspace, "workspace", "commit")
    call(workspace, "done")
    return workspace


def _land_at_once(folder, workspaces, flags):
    runs = folder / "runs"
    runs.touch()
    argv = ["git-decapod", "land", "--json", *flags]
    began = time.perf_counter()
    landers = [subprocess.Popen(argv, cwd=one, stdout=subprocess.PIPE) for one in workspaces]
    answers = [json.loads(lander.communicate()[0]) for lander in landers]
    seconds = time.perf_counter() - began
    assert not any(answer["error"] for answer in answers), answers
    tips = [answer["result"]["commit"] for answer in answers if answer["success"]]
    return Measured(runs.read_text().count("\n"), len(tips), len(set(tips)), seconds)


def measure(label, names, clones=0):
    folder = install.fresh_folder(f"work/landing-{label}")
    places = [_project(folder)]
    flags = []
    if clones:
        places = _clones(places[0], clones)
        flags = ["--push"]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        homes = [places[number % len(places)] for number in range(len(names))]
        workspaces = list(pool.map(_verified, homes, names))
    return _land_at_once(folder, workspaces, flags)


def _row(name, measured, to_land, most_runs=None):
    is_missed = measured.landed != to_land or (most_runs and measured.runs > most_runs)
    return [
        name,
        marked(str(measured.runs), is_missed),
        str(most_runs or ""),
        str(measured.landed),
        str(measured.batches),
        f"{measured.seconds:.1f} s",
        f"{measured.batches * GATE_SECONDS} s",
    ]


def _agents(number):
    return [f"agent{one}" for one in range(number)]


def report():
    alone = {number: measure(number, _agents(number)) for number in LANDERS}
    rows = []
    for number, measured in alone.items():
        rows.append(_row(f"{number} in one clone", measured, number, {8: 3}.get(number)))
    clashing = measure("clash", ["a", "b", "left", "c", "d", "right", "e", "f"])
    rows.append(_row("8, two of which pass apart and fail together", clashing, 7, 9))
    apart = measure("clones", _agents(6), clones=3)
    rows.append(_row("2 in each of 3 clones, with `--push`", apart, 6, 6))
    heading = ["Landing at once, gate of 1 s", "Runs", "Target", "Landed", "Batches", "Time"]
    table([*heading, "Ideal"], rows)

    largest = alone[max(alone)]
    per_change = (largest.seconds - largest.runs * GATE_SECONDS) / largest.landed
    print(f"\nA landing costs {per_change:.2f} s besides the gate, which the simulation assumes.")
    fleets.report(per_change)


def main():
    python = install.package(install.ROOT, "venv")
    install.private_home()
    with install.on_path(python):
        report()


if __name__ == "__main__":
    main()
