"""What agents rely on: the envelope, RPC, the descriptions, and remedies that work."""

import json
import shlex
import subprocess

import pytest

from decapod_git.errors import INTERLOCKS
from decapod_git.subsystems.constitution.gates import GATES

from support import Place, held_gate
from support.place import CHECK, POLICY


@pytest.mark.parametrize(
    "args",
    [
        ["todo", "list", "--json"],
        ["todo", "--json", "list"],
        ["data", "todo", "list", "--format", "json"],
    ],
)
def test_json_may_stand_anywhere_after_the_command(local, args):
    result = local.text(*args)
    assert (result["total"], result.stderr) == (0, "")


def test_json_as_a_value_is_only_text(local):
    assert local.text("todo", "add", "--", "--json").stdout.startswith("Added")


def test_both_executables_exist(local):
    assert (
        local.run("decapod", "--version").stdout
        == local.run("git", "decapod", "--version").stdout
        != ""
    )


def test_a_receipt_hashes_what_went_in_and_came_out(local):
    added = local.ok("todo", "add", "T").envelope["receipt"]
    assert (added["op"], added["touched_paths"]) == ("todo.add", ["refs/decapod/todo"])
    first, second, other = (
        local.ok("todo", "list", *more).envelope["receipt"]
        for more in ([], [], ["--state", "closed"])
    )
    for key in ("inputs_hash", "outputs_hash"):
        assert first[key] == second[key] != other[key]


def test_rpc_stdin_answers_every_line_in_order_whatever_comes_before(local):
    lines = [
        b'\xef\xbb\xbf{"op": "todo.add", "params": {"title": "One", "tags": ["a"]}, "id": 0}\r',
        b"",
        b"{not json",
        b'["todo.list"]',
        b'{"op": "todo.ad", "id": "x"}',
        b'{"op": "todo.add", "params": {"title": 5}, "id": 2}',
        b'{"op": "todo.add", "params": {"title": "T", "state": "verified"}, "id": 3}',
        b'{"op": "approve", "params": {"id": "HEAD", "reason": "Me"}, "id": 4}',
        b'{"op": "\xff"}',
        b'{"op": "todo.list", "id": 5}',
    ]
    served = local.text("rpc", "--stdin", stdin=b"\n".join(lines))
    answers = [json.loads(line) for line in served.stdout.splitlines()]
    codes = [answer["error"] and answer["error"]["code"] for answer in answers]
    assert codes == [
        None,
        "bad_json",
        "bad_json",
        "unknown_op",
        "bad_params",
        "bad_params",
        "unknown_op",
        "bad_json",
        None,
    ]
    assert (answers[0]["id"], answers[-1]["id"], answers[-1]["result"]["total"]) == (0, 5, 1)
    assert "Line 3" in answers[1]["error"]["message"] and served.status == 2


def test_rpc_stdin_answers_at_once_and_sees_other_processes(local):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        ["git-decapod", "rpc", "--stdin"], cwd=local.path, text=True, **pipes
    ) as server:
        for expected in (0, 1):
            print('{"op": "todo.list"}', file=server.stdin, flush=True)
            assert json.loads(server.stdout.readline())["result"]["total"] == expected
            local.add()


def test_rpc_has_the_commands_exit_statuses(local):
    assert local.text("rpc", "--op", "status").status == 0
    assert local.text("rpc", "--op", "validate.run").code == "workspace_required"
    malformed = local.text("rpc", "--op", "todo.add", "--params", "{'title': 1}")
    assert (malformed.status, malformed.code) == (2, "bad_json")


def test_the_briefing_stays_short_whatever_the_tasks_are(local):
    name, requests = "a" * 200, []
    for number in range(30):
        requests += [{"op": "todo.add", "params": {"title": "\x1b長" * 500}}]
        node = {
            "type": "lesson",
            "priority": "critical",
            "title": "\x1b長" * 500,
            "sources": ["cmd:true"],
        }
        requests += [{"op": "federation.add", "params": node}]
        if number % 2:
            requests += [{"op": "todo.claim", "params": {"next": True, "agent": name}}]
    assert (
        local.text("rpc", "--stdin", stdin="\n".join(map(json.dumps, requests)).encode()).status
        == 0
    )
    assert len(local.by(name).ok("agent", "init")["briefing"]) < 4000


