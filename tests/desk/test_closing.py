"""Closing a task says what becomes of those that waited for it; reopening keeps its reason."""

from types import SimpleNamespace

import pytest


@pytest.fixture
def tasks(local):
    """`second` waits for `first`, `part` is its child, and `third` waits for it."""
    first = local.add("First")
    second = local.add("Second", "--depends-on", first)
    part = local.add("Part", "--parent", second)
    third = local.add("Third", "--depends-on", second)
    return SimpleNamespace(first=first, second=second, part=part, third=third)


def close(place, task_id, *flags):
    return place.ok("todo", "close", task_id, "--reason", "Not wanted", *flags)


def ready(place):
    return [task["id"] for task in place.ok("todo", "ready")["tasks"]]


def test_a_program_is_told_what_became_ready_and_can_still_hold_it(local, tasks):
    closed = close(local, tasks.first)
    assert closed["dependents"] == [tasks.second, tasks.part]
    assert closed["unblocked"] == ready(local) == [tasks.part]

    held = local.sh(closed.envelope["allowed_next_ops"][0]["command"])
    assert f"Waiting for a person: {tasks.second}, {tasks.part}" in held.stdout
    assert ready(local) == []
    assert {one["id"] for one in local.ok("status")["escalated"]} == {tasks.second, tasks.part}
    local.ok("todo", "reopen", tasks.part)
    assert ready(local) == [tasks.part]


def test_closing_dependents_goes_all_the_way_and_spares_the_rest(local, tasks):
    epic = local.add("Epic")
    local.ok("todo", "edit", tasks.first, "--parent", epic)
    local.ok("todo", "edit", epic, "--depends-on", tasks.first)
    sibling = local.add("Sibling", "--parent", epic)
    begun = local.add("Begun")
    local.by("ann").ok("todo", "claim", begun)
    local.ok("todo", "edit", begun, "--depends-on", tasks.third)

    closed = close(local, tasks.first, "--dependents", "close")
    assert closed["closed"] == [tasks.second, tasks.part, tasks.third]
    assert set(closed["held"]) == {begun, epic}
    assert local.task(begun)["holder"] == "ann"
    assert tasks.first in local.task(tasks.third)["close_reason"]
    assert ready(local) == [sibling]


def test_children_that_a_closed_parent_held_back_are_named(local, tasks):
    text = local.text("todo", "close", tasks.second, "--reason", "Not wanted").stdout
    assert f"Now ready, though it was not done: {tasks.third}, {tasks.part}" in text


@pytest.mark.parametrize(("typed", "state"), [("hold", "closed"), ("", "draft")])
def test_a_terminal_asks(local, tasks, typed, state):
    argv = ["git-decapod", "todo", "close", tasks.first, "--reason", "Not wanted"]
    shown = local.at_a_terminal(*argv, typed=typed)
    assert f"These wait for {tasks.first}" in shown
    assert local.task(tasks.first)["state"] == state
    assert tasks.part not in ready(local)


def test_the_reason_for_reopening_reaches_the_next_holder(local):
    task_id = local.add()
    close(local, task_id)
    local.bad("todo", "reopen", task_id, "--reason", " ")
    reopened = local.ok("todo", "reopen", task_id, "--reason", "It came back")
    assert reopened["task"]["reopened"]["reason"] == "It came back"
    quote = 'reopened by test@example.test, who wrote: "It came back"'
    assert quote in local.by("ann").text("start", task_id).output
    assert f"Reopen {task_id}: It came back" in local.text("audit", "--op", "todo.reopen").output

    close(local.by("ann"), task_id)
    assert local.ok("todo", "reopen", task_id)["task"]["reopened"] is None
