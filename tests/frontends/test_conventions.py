"""Behaving as git's own commands do."""

import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from support import manpage, programs

ROOT = Path(__file__).parents[2]


def at_a_terminal(place, *args, **env):
    ours, theirs = pty.openpty()
    subprocess.run(
        ["git-decapod", *args], cwd=place.path, env=os.environ | env, stdout=theirs, stderr=theirs
    )
    shown = os.read(ours, 65536).decode()
    os.close(ours), os.close(theirs)
    return shown


def test_git_finds_the_man_page(local, tmp_path):
    assert (ROOT / "docs/git-decapod.1").read_text() == manpage.page(), "run `make generate`"
    programs.need("man")
    shown = local.try_git("decapod", "--help", MANPAGER="cat")
    assert "reflex add-health-trigger" in re.sub(".\b", "", shown.stdout) and shown.stderr == ""


def test_colour_is_for_terminals_only(local):
    assert "\x1b[31mError:" in at_a_terminal(local, "stauts", TERM="xterm", NO_COLOR="")
    assert "\x1b" not in at_a_terminal(local, "stauts", NO_COLOR="1") + local.text("stauts").output
    assert "Did you mean `status`?" in local.text("stauts").stderr


def test_an_import_shows_a_bar_at_a_terminal(local):
    local.write({"in.jsonl": '{"id": "a", "title": "A"}'})
    assert "100%" in at_a_terminal(local, "import", "in.jsonl")


def test_work_shows_its_progress_at_a_terminal_only(local):
    local.git("config", "decapod.worker", "touch $DECAPOD_TASK_ID; git add -A; git commit -qm Work")
    task, _ = local.add(), local.add()
    shown = at_a_terminal(local, "work", "--max-tasks", "1")
    assert shown.index("Try 1: running the worker") < shown.index(f"{task}: verified…")
    piped = local.text("work")
    assert (
        piped.status == 0
        and "verified" in piped.stdout
        and "running the worker" not in piped.output
    )


def test_a_closed_pipe_is_no_error(local):
    local.add("x", "--description", "x" * 99_000)
    for command in ("export", "schema", "todo list --json"):
        assert (
            local.run("bash", "-c", f"set -o pipefail; git decapod {command} | true").output == ""
        )


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("hea", "health"),
        ("hel", "help"),
        ("help --", "--all"),
        ("help todo cla", "claim"),
        ("todo cla", "claim"),
        ("todo add --dep", "--depends-on"),
        ("todo add --priority h", "high"),
        ("start t-", None),
    ],
)
def test_bash_completes(local, typed, expected):
    task = local.add()
    script = (
        f'eval "$(git decapod completion bash)"; COMP_WORDS=(git decapod {typed}); '
        f"COMP_CWORD={len(typed.split()) + 1}"
    )
    assert (expected or task) in local.run(
        "bash", "-c", script + '; _git_decapod; echo "${COMPREPLY[@]}"'
    ).stdout.split()


def test_the_hooks_work_under_the_pre_commit_framework(project):
    project.ok("uninstall")
    hooks = [
        hook | {"language": "system"}
        for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    ]
    project.commit(
        {".pre-commit-config.yaml": yaml.dump({"repos": [{"repo": "local", "hooks": hooks}]})}
    )
    project.git("push")
    assert (
        project.run("pre-commit", "validate-manifest", ROOT / ".pre-commit-hooks.yaml").status == 0
    )
    assert project.run("pre-commit", "install", "-t", "pre-commit", "-t", "pre-push").status == 0
    assert "protected branch" in project.try_git("commit", "--allow-empty", "-m", "x").output
    workspace = project.work({"a": "a"})
    assert "no proof" in workspace.try_git("push", "origin", "HEAD:main").output
    workspace.ok("done")
    workspace.git("push", "origin", "HEAD:main")
