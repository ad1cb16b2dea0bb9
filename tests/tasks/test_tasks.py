import json
from contextlib import closing

import pytest

from decapod_git.commands.sessions import open_session
from decapod_git.subsystems.todo import lookup


def ids(result):
    return [task["id"] for task in result["tasks"]]


def test_a_task_keeps_what_it_was_given(local):
    flags = [
        "--description",
        "Why",
        "--priority",
        "HIGH",
        "--tags",
        "a, b",
        "--tags",
        "c",
        "--ref",
        "JIRA-7",
    ]
    task = local.task(local.add("Title", *flags, "--gate", "echo a,b"))
    expected = {
        "title": "Title",
        "description": "Why",
        "priority": "high",
        "tags": ["a", "b", "c"],
        "state": "draft",
    }
    assert task.items() >= expected.items()
    assert [gate["run"] for gate in task["gates"]] == ["echo a,b"]
    assert local.task("JIRA-7") == task


def test_any_unique_prefix_names_a_task_as_argument_or_flag(local):
    task = local.add()
    for args in (["show", task[:5]], ["get", "--id", task], ["show", task[2:].upper()]):
        assert local.ok("todo", *args)["task"]["id"] == task
    local.add()
    assert local.bad("todo", "show", "t-").code == "ambiguous_id"
    assert local.bad("todo", "show", "t-nothing").code == "unknown_id"


def test_ready_is_ordered_by_priority_then_age(local):
    low, old, critical, young = (
        local.add("T", "--priority", p) for p in ("low", "medium", "critical", "medium")
    )
    assert ids(local.ok("todo", "ready")) == [critical, old, young, low]
    assert local.by("a").ok("todo", "claim", "--next")["task"]["id"] == critical


def test_lists_show_fifty_and_the_total(local):
    requests = "".join(
        json.dumps({"op": "todo.add", "params": {"title": f"T{n}"}}) + "\n" for n in range(53)
    )
    assert local.text("rpc", "--stdin", stdin=requests.encode()).status == 0
    listed = local.ok("todo", "list")
    assert (len(listed["tasks"]), listed["total"]) == (50, 53)
    assert len(local.ok("todo", "list", "--limit", "0")["tasks"]) == 53
    assert len(local.ok("agent", "init")["briefing"]) < 4000


def test_list_leaves_out_finished_tasks_unless_asked(local):
    still_open, closed = local.add(), local.add()
    local.ok("todo", "close", closed, "--reason", "Not needed")
    assert ids(local.ok("todo", "list")) == [still_open]
    assert ids(local.ok("todo", "list", "--all")) == [still_open, closed]
    assert ids(local.ok("todo", "list", "--state", "closed")) == [closed]
    assert ids(local.ok("todo", "list", "--state", "verified")) == []


def test_a_cycle_is_refused_with_its_path(local):
    first = local.add()
    second = local.add("B", "--depends-on", first)
    third = local.add("C", "--depends-on", second)
    tip = local.rev("refs/decapod/todo")
    assert (
        f"{first} -> {third} -> {second} -> {first}"
        in local.bad("todo", "edit", first, "--depends-on", third).message
    )
    assert f"{first} -> {first}" in local.bad("todo", "edit", first, "--depends-on", first).message
    assert (
        local.bad("todo", "add", "Child", "--parent", first, "--depends-on", first).code
        == "dependency_cycle"
    )
    assert local.bad("todo", "add", "D", "--depends-on", "t-000000000000").code == "unknown_id"
    assert local.rev("refs/decapod/todo") == tip


def test_show_says_why_a_task_is_not_ready(local):
    needed = local.add()
    parent = local.add("Parent", "--depends-on", needed)
    child = local.add("Child", "--parent", parent)
    shown = local.text("todo", "show", parent).stdout
    assert f"depends on {needed}" in shown and f"child {child}" in shown
    local.by("a").refused("dependency_blocked", "todo", "claim", parent)
    for task in (needed, child):
        local.ok("todo", "close", task, "--reason", "Moot")
    assert ids(local.ok("todo", "ready")) == [parent]


