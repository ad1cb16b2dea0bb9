"""What stands between a change and its proof, each with the way on."""

from collections.abc import Sequence

from decapod_git.errors import Refusal, Step
from decapod_git.subsystems.policy.model import POLICY_FILE
from decapod_git.subsystems.proof import lookup, secrets
from decapod_git.subsystems.proof.change import Change, Check, from_trunk
from decapod_git.subsystems.proof.model import GateResult, Gates
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line, some


def ask_a_person(change: Change, task: Task | None, why: str) -> list[Step]:
    """Only the holder may escalate a task that is held."""
    if task and (task.holder == change.session.actor or task.state == "verified"):
        return [Step("todo.escalate", "Ask a person.", {"id": task.id, "reason": why})]
    return []


def _show(change: Change) -> Step:
    return Step("proof.show", "See what is on record for this commit.", {"rev": change.commit})


def require_no_secrets(change: Change, task: Task | None = None) -> None:
    if change.base != change.commit and (
        findings := secrets.find(change.session, change.base, change.commit)
    ):
        steps = [Step("validate.run", "Check again once it is out.")]
        raise secrets.refusal(
            findings, steps + ask_a_person(change, task, "A secret was committed."), committed=True
        )


def require_approval(change: Change, task: Task | None = None) -> None:
    if paths := [file.path for file in change.unapproved(change.guarded())]:
        if change.policy_edit and not change.rules.problem:
            change.own_policy()  # nobody could approve an unreadable one, so say that instead
        raise approval_required(
            change, task, f"The change touches guarded files: {some(paths)}.", paths
        )


def approval_required(
    change: Change,
    task: Task | None,
    message: str,
    paths: Sequence[str],
    results: Sequence[GateResult] = (),
) -> Refusal:
    subject = task.id if task else change.commit[:12]
    if change.base and change.base != from_trunk(change.session, change.commit).base:
        subject += f" with --base {change.base[:12]}"
    steps = ask_a_person(change, task, f"Needs an approval for {some(paths)}.")
    if not results and not change.rules.problem and change.rules.policy.required_gates:
        steps.append(
            Step(
                "proof.run",
                "Prove it, so that the branch can be pushed for review.",
                {"rev": change.commit},
            )
        )
    evidence = {"files": list(paths[:200]), "commit": change.commit}
    failed = next((result for result in results if result.outcome != "passed"), None)
    return Refusal(
        "approval_required",
        message,
        f"Undo that part of the change, or {'escalate the task and ' * bool(task)}ask a person to review {subject}.",
        [*steps, _show(change)],
        evidence=evidence | (_evidence_of(failed) if failed else {}),
        result=Gates(list(results), change.commit, change.tree),
    )


def require_gates(change: Change, checks: Sequence[Check], task: Task | None = None) -> None:
    if checks:
        return
    steps = (
        [Step("todo.edit", "Give the task a check of its own.", {"id": task.id}, ["gate"])]
        if task
        else []
    )
    steps.append(Step("init", "Give the policy a gate.", required=["gate"]))
    hint = f"Add a [[gate]] to {POLICY_FILE} on the trunk{', or a gate to the task' * bool(task)}."
    raise Refusal(
        "no_gates", "There is no gate, so nothing would be checked.", hint, steps, result=Gates([])
    )


def _evidence_of(result: GateResult) -> dict[str, object]:
    return {
        "gate": result.name,
        "outcome": result.outcome,
        "log_path": result.log_path,
        "log_tail": result.log_tail,
    }


def require_passes(
    change: Change,
    checks: Sequence[Check],
    results: Sequence[GateResult],
    retry: Sequence[Step],
    task: Task | None = None,
) -> None:
    """`retry` leads on from a failure, or from a check that was never run."""
    check, result = next(
        ((c, r) for c, r in zip(checks, results, strict=True) if r.outcome != "passed"),
        (None, None),
    )
    if check is None or result is None:
        return
    name, how = one_line(check.gate.name), result.message or result.outcome
    log = f" Log: {result.log_path}" if result.log_path else ""
    if check.kind == "pinned" and result.outcome != "skipped":
        paths = [file.path for file in check.overlay]
        message = (
            f"The gate {name} passes only with this change's own version of {some(paths)}. With the trunk's it {how}. "
            f"So the change alters what the tests promise.{log}"
        )
        raise approval_required(change, task, message, paths, results)
    hint = "Fix the cause, commit, and prove it again."
    if result.outcome == "skipped":
        message, hint = (
            f"{change.commit[:12]} has no proof for the gate {one_line(check.name)}.",
            "Prove it first.",
        )
    elif check.kind == "fails_first":
        why = how if result.outcome == "failed" else f"on the old code it {how}"
        message = f"The gate {name} does not fail first: {why}.{log}"
        hint = "Add a test that the old code fails, commit, and prove it again."
    else:
        message = f"The gate {name} did not pass: it {how}."
    earlier = (
        lookup.on_the_base(change, check)
        if check.kind == "plain" and result.outcome != "skipped"
        else None
    )
    trunk_fails = earlier is not None and earlier.outcome == "failed"
    if trunk_fails:
        message += f" It fails on the trunk too (at {(change.base or '')[:12]})."
    raise Refusal(
        "verification_required",
        message + log * (check.kind == "plain"),
        hint,
        [*retry, *ask_a_person(change, task, f"Cannot make the gate {name} pass."), _show(change)],
        kind="missing_proof" if result.outcome == "skipped" else "validation_failed",
        evidence=_evidence_of(result) | {"commit": change.commit, "fails_on_trunk": trunk_fails},
        result=Gates(list(results), change.commit, change.tree),
    )
