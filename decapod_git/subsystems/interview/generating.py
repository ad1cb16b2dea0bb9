"""Operations that make documents and tasks of the answers."""

import os
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from decapod_git import files, prose
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.ledger.events import digest
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.reports import Report
from decapod_git.secret_formats import mask
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.interview import asking, decisions, drafts, merging, values
from decapod_git.subsystems.interview.adr import consequences, records
from decapod_git.subsystems.interview.adr.drafting import Drafter
from decapod_git.subsystems.interview.project_facts import ProjectFacts
from decapod_git.subsystems.interview.questions import Question
from decapod_git.subsystems.interview.stream import Value
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup, render
from decapod_git.subsystems.todo.events import Added, Edited
from decapod_git.subsystems.todo.model import Task, TaskGate, gate_for, id_from
from decapod_git.subsystems.todo.render import Tasks
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import count, one_line, some


class Kept(Struct):
    """A person's text that the answers have since left behind.

    `draft` has what those sections would say now.
    """

    path: str
    draft: dict[str, str]


class Generated(Struct):
    artifacts: list[str]
    written: list[str]
    kept: list[Kept]
    open_questions: list[str]


class _Page(NamedTuple):
    """A file to write. `label` goes into its closing comment.

    With `amends`, the draft is only some of the file's sections.
    """

    name: str
    draft: drafts.Draft
    label: str = ""
    amends: bool = False


def _require_answered(missing: list[Question]) -> None:
    if not missing:
        return
    ids = [question.id for question in missing]
    raise Refusal(
        "decision_required",
        f"Blocking questions are open: {some(ids)}.",
        "Put them to the person, and record the answers.",
        [asking.NEXT_QUESTION, asking.answer_step(missing[0])],
        evidence={"questions": ids},
    )


def _document_pages(
    top: Path, known: ProjectFacts, every_adr: list[records.Adr], report: Report
) -> list[_Page]:
    """The four documents. The draft of one that a person wrote goes beside it."""
    links = []
    for adr in sorted(every_adr, key=lambda adr: adr.file):
        if records.holds(known, adr):
            links.append(f"- [{adr.label}](decisions/{adr.file}): {adr.title}")
    in_place = []
    beside = []
    for document in drafts.TITLES:
        name = f"docs/{document}"
        draft = drafts.document(known, document, links)
        if (top / name).is_file() and merging.is_handwritten((top / name).read_bytes()):
            other_name = name.replace(".md", ".draft.md")
            beside.append(_Page(other_name, draft))
            report.notes.append(
                f"{name} is not one that was drafted, so it is left alone. "
                f"The draft is {other_name}."
            )
        else:
            in_place.append(_Page(name, draft))
    return in_place + beside


def _adr_pages(
    clone: Clone, known: ProjectFacts, every_adr: list[records.Adr], report: Report
) -> list[_Page]:
    drafter = Drafter(clone, known, every_adr)
    pages = {}
    for adr in every_adr:
        if records.answer_stands(known, adr) and not records.holds(known, adr):
            report.notes.append(
                f"Warning: the decision on `{adr.question.id}` was retired, "
                "but its answer stands. Answer it again."
            )
        name = f"{records.FOLDER}/{adr.file}"
        if adr.text and not records.holds(known, adr):
            # It is the record of what was known then, which today's answers must not rewrite.
            status = {"Status": records.status(known, adr, every_adr)}
            pages[name] = _Page(name, status, amends=True)
        else:
            pages[name] = _Page(name, drafter.draft(adr), drafter.label(adr))
    return list(pages.values())


def _notes_on_conflicts(known: ProjectFacts, every_adr: list[records.Adr]) -> list[str]:
    """A warning for each pair of answers that do not go together."""
    first_label: dict[str, str] = {}
    for adr in every_adr:
        if records.holds(known, adr):
            for conflict in consequences.conflicts(adr.question.id, known.values):
                first_label.setdefault(conflict, adr.label)
    return [f"Warning: see {label}: {conflict}" for conflict, label in first_label.items()]


def _merged(top: Path, page: _Page) -> tuple[bytes | None, drafts.Draft]:
    """A page's new content, or None if it is unchanged, and the sections that are behind."""
    path = top / page.name
    if not Path(os.path.realpath(path)).is_relative_to(top):
        message = f"{page.name} is a link that leaves the repository, so nothing was written."
        raise BadInput("bad_file", message)
    content = path.read_bytes() if path.exists() else b""
    present = None
    if content:
        present = prose.decoded(content, page.name)
    if present and page.amends:
        text, behind = merging.amend(present, page.draft)
    else:
        text, behind = merging.merge(present, page.draft, page.label)
    if text == present:
        return None, behind
    return prose.encoded(text, content), behind


