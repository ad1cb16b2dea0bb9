"""The tools that we are measured beside, each set up as its own docs say."""

import shutil
import sys
from pathlib import Path

import stores
from stores import run

_PACKAGES = ("backlog.md@1.52.0", "lefthook@2.3.3")
_TASK = """\
---
id: TASK-{number}
title: {title}
status: To Do
assignee: []
created_date: '2025-01-01 10:00'
labels: []
dependencies: [{needs}]
priority: {priority}
---

## Description

{description}
"""


def install(folder):
    """Gives the native programs, so that neither pays for a start of Node."""
    folder.mkdir(exist_ok=True)
    if not (folder / "node_modules").exists():
        run(folder, "npm", "install", "--prefix", folder, *_PACKAGES)
    return [
        next(folder.glob(f"node_modules/{pattern}"))
        for pattern in ("backlog.md-*/backlog", "lefthook-*/bin/lefthook")
    ]


def backlog_project(path, backlog, number):
    run(stores.project(path), backlog, "init", "bench", "--defaults", "--integration-mode", "none")
    for place, (title, description, priority, needs) in enumerate(stores.tasks(number), 1):
        fields = {
            "priority": ["high", "high", "medium", "low"][priority],
            "needs": "" if needs is None else f"TASK-{needs + 1}",
        }
        text = _TASK.format(number=place, title=title, description=description, **fields)
        (path / f"backlog/tasks/task-{place} - {title.replace(' ', '-')}.md").write_text(text)
    run(path, "git", "add", ".")
    run(path, "git", "commit", "--quiet", "-m", "Tasks")
    return path


def hook_projects(folder, lefthook):
    """Name -> a repository whose pre-commit hook runs `true` through that tool."""
    made = {
        name: stores.project(folder / name.replace(" ", "-"))
        for name in ("no hook", "lefthook", "pre-commit")
    }
    (made["lefthook"] / "lefthook.yml").write_text(
        "pre-commit:\n  commands:\n    check:\n      run: 'true'\n"
    )
    hook = "{id: check, name: check, entry: 'true', language: system}"
    (made["pre-commit"] / ".pre-commit-config.yaml").write_text(
        f"repos: [{{repo: local, hooks: [{hook}]}}]\n"
    )
    for path in made.values():
        run(path, "git", "add", ".")
        run(path, "git", "commit", "--quiet", "--allow-empty", "-m", "Hooks")
    run(made["lefthook"], lefthook, "install")
    run(made["pre-commit"], shutil.which("pre-commit", path=Path(sys.executable).parent), "install")
    return made
