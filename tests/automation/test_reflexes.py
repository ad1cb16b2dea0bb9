"""Reflexes, the audit trail, and the gates on the control plane itself."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import clocks, tool
from support.forging import rewrite_stream

CLAIM = ("--action-type", "todo.heartbeat.autoclaim")
HOURLY = ("--trigger-type", "cron", "--trigger-config", '{"expression": "0 * * * *"}')
LOOP = (
    "--action-type",
    "todo.human.trigger.loop",
    "--action-config",
    '{"task_title": "Chore", "agent": "bot"}',
)


def add(place, *flags, name="A reflex"):
    return place.ok("reflex", "add", "--name", name, *flags)["reflex"]["id"]


def later(place, hours, *args):
    return tool.forked(
        [*args, "--json"], place.path, place.env, before=clocks.shifted(hours * 3600)
    )


def total(place):
    return place.ok("todo", "list", "--all")["total"]


def test_a_reflex_is_added_listed_changed_and_deleted(local):
    reflex = add(local, "--trigger-type", "human", *CLAIM, "--scope", "web", "--tags", "a,b")
    assert (
        add(local, "--trigger-type", "human", *CLAIM, "--scope", "web", "--tags", "a,b") == reflex
    )
    local.ok("auto", "reflex", "add-heartbeat-loop", "--name", "beat", "--agent", "ann")
    assert [
        one["id"] for one in local.ok("reflex", "list", "--scope", "web", "--tags", "b")["reflexes"]
    ] == [reflex]
    assert local.ok("reflex", "update", "--id", reflex, *HOURLY, "--status", "paused")["reflex"][
        "due_at"
    ]
    assert later(local, 2, "reflex", "run", "--id", reflex)["results"] == []
    local.ok("reflex", "delete", "--id", reflex)
    assert local.bad("reflex", "get", "--id", reflex).code == "unknown_id"
    assert "cron" in local.ok("schema", "--subsystem", "reflex")["reflex_configs"]


@pytest.mark.parametrize(
    ("trigger", "config", "action", "cause"),
    [
        ("cron", '{"expression": "61 * * * *"}', "{}", "Bad minute"),
        ("cron", '{"expression": "0 0 30 2 *"}', "{}", "day-of-month"),
        ("cron", '{"expression": "@daily", "timezone": "../x"}', "{}", "time zone"),
        ("cron", "{}", "{}", "expression"),
        ("health_state", '{"watch_states": ["FINE"]}', "{}", "FINE"),
        ("human", "{", "{}", "JSON"),
        ("human", "{}", '{"max_claim": 1}', "max_claims"),
        ("human", "{}", '{"command": "rm -rf"}', "unknown key"),
    ],
)
def test_a_config_is_checked_when_it_is_added(local, trigger, config, action, cause):
    flags = (
        "--trigger-type",
        trigger,
        "--trigger-config",
        config,
        *CLAIM,
        "--action-config",
        action,
    )
    assert cause in local.bad("reflex", "add", "--name", "R", *flags).message


@pytest.mark.parametrize(
    "occasion", [("agent", "init"), ("todo", "heartbeat"), ("sync",), ("reflex", "run")]
)
def test_cron_fires_once_however_many_were_missed_and_never_in_a_read(shared, occasion):
    add(shared, *HOURLY, *LOOP)
    shared.ok(*occasion)
    for read in (
        ["status"],
        ["todo", "ready"],
        ["reflex", "list"],
        ["reflex", "run", "--dry-run"],
        ["doctor"],
    ):
        assert later(shared, 50, *read).status == 0
    assert total(shared) == 0
    for _ in range(2):
        assert later(shared, 50, *occasion).status == 0
    (task,) = shared.ok("todo", "list")["tasks"]
    assert (task["holder"], task["state"]) == ("bot", "executing")


def test_racing_clones_fire_a_due_reflex_once(shared):
    add(shared, "--trigger-type", "cron", "--trigger-config", '{"schedule": "@yearly"}', *LOOP)
    assert later(shared, -9000, "reflex", "update", "A reflex", "--status", "active").status == 0
    shared.ok("sync")
    clones = [shared.clone(f"clone{number}") for number in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert {
            done.status
            for done in pool.map(lambda clone: clone.run("git-decapod", "agent", "init"), clones)
        } == {0}
    shared.ok("sync")
    assert total(shared) == 1


def test_a_failing_reflex_stops_no_other_and_audit_shows_what_each_caused(local):
    tasks = [local.add() for _ in range(3)]
    local.git("config", "decapod.worker", "no-such-worker")
    local.ok(
        "reflex", "add-heartbeat-loop", "--name", "beat", "--agent", "ann", "--max-claims", "2"
    )
    add(local, "--trigger-type", "human", *LOOP)
    add(local, "--trigger-type", "human", *CLAIM, name="Last")
    assert local.ok("todo", "heartbeat")["held_task_ids"] == []
    assert len(local.ok("reflex", "run", "--dry-run", "--limit", "2")["results"]) == 2
    results = local.ok("reflex", "run", "--trigger", "human")["results"]
    assert [one["outcome"] for one in results] == ["ok", "failed", "ok"] and results[0][
        "task_ids"
    ] == tasks[:2]
    first = local.ok("audit", "--op", "reflex.run")["events"][-1]
    assert [one["event"] for one in first["actions"]] == [
        e["id"] for e in local.ok("audit", "--agent", "ann")["events"]
    ][::-1]


@pytest.mark.parametrize(("text", "state"), [("mended", "verified"), ("broken", "claimed")])
def test_the_human_loop_records_what_really_happened(local, text, state):
    local.git("config", "decapod.worker", f"echo {text} > src/app.txt; git commit -qam Try; true")
    local.ok(
        "reflex",
        "add-human-trigger-loop",
        "--name",
        "go",
        "--agent",
        "bot",
        "--task-title",
        "Chore",
    )
    (result,) = local.ok("reflex", "run")["results"]
    (task,), (lesson,) = (
        local.ok("todo", "list", "--all")["tasks"],
        local.ok("federation", "list")["nodes"],
    )
    assert task["state"] == state and (result["outcome"] == "ok") == (state == "verified")
    assert (
        "was verified on try 1" if text == "mended" else "Try 3 failed: verification_required"
    ) in lesson["body"]
    assert any(action["summary"].startswith("Attest") for action in result["actions"])


def test_audit_filters_and_exports_one_timeline(local):
    workspace = local.by("ann").verified({"a": "a"})
    local.by("bob").add("Line\u2028break\x1b")
    local.git("commit", "--allow-empty", "-m", "x", DECAPOD_OVERRIDE="Fire")

    def ops(*flags):
        return [event["op"] for event in local.ok("audit", *flags)["events"]][::-1]

    assert ops("--task", workspace.id) == [
        "todo.add",
        "todo.claim",
        "done",
        "proof.run",
        "proof.run",
        "done",
    ]
    assert (ops("--agent", "bob"), ops("--op", "override")) == (["todo.add"], ["override"])
    assert ops("--since", "1h") == ops() and ops("--until", "2001-01-01") == []
    assert (
        list(map(json.loads, local.text("audit", "--format", "jsonl").stdout.splitlines()))
        == local.ok("audit")["events"]
    )
    assert "--since" in local.bad("audit", "--since", "yesterday").message


def test_the_heartbeat_gate_fails_without_a_record_or_a_lease(local):
    workspace, beats = local.by("ann").work({"a": "a"}), local / ".git/decapod/heartbeats"
    assert workspace.ok("validate").outcomes["Heartbeat Invocation Gate"] == "passed"
    shutil.rmtree(beats)
    beats.touch()
    assert workspace.refused("claim_required", "validate").gate == "Heartbeat Invocation Gate"
    beats.unlink()
    assert later(local.by("bob"), 2, "todo", "claim", workspace.id).status == 0
    assert (
        workspace.refused("claim_required", "validate").outcomes["Heartbeat Invocation Gate"]
        == "failed"
    )


@pytest.mark.parametrize("buried", [False, True])
def test_the_contract_gate_fails_on_a_change_by_hand_and_doctor_mends_it(local, buried):
    workspace, other = local.work({"a": "a"}), local.add()
    workspace.ok("validate")
    rewrite_stream(
        local,
        "todo",
        {f"tasks/{other[2:4]}/{other}.json": json.dumps(local.task(other) | {"state": "verified"})},
    )
    added = [local.add()] if buried else []
    refused = workspace.refused("store_boundary_violation", "validate")
    assert (
        refused.gate == "Control Plane Contract Gate"
        and workspace.sh(refused.steps[0]["command"]).status == 0
    )
    workspace.ok("validate")
    assert [local.task(one)["state"] for one in (other, *added)] == ["draft"] * (1 + buried)
    local.ok("fsck")


def test_the_contract_gate_fails_on_an_old_event_played_again(local):
    workspace = local.by("ann").work({"a": "a"})
    workspace.ok("todo", "release", workspace.id)
    assert workspace.call("validate").outcomes["Heartbeat Invocation Gate"] == "failed"
    again = local.git(
        "commit-tree", "-p", "refs/decapod/todo", "-m", "By hand", "refs/decapod/todo~^{tree}"
    )
    local.git("update-ref", "refs/decapod/todo", again)
    assert workspace.call("validate").outcomes["Control Plane Contract Gate"] == "failed"
