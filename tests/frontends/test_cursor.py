"""Cursor's settings and hooks, in the forms that its SDK reads and sends."""

import json

import pytest

HOOKS = ".cursor/hooks.json"


def answer(place, event, **payload):
    payload = {"workspace_roots": [str(place.path)], "hook_event_name": event, **payload}
    done = place.text("hook", "cursor", stdin=json.dumps(payload).encode())
    assert (done.status, done.stderr) == (0, "")
    return json.loads(done.stdout or "null")


def test_it_is_briefed_and_denied_and_never_told_to_allow(local):
    task = local.add()
    assert task in answer(local, "sessionStart")["additional_context"]
    assert answer(local, "beforeShellExecution", command="git status", cwd="") is None
    denied = answer(local, "beforeShellExecution", command="git push --no-verify", cwd="")
    assert denied["permission"] == "deny"
    assert "Skipping the hooks" in denied["user_message"]


def test_it_is_reminded_once_and_only_when_it_stops_by_itself(local):
    task = local.start(local.add()).id
    assert task in answer(local, "stop", status="completed", loop_count=0)["followup_message"]
    assert answer(local, "stop", status="completed", loop_count=1) is None
    assert answer(local, "stop", status="aborted", loop_count=0) is None


def test_uninstall_leaves_nothing(local):
    assert local.ok("agents", "install", "cursor")["files"] == [HOOKS, ".cursor/mcp.json"]
    local.ok("agents", "uninstall")
    assert not (local / ".cursor").exists()


def test_hooks_added_later_keep_the_version_that_they_need(local):
    local.ok("agents", "install", "cursor")
    settings = json.loads((local / HOOKS).read_text())
    settings["hooks"]["stop"].append({"command": "mine"})
    local.write({HOOKS: json.dumps(settings)})
    local.ok("agents", "uninstall", "cursor")
    left = json.loads((local / HOOKS).read_text())
    assert left == {"version": 1, "hooks": {"stop": [{"command": "mine"}]}}


@pytest.mark.parametrize("placeholder", ["${env:DECAPOD_AGENT_ID}", "${DECAPOD_AGENT_ID}"])
def test_a_variable_that_was_not_expanded_names_no_agent(local, placeholder):
    started = local.ok("start", local.add(), DECAPOD_AGENT_ID=placeholder)
    assert started["task"]["holder"].startswith("agent-")
