"""What a task that was made of an acceptance criterion is held to."""

import pytest

from decapod_git.subsystems.interview import gate_commands
from decapod_git.subsystems.policy.model import Gate, Policy

from support import Place

WITH_A_VENV = """\
[workspace]
setup = "mkdir -p .venv/bin && echo '*' > .venv/.gitignore && ln -sf /bin/sh .venv/bin/checker"
[[gate]]
name = "tests"
run = ".venv/bin/checker -c true"
"""


def tasks_of(place, *criteria):
    place.ok("scaffold", "apply_answer", "acceptance", "\n".join(criteria))
    return place.ok("scaffold", "create_tasks")


def begin(place, task, files):
    workspace = Place(place.ok("start", task["id"])["workspace"]["path"])
    workspace.commit(files)
    return workspace


def test_a_comment_does_not_meet_a_criterion(local):
    made = tasks_of(local, "A receipt lists every item")
    assert "A feature is verified only if a test fails" in made.notes
    workspace = begin(local, made["tasks"][0], {"receipts.py": "# receipts\n"})
    workspace.refused("evidence_required", "done")


def test_the_releases_tasks_become_features_and_are_not_made_again(shared, released):
    old = released(shared)
    before = tasks_of(old, "Waits", "Begun", "A chore", "Fails first")["tasks"]
    _, begun, chore, strict = ids = [task["id"] for task in before]
    shared.ok("todo", "claim", begun)
    shared.ok("todo", "edit", chore, "--kind", "chore")
    shared.ok("todo", "edit", strict, "--gate", "test -e it", "--fails-first")
    for _ in range(2):
        after = shared.ok("scaffold", "create_tasks")
    assert [task["id"] for task in after["tasks"]] == ids
    assert [task["kind"] for task in after["tasks"]] == ["feature", None, "chore", None]
    assert len(after["tasks"][0]["comments"]) == 1
    assert after["tasks"][3]["gates"][0]["fails_first"]
    assert f"no test has to show the change: {begun}." in after.notes
    shared.ok("sync")
    other = released(shared.clone("other", init=False))
    for command in ("init", "sync", "fsck"):
        other.ok(command)


def test_a_criterions_command_finds_the_projects_own_programs(plain):
    plain.adopt(WITH_A_VENV)
    (task,) = tasks_of(plain, "It adds up => cd . && checker sum.sh")["tasks"]
    plain.ok("todo", "edit", task["id"], "--kind", "chore")
    workspace = begin(plain, task, {"sum.sh": "false\n"})
    assert "exited with 1" in workspace.refused("verification_required", "done").message
    workspace.commit({"sum.sh": "true\n"})
    workspace.ok("done")


def test_a_gate_whose_program_is_not_found_names_the_remedy(local):
    (task,) = tasks_of(local, "It adds up => no-such-checker")["tasks"]
    workspace = begin(local, task, {"sum.sh": "true\n"})
    said = workspace.text("done").output
    assert ".venv/bin/pytest" in said and f"--remove-gate {task['gates'][0]['name']}" in said


@pytest.mark.parametrize(
    ("gate", "lead"),
    [
        (Gate("t", "make test"), ""),
        (Gate("t", ".venv/bin/pytest", dir="api"), ""),
        (Gate("t", "uv run pytest"), 'export PATH="$PWD/.venv/bin:$PATH"; '),
        (Gate("t", "npm test"), 'export PATH="$PWD/node_modules/.bin:$PATH"; '),
        (
            Gate("t", 'PYTHONPATH="$PWD/src" .venv/bin/python -m pytest'),
            'export PATH="$PWD/.venv/bin:$PATH" PYTHONPATH="$PWD/src"; ',
        ),
    ],
)
def test_a_command_gets_the_search_paths_of_the_policys_gate(gate, lead):
    assert gate_commands.as_gate(Policy(gate=[gate]), "check") == f"{lead}check"
