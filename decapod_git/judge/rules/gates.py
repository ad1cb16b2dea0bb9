"""There must be a gate, and every check must have passed on the change's tree."""

from collections.abc import Sequence

from decapod_git.errors import Step
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.findings import Finding
from decapod_git.judge.rules import approval
from decapod_git.subsystems.policy.model import POLICY_FILE
from decapod_git.subsystems.proof import lookup, trunk_failures
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.proof.model import GateResult, Gates
from decapod_git.subsystems.todo import lookup as tasks
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line, some

_MOST_LISTED = 200
_NOT_FOUND = "(exit status 127)"


def _tasks_it_is_the_work_of(case: Case) -> list[Task]:
    if case.task:
        return [case.task]
    change = case.change
    if change.ledger.tip(TODO) is None:
        return []
    in_flight = tasks.where(change.ledger, "attempted AND NOT landed AND has_gates")
    found = [task for task in in_flight if task.work and task.work.tree == change.tree]
    if proven := lookup.proven_commit(change.ledger, change.commit):
        found += tasks.load(change.ledger, proven.tasks)
    return found


def no_gate(case: Case) -> Finding | None:
    if case.checks or any(task.gates for task in _tasks_it_is_the_work_of(case)):
        return None
    return nothing_to_run(case.task)


def nothing_to_run(task: Task | None) -> Finding:
    steps = [Step("init", "Give the policy a gate.", required=["gate"])]
    hint = f"Add a [[gate]] to {POLICY_FILE} on the trunk"
    if task:
        own = Step("todo.edit", "Give the task a check of its own.", {"id": task.id}, ["gate"])
        steps.insert(0, own)
        hint += ", or a gate to the task"
    message = "There is no gate, so nothing would be checked."
    return Finding("no_gates", message, f"{hint}.", steps, result=Gates([]))


def to_prove(change: Change) -> list[Step]:
    """How anyone can have the gates run on it."""
    params = {"rev": change.commit}
    if change.base and change.base != change.commit:
        params["base"] = change.base
    steps = [Step("proof.run", "Run the gates on that commit.", params)]
    has_yet_to_join = change.repo.default_remote and not change.ledger.refs
    if change.repo.home or has_yet_to_join:
        steps.append(Step("sync", "Fetch the proofs that were made elsewhere."))
    return steps


def _evidence_of(result: GateResult) -> dict[str, object]:
    return {
        "gate": result.name,
        "outcome": result.outcome,
        "log_path": result.log_path,
        "log_tail": result.log_tail,
    }


def _with_log(message: str, result: GateResult) -> str:
    if result.log_path:
        return f"{message} Log: {result.log_path}"
    return message


def _some_tests(names: Sequence[str]) -> str:
    return some([one_line(name) for name in names])


def _against_the_trunk(
    change: Change, check: Check, result: GateResult
) -> tuple[str, dict[str, object]]:
    """What to add to a failure's message, and to its evidence."""
    text = ""
    evidence: dict[str, object] = {}
    earlier = lookup.on_the_base(change, check)
    if change.base and earlier and earlier.outcome == "failed":
        evidence["fails_on_trunk"] = True
        text += f" It fails on the trunk too (at {change.base[:12]})."
    failures = trunk_failures.compare(change, check, result)
    if failures is None:
        return text, evidence
    evidence["trunk_failures"] = failures.on_trunk[:_MOST_LISTED]
    evidence["new_failures"] = failures.new[:_MOST_LISTED]
    if failures.on_trunk:
        text += f" Failing without this change too: {_some_tests(failures.on_trunk)}."
    if failures.new:
        text += f" Failing only with this change: {_some_tests(failures.new)}."
    else:
        text += " No test fails only with this change."
    return text, evidence


def _altered_promise(case: Case, check: Check, result: GateResult) -> Finding:
    paths = [file.path for file in check.overlay]
    message = (
        f"The gate {one_line(check.gate.name)} passes only with this change's own version of "
        f"{some(paths)}. With the trunk's it {result.message or result.outcome}. "
        "So the change alters what the tests promise."
    )
    failing = trunk_failures.failing_tests(case.change.repo, result.attestation)
    if failing:
        message += f" Old tests that now fail: {_some_tests(failing)}."
    finding = approval.required(case, _with_log(message, result), paths, is_proven=True)
    evidence = {**finding.evidence, **_evidence_of(result)}
    if failing:
        evidence["failing_tests"] = failing[:_MOST_LISTED]
    return finding._replace(evidence=evidence, result=case.gates(case.results))


def _how_to_be_found(case: Case, check: Check) -> str:
    hint = (
        "A program was not found. Commit it, or have the policy's `setup` install it. "
        "One in `.venv` or `node_modules` is not on PATH, so the gate must name it as "
        "`.venv/bin/pytest` or `npx jest` does."
    )
    task = case.task
    if task is None or check.gate in case.change.policy.gate:
        return hint
    edit = f"todo edit {task.id} --remove-gate {one_line(check.gate.name)} --gate COMMAND"
    return f"{hint} To have it reworded, escalate: `{edit}` needs a person's override."


def _not_passed(case: Case, check: Check, result: GateResult) -> Finding:
    change = case.change
    name = one_line(check.gate.name)
    how = result.message or result.outcome
    kind = "validation_failed"
    evidence = _evidence_of(result) | {"commit": change.commit, "fails_on_trunk": False}
    if result.outcome == "skipped":
        kind = "missing_proof"
        message = f"{change.commit[:12]} has no proof for the gate {one_line(check.name)}."
        hint = "Prove it first."
    elif check.kind == "fails_first":
        if result.outcome != "failed":
            how = f"on the old code it {how}"
        message = f"The gate {name} does not fail first: {how}."
        hint = "Add a test that the old code fails, commit, and prove it again."
    else:
        message = f"The gate {name} did not pass: it {how}."
        hint = "Fix the cause, commit, and prove it again."
        comparison, facts = _against_the_trunk(change, check, result)
        message += comparison
        evidence |= facts
        if facts.get("new_failures") == []:
            hint = "Repair those tests, merge a trunk in which they pass, or ask a person."
        if how.endswith(_NOT_FOUND):
            hint = _how_to_be_found(case, check)
    return Finding(
        "verification_required",
        _with_log(message, result),
        hint,
        [*case.ask_a_person(f"Cannot make the gate {name} pass."), case.show_proofs],
        kind=kind,
        evidence=evidence,
        result=case.gates(case.results),
        to_prove=to_prove(change),
    )


def first_not_passed(
    checks: Sequence[Check], results: Sequence[GateResult]
) -> tuple[Check, GateResult] | None:
    for check, result in zip(checks, results, strict=True):
        if result.outcome != "passed":
            return check, result
    return None


def gate_not_passed(case: Case) -> Finding | None:
    if not case.checks and case.destination is Destination.WORK_BRANCH:
        case.notes.add("The policy has no gate, so no proof was asked for.")
    failure = first_not_passed(case.checks, case.results)
    if failure is None:
        return None
    check, result = failure
    if check.kind == "pinned" and result.outcome != "skipped":
        return _altered_promise(case, check, result)
    return _not_passed(case, check, result)
