"""Replay git histories as tasks, and print their grades, stops and cost.

A history is anything that `git clone` takes. Its kinds are read from kinds/NAME.tsv beside this
file, or from --kinds; a commit that is not listed there gets no kind.
"""

import argparse
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from playing import Stage

FOR_A_PERSON = ("guarded file", "pinned tests")
LONG_SUITE_SECONDS = 5


def read_labels(path):
    """The first 12 digits of a commit -> its kind, and whether it came with a test."""
    labels = {}
    if not path.exists():
        return labels
    for line in path.read_text(encoding="utf-8-sig").lower().splitlines():
        if words := line.partition("#")[0].split():
            labels[words[0][:12]] = (words[1], words[2:] == ["tested"])
    return labels


def row(played):
    cost = f"{played.done_seconds:5.1f} s"
    if played.suite_seconds:
        cost += f" for a suite of {played.suite_seconds:4.1f} s"
    line = f"{played.commit}  {played.kind or '-':<8}  {played.grade or '-':<16}  {cost}"
    if played.stop:
        line += f"  stopped: {played.stop}"
    if played.emptied:
        line += f"  emptied: {', '.join(played.emptied)}"
    return line


def tally(values):
    return ", ".join(f"{number} {name}" for name, number in Counter(values).most_common()) or "none"


def median_cost(plays):
    ratios = [played.done_seconds / played.suite_seconds for played in plays]
    if not ratios:
        return "no such commit"
    return f"{statistics.median(ratios):.2f} over {len(ratios)} commits"


def cost_lines(plays):
    timed = [played for played in plays if played.suite_seconds]
    long = [played for played in timed if played.suite_seconds >= LONG_SUITE_SECONDS]
    lines = []
    for name, group in (("any suite", timed), (f"suites of {LONG_SUITE_SECONDS} s or more", long)):
        changed = median_cost([played for played in group if played.changes_tests])
        unchanged = median_cost([played for played in group if not played.changes_tests])
        lines.append(f"Median of done over a plain run, {name}:")
        lines.append(f"  tests changed {changed}; unchanged {unchanged}")
    return lines


def summary(plays):
    tested = [played for played in plays if played.is_tested]
    missed = [played for played in tested if played.grade != "demonstrated"]
    emptied = [grade for played in plays for grade in played.emptied]
    stopped = [played for played in plays if played.stop in FOR_A_PERSON]
    return [
        f"Grades: {tally(played.grade or 'not graded' for played in plays)}",
        f"Emptied fixes demonstrated: {emptied.count('demonstrated')} of {len(emptied)}",
        f"Tested fixes and features demonstrated: {len(tested) - len(missed)} of {len(tested)}",
        *(f"  {played.commit}: {played.reason or played.stop}" for played in missed),
        f"Stopped for a person: {len(stopped)} of {len(plays)} ({len(stopped) / len(plays):.0%})",
        f"All stops: {tally(played.stop for played in plays if played.stop)}",
        *cost_lines(plays),
    ]


def replay(history, labels, options):
    plays = []
    with tempfile.TemporaryDirectory() as folder:
        stage = Stage(history, Path(folder))
        for commit in stage.begin(options.last, options.setup, options.timeout):
            kind, is_tested = labels.get(commit[:12], (None, False))
            plays.append(stage.play(commit, kind, is_tested))
            print(row(plays[-1]), flush=True)
    if not plays:
        raise SystemExit(f"{history} has only one commit.")
    return plays


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", nargs="+")
    parser.add_argument("--kinds", type=Path, help="lines of: commit, kind, and perhaps `tested`")
    parser.add_argument("--last", type=int, default=40, help="how many commits (default 40)")
    parser.add_argument("--setup", help="the policy's `setup`, in place of the one that init finds")
    parser.add_argument("--timeout", help="the gate's; an emptied fix may leave an endless loop")
    options = parser.parse_args()
    every_play = []
    for history in options.histories:
        name = Path(history).stem
        if Path(history).exists():
            history = Path(history).resolve()
        print(f"== {name}", flush=True)
        labels = read_labels(options.kinds or Path(__file__).with_name("kinds") / f"{name}.tsv")
        plays = replay(history, labels, options)
        print(*summary(plays), sep="\n", end="\n\n", flush=True)
        every_play += plays
    if len(options.histories) > 1:
        print("== all", *summary(every_play), sep="\n")


if __name__ == "__main__":
    main()
