"""Operations that write a task's text, links and gates. Anyone may use them."""

import re
import shlex
from collections.abc import Sequence
from typing import Annotated, Any

from msgspec.structs import replace

from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.reports import Notes, Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import MOST_TEXT, Reply, TaskId, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import intent, kinds, lookup
from decapod_git.subsystems.todo.events import Added, Commented, Edited
from decapod_git.subsystems.todo.model import Kind, Priority, Task, TaskGate, gate_for, id_from
from decapod_git.subsystems.todo.render import OneTask
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line, required

Title = Annotated[str, about("What is to be done, in a line.", most=1000)]
Description = Annotated[str, about("The details.", most=MOST_TEXT)]
Urgency = Annotated[Priority, about("How urgent it is.")]
TaskKind = Annotated[
    Kind,
    about(
        "A fix or a feature needs a test that fails without its change. "
        "Work on docs alone is a chore."
    ),
]
Tags = list[Annotated[str, about("A label.", most=200)]]
Parent = Annotated[str, about("The task that this is a part of.", most=2000)]
Ref = Annotated[str, about("An outside id or link.", most=2000)]
Gates = Annotated[
    list[Annotated[str, about("A shell command.", most=10_000)]],
    about(
        "A command that must pass for this task, after the policy's gates. May be repeated.",
        most=100,
    ),
]
Specs = Annotated[
    list[str],
    about(
        "Files that say what is wanted. If one changes before it lands, it needs `done` again.",
        most=100,
        commas=True,
    ),
]
Nodes = Annotated[
    list[str], about("Decisions or other nodes that it rests on, likewise.", most=100, commas=True)
]
FailsFirst = Annotated[
    bool, about("The gates given here must also fail on the code from before the change.")
]


def _only_assigns(command: str) -> bool:
    """Whether a shell would set variables, run nothing, and so always succeed."""
    if "$(" in command or "`" in command:
        return False
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = [word for word in lexer if word != ";"]
    except ValueError:  # the shell will refuse it too
        return False
    return bool(words) and all(re.match(r"[A-Za-z_]\w*=", word) for word in words)


def _require_a_command(gate: str) -> None:
    if not _only_assigns(gate):
        return
    command = gate.partition("=")[2].strip("'\"") or "COMMAND"
    raise BadInput(
        "bad_params",
        f"`{one_line(gate)}` only sets a shell variable, so it would always pass. A task's gate "
        f"has no name: give just the command, as in --gate {shlex.quote(one_line(command))}.",
    )


def _gates(commands: Sequence[str] | None, fails_first: bool) -> list[TaskGate]:
    if fails_first and not commands:
        raise BadInput("bad_params", "--fails-first needs a --gate to apply to.")
    runs = dict.fromkeys(required(command, "A gate's command") for command in commands or ())
    for run in runs:
        _require_a_command(run)
    return [gate_for(run, fails_first) for run in runs]


def _ids(ledger: Ledger, given: Sequence[str] | None) -> list[str]:
    return list(dict.fromkeys(lookup.find(ledger, one).id for one in given or ()))


def _parent_id(ledger: Ledger, given: str | None) -> str | None:
    """The parent's whole id. An empty text, which means no parent, stays empty."""
    if not given:
        return given
    return lookup.find(ledger, given).id


def _node_ids(caller: Caller, given: Sequence[str] | None) -> list[str]:
    if not given:
        return []  # without importing the decision graph
    return intent.node_ids(caller, given)


def add(
    session: Session,
    title: Title,
    *,
    kind: TaskKind | None = None,
    description: Description = "",
    priority: Urgency = "medium",
    tags: Annotated[Tags, about("Labels.", most=100, commas=True)] | None = None,
    depends_on: Annotated[
        list[str], about("Tasks that must land or be closed first.", most=1000, commas=True)
    ]
    | None = None,
    parent: Parent | None = None,
    gate: Gates | None = None,
    fails_first: FailsFirst = False,
    ref: Ref | None = None,
    specs: Specs | None = None,
    nodes: Nodes | None = None,
) -> Reply[OneTask]:
    """Add a task."""
    event = Added(
        title=required(title, "The title"),
        description=description,
        priority=priority,
        tags=list(dict.fromkeys(tags or ())),
        depends_on=_ids(session.ledger, depends_on),
        parent=_parent_id(session.ledger, parent or None),
        gates=_gates(gate, fails_first),
        ref=ref or None,
        specs=intent.spec_names(session.caller, specs or ()),
        nodes=_node_ids(session.caller, nodes),
        kind=kind,
    )
    event_id = session.ledger.append(TODO, session.actor, event)
    (task,) = lookup.load(session.ledger, [id_from(event_id)])
    if lookup.why_not_ready(session.ledger, task):
        steps = [Step("todo.ready", "See what can be started before it.")]
    else:
        steps = [Step("start", "Claim it and make its workspace.", {"id": task.id})]
    if session.repo.home:
        steps.append(Step("sync", "Let the other clones know."))
    return Reply(OneTask(task), f"Added {task.id}: {one_line(task.title)}", steps)


