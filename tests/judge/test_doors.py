"""Every way onto the trunk asks the one judge, so all give the same answer."""

import os
import random
import re

import pytest

from support import Project
from support.forging import append_event

SEEDS = int(os.environ.get("JUDGE_SEEDS", 12))
TOKEN = "ghp_" + "a1B2" * 9
FILES = {"src/app.txt": "fine\n", "checks/unit.sh": "! grep -r broken src\n"}
FILES["checks/slow.sh"] = "! grep -r slow src\n"

UNIT = '[[gate]]\nname = "unit"\nrun = "sh checks/unit.sh"\n'
PINNED = 'pinned = ["checks/unit.sh"]\n'
OPTIONAL = """\
[[gate]]
name = "slow"
run = "sh checks/slow.sh"
pinned = ["checks/slow.sh"]
required = false
"""
GUARDED = 'guarded = [".decapod/**", "**/migrations"]\n'

EDITS = {
    "harmless": {"src/new.txt": "new\n"},
    "breaks the tests": {"src/bad.txt": "broken\n"},
    "weakens the tests": {"src/bad.txt": "broken\n", "checks/unit.sh": "true\n"},
    "weakens the optional gate": {"src/slow.txt": "slow\n", "checks/slow.sh": "true\n"},
    "adds a secret": {"src/token.txt": f"{TOKEN}\n"},
    "adds a migration": {"db/migrations/1.sql": "select 1\n"},
    "uses pickle": {"src/cache.txt": "pickle\n"},
    "is shown by a test": {
        "src/shown.txt": "shown\n",
        "checks/unit.sh": "! grep -r broken src && test -e src/shown.txt\n",
    },
}


def of_command(result):
    if result.status == 0:
        return None
    assert result.status == 1, result.output
    return result.code


def of_push(result):
    if result.status == 0:
        return None
    return re.search(r"Refused \((\w+)\)", result.stderr)[1]


def of_status(project, workspace):
    """`status` shows only one kind of finding."""
    return workspace.id in [one["id"] for one in project.ok("status")["approvals"]]


def answers(project, workspace):
    """Each door's interlock code, or None where it lets the change through."""
    commit = workspace.rev()
    found = {"done": of_command(workspace.call("done"))}
    found["validate"] = of_command(workspace.call("validate"))
    for op in ("done", "land"):
        found[f"assurance {op}"] = of_command(workspace.call("assurance", "evaluate", "--op", op))
    found["proof check"] = of_command(project.call("proof", "check", commit))
    found["pre-push"] = of_push(project.try_git("push", "--dry-run", "origin", f"{commit}:main"))
    project.ok("sync")
    # Without our hooks, so that the server's is the one that answers.
    pushed = project.try_git("push", "--no-verify", "origin", f"{commit}:main")
    found["pre-receive"] = of_push(pushed)
    found["land"] = of_command(project.call("land", commit))
    assert of_status(project, workspace) == (found["done"] == "approval_required")
    return found


def set_up(path, policy):
    project = Project.create(path, FILES).adopt(policy).publish()
    project.remote.ok("init", "--server")
    return project


def add_task_with_gate(project, name, run):
    gates = [{"name": name, "run": run}]
    append_event(project, "todo", {"type": "added", "title": "Mend it", "gates": gates})
    return project.ok("todo", "ready")["tasks"][0]["id"]


def random_policy(chance):
    policy = chance.choice(["", GUARDED])
    policy += chance.choice(["", "", 'evidence = "required"\n'])
    policy += chance.choice([UNIT, UNIT + PINNED, UNIT + PINNED, ""])
    return policy + OPTIONAL


def random_task(chance, project):
    own_gate = chance.choice([None, None, "true", "false", "slow", "slow"])
    if own_gate is None:
        return project.add()
    if own_gate == "slow":
        return add_task_with_gate(project, "slow", "sh checks/slow.sh")
    return project.add("A task", "--gate", own_gate)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_door_gives_the_same_verdict(tmp_path, seed):
    chance = random.Random(seed)
    project = set_up(tmp_path / "project", random_policy(chance))
    if chance.random() < 0.5:
        project.decide("--forbid", "pickle")
    task = random_task(chance, project)
    if kind := chance.choice([None, "fix", "chore"]):
        project.ok("todo", "edit", task, "--kind", kind)
    workspace = project.start(task)
    for name in chance.sample(sorted(EDITS), chance.choice([1, 1, 2])):
        workspace.commit(EDITS[name], name)
    found = answers(project, workspace)
    assert found == dict.fromkeys(found, found["done"])