def test_the_work_under_a_parent_waits_for_what_the_parent_does(local):
    workspace = local.work({"src/new.txt": "x\n"})
    epic = local.add("Epic", "--depends-on", workspace.id)
    story = local.add("Story", "--parent", epic)
    step = local.add("Step", "--parent", story)
    assert ids(local.ok("todo", "ready")) == [] and local.ok("status")["counts"]["ready"] == 0
    assert local.ok("todo", "show", step)["not_ready_because"] == [
        f"its ancestor {epic} depends on {workspace.id}, which is executing"
    ]
    local.by("a").refused("dependency_blocked", "start")
    assert epic in local.by("a").refused("dependency_blocked", "start", step).message
    workspace.ok("done")
    with closing(open_session(local.path, "a")) as session:  # as where no landing can be recorded
        assert lookup.ready(session.ledger, 9, ["t-other"]) == ([], 0)
        assert [task.id for task in lookup.ready(session.ledger, 9, [workspace.id])[0]] == [step]
    assert workspace.ok("land")["unblocked"] == [step]
    assert local.by("a").start().id == step


def test_a_parent_that_depends_on_its_own_children_holds_none_of_them_back(local):
    epic = local.add("Epic")
    children = [local.add("Child", "--parent", epic) for _ in range(2)]
    local.ok("todo", "edit", epic, *(f"--depends-on={child}" for child in children))
    assert sorted(ids(local.ok("todo", "ready"))) == sorted(children)
    local.by("a").start(children[0])


def test_a_verified_dependency_only_warns_and_a_landed_one_unblocks(local):
    workspace = local.verified({"src/new.txt": "x\n"})
    waiting, eager = (local.add("Next", "--depends-on", workspace.id) for _ in range(2))
    assert ids(local.ok("todo", "ready")) == []
    assert "has not landed" in local.by("a").ok("todo", "claim", eager).notes
    assert workspace.ok("land")["unblocked"] == [waiting]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("CHUNKED", True),
        ("zero chunk", True),
        ("cafe", True),
        ("日本", True),
        ("remark", True),
        ("n=0", True),
    ]
    + [
        (query, False)
        for query in ("missing", '" OR "', "chunk*", "title:chunked", "%", "NEAR(a b)")
    ],
)
def test_search_takes_its_query_as_text(local, query, found):
    task = local.add("Fix chunked() for n=0", "--description", "Zero in the café, 日本語")
    local.ok("todo", "comment", task, "A remark")
    assert ids(local.ok("todo", "search", query)) == [task] * found


def test_only_the_holder_releases_hands_off_or_finishes(local):
    ann, bob, task = local.by("ann"), local.by("bob"), local.add()
    ann.ok("todo", "claim", task)
    bob.refused("claim_conflict", "todo", "claim", task)
    for args in (
        ["release"],
        ["handoff", "--to", "bob", "--summary", "Mine"],
        ["done"],
        ["close", "--reason", "No"],
    ):
        bob.refused("claim_required", "todo", args[0], task, *args[1:])
    handed = ann.ok("todo", "handoff", task, "--to", "bob", "--summary", "Half done")["task"]
    assert (handed["holder"], handed["comments"][-1]["text"]) == ("bob", "Half done")
    ann.refused("claim_required", "todo", "release", task)
    assert (
        bob.ok("todo", "release", task)["task"].items()
        >= {"state": "draft", "holder": None}.items()
    )
    assert [e["type"] for e in local.ok("todo", "log", task)["events"]] == [
        "added",
        "claimed",
        "handed_off",
        "released",
    ]


def test_an_email_claim_is_refused_even_to_the_same_email_but_start_adopts_it(local):
    task = local.add()
    assert local.ok("todo", "claim", task)["task"]["holder"] == "test@example.test"
    local.refused("claim_conflict", "todo", "claim", task)
    workspace = local.start()
    assert workspace.id == task and local.task(task)["holder"].startswith("agent-")
    local.refused("claim_conflict", "start", task)


