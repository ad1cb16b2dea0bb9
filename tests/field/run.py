"""Try `init` on real projects, and print a table of what its gates caught.

It fails if any project is silently wrong, or fewer than 14 in 15 are right.
"""

import argparse
import shutil
import sys
import tomllib
from collections import Counter
from pathlib import Path

import archives
from trial import Trial

PROJECTS = tomllib.loads(Path(__file__).with_name("projects.toml").read_text())
LEAST_SHARE_RIGHT = 14 / 15
HEADING = "| Project | Gates | Untouched | Each part, broken | Verdict |\n|---|---|---|---|---|"


def try_project(name, work):
    folder = work / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    project = PROJECTS[name]
    trial = Trial(folder, project.get("env", {}))
    archives.unpack(project["source"], work / "downloads", trial.project)
    return trial.play(project["parts"], project.get("prepare"))


def row(name, result):
    version = PROJECTS[name]["source"].split()[-1]
    parts = "; ".join(f"{part}: {outcome}" for part, outcome in result.parts.items())
    cells = [f"{name} {version}", str(result.gates), result.problem or "pass", parts]
    return f"| {' | '.join(cells)} | {result.verdict} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these projects")
    # Outside this checkout, where no tool finds our own settings by looking upwards.
    parser.add_argument("--work", type=Path, default=Path.home() / ".cache/git-decapod-field")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(PROJECTS):
        parser.error(f"not in projects.toml: {', '.join(sorted(unknown))}")
    print(HEADING)
    verdicts = Counter()
    for name in arguments.names or PROJECTS:
        result = try_project(name, arguments.work.resolve())
        verdicts[result.verdict] += 1
        print(row(name, result), flush=True)
    tally = ", ".join(f"{number} {verdict}" for verdict, number in verdicts.most_common())
    print(f"\nOf {verdicts.total()}: {tally}. Each project's log is in {arguments.work}.")
    if verdicts["SILENTLY WRONG"] or verdicts["right"] < LEAST_SHARE_RIGHT * verdicts.total():
        sys.exit(1)


if __name__ == "__main__":
    main()
