"""The assurance.evaluate operation: what a change would meet, asked before it is written. It runs no gate."""

from typing import Annotated, Literal

from msgspec import Struct

from decapod_git import globs
from decapod_git.commands import guidance
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import workfiles
from decapod_git.judge import decisions, judge, refusals
from decapod_git.ledger.events import digest
from decapod_git.subsystems.declare import MOST_TEXT, Reply, about
from decapod_git.subsystems.federation import advice, rules
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.proof import lookup, loops
from decapod_git.subsystems.proof.change import Change, from_trunk
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup as tasks
from decapod_git.subsystems.todo.model import HELD, Task
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import one_line, some

_NEEDS_NO_WORKSPACE = (
    "todo",
    "federation",
    "status",
    "sync",
    "start",
    "land",
    "agent",
    "read",
    "workspace.ensure",
)
_CLAIMS_COMPLETION = ("done", "todo.done", "land", "push", "workspace.publish")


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
    """Say what a planned change would meet: the interlock, the decisions to honour and the gates to pass."""
    policy, head = session.policy, session.repo.commit_of("HEAD")
    change = from_trunk(session, head) if head else None
    paths = _paths(session, touched_paths, change)
    task = worktrees.task_here(session) or next(
        (t for t in tasks.held_by(session, session.actor) if t.state in HELD), None
    )
    task = task if task and task.holder == session.actor and not task.landed else None

    def among(patterns: list[str]) -> list[str]:
        return [
            path
            for path in paths
            if any(globs.matches(glob, path, anywhere=False) for glob in patterns)
        ]

    result = Evaluation(
        op,
        phase,
        paths,
        among(policy.guarded),
        among([g for gate in policy.required_gates for g in gate.pinned]),
    )
    advice.on_paths(session, paths, planned=True)
    escalate = loops.way_out(session, task)
    required = [
        f"{gate.name}: {one_line(gate.run, 200)}"
        for gate in (*policy.required_gates, *(task.gates if task else ()))
    ]
    required += [
        f"{gate.name} (fails first): {one_line(gate.run, 200)}"
        for gate in (task.gates if task else ())
        if gate.fails_first
    ]
    required += [
        f"{gate.name} (pinned): {one_line(gate.run, 200)}"
        for gate in policy.required_gates
        if among(gate.pinned)
    ]
    session.checklist = _checklist(session, result)
    try:
        _require_clear(session, result, change, task, lines)
        session.proof_outcome = "clear"
    except Refusal as refusal:
        session.proof_outcome, refusal.result = refusal.code, result
        refusal.steps[:0] = escalate
        raise
    finally:
        session.plan[:] = required
        session.evidence[:] = [digest([result, required, session.must, session.proof_outcome])]
    text = "\n".join(
        [
            "Nothing stands in the way.",
            *(f"Must pass: {line}" for line in required),
            *session.checklist,
        ]
    )
    return Reply(result, text, escalate + guidance.next_steps(session))


def _paths(session: Session, given: list[str] | None, change: Change | None) -> list[str]:
    if given is None:
        return sorted(
            {
                *(file.path for file in (change.files() if change else ())),
                *worktrees.uncommitted_here(session),
            }
        )
    names = {text: session.name_in_repository(text) for text in given}
    if outside := [text for text, name in names.items() if name is None]:
        raise BadInput("bad_params", f"Not inside the repository: {some(outside)}.")
    folders = {name for name in names.values() if name and (session.repo.path / name).is_dir()}
    inside = (
        workfiles.files_under(session.repo, [f":(literal){name}" for name in folders])
        if folders
        else []
    )
    return sorted({*filter(None, names.values()), *inside} - {"."})


def _checklist(session: Session, result: Evaluation) -> list[str]:
    items = [
        f"Honour {one.ref}: {one_line(one.title)}" for one in session.must if one.kind != "loop"
    ]
    items += [
        f"The trunk's version of {some(result.pinned)} must pass too, or a person must approve."
    ] * bool(result.pinned)
    items += [f"A person must approve the change to {some(result.guarded)}."] * bool(result.guarded)
    return [
        *items,
        "Commit in your workspace, then prove it with `git decapod done` or `git decapod validate`.",
    ]


def _require_clear(
    session: Session, plan: Evaluation, change: Change | None, task: Task | None, lines: str
) -> None:
    op = plan.op.strip().lower().replace(" ", ".")
    store = Store(session.ledger)
    applying = rules.in_scope(store, plan.touched_paths, only_rules=True) if lines else {}
    for decision in store.load(list(applying)):
        planned = [
            (applying[decision.id][0], n, line)
            for n, line in enumerate(lines.encode().splitlines(), 1)
        ]
        rules.require_none(list(rules.matching(session, decision, planned)))
    if op == "todo.done" or not {op, op.partition(".")[0]} & set(_NEEDS_NO_WORKSPACE):
        worktrees.require_own_worktree(session)
        rules.require_none(rules.in_staged(session))
    if change is None:
        return
    decisions.require_respected(change, task)
    approved = {file.path for file in change.guarded()} - {
        file.path for file in change.unapproved(change.guarded())
    }
    if waiting := [path for path in plan.guarded if path not in approved]:
        raise refusals.approval_required(
            change, task, f"The change would touch guarded files: {some(waiting)}.", waiting
        )
    if plan.phase == "complete" or op in _CLAIMS_COMPLETION:
        worktrees.require_committed(session)
        if op not in ("done", "todo.done"):  # which is what settles a drift
            judge.require_no_drift(change)
        checks = change.plan(task)
        refusals.require_gates(change, checks, task)
        prove = (
            Step("done", "Prove it.", {"id": task.id})
            if task
            else Step("validate.run", "Prove it.")
        )
        refusals.require_passes(
            change, checks, [lookup.result(change, check) for check in checks], [prove], task
        )
