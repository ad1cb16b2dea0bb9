"""Decisions bind later work, and a task's intent is pinned."""

import json
import time

import pytest

from support import Place

NO_PICKLE = ("--scope", "src/**", "--forbid", r"\bpickle\b")
BREACH = {"src/cache.py": "import os\nimport pickle\n"}


def commit(place, files):
    place.write(files)
    place.git("add", "--all")
    return place.try_git("commit", "-m", "Change")


def evaluate(place, **params):
    return place.text("rpc", "--op", "assurance.evaluate", "--params", json.dumps(params))


def musts(result):
    return [one["ref"] for one in result.envelope["advisory"]["reconciliations"]["must"]]


def test_a_decision_made_in_one_clone_stops_a_commit_in_another_until_it_is_superseded(shared):
    decision = shared.decide(*NO_PICKLE, title="No pickle")
    shared.ok("sync")
    clone = shared.clone("clone")
    workspace = clone.start(clone.add())
    refused = commit(workspace, BREACH)
    assert (
        refused.status
        and f"(decision_required): src/cache.py:2 breaks {decision} (No pickle)" in refused.stderr
    )

    shared.ok(
        "federation",
        "supersede",
        decision,
        "--by",
        shared.decide(title="Pickle is fine for caches"),
    )
    shared.ok("sync")
    workspace.ok("sync")
    assert commit(workspace, BREACH).status == 0
    workspace.ok("done")
    workspace.ok("land", "--push")


def test_every_gate_refuses_what_got_past_pre_commit(shared):
    shared.remote.ok("init", "--server")
    workspace = shared.verified(BREACH)
    decision = shared.decide(*NO_PICKLE)
    for args in (["validate"], ["land"], ["proof", "check", "HEAD"], ["done"]):
        (violation,) = workspace.refused("decision_required", *args).evidence["violations"]
        assert (violation["decision"], violation["path"], violation["line"]) == (
            decision,
            "src/cache.py",
            2,
        )
    assert (
        "remote: git decapod: Refused (decision_required)"
        in workspace.try_git("push", "--no-verify", "origin", "HEAD:main").stderr
    )


OLD = "import os\nimport pickle\n\n\ndef load():\n    pass\n"


@pytest.mark.parametrize(
    ("files", "lines"),
    [
        ({"src/old.py": "# Header\n" + OLD + "more = 1\n"}, []),
        ({"src/old.py": OLD.replace("\n", "\r\n")}, []),
        ({"src/old.py": "def load():\n    import pickle\n"}, []),
        ({"src/old.py": None, "src/renamed.py": OLD}, []),
        ({"docs/elsewhere.py": OLD, "src/a.py": "unpickled = 1\n"}, []),
        ({"src/old.py": OLD + "import pickle\n"}, [7]),
        ({"src/old.py": "import pickle\n# Header\n" + OLD}, [1]),
        ({"src/copy.py": OLD}, [2]),
        ({"src/bin.py": b"caf\xe9\r\nx = pickle\r\n", ".gitattributes": "* -diff\n"}, [2]),
        ({"src/image.bin": b"\0\1 pickle \0"}, []),
    ],
)
def test_only_lines_that_are_new_in_scope_count(local, files, lines):
    local.commit({"src/old.py": OLD})
    local.decide(*NO_PICKLE)
    result = local.work(files).call("done")
    assert [
        one["line"] for one in (result.evidence["violations"] if result.status else [])
    ] == lines


def test_no_pattern_can_hang_a_hook(local):
    local.decide("--forbid", "(a+)+$", "--forbid", "(x+x+)+y")
    workspace, began = local.start(local.add()), time.monotonic()
    assert commit(workspace, {"long": "a" * 200_000 + "!" + "x" * 200_000}).status == 0
    assert time.monotonic() - began < 20


@pytest.mark.parametrize("how", ["deprecate", "dispute", "supersede"])
def test_an_agent_that_retires_a_decision_which_its_own_change_breaks_needs_an_approval(
    shared, how
):
    decision = shared.decide(*NO_PICKLE)
    workspace = shared.start(shared.add())
    workspace.ok(
        "federation", how, decision, *(["--by", workspace.decide()] if how == "supersede" else [])
    )
    assert commit(workspace, BREACH).status == 0
    assert decision in workspace.refused("approval_required", "done").message
    workspace.ok("proof", "run")
    workspace.git("push", "origin", "HEAD")
    shared.refused("approval_required", "land", workspace.rev())
    shared.remote.refused("approval_required", "proof", "check", workspace.branch)
    shared.by("someone-else").verified({"src/other.py": "pickle"})

    approved = shared.approve(workspace.id)
    assert approved.status == 0 and decision in approved.stderr
    workspace.ok("done")
    workspace.ok("land", "--push")


