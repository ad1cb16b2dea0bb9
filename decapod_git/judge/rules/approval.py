"""A change to a guarded file waits for a person."""

from collections.abc import Sequence

from decapod_git import globs
from decapod_git.errors import Step
from decapod_git.judge.case import Case
from decapod_git.judge.findings import Finding
from decapod_git.subsystems.proof.change import of_task
from decapod_git.text import some

_MOST_LISTED = 200


def _subject(case: Case) -> str:
    """What the person has to name to `approve`."""
    change = case.change
    subject = change.commit[:12]
    if case.task:
        subject = case.task.id
    if change.base and change.base != of_task(change.clone, case.task, change.commit).base:
        subject += f" with --base {change.base[:12]}"
    return subject


def required(case: Case, message: str, paths: Sequence[str], *, is_proven: bool = False) -> Finding:
    """The finding that those paths need an approval."""
    change = case.change
    question = f"Needs an approval for {some(paths)}."
    steps = case.ask_a_person(question)
    is_asked = case.task is not None and case.task.escalation == question
    if is_asked:
        steps = [Step("status", "A person has been asked. See what else it needs.")]
    if not is_proven and not change.rules.problem and change.rules.policy.required_gates:
        reason = "Prove it, so that the branch can be pushed for review."
        steps.append(Step("proof.run", reason, {"rev": change.commit}))
    way_on = f"ask a person to review {_subject(case)}"
    if is_asked:
        way_on = f"wait for a person to review {_subject(case)}"
    elif case.task:
        way_on = f"escalate the task and {way_on}"
    return Finding(
        "approval_required",
        message,
        f"Undo that part of the change, or {way_on}.",
        [*steps, case.show_proofs],
        evidence={"files": list(paths[:_MOST_LISTED]), "commit": change.commit},
        result=case.gates([]),
    )


def unapproved_file(case: Case) -> Finding | None:
    change = case.change
    guarded = change.guarded()
    if waiting := [file.path for file in change.unapproved(guarded)]:
        if change.policy_edit and not change.rules.problem:
            change.own_policy()  # nobody could approve an unreadable one, so say that instead
        return required(case, f"The change touches guarded files: {some(waiting)}.", waiting)

    approved = {file.path for file in guarded}
    planned = [path for path in case.planned_paths if path not in approved]
    if waiting := globs.select_typed(change.rules.policy.guarded, planned):
        return required(case, f"The change would touch guarded files: {some(waiting)}.", waiting)
    return None