def test_capabilities_and_schema_describe_the_same_operations(tmp_path):
    local = Place(tmp_path)  # they need no repository
    described, schemas = local.ok("capabilities"), local.ok("schema")
    assert [op["name"] for op in described["ops"]] == list(schemas["ops"])
    assert "approve" not in schemas["ops"] and all(op["description"] for op in described["ops"])
    assert "claim_conflict" in described["interlock_codes"]
    add = local.ok("schema", "--subsystem", "todo")["ops"]["todo.add"]["params"]["$defs"][
        "TodoAddParams"
    ]
    assert add["required"] == ["title"] and "depends_on" in add["properties"]


def _work(project, files=None, *flags):
    return project.by("ann").work(files or {"a": "a"}, *flags)


def _failing_gate(project):
    workspace = _work(project, {"src/app.txt": "broken\n"})
    return workspace, ["done"], lambda: workspace.commit({"src/app.txt": "mended\n"})


def _held(project):
    task = _work(project).id
    project.add("Another")
    return task


def _dirty(project):
    workspace = _work(project)
    workspace.write({"b": "b"})
    return workspace, ["done"]


def _conflicting(project):
    first, second = (project.verified({"src/app.txt": text}) for text in ("one\n", "two\n"))
    first.ok("land")
    return second, ["land"]


def _without_gates(project):
    project.commit({".decapod/config.toml": ""})
    project.git("push", "--no-verify")
    return _work(project), ["done"]


def _witness_missing(project):
    project.commit({".decapod/config.toml": POLICY + "witnesses = 1\n"})
    project.git("push", "--no-verify")
    return project.verified({"a": "a"}), ["land"]


def _untested_fix(project):
    check = "test ! -e tests/a.sh || sh tests/a.sh"
    project.commit({".decapod/config.toml": POLICY.replace(CHECK, check)})
    project.git("push", "--no-verify")
    workspace = _work(project, {"a": "a"}, "--kind", "fix")
    return workspace, ["done"], lambda: workspace.commit({"tests/a.sh": "test -e a"})


def _sent_back(project):
    workspace = project.verified({"a": "a"})
    project.ok("reject", workspace.id, "--reason", "Not so")
    return workspace, ["done"]


def _still_running(project):
    workspace = project.start(project.add("Slow", "--gate", "slow=" + held_gate.COMMAND))
    workspace.commit({"a": "a"})
    held_gate.hold()
    workspace.ok("done", "--detach")
    return workspace, ["wait", "--timeout", "0"], held_gate.release


REFUSALS = {
    "a detached run": ("still_running", _still_running),
    "work that was sent back": ("changes_requested", _sent_back),
    "a fix with no test": ("evidence_required", _untested_fix),
    "on main": ("workspace_required", lambda p: (p.by("ann"), ["validate"])),
    "done from main": ("workspace_required", lambda p: (p, ["done", _work(p).id])),
    "a failing gate": ("verification_required", _failing_gate),
    "landing unverified work": ("verification_required", lambda p: (p, ["land", _work(p).id])),
    "publishing unverified work": (
        "verification_required",
        lambda p: (_work(p), ["workspace", "publish"]),
    ),
    "checking an unproven commit": (
        "verification_required",
        lambda p: (p, ["proof", "check", _work(p).rev()]),
    ),
    "a missing witness": ("verification_required", _witness_missing),
    "a held task": ("claim_conflict", lambda p: (p.by("bob"), ["start", _held(p)])),
    "another's task": ("claim_required", lambda p: (p.by("bob"), ["done", _held(p)])),
    "an unclaimed task": ("claim_required", lambda p: (p.by("bob"), ["todo", "release", p.add()])),
    "a dependency": (
        "dependency_blocked",
        lambda p: (p, ["start", p.add("B", "--depends-on", p.add())]),
    ),
    "no task": ("dependency_blocked", lambda p: (p, ["start"])),
    "uncommitted work": ("dirty_workspace", _dirty),
    "removing unlanded work": (
        "dirty_workspace",
        lambda p: (p, ["workspace", "remove", _work(p).id]),
    ),
    "no gates": ("no_gates", _without_gates),
    "no changes": ("no_changes", lambda p: (p.start(p.add()), ["done"])),
    "a conflict": ("merge_conflict", _conflicting),
    "a forbidden line": (
        "decision_required",
        lambda p: (_work(p, {"a": p.decide("--forbid", "n-")}), ["done"]),
    ),
    "editing a decision": (
        "store_boundary_violation",
        lambda p: (p, ["federation", "edit", p.decide(), "--title", "x"]),
    ),
    "a guarded file": (
        "approval_required",
        lambda p: (_work(p, {".gitlab-ci.yml": "x"}), ["done"]),
    ),
    "removing a gate": (
        "store_boundary_violation",
        lambda p: (
            w := _work(p, None, "--gate", "false"),
            ["todo", "edit", w.id, "--remove-gate", "false"],
        ),
    ),
}


