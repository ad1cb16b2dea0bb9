"""The exit status stays true when nobody reads the output, or it cannot be written."""

import json
import os
import subprocess
import sys

import pytest

HOOK_MODULE = [sys.executable, "-m", "decapod_git.frontends.githooks"]


def unread(place, argv, stdin=""):
    """The status of a command whose stdout and stderr are a pipe that its reader has left."""
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = subprocess.run(
            argv, cwd=place.path, input=stdin.encode(), stdout=pipe, stderr=pipe, timeout=120
        )
    return done.returncode


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("validate", 1),
        ("validate --json", 1),
        ("rpc --op validate", 1),
        ("hook pre-commit", 1),
        ("todo show nothing", 2),
        ("todo list --no-such-flag", 2),
        ("no-such-command --json", 2),
        ("hook no-such-hook", 3),
        ("todo list", 0),
        ("--help", 0),
    ],
)
def test_a_command_keeps_its_status(local, line, status):
    assert unread(local, ["git-decapod", *line.split()]) == status


def test_the_module_that_installed_hooks_run_keeps_its_status(local):
    assert unread(local, [*HOOK_MODULE, "pre-commit"]) == 1
    assert unread(local, [*HOOK_MODULE, "no-such-hook"]) == 3


def test_a_refused_commit_is_not_made_through_the_installed_command_either(local):
    (local / ".git/hooks/pre-commit").write_text("#!/bin/sh\ngit-decapod hook pre-commit\n")
    before = local.rev()
    assert unread(local, ["git", "commit", "--allow-empty", "-m", "On main"]) != 0
    assert local.rev() == before


@pytest.mark.parametrize(
    "refused", [{"op": "validate"}, {"jsonrpc": "2.0", "id": 1, "method": "validate"}]
)
def test_rpc_keeps_its_status_and_takes_no_more_requests(local, refused):
    later = {"op": "todo.add", "params": {"title": "Nobody would hear of it"}}
    requests = f"{json.dumps(refused)}\n{json.dumps(later)}\n"
    assert unread(local, ["git-decapod", "rpc", "--stdin"], requests) == 1
    assert local.ok("todo", "list")["tasks"] == []


def test_the_mcp_server_ends_quietly_when_its_client_has_gone(local):
    client = {"name": "test", "version": "1"}
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    assert unread(local, ["git-decapod", "mcp"], json.dumps(request) + "\n") == 0


def test_the_interview_takes_no_answers_to_questions_that_nobody_saw(local):
    before = local.ok("scaffold", "next_question")["question"]
    assert unread(local, ["git-decapod", "interview"], "An answer\n") == 0
    assert local.ok("scaffold", "next_question")["question"] == before


def test_an_agents_hook_that_cannot_explain_itself_still_blocks_nothing(local):
    assert unread(local, ["git-decapod", "hook", "claude"], "not JSON") == 0


@pytest.mark.parametrize("redirection", [">&-", "2>&-", ">&- 2>&-"])
def test_a_refusal_keeps_its_status_with_a_closed_descriptor(local, redirection):
    assert local.sh(f"git-decapod validate --json {redirection}").status == 1


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_an_answer_that_finds_no_room_is_no_success(local):
    lost = local.sh("git-decapod todo list --json >/dev/full")
    assert lost.status == 3
    assert "could not be written" in lost.stderr
    assert local.sh("git-decapod validate --json >/dev/full").status == 1
