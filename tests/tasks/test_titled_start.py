"""`start --title`: adding a task and starting it in one command."""

import pytest

from support.forging import events_of


def titles(place):
    return [task["title"] for task in place.ok("todo", "list")["tasks"]]


def test_it_starts_the_new_task_and_not_the_next_ready_one(local):
    ready = local.add("Waiting", "--priority", "high")
    workspace = local.start("--title", "Fix n=0", "--kind", "fix", "--description", "It divides.")
    task = local.task(workspace.id)
    assert (task["title"], task["kind"], task["description"]) == ("Fix n=0", "fix", "It divides.")
    assert task["state"] == "executing"
    assert workspace.git("branch", "--show-current") == task["branch"]
    assert local.task(ready)["holder"] is None
    workspace.commit({"src/app.txt": "finer\n"}, hooks=True)
    workspace.refused("evidence_required", "done")


def test_no_other_clone_can_find_it_ready(shared):
    workspace = shared.by("ann").start("--title", "Mine")
    added = shared.remote.git("show", "refs/decapod/todo:events.jsonl").splitlines()
    assert len(added) == 2 and '"added"' in added[0] and '"claimed"' in added[1]
    other = shared.clone("other").by("bob")
    other.refused("claim_conflict", "start", workspace.id)


def test_typing_it_again_adds_nothing(local):
    first = local.by("ann").start("--title", "Once")
    assert local.by("ann").start("--title", "Once").path == first.path
    assert titles(local) == ["Once"]
    assert local.by("bob").start("--title", "Once").id != first.id


def test_it_builds_on_a_verified_task_and_a_refusal_adds_nothing(local):
    base = local.by("ann").work({"src/base.txt": "fine\n"}, title="Base")
    local.refused("dependency_blocked", "start", "--title", "Above", "--base", base.id)
    assert titles(local) == ["Base"]
    base.ok("done")
    above = local.start("--title", "Above", "--base", base.id)
    assert (above / "src/base.txt").exists()
    assert local.task(above.id)["stacked_on"]["task"] == base.id


@pytest.mark.parametrize(
    "args",
    [
        ["--title", " "],
        ["--kind", "fix"],
        ["t-0", "--title", "Both"],
        ["--title", "A", "--kind", "bug"],
        ["--title", "Use ghp_" + "a" * 36],
    ],
)
def test_bad_input_adds_nothing(local, args):
    local.add("Waiting")
    assert local.call("start", *args).status in (1, 2)
    assert [event["type"] for event in events_of(local, "todo")] == ["added"]