def _drifted(project):
    workspace = project.verified({"a": "a"})
    project.ok("todo", "edit", workspace.id, "--title", "Something else")
    return workspace, ["land"]


def _weakened(project):
    project.commit(
        {
            ".decapod/config.toml": '[[gate]]\nname = "t"\nrun = "sh t.sh"\npinned = ["t.sh"]',
            "t.sh": "false",
        }
    )
    project.git("push", "--no-verify")
    return _work(project, {"t.sh": "true"}), ["done"]


ENFORCED = {
    "Workspace Protection Gate": REFUSALS["on main"][1],
    "Proof Gate": _failing_gate,
    "Pinned Files Gate": _weakened,
    "Evidence Gate": _untested_fix,
    "Untested Work Gate": lambda p: (_work(p, None, "--kind", "fix"), ["done", "--untested", "x"]),
    "Task Kind Lock": lambda p: (
        w := _work(p, None, "--kind", "fix"),
        ["todo", "edit", w.id, "--kind", "chore"],
    ),
    "Clean Workspace Gate": _dirty,
    "Review Gate": _sent_back,
    "Guarded Paths Gate": REFUSALS["a guarded file"][1],
    "Secrets Gate": lambda p: (_work(p, {"a": "ghp_" + "a" * 36}), ["done"]),
    "Decisions Gate": REFUSALS["a forbidden line"][1],
    "Proof Plan Gate": _without_gates,
    "Intent Gate": _drifted,
    "Witness Gate": _witness_missing,
    "Merge Gate": _conflicting,
    "Claim Gate": REFUSALS["a held task"][1],
    "Dependency Gate": REFUSALS["a dependency"][1],
    "Holder Gate": REFUSALS["another's task"][1],
    "Change Gate": REFUSALS["no changes"][1],
    "Task Gates Lock": REFUSALS["removing a gate"][1],
    "Fixed Nodes Lock": REFUSALS["editing a decision"][1],
}


def test_every_gate_has_a_scenario():
    elsewhere = {
        "Graph Invariants Gate",
        "Constitution Integrity Gate",
        "Open Questions Gate",
        "Fresh Source Gate",
        "Heartbeat Invocation Gate",
        "Control Plane Contract Gate",
    }
    assert set(GATES) == set(ENFORCED) | elsewhere


@pytest.mark.parametrize("gate", ENFORCED)
def test_the_gate_that_a_clause_names_refuses_and_cites_it(project, gate):
    place, args, *_ = ENFORCED[gate](project)
    assert place.refused(GATES[gate].code, *args).gate == gate


def test_every_interlock_has_a_scenario():
    assert {code for code, _ in REFUSALS.values()} == set(INTERLOCKS)


@pytest.mark.parametrize("scenario", REFUSALS)
def test_the_printed_remedy_of_every_refusal_works(project, scenario):
    code, arrange = REFUSALS[scenario]
    place, args, *fix = arrange(project)
    first = place.refused(code, *args).steps[0]
    assert first["command"] in place.text(*args).stderr
    for step in fix:
        step()
    command = first["command"]
    for name in first["required_params"]:
        command = command.replace(name.upper(), shlex.quote("true"))
    remedy = place.sh(f"{command} --json")
    if scenario == "a conflict":  # its remedy is to meet the conflict in one's own files
        assert remedy.code == "merge_conflict" and "<<<<<<<" in (place / "src/app.txt").read_text()
    else:
        assert remedy.status == 0, remedy.output


@pytest.mark.parametrize(
    "command",
    ["git commit --allow-empty -m x", "git push origin side", "git push origin side:main"],
)
def test_the_printed_remedy_of_a_hook_works(project, command):
    project.git("branch", "side", project.work({"a": "a"}).rev())
    printed = project.sh(command).stderr
    remedy = project.sh(printed.partition("Next: ")[2].splitlines()[0])
    assert remedy.status == 0, remedy.output
    place = project if "push" in command else type(project)(remedy.stdout.splitlines()[1])
    assert place.sh(command).status == 0
