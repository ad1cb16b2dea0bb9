"""`make bench ONLY=comments`: time 1,000 comments on one task, sent to one `rpc --stdin`."""

import random
import statistics

import cases
import install
import stores
from measure import Server, milliseconds, table
from stores import call, run

COMMENTS = 1000
PLACES = {"The first": 1, "The 500th": 500, "The 1,000th": 1000}
# A single write is too noisy to stand for its place.
NEIGHBOURS = 21
WORDS_IN_A_COMMENT = 20
MOST_ON_A_SHORT_TASK = 25


def _texts():
    """Words of our own manual, so that they compress as prose does."""
    words = (install.ROOT / "docs/architecture.md").read_text().split()
    chance = random.Random(1)
    return [" ".join(chance.choices(words, k=WORDS_IN_A_COMMENT)) for _ in range(COMMENTS)]


def _around(times, place):
    start = min(max(place - 1 - NEIGHBOURS // 2, 0), len(times) - NEIGHBOURS)
    return statistics.median(times[start : start + NEIGHBOURS])


def _comment(task, text):
    return {"op": "todo.comment", "params": {"id": task, "text": text}}


def _project(path):
    stores.project(path)
    run(path, "git", "config", "gc.autoDetach", "false")
    call(path, "init", "--gate", "tests=true", "--commit")
    return path


def _add(path):
    return call(path, "todo", "add", "A discussion")["task"]["id"]


def _timed(path, other_path):
    """The times of the comments, those of the same on short tasks elsewhere, and the floor."""
    times, beside, floors = [], [], []
    long_task = _add(path)
    server = Server(path, "git-decapod", "rpc", "--stdin")
    other = Server(other_path, "git-decapod", "rpc", "--stdin")
    with server.process, other.process:
        for number, text in enumerate(_texts()):
            if number % MOST_ON_A_SHORT_TASK == 0:
                floors.append(milliseconds(path, "python", "-c", cases.READ_FLOOR))
                short_task = _add(other_path)
            times.append(server.milliseconds(_comment(long_task, text)))
            beside.append(other.milliseconds(_comment(short_task, text)))
    assert len(call(path, "todo", "show", long_task)["task"]["comments"]) == COMMENTS
    return times, beside, statistics.median(floors)


def report():
    """Measure the `git-decapod` and `python` that are first on the PATH, and print a table.

    Each comment is followed by one on a short task in another repository, which shows the growth
    whatever the machine's speed is just then.
    """
    folder = install.fresh_folder("comments")
    times, beside, floor = _timed(_project(folder / "long"), _project(folder / "short"))
    growth = [time / other for time, other in zip(times, beside, strict=True)]
    rows = []
    for name, place in PLACES.items():
        time = _around(times, place)
        share = f"{time / floor:.2f}x"
        rows.append([name, f"{time:.1f} ms", share, f"{_around(growth, place):.2f}x"])
    total = sum(times)
    rows.append(
        [
            "All 1,000",
            f"{total / 1000:.1f} s",
            f"{total / floor:.0f}x",
            f"{total / sum(beside):.2f}x",
        ]
    )
    table(["Comments on one task, by rpc", "Time", "Of the read floor", "Over a short task"], rows)


def main():
    python = install.package(install.ROOT, "venv")
    install.private_home()
    with install.on_path(python):
        report()


if __name__ == "__main__":
    main()
