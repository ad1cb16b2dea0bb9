"""The operation that makes tasks of the acceptance criteria."""

from decapod_git.errors import Step
from decapod_git.ledger.events import digest
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.reports import Report
from decapod_git.secret_formats import mask
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.interview import asking, gate_commands, values
from decapod_git.subsystems.interview.project_facts import ProjectFacts
from decapod_git.subsystems.interview.stream import Value
from decapod_git.subsystems.policy.model import Policy
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup, render
from decapod_git.subsystems.todo.events import Added, Commented, Edited
from decapod_git.subsystems.todo.model import Task, TaskGate, gate_for, id_from
from decapod_git.subsystems.todo.render import Tasks
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line, some


def _gates_by_criterion(policy: Policy, acceptance: Value) -> dict[str, list[TaskGate]]:
    wanted: dict[str, list[TaskGate]] = {}
    for text, command in values.criteria(acceptance):
        gates = wanted.setdefault(text, [])
        if not command:
            continue
        gate = gate_for(gate_commands.as_gate(policy, command))
        if gate not in gates:
            gates.append(gate)
    return wanted


def _is_begun(task: Task) -> bool:
    return task.first_claimed_at is not None or task.settled


def _asks_for_no_evidence(task: Task) -> bool:
    """As those of release 0.1 do, unless someone has since seen to it."""
    return task.kind is None and not any(gate.fails_first for gate in task.gates)


def _gates_after(task: Task, wanted: list[TaskGate]) -> list[TaskGate]:
    """A gate that has to fail first is one that someone added, and it stays."""
    strict = [gate for gate in task.gates if gate.fails_first]
    return [*strict, *wanted]


def _has_other_gates(task: Task, wanted: list[TaskGate]) -> bool:
    return set(task.gates) != set(_gates_after(task, wanted))


def _bring_up_to_date(transaction: Transaction, task: Task, wanted: list[TaskGate]) -> None:
    if _has_other_gates(task, wanted):
        old_names = [gate.name for gate in task.gates]
        gates = _gates_after(task, wanted)
        transaction.emit(Edited(task.id, add_gates=gates, remove_gates=old_names))
    if _asks_for_no_evidence(task):
        # Release 0.1 cannot see a kind change, and needs the comment to account for it.
        transaction.emit(Commented(task.id, "It is a feature, since it is a criterion's task."))
        transaction.emit(Edited(task.id, kind="feature", was={"kind": None}))


def _task_for(
    transaction: Transaction, ledger: Ledger, criterion: str, gates: list[TaskGate]
) -> str:
    """Add the criterion's task, or update it if nobody has begun it. Gives its id."""
    ref = f"criterion:{digest(criterion)[:12]}"
    existing = lookup.where(ledger, "ref = ?", ref)
    if not existing:
        title = one_line(mask(criterion), 1000)
        description = f"An acceptance criterion; see docs/spec.md.\n\n{mask(criterion)}"
        added = Added(title, description, tags=["acceptance"], gates=gates, ref=ref, kind="feature")
        return id_from(transaction.emit(added))
    task = existing[0]
    if not _is_begun(task):
        _bring_up_to_date(transaction, task, gates)
    return task.id


def _notes_on_kinds(tasks: list[Task]) -> list[str]:
    notes = []
    unsettled = [task for task in tasks if not task.settled]
    if features := [task.id for task in unsettled if task.kind == "feature"]:
        notes.append(
            f"A feature is verified only if a test fails without its change: {some(features)}. "
            "If one needs no new behaviour, give it `todo edit ID --kind chore` before it is begun."
        )
    if lax := [task.id for task in unsettled if _asks_for_no_evidence(task)]:
        notes.append(
            f"Begun with no kind, so no test has to show the change: {some(lax)}. "
            "`todo edit ID --kind feature` asks for one."
        )
    return notes


def _notes_on_tasks(
    ledger: Ledger, tasks: list[Task], wanted: dict[str, list[TaskGate]]
) -> list[str]:
    notes = _notes_on_kinds(tasks)
    for task, gates in zip(tasks, wanted.values(), strict=True):
        if _has_other_gates(task, gates) and _is_begun(task):
            notes.append(
                f"{task.id} has been claimed, so it keeps the gates that its criterion had then."
            )
    if ungated := [task.id for task in tasks if not task.gates]:
        notes.append(f"No command checks {some(ungated)}; only the policy's gates will.")
    unfinished = lookup.where(ledger, "ref GLOB 'criterion:*' AND finished = 0")
    if gone := [task.id for task in unfinished if task not in tasks]:
        notes.append(
            f"The criteria of {some(gone)} are gone. Close those tasks if they are not wanted."
        )
    return notes


def create_tasks(session: Session) -> Reply[Tasks]:
    """Add a task for each acceptance criterion that has none: a feature, with the criterion's
    command as its gate.
    """
    ledger = session.ledger
    known = ProjectFacts(session.clone)
    asking.require_answered([question for question in known.open if question.id == "acceptance"])
    wanted = _gates_by_criterion(session.clone.trunk.rules.policy, known.values["acceptance"])

    def add_all(transaction: Transaction) -> list[str]:
        return [_task_for(transaction, ledger, text, gates) for text, gates in wanted.items()]

    tasks = lookup.load(ledger, ledger.write(TODO, session.actor, add_all))
    steps = [Step("todo.ready", "See what can be started.")]
    report = Report(notes=_notes_on_tasks(ledger, tasks, wanted))
    text = render.table(tasks, len(tasks), "")
    return Reply(Tasks(tasks, len(tasks)), text, steps, report=report)