def edit(
    session: Session,
    id: TaskId,
    *,
    title: Title | None = None,
    kind: TaskKind | None = None,
    description: Description | None = None,
    priority: Urgency | None = None,
    tags: Annotated[
        Tags, about("The labels, in place of the present ones; '' for none.", most=100, commas=True)
    ]
    | None = None,
    depends_on: Annotated[
        list[str],
        about(
            "The dependencies, in place of the present ones; '' for none.", most=1000, commas=True
        ),
    ]
    | None = None,
    parent: Parent | None = None,
    ref: Ref | None = None,
    specs: Specs | None = None,
    nodes: Nodes | None = None,
    gate: Gates | None = None,
    fails_first: FailsFirst = False,
    remove_gate: Annotated[
        list[str], about("The name or command of a gate to remove, before any claim.", most=100)
    ]
    | None = None,
) -> Reply[OneTask]:
    """Change a task. Gates can be added, and its kind raised, at any time."""
    texts = (title, kind, description, priority, parent, ref)
    lists = (tags, depends_on, specs, nodes, gate, remove_gate)
    if all(value is None for value in (*texts, *lists)):
        message = "Say what to change, with --title, --priority, --depends-on or another flag."
        raise BadInput("bad_params", message)
    ledger = session.ledger
    task = lookup.find(ledger, id)
    if title is not None:
        required(title, "The title")
    values = _changed_values(
        task,
        title=title,
        description=description,
        priority=priority,
        parent=_parent_id(ledger, parent),
        ref=ref,
    )
    event = Edited(task.id, **values, was={name: getattr(task, name) for name in values})
    if tags is not None:
        event = _with_list(event, task, "tags", list(dict.fromkeys(tags)))
    if depends_on is not None:
        event = _with_list(event, task, "depends_on", _ids(ledger, depends_on))
    if specs is not None:
        event = _with_list(event, task, "specs", intent.spec_names(session.caller, specs))
    if nodes is not None:
        event = _with_list(event, task, "nodes", _node_ids(session.caller, nodes))
    event = _with_gates(
        session.caller, session.notes, event, task, _gates(gate, fails_first), remove_gate or ()
    )
    if kind is not None and kind != task.kind:
        event = kinds.with_kind(session.caller, session.notes, event, task, kind)
    if event == Edited(task.id):
        return Reply(OneTask(task), f"{task.id} is already so.")

    def emit(transaction: Transaction) -> None:
        transaction.emit(event)
        if event.kind:
            transaction.emit(Commented(task.id, f"Its kind is now {event.kind}."))

    ledger.write(TODO, session.actor, emit)
    notes = []
    if event.add_gates and task.state == "verified":
        notes.append(f"{task.id} has a gate that has not passed, so it needs `done` again.")
    edited = lookup.find(ledger, task.id)
    if drifted := intent.drift(session.clone, edited):
        notes.append(intent.sentence(edited, drifted))
    return Reply(OneTask(edited), f"Edited {task.id}.", report=Report(notes=notes))


def _changed_values(task: Task, **given: str | None) -> dict[str, Any]:
    """Of the given fields, those that differ from the task's."""
    changed = {}
    for name, new in given.items():
        old = getattr(task, name) or ""
        if new is not None and new != old:
            changed[name] = new
    return changed


def _with_list(event: Edited, task: Task, name: str, wanted: list[str]) -> Edited:
    """Add to the event what turns the task's list of that name into `wanted`."""
    present = getattr(task, name)
    difference: dict[str, Any] = {
        f"add_{name}": [item for item in wanted if item not in present],
        f"remove_{name}": [item for item in present if item not in wanted],
    }
    return replace(event, **difference)


def _with_gates(
    caller: Caller,
    notes: Notes,
    event: Edited,
    task: Task,
    wanted: list[TaskGate],
    unwanted: Sequence[str],
) -> Edited:
    """Add the changes of gates to the event, if the task's state allows them."""
    added = [gate for gate in wanted if gate not in task.gates]
    removed = [_gate_name(task, given) for given in unwanted]
    if added and task.landed:
        steps = [Step("todo.reopen", "Reopen it, so that the gate can be run.", {"id": task.id})]
        message = f"{task.id} has landed, so a new gate would never run."
        raise BadInput("not_applicable", message, steps)
    override = None
    if removed and task.first_claimed_at:
        override = _override(caller, notes, task, removed)
    return replace(event, add_gates=added, remove_gates=removed, override=override)


def _gate_name(task: Task, given: str) -> str:
    for gate in task.gates:
        if given in (gate.name, gate.run):
            return gate.name
    names = ", ".join(gate.name for gate in task.gates) or "none"
    raise BadInput("bad_params", f"{task.id} has no gate `{one_line(given)}`. It has: {names}.")


def _override(caller: Caller, notes: Notes, task: Task, gates: Sequence[str]) -> str:
    from decapod_git.subsystems.audit import override

    subject = f"remove {', '.join(gates)} from {task.id}"
    if reason := override.use(caller, notes, "todo.edit", subject):
        return reason
    raise Refusal(
        "store_boundary_violation",
        f"{task.id} has been claimed, so its gates cannot be removed or reworded.",
        "If a gate is wrong, escalate the task and say why; a person can then change it.",
        [Step("todo.escalate", "Ask a person.", {"id": task.id}, ["reason"])],
        evidence={"task": task.id, "gates": list(gates)},
    )


def comment(
    session: Session, id: TaskId, text: Annotated[str, about("What to say.", most=MOST_TEXT)]
) -> Reply[OneTask]:
    """Comment on a task."""
    task_id = lookup.find(session.ledger, id).id
    required(text, "The comment")
    session.ledger.append(TODO, session.actor, Commented(task_id, text))
    steps = []
    if session.repo.home:
        steps.append(Step("sync", "Send it to the other clones."))
    return Reply(OneTask(lookup.find(session.ledger, task_id)), f"Commented on {task_id}.", steps)
