"""The assurance.evaluate operation: what a change would meet, asked before it is written."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Struct

from decapod_git import globs
from decapod_git.commands import guidance
from decapod_git.commands.proving import advising
from decapod_git.errors import BadInput, Refusal, Step, reporting
from decapod_git.git import workfiles
from decapod_git.judge import rulebook, uncommitted
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.findings import Finding
from decapod_git.judge.verdict import judge
from decapod_git.ledger.events import digest
from decapod_git.reports import Obligation, Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import MOST_TEXT, Reply, about
from decapod_git.subsystems.policy.model import Policy
from decapod_git.subsystems.proof import loops, plan, render
from decapod_git.subsystems.proof.change import Change, of_task
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import HELD, MUST_BE_SHOWN, NEED_NOT_BE_SHOWN, Task
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import one_line, some

_NEEDS_NO_WORKSPACE = {
    "todo",
    "federation",
    "status",
    "sync",
    "start",
    "land",
    "agent",
    "read",
    "workspace.ensure",
}
_DESTINATIONS = {
    "done": Destination.VERIFIED,
    "todo.done": Destination.VERIFIED,
    "workspace.publish": Destination.VERIFIED,
    "land": Destination.PROTECTED_BRANCH,
    "push": Destination.PROTECTED_BRANCH,
}


class Evaluation(Struct):
    op: str
    phase: str
    touched_paths: list[str]
    guarded: list[str]
    pinned: list[str]


def evaluate(
    session: Session,
    *,
    op: Annotated[
        str, about("What you mean to do, such as edit, commit or done.", most=200)
    ] = "edit",
    touched_paths: Annotated[
        list[Annotated[str, about("A path.", most=4096)]],
        about(
            "The files that it would touch; by default those changed so far.",
            most=10_000,
            commas=True,
        ),
    ]
    | None = None,
    phase: Annotated[
        Literal["plan", "build", "verify", "complete"],
        about("At `complete`, the proof must exist."),
    ] = "plan",
    lines: Annotated[
        str,
        about("Text that you mean to add to them, to try against the decisions.", most=MOST_TEXT),
    ] = "",
) -> Reply[Evaluation]:
    """Say what a planned change would meet:
    the interlock, the decisions to honour and the gates to pass.
    """
    caller = session.caller
    policy = session.trunk.policy
    task = _task_in_hand(caller)
    change = None
    if head := session.repo.commit_of("HEAD"):
        change = of_task(session.clone, task, head)
    if touched_paths is None:
        paths = _changed_so_far(caller, change)
    else:
        paths = _as_files(caller, touched_paths)
    checks = _checks(session.clone, change, task, paths)
    pinned = [glob for check in checks for glob in check.gate.pinned]
    guarded_paths = globs.select_typed(policy.guarded, paths)
    result = Evaluation(op, phase, paths, guarded_paths, globs.select_typed(pinned, paths))

    report = Report(outcome="clear")
    report.plan = [render.planned(check.name, check.gate.command_line) for check in checks]
    advising.on_paths(caller, paths, report, planned=True)
    report.checklist = _checklist(result, report.must, _to_demonstrate(policy, task))
    escalate = loops.way_out(session.ledger, session.actor, task, report)
    with reporting(report):
        try:
            _require_clear(session, result, change, task, lines)
        except Refusal as refusal:
            report.outcome = refusal.code
            refusal.result = result
            refusal.steps[:0] = escalate
            raise
        finally:
            report.attestations = [digest([result, report.plan, report.must, report.outcome])]
    must_pass = [f"Must pass: {line}" for line in report.plan]
    heading = "Nothing stands in the way."
    if no_gate := _missing_gate(change, session.actor, task):
        heading = "You can go ahead, but the work cannot be verified yet."
        report.checklist.insert(0, f"{no_gate.message} {no_gate.hint}")
        steps = list(no_gate.steps)
    else:
        steps = guidance.next_steps(session.caller, session.home)
    text = "\n".join([heading, *must_pass, *report.checklist])
    return Reply(result, text, escalate + steps, report=report)


def _task_in_hand(caller: Caller) -> Task | None:
    task = worktrees.task_here(caller)
    if task is None:
        held = lookup.held_by(caller.clone.ledger, caller.name)
        task = next((one for one in held if one.state in HELD), None)
    if task is None or task.holder != caller.name or task.landed:
        return None
    return task


def _changed_so_far(caller: Caller, change: Change | None) -> list[str]:
    paths = set(worktrees.uncommitted_here(caller))
    if change:
        paths.update(change.paths)
    return sorted(paths)


def _as_files(caller: Caller, given: Sequence[str]) -> list[str]:
    """The paths as git names them, with the files of any that is a folder."""
    repo = caller.clone.repo
    names = {text: caller.name_in_repository(text) for text in given}
    if outside := [text for text, name in names.items() if name is None]:
        raise BadInput("bad_params", f"Not inside the repository: {some(outside)}.")
    paths = {name for name in names.values() if name}
    if folders := [f":(literal){name}" for name in paths if (repo.path / name).is_dir()]:
        paths.update(workfiles.files_under(repo, folders))
    return sorted(paths - {"."})


def _checks(
    clone: Clone, change: Change | None, task: Task | None, paths: Sequence[str]
) -> list[Check]:
    if change is None:  # nothing is committed yet, so there is nothing to run them on
        return [Check(gate, "", "plain", ()) for gate in clone.trunk.policy.required_gates]
    return plan.for_planned(change, task, paths)


def _missing_gate(change: Change | None, asker: str, task: Task | None) -> Finding | None:
    if change is None:
        return None
    return judge(Case(change, Destination.VERIFIED, asker, task)).of(rulebook.NO_GATE)


def _to_demonstrate(policy: Policy, task: Task | None) -> list[str]:
    kind = task.kind if task else None
    test = "a test that fails without the change and passes with it"
    if kind in MUST_BE_SHOWN:
        return [f"A {kind} must be demonstrated: add {test}."]
    if policy.evidence == "required" and kind not in NEED_NOT_BE_SHOWN:
        return [f"A change to code must be demonstrated: add {test}."]
    return []


def _checklist(result: Evaluation, must: Sequence[Obligation], to_show: Sequence[str]) -> list[str]:
    items = [f"Honour {one.ref}: {one_line(one.title)}" for one in must]
    items += to_show
    if result.pinned:
        pinned = some(result.pinned)
        items.append(f"The trunk's version of {pinned} must pass too, or a person must approve.")
    if result.guarded:
        items.append(f"A person must approve the change to {some(result.guarded)}.")
    items.append(
        "Commit in your workspace, then prove it with `git decapod done` or `git decapod validate`."
    )
    return items


def _needs_a_workspace(op: str) -> bool:
    group = op.partition(".")[0]
    return op == "todo.done" or _NEEDS_NO_WORKSPACE.isdisjoint({op, group})


def _destination(op: str, phase: str) -> Destination:
    if op in _DESTINATIONS:
        return _DESTINATIONS[op]
    if phase == "complete":
        return Destination.PROTECTED_BRANCH
    return Destination.WORKSPACE


def _require_clear(
    session: Session, asked: Evaluation, change: Change | None, task: Task | None, lines: str
) -> None:
    op = asked.op.strip().lower().replace(" ", ".")
    paths = asked.touched_paths
    if lines and (finding := uncommitted.in_planned(session.clone, paths, lines, session.notes)):
        raise finding.refusal()
    if _needs_a_workspace(op):
        worktrees.require_own_worktree(session.caller)
        if finding := uncommitted.in_staged(session.clone, session.notes):
            raise finding.refusal()
    if change is None:
        return

    destination = _destination(op, asked.phase)
    verdict = judge(Case(change, destination, session.actor, task, planned_paths=paths))
    if verdict.obstacle is None and destination is not Destination.WORKSPACE:
        worktrees.require_committed(session.caller, session.notes)
    if finding := verdict.first:
        if task:
            raise finding.refusal([Step("done", "Prove it.", {"id": task.id})])
        raise finding.refusal([Step("validate.run", "Prove it.")])
