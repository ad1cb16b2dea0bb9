"""The real command, which kills itself and its process group at one of its steps.

python mortal.py LOG STEP ARGS...

A step is whatever leaves something behind: a program that writes, or a file that is renamed or
removed. Each is added to LOG, as in `before git push main #1`. With an unknown STEP it lives.
"""

import os
import re
import signal
import subprocess
import sys
from collections import Counter

WRITING = ("commit-tree", "update-ref", "fetch", "push", "read-tree", "checkout", "worktree")
# Only the tool's own files count, and no temporary ones, whose names differ from run to run.
LASTING = r"/\.git/(?!objects/|decapod/heartbeats/)"


def program(argv):
    words = [str(word) for word in argv]
    if words[-1].endswith("supervisor.py"):
        return "the gate"
    if words[0] == "/bin/sh" and "update-ref" in words[-1]:
        return "the move"
    for command in WRITING:
        if command == "push" and command in words:
            return f"git push {words[-1].rpartition('/')[2]}"
        if command in words and "list" not in words:
            return f"git {command}"
    return None


def file(path):
    path = os.fsdecode(path)
    if not re.search(LASTING, path):
        return None
    name = os.path.basename(path)
    if name.startswith("."):  # a draft, which was renamed already
        return None
    return re.sub(r"[0-9a-f-]{8,}|\d+", "*", name)


def main(log, fatal, *args):
    seen = Counter()

    def step(name):
        seen[name] += 1
        name = f"{name} #{seen[name]}"
        with open(log, "a") as steps:
            print(name, file=steps)
        if name == fatal:
            os.killpg(0, signal.SIGKILL)

    def on_event(event, details):
        if event == "os.rename" and (name := file(details[1])):
            step(f"before writing {name}")
        if event == "os.remove" and (name := file(details[0])):
            step(f"before removing {name}")

    start = subprocess.Popen.__init__

    def start_between_steps(process, argv, *more, **options):
        name = program(argv)
        if name:
            step(f"before {name}")
        start(process, argv, *more, **options)
        if name:
            step(f"during {name}")

    from decapod_git.frontends import cli

    subprocess.Popen.__init__ = start_between_steps
    sys.addaudithook(on_event)
    sys.argv = ["git-decapod", *args]
    return cli.main()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