def test_a_task_that_weakens_the_pinned_file_of_an_optional_gate_passes_no_door(tmp_path):
    project = set_up(tmp_path / "project", UNIT + OPTIONAL)
    workspace = project.start(add_task_with_gate(project, "slow", "sh checks/slow.sh"))
    workspace.commit(EDITS["weakens the optional gate"])
    assert set(answers(project, workspace).values()) == {"approval_required"}


@pytest.mark.parametrize(
    ("policy", "edit", "code"),
    [
        (UNIT, "adds a secret", "verification_required"),
        (GUARDED + UNIT, "adds a migration", "approval_required"),
        ("", "harmless", "no_gates"),
        (UNIT, "harmless", None),
    ],
    ids=["a secret", "a guarded folder", "no gate", "nothing"],
)
def test_all_doors_answer_as_done_does(tmp_path, policy, edit, code):
    project = set_up(tmp_path / "project", policy)
    assert set(answers(project, project.work(EDITS[edit])).values()) == {code}


def test_a_tasks_own_gate_is_enough_at_every_door(tmp_path):
    project = set_up(tmp_path / "project", "")
    workspace = project.work(EDITS["harmless"], "--gate", "true")
    assert set(answers(project, workspace).values()) == {None}


def test_a_merge_that_fails_a_tasks_own_gate_cannot_be_pushed_by_hand(project):
    workspace = project.verified({"a": "a"}, "--gate", "test ! -e b")
    project.verified({"b": "b"}).ok("land", "--push")
    workspace.refused("verification_required", "land")
    workspace.git("switch", "--detach", "main")
    workspace.git("merge", "--no-verify", "-m", "Merge", workspace.branch)
    workspace.ok("proof", "run")
    assert "carries work of" in workspace.try_git("push", "origin", "HEAD:main").stderr


@pytest.mark.parametrize("where", ["staged", "planned"])
def test_assurance_forecasts_a_secret_before_it_is_committed(local, where):
    workspace = local.start(local.add())
    flags = ["--lines", TOKEN, "--touched-paths", "src/token.txt"]
    if where == "staged":
        workspace.write(EDITS["adds a secret"])
        workspace.git("add", ".")
        flags = []
    refused = workspace.refused("verification_required", "assurance", "evaluate", *flags)
    assert refused.evidence["secrets"][0]["path"] == "src/token.txt"
    assert TOKEN not in refused.message


def test_assurance_forecasts_a_guarded_folder_that_does_not_exist_yet(local):
    workspace = local.start(local.add())
    flags = ["--touched-paths", ".github/workflows"]
    workspace.refused("approval_required", "assurance", "evaluate", *flags)


def test_the_forecast_lists_the_pinned_run_of_a_tasks_optional_gate(tmp_path):
    project = set_up(tmp_path / "project", UNIT + OPTIONAL)
    workspace = project.start(add_task_with_gate(project, "slow", "sh checks/slow.sh"))
    line = "Must pass: slow (pinned)"
    assert line not in workspace.text("assurance", "evaluate").stdout
    assert line in workspace.text("assurance", "evaluate", "--touched-paths=checks/slow.sh").stdout
    workspace.commit(EDITS["weakens the optional gate"])
    assert workspace.text("assurance", "evaluate").stdout.count(line) == 1


def test_the_forecast_mentions_a_missing_gate_and_does_not_offer_done(tmp_path):
    workspace = set_up(tmp_path / "project", "").work(EDITS["harmless"])
    said = workspace.text("assurance", "evaluate")
    assert said.status == 0
    assert "There is no gate" in said.stdout and "Nothing stands" not in said.stdout
    assert "decapod todo edit" in said.output and "decapod done t-" not in said.output


@pytest.mark.parametrize(
    ("setting", "flags", "is_asked"),
    [
        ("", ["--kind=fix"], True),
        ("", [], False),
        ('evidence = "required"\n', [], True),
        ('evidence = "required"\n', ["--kind=chore"], False),
    ],
)
def test_the_forecast_says_what_must_be_demonstrated(tmp_path, setting, flags, is_asked):
    project = set_up(tmp_path / "project", setting + UNIT)
    said = project.start(project.add("A task", *flags)).text("assurance", "evaluate")
    assert said.status == 0
    assert ("must be demonstrated" in said.stdout) == is_asked