def test_a_reinstated_decision_binds_again(local):
    decision, workspace = local.decide(*NO_PICKLE), local.work(BREACH)
    local.ok("federation", "dispute", decision)
    assert (
        workspace.ok("validate").envelope["advisory"]["reconciliations"]["recommended"][0]["ref"]
        == decision
    )
    local.ok("federation", "reinstate", decision)
    workspace.refused("decision_required", "done")


def test_decisions_in_scope_with_no_pattern_are_advised(local):
    in_scope, everywhere = local.decide("--scope", "src/**", title="Keep it simple"), local.decide()
    local.decide("--scope", "docs/**")
    local.decide(*NO_PICKLE)
    workspace = local.work({"src/a.py": "x"})
    assert musts(workspace.ok("validate")) == musts(workspace.ok("done")) == [in_scope, everywhere]
    assert f"Must honour {in_scope}: Keep it simple" in workspace.text("done").stdout


def test_evaluate_answers_for_a_change_that_is_not_written_yet(plain):
    plain.adopt('[[gate]]\nname = "tests"\nrun = "true"\npinned = ["tests/**"]\n')
    checked, unchecked = plain.decide(*NO_PICKLE), plain.decide("--scope", "*.py")
    plan = {"op": "edit", "touched_paths": ["src/new.py", "tests/test_new.py"], "phase": "plan"}
    on_main = evaluate(plain, **plan)
    assert on_main.code == "workspace_required" and musts(on_main) == [unchecked, checked]

    workspace = plain.start(plain.add("T", "--gate", "false"))
    refs = plain.git("for-each-ref")
    first, second = evaluate(workspace, **plan), evaluate(workspace, **plan)
    advisory = first.envelope["advisory"]
    assert (
        first.status == 0
        and len(advisory["verification_plan"]["required"]) == 3
        and advisory["verification_plan"]["checklist"]
    )
    assert (advisory, first.envelope["attestation"]["id"]) == (
        second.envelope["advisory"],
        second.envelope["attestation"]["id"],
    )
    assert evaluate(workspace, **plan, lines="import pickle").code == "decision_required"
    assert (
        evaluate(workspace, touched_paths=[".github/workflows/ci.yml"]).code == "approval_required"
    )
    assert evaluate(workspace, op="done", phase="complete").code == "verification_required"
    assert evaluate(workspace, touched_paths=["../../../../outside"]).status == 2
    assert plain.git("for-each-ref") == refs
    workspace.commit(BREACH)
    assert evaluate(workspace).evidence == workspace.refused("decision_required", "done").evidence


def test_an_agent_that_keeps_failing_one_gate_is_pointed_to_escalate(local):
    workspace, firsts = local.start(local.add()), []
    for attempt in range(3):
        workspace.commit({"src/app.txt": f"broken {attempt}\n"})
        firsts.append(
            (workspace.refused("verification_required", "done").ops[0], evaluate(workspace).ops[0])
        )
    assert firsts == [("done", "done"), ("done", "done"), ("todo.escalate", "todo.escalate")]
    assert "todo.escalate" not in evaluate(local.start(local.add())).ops
    assert workspace.sh(evaluate(workspace).steps[0]["command"]).status == 0
    workspace.commit({"src/app.txt": "mended\n"})
    workspace.ok("done")
    assert "todo.escalate" not in evaluate(workspace).ops


DRIFTS = {
    "the task's text": lambda project, task, node: project.ok(
        "todo", "edit", task, "--description", "Also this"
    ),
    "file:spec.md": lambda project, task, node: project.verified({"spec.md": "Version two\n"}).ok(
        "land", "--push"
    ),
    "node": lambda project, task, node: project.ok(
        "federation", "supersede", node, "--by", project.decide(title="New")
    ),
}


@pytest.mark.parametrize("what", DRIFTS)
def test_a_change_of_intent_before_landing_is_drift_and_needs_done_again(project, what):
    project.verified({"spec.md": "Version one\n"}).ok("land", "--push")
    node = project.decide()
    workspace = project.verified({"a": "a"}, "--specs", "spec.md", "--nodes", node)
    DRIFTS[what](project, workspace.id, node)
    expected = [node if what == "node" else what]
    assert project.ok("todo", "show", workspace.id)["drift"] == expected
    assert "Drift" in project.ok("status").notes and workspace.ok("status").ops == ["done"]
    for args in (
        ["land"],
        ["land", workspace.rev()],
        ["workspace", "publish"],
        ["proof", "check", "HEAD"],
    ):
        assert workspace.refused("verification_required", *args).evidence["drift"] == expected
    assert workspace.ok("done")["gates"][0]["cached"]
    workspace.ok("land", "--push")


