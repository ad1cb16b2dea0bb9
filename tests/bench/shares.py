"""`make bench ONLY=shares`: where a short command's time goes, by Python's `-X importtime`."""

import os
import re
import shutil
import statistics
import subprocess
from collections import Counter, defaultdict

import cases
import install
import stores
from cases import MIDDLE, READ_FLOOR
from measure import milliseconds, table
from stores import call, run

ROUNDS = int(os.environ.get("BENCH_ROUNDS", 25))
FLOORS, OTHERS, OURS, REST = PARTS = (
    "Python, and libraries of the floor",
    "Other libraries",
    "Our modules",
    "git, SQLite and our code",
)


def _imports(cwd, python, *args):
    """Module -> the milliseconds that it took, without those that it imports."""
    argv = [python, "-X", "importtime", *args]
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True, check=True)
    rows = re.findall(r"(?m)^import time: +(\d+) \| +\d+ \| +(\S+)", done.stderr)
    return {name: int(microseconds) / 1000 for microseconds, name in rows}


def _git_processes(cwd, python, *args):
    trace = install.FOLDER / "trace"
    trace.write_text("")
    run(cwd, "env", f"GIT_TRACE2_EVENT={trace}", python, *args)
    return trace.read_text().count('"event":"start"')


def _sample(cwd, python, args, of_the_floor):
    """Each part, in read floors."""
    at_start = _imports(cwd, python, "-c", "pass")
    parts = Counter({FLOORS: milliseconds(cwd, python, "-c", "import os; os._exit(0)")})
    floor = milliseconds(cwd, python, "-c", READ_FLOOR)
    whole = milliseconds(cwd, python, *args)
    for name, time in _imports(cwd, python, *args).items():
        if name.startswith("decapod_git"):
            parts[OURS] += time
        elif name not in of_the_floor:
            parts[OTHERS] += time
        elif name not in at_start:
            parts[FLOORS] += time
    parts[REST] = whole - parts.total()
    return {part: time / floor for part, time in parts.items()}


def _row(heading, cwd, python, args):
    of_the_floor = _imports(cwd, python, "-c", READ_FLOOR)
    samples = defaultdict(list)
    for _ in range(ROUNDS):
        for part, share in _sample(cwd, python, args, of_the_floor).items():
            samples[part].append(share)
    modules = [name for name in _imports(cwd, python, *args) if name.startswith("decapod_git")]
    shares = [f"{statistics.median(samples[part]):.2f}" for part in PARTS]
    return [heading, *shares, str(len(modules)), str(_git_processes(cwd, python, *args))]


def main():
    python = install.package(install.ROOT, "venv")
    install.private_home()
    with install.on_path(python):
        bare = stores.build(install.FOLDER / "stores", MIDDLE)
        path = cases.clone(bare, install.fresh_folder("work") / "clone")
        workspace = path / call(path, "start")["workspace"]["path"]
        cases.stage(workspace, call_of="evaluate")
        reads, _ = cases.commands(call(path, "todo", "ready")["tasks"][0]["id"])
        program = shutil.which("git-decapod")
        names = ("todo show", "context", "status", "agent.init")
        rows = [_row(f"`{name}`", path, python, [program, *reads[name]]) for name in names]
        hook = ["-m", "decapod_git.frontends.githooks", "pre-commit", "--keep-ticket"]
        rows.append(_row("A commit's full check", workspace, python, hook))
    table(["In read floors", *PARTS, "Modules of ours", "git processes"], rows)


if __name__ == "__main__":
    main()