def _write(top: Path, pages: list[_Page]) -> tuple[list[str], list[Kept]]:
    """Gives the files that changed, and those where a person's text is behind the answers."""
    # All are merged first, so that any refusal comes before any writing.
    merged = {page.name: _merged(top, page) for page in pages}
    written = []
    kept = []
    for name, (content, behind) in merged.items():
        if content is not None:
            files.replace_file((top / name).resolve(), content)
            written.append(name)
        if behind:
            kept.append(Kept(name, behind))
    return written, kept


def _note_on(kept: Kept) -> str:
    headings = some([heading or "the title" for heading in kept.draft])
    return (
        f"{kept.path} keeps your text for {headings}, which the answers would word anew; "
        "--json has that."
    )


def generate_artifacts(session: Session) -> Reply[Generated]:
    """Write the spec, the architecture, security and operations pages and the ADRs here.

    A person's edits are kept.
    """
    known = ProjectFacts(session.clone)
    _require_answered([question for question in known.open if question.blocking])
    worktrees.require_own_worktree(session.caller)
    decisions.reconcile(session.caller, known)

    top = session.repo.path
    report = Report()
    every_adr = records.find(session.clone, known)
    pages = _document_pages(top, known, every_adr, report)
    pages += _adr_pages(session.clone, known, every_adr, report)
    report.notes += _notes_on_conflicts(known, every_adr)
    written, kept = _write(top, pages)
    report.touched = written
    report.notes += [_note_on(one) for one in kept]

    still_open = [question.id for question in known.open]
    lines = [f"Wrote {name}" for name in written] or ["Nothing needed writing."]
    if still_open:
        lines.append(f"{count(len(still_open), 'question')} still open, and listed in them.")
    steps = []
    if written:
        params = {"message": "Draft the spec"}
        steps.append(Step("workspace.commit", "Once read: commit them.", params))
    steps.append(Step("scaffold.create_tasks", "Make tasks of the criteria."))
    result = Generated([page.name for page in pages], written, kept, still_open)
    return Reply(result, "\n".join(lines), steps, report=report)


def _gates_by_criterion(acceptance: Value) -> dict[str, list[TaskGate]]:
    wanted: dict[str, list[TaskGate]] = {}
    for text, command in values.criteria(acceptance):
        gates = wanted.setdefault(text, [])
        if command and gate_for(command) not in gates:
            gates.append(gate_for(command))
    return wanted


def _task_for(
    transaction: Transaction, ledger: Ledger, criterion: str, gates: list[TaskGate]
) -> str:
    """Add the criterion's task, or update its gates if nobody has begun it. Gives its id."""
    ref = f"criterion:{digest(criterion)[:12]}"
    existing = lookup.where(ledger, "ref = ?", ref)
    if not existing:
        title = one_line(mask(criterion), 1000)
        description = f"An acceptance criterion; see docs/spec.md.\n\n{mask(criterion)}"
        added = Added(title, description, tags=["acceptance"], gates=gates, ref=ref)
        return id_from(transaction.emit(added))
    task = existing[0]
    if task.gates != gates and not _is_begun(task):
        old_names = [gate.name for gate in task.gates]
        transaction.emit(Edited(task.id, add_gates=gates, remove_gates=old_names))
    return task.id


def _is_begun(task: Task) -> bool:
    return task.first_claimed_at is not None or task.settled


def _notes_on_tasks(
    ledger: Ledger, tasks: list[Task], wanted: dict[str, list[TaskGate]]
) -> list[str]:
    notes = []
    for task, gates in zip(tasks, wanted.values(), strict=True):
        if task.gates != gates and _is_begun(task):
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
    """Add a task for each acceptance criterion that has none, with the criterion's command as its
    gate.
    """
    ledger = session.ledger
    known = ProjectFacts(session.clone)
    _require_answered([question for question in known.open if question.id == "acceptance"])
    wanted = _gates_by_criterion(known.values["acceptance"])

    def add_all(transaction: Transaction) -> list[str]:
        return [_task_for(transaction, ledger, text, gates) for text, gates in wanted.items()]

    tasks = lookup.load(ledger, ledger.write(TODO, session.actor, add_all))
    steps = [Step("todo.ready", "See what can be started.")]
    report = Report(notes=_notes_on_tasks(ledger, tasks, wanted))
    text = render.table(tasks, len(tasks), "")
    return Reply(Tasks(tasks, len(tasks)), text, steps, report=report)