def test_what_does_not_change_the_intent_is_no_drift(shared):
    shared.verified({"spec.md": "Version one\n"}).ok("land", "--push")
    shared.write({"draft.md": "Not committed\n"})
    node = shared.decide()
    workspace = shared.verified(
        {"spec.md": "Its own edit\n"}, "--specs", "spec.md,draft.md", "--nodes", node
    )
    shared.ok("todo", "edit", workspace.id, "--priority", "high", "--tags", "x")
    shared.ok(
        "federation",
        "link",
        "--source",
        node,
        "--target",
        shared.node("lesson"),
        "--type",
        "relates_to",
    )
    workspace.ok("workspace", "publish")
    shared.remote.ok("proof", "check", workspace.branch)
    shared.write({"draft.md": "Changed\n"})
    assert shared.ok("todo", "show", workspace.id)["drift"] == ["file:draft.md"]
    shared.write({"draft.md": "Not committed\r\n"})
    workspace.ok("land", "--push")


def test_an_agents_own_retirement_is_known_in_a_clone_that_never_saw_its_workspace(shared):
    decision = shared.decide(*NO_PICKLE)
    workspace = Place(shared.by("ann").ok("workspace", "ensure")["workspace"]["path"])
    workspace.ok("federation", "deprecate", decision)
    pushed = workspace.commit(BREACH)
    workspace.ok("proof", "run")
    workspace.git("push", "origin", "HEAD")
    clone = shared.clone("clone")
    clone.refused("approval_required", "proof", "check", pushed)
    clone.ok("federation", "deprecate", decision, "--reason", "A person agrees")
    clone.ok("proof", "check", pushed)


def test_a_rebase_does_not_hide_drift(project):
    project.verified({"spec.md": "One\n"}).ok("land", "--push")
    workspace = project.verified({"a": "a"}, "--specs", "spec.md")
    assert "Intent: file:spec.md" in workspace.git("notes", "--ref=decapod", "show")
    project.verified({"spec.md": "Two\n"}).ok("land", "--push")
    workspace.git("rebase", "main")
    workspace.ok("validate")
    assert "Drift" in workspace.try_git("push", "origin", "HEAD:main").stderr
    assert evaluate(workspace, op="land").evidence["drift"] == ["file:spec.md"]


def test_putting_back_a_line_of_the_trunks_is_no_breach(local):
    local.commit({"src/old.py": OLD})
    local.decide(*NO_PICKLE)
    assert commit(local.work({"src/old.py": None}), {"src/old.py": OLD}).status == 0


def test_a_task_is_not_blamed_for_an_unpushed_landing_from_before_the_decision(project):
    project.verified(BREACH).ok("land")
    project.decide(*NO_PICKLE)
    project.verified({"src/other.py": "x"}).ok("land")


def test_the_document_that_a_decision_cites_may_name_what_it_forbids(local):
    workspace = local.start(local.add())
    workspace.write({"why.md": "We never use pickle.\n"})
    workspace.decide("--sources", "file:why.md", "--forbid", "pickle")
    assert commit(workspace, {}).status == 0


def test_the_successor_that_a_refused_edit_offers_keeps_the_rule(local):
    decision = local.decide(*NO_PICKLE)
    step = local.refused(
        "store_boundary_violation", "federation", "edit", decision, "--title", "Reworded"
    ).steps[0]
    successor = local.sh(step["command"] + " --json")["node"]
    assert (successor["title"], successor["scope"], successor["forbid"]) == (
        "Reworded",
        ["src/**"],
        [NO_PICKLE[-1]],
    )
    local.ok("federation", "deprecate", successor["id"])
    assert (
        "deprecated"
        in local.bad("federation", "supersede", decision, "--by", successor["id"]).message
    )


def test_a_scope_is_taken_from_where_the_caller_stands_and_an_empty_one_is_pointed_out(local):
    scopes = f"./app.txt,{local.path}/src,scr/**"
    added = Place(local / "src").ok(
        "federation", "add", "--type", "lesson", "--title", "T", "--scope", scopes
    )
    assert added["node"]["scope"] == ["src/app.txt", "/src", "scr/**"]
    assert added.notes == "No file matches the scope `scr/**` yet."


def test_evaluate_sees_staged_lines_and_the_files_of_a_folder(local):
    local.decide("--scope", "*.txt", "--forbid", "pickle")
    assert evaluate(local, touched_paths=["."], lines="pickle").code == "decision_required"
    workspace = local.start(local.add())
    assert commit(workspace, {"a.txt": "pickle"}).status
    assert evaluate(workspace, op="commit").code == "decision_required"
