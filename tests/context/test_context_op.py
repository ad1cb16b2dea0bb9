"""`context --op` takes only what exists."""

import pytest

from decapod_git.subsystems.constitution import gates


def clauses(result):
    return [one["ref"] for one in result.envelope["context_capsule"]["fragments"]]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("todo.cliam", "todo.claim"), ("workspace updat", "workspace.update"), ("land.now", "land")],
)
def test_a_mistyped_operation_is_refused_with_the_nearest(local, typed, meant):
    message = local.bad("context", "--op", typed).message
    assert f"no operation `{typed}`" in message
    assert f"`{meant}`" in message


def test_rpc_refuses_it_too(local):
    answer = local.text("rpc", "--op", "context.resolve", "--params", '{"op": "todo.nonsense"}')
    assert (answer.status, answer.code) == (2, "bad_params")


@pytest.mark.parametrize(
    ("typed", "clause_of"),
    [("commit", "workspace.commit"), ("PUSH", "proof.check"), ("todo done", "done")],
)
def test_another_name_gets_the_same_clauses(local, typed, clause_of):
    wanted = {gates.clause_of(gate) for gate in gates.checked_by(clause_of)}
    assert wanted
    assert wanted <= set(clauses(local.ok("context", "--op", typed, "--budget", 100_000)))
