"""`make bench`: time a fresh install beside its peers, for the tables of docs/performance.md."""

import os
import shutil

import cases
import comments
import desk
import install
import landing
import peers
import stores
import targets
from cases import MIDDLE
from install import FOLDER
from measure import against, marked, medians, megabytes, table
from stores import GRAPH, LONG, run

ROUNDS = int(os.environ.get("BENCH_ROUNDS", 25))
STORES = [*stores.SIZES, LONG]


def against_floors(heading, works):
    rows = [
        [name, f"{time:.1f} ms", against(time / floor, most), f"{most}x"]
        for name, time, floor, most in works
    ]
    table([heading, "Time", "Of its floor", "Target"], rows)


def report(ms, peaks, disk):
    read, write = ms["read floor", ""], ms["write floor", ""]
    git = run(FOLDER, "git", "version")
    print(f"Read floor {read:.0f} ms, write floor {write:.0f} ms; {git}; {ROUNDS} rounds.")
    targets.report(ms)
    report_others(ms)
    report_growth(ms, peaks)
    report_the_rest(ms, peaks, disk)
    desk.report(ms)


def report_others(ms):
    read, write = ms["read floor", ""], ms["write floor", ""]
    _, writes = cases.commands("")
    rows = [(f"`{work}` (write floor)", ms[work, MIDDLE], write, 1.4) for work in writes]
    rows += [
        ("`validate` on a proven tree (write floor)", ms["validate", MIDDLE], write, 2),
        ("A write by RPC", ms["rpc write", MIDDLE], read, 0.4),
        ("A write by MCP", ms["MCP write", MIDDLE], read, 0.4),
        ("Added by pre-push", ms["push", MIDDLE] - ms["push, no hook", MIDDLE], read, 2),
    ]
    against_floors("At 10,000 tasks", rows)

    reads = ("federation show", "federation list", "federation search")
    rows = [(f"`{work}`", ms[work, GRAPH], read, 1.4) for work in reads]
    rows += [
        ("`federation add` (write floor)", ms["federation add", GRAPH], write, 1.4),
        ("Added to a commit by our hook", ms["commit", GRAPH] - ms[targets.NO_HOOK], read, 0.75),
    ]
    against_floors("At 10,000 nodes", rows)


def report_growth(ms, peaks):
    rows = []
    for works, most_memory in zip(cases.commands(""), (60, 80), strict=True):
        for work in works:
            memory = against(peaks[work], most_memory, " MB", 0)
            growth = [ms[work, name] / ms[work, "1,000"] for name in ("100,000", LONG)]
            rows.append([f"`{work}`", memory, *(against(one, 1.2) for one in growth)])
    heading = [
        "Command",
        "Memory at 10,000 (reads 60, writes 80 MB)",
        "100,000 tasks over 1,000 (1.2x)",
        "Long history over 1,000 (1.2x)",
    ]
    table(heading, rows)


def report_the_rest(ms, peaks, disk):
    bare = ms[targets.NO_HOOK]
    first = ms["first query", "100,000"]
    growth = first / ms["first query", MIDDLE]
    small, large = ms["sync", "1,000"], ms["sync", "100,000"]
    rows = [
        [
            "First `todo ready` at 100,000 (linear)",
            f"{first / 1000:.1f} s, {growth:.1f} times that at 10,000",
        ],
        ["Its memory (500 MB)", against(peaks["first query"], 500, " MB", 0)],
        [
            "`init` in a fresh clone at 10,000: fetch, replay and index",
            f"{ms['joining', MIDDLE] / 1000:.1f} s",
        ],
        ["`sync` of 10 events each way at 1,000", f"{small:.0f} ms"],
        ["The same at 100,000 (1.5x)", f"{large:.0f} ms, {against(large / small, 1.5)}"],
        *(
            [f"Packed bytes an event, {name} (2,048)", against(size, 2048, "", 0)]
            for name, size in disk.items()
        ),
    ]
    for name in ("lefthook", "pre-commit"):
        rows.append([f"Added to a commit by {name}", f"{ms[f'commit, {name}', ''] - bare:.0f} ms"])
    for work in ("ready", "show", "add"):
        theirs = ms[f"Backlog.md {work}", ""]
        times = theirs / ms[f"todo {work}", MIDDLE]
        rows.append(
            [
                f"Backlog.md's `{work}` at 10,000 (40 times ours)",
                marked(f"{theirs / 1000:.1f} s, {times:.0f} times ours", times < 40),
            ]
        )
    table(["Measure", "Result"], rows)


def measure_all(python, programs):
    bare = {name: stores.build(FOLDER / "stores", name) for name in (*STORES, GRAPH)}
    work = install.fresh_folder("work")
    timed = cases.of_peers(work, programs, python)
    peaks = {}
    for name in STORES:
        own, path, commands = cases.of_store(work / bare[name].stem, name, bare[name])
        timed |= own
        if name == MIDDLE:
            peaks |= {key: megabytes(path, "git-decapod", *args) for key, args in commands.items()}
    timed |= cases.of_graph(work / "graph", bare[GRAPH])
    timed |= desk.timed(work / "desk")
    shutil.rmtree(work / "100,000/fresh/.git/decapod/cache")
    peaks["first query"] = megabytes(work / "100,000/fresh", "git-decapod", "todo", "ready")
    events = {"100,000": 100_000, LONG: stores.LONG_COMMITS}
    disk = {
        name: sum(file.stat().st_size for file in bare[name].glob("objects/pack/*")) / number
        for name, number in events.items()
    }
    report(medians(timed, ("read floor", ""), ROUNDS, cases.SLOW), peaks, disk)


def main():
    python = install.package(install.ROOT, "venv")
    backlog, lefthook = peers.install(FOLDER / "peers")
    install.private_home()
    with install.on_path(python, lefthook):
        measure_all(python, (backlog, lefthook))
        comments.report()
        landing.report()


if __name__ == "__main__":
    main()
