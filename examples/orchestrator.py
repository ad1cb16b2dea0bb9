"""Three agents work through the ready tasks. Run: python orchestrator.py AGENT-COMMAND..."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from decapod_git.api import Decapod, Refused
from decapod_git.api.types import Task

TRIES = 3


def finish(repo: Decapod, task: Task, folder: str) -> str:
    prompt = f"{task.title}\n\n{task.description}"
    for _ in range(TRIES):
        subprocess.run(sys.argv[1:], cwd=folder, input=prompt, text=True)
        try:
            repo.workspace.commit(cwd=folder)
            repo.done(task.id, cwd=folder)
            repo.land(task.id)
            return "landed"
        except Refused as refusal:
            problem = refusal.message
            prompt += f"\n\nRefused: {problem} {refusal.hint}"
    repo.todo.escalate(task.id, reason=f"Refused {TRIES} times. The last time: {problem}")
    return "escalated"


def work(agent: str) -> None:
    repo = Decapod(".", agent=agent)
    while True:
        try:
            started = repo.start()
        except Refused:  # no task is ready
            return
        outcome = finish(repo, started.task, started.workspace.path)
        sys.stdout.write(f"{started.task.id} {outcome}\n")


if len(sys.argv) < 2 or not shutil.which(sys.argv[1]):
    sys.exit("Name a program that reads a task from stdin, and does it in its folder.")
with ThreadPoolExecutor() as threads:
    list(threads.map(work, ["ann", "bob", "cyd"]))