def test_the_flag_outranks_the_variable_which_outranks_the_workspace(local):
    workspace = local.by("owner").start(local.add())
    workspace.env = {}
    assert workspace.ok("status")["agent"] == "owner"
    assert workspace.by("variable").ok("status")["agent"] == "variable"
    assert workspace.by("variable").ok("status", "--agent", "flag")["agent"] == "flag"


def test_an_escalated_task_is_not_ready_until_it_is_reopened(local):
    task = local.add()
    local.ok("todo", "escalate", task, "--reason", "Which database?")
    assert ids(local.ok("todo", "ready")) == []
    assert [brief["id"] for brief in local.ok("status")["escalated"]] == [task]
    local.ok("todo", "reopen", task)
    assert ids(local.ok("todo", "ready")) == [task]


def test_gates_of_a_claimed_task_go_only_by_a_recorded_override(local):
    task = local.add("T", "--gate", "false", "--gate", "exit 1")
    local.ok("todo", "edit", task, "--remove-gate", "exit 1")
    ann = local.by("ann")
    ann.ok("todo", "claim", task)
    ann.ok("todo", "edit", task, "--gate", "true")
    ann.ok("todo", "release", task)
    ann.refused("store_boundary_violation", "todo", "edit", task, "--remove-gate", "false")
    edited = local.ok(
        "todo", "edit", task, "--remove-gate", "false", DECAPOD_OVERRIDE="It was a typo"
    )
    assert [gate["run"] for gate in edited["task"]["gates"]] == ["true"]
    assert [e["reason"] for e in local.ok("audit", "--stream", "audit")["events"]] == [
        "It was a typo"
    ]


def test_a_gate_added_to_a_verified_task_needs_done_again(local):
    workspace = local.verified({"src/new.txt": "x\n"})
    assert local.ok("todo", "edit", workspace.id, "--gate", "false")["task"]["state"] == "claimed"
    workspace.refused("verification_required", "land")


def test_another_agent_cannot_undo_verified_work_but_a_person_can(local):
    task = local.by("bob").verified({"a": "a"}).id
    local.by("eve").refused("claim_required", "todo", "reopen", task)
    local.by("eve").refused("claim_required", "todo", "close", task, "--reason", "Mine now")
    assert local.ok("todo", "reopen", task)["task"]["state"] == "draft"


def test_landed_tasks_can_be_listed(local):
    landed, _ = local.verified({"a": "a"}), local.verified({"b": "b"})
    landed.ok("land")
    assert ids(local.ok("todo", "list", "--state", "landed")) == [landed.id]


def test_a_gate_that_only_sets_a_variable_is_refused(local):
    assert "--gate false." in local.bad("todo", "add", "A task", "--gate", "z=false").message
    task = local.add("A task", "--gate=A=1 true", "--gate=a=$(false)", "--gate=a=1;false")
    assert "--gate 'make it'" in local.bad("todo", "edit", task, "--gate=z='make it'").message
    assert "always pass" in local.bad("todo", "edit", task, "--gate=a=1; b=2").message
    assert len(local.task(task)["gates"]) == 3


def test_the_list_says_what_each_draft_waits_for_and_gives_short_refs(local):
    first = local.add("First", "--ref", "JIRA-7")
    epic = local.add("Epic", "--depends-on", first, "--ref", "https://example.test/a/long/link")
    part = local.add("Part", "--parent", epic)
    rows = {row[:14]: row for row in local.text("todo", "list").stdout.splitlines()}
    assert rows[first].endswith("First  [JIRA-7]")
    assert rows[epic].endswith(f"Epic  (waits for {first}, {part})")
    assert rows[part].endswith(f"Part  (waits for {first})")


def test_a_person_who_closes_held_work_is_told_to_take_it_first(local):
    task = local.by("ann").start(local.add()).id

    def hint(place):
        refused = place.refused("claim_required", "todo", "close", task, "--reason", "No")
        return refused.envelope["blocked_by"][0]["resolve_hint"]

    assert "release --force" in hint(local)
    assert "--force" not in hint(local.by("bob"))
