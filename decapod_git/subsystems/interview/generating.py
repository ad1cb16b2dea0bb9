"""Operations that make documents and tasks of the answers."""

import os
from pathlib import Path

from msgspec import Struct

from decapod_git import files, prose
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.ledger.events import digest
from decapod_git.ledger.store import Transaction
from decapod_git.reports import Report
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.interview import asking, decisions, drafts, merging, records, values
from decapod_git.subsystems.interview.project_facts import ProjectFacts
from decapod_git.subsystems.interview.questions import Question
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup, render
from decapod_git.subsystems.todo.events import Added, Edited
from decapod_git.subsystems.todo.model import TaskGate, gate_for, id_from
from decapod_git.subsystems.todo.render import Tasks
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import count, one_line, some


class Kept(Struct):
    """A person's text that the answers have since left behind. `draft` has what those sections would say now."""

    path: str
    draft: dict[str, str]


class Generated(Struct):
    artifacts: list[str]
    written: list[str]
    kept: list[Kept]
    open_questions: list[str]


def _require_answered(missing: list[Question]) -> None:
    if missing:
        raise Refusal(
            "decision_required",
            f"Blocking questions are open: {some([question.id for question in missing])}.",
            "Put them to the person, and record the answers.",
            [
                Step("scaffold.next_question", "Get the next question."),
                asking.answer_step(missing[0]),
            ],
            evidence={"questions": [question.id for question in missing]},
        )


def _merged(
    top: Path, name: str, draft: drafts.Draft, label: str
) -> tuple[bytes | None, drafts.Draft]:
    """The new content, saved as the old was; None if that is unchanged."""
    path = top / name
    if not Path(os.path.realpath(path)).is_relative_to(top):
        raise BadInput(
            "bad_file", f"{name} is a link that leaves the repository, so nothing was written."
        )
    content = path.read_bytes() if path.exists() else b""
    present = prose.decoded(content, name) if content else None
    text, behind = merging.merge(present, draft, label)
    return None if text == present else prose.encoded(text, content), behind


def generate_artifacts(session: Session) -> Reply[Generated]:
    """Write the spec, the architecture, security and operations pages and the ADRs here. A person's edits are kept."""
    known, top = ProjectFacts(session), session.repo.path
    _require_answered([question for question in known.open if question.blocking])
    worktrees.require_own_worktree(session.caller)
    decisions.reconcile(session.caller, known)
    every = records.find(session.clone, known)
    links = [
        f"- [{one.label}](decisions/{one.file}): {one.title}"
        for one in sorted(every, key=lambda one: one.file)
        if records.holds(known, one)
    ]
    wanted = {
        f"docs/{name}": (drafts.document(known, name, links), "") for name in drafts.DOCUMENTS
    }
    for name in [
        name
        for name in wanted
        if (top / name).is_file() and merging.is_a_persons((top / name).read_bytes())
    ]:
        wanted[beside := name.replace(".md", ".draft.md")] = wanted.pop(name)
        session.notes.add(
            f"{name} is not one that was drafted, so it is left alone. The draft is {beside}."
        )
    for one, draft in records.drafted(known, every):
        if one.answer == known.answer(one.question.id) and not records.holds(known, one):
            session.notes.add(
                f"Warning: the decision on `{one.question.id}` was retired, but its answer stands. Answer it again."
            )
        wanted[f"{records.FOLDER}/{one.file}"] = draft, f"answer={one.answer.event[:12]}"
    merged = {
        name: _merged(top, name, *wanted[name]) for name in wanted
    }  # any refusal comes before any writing
    result = Generated(list(wanted), [], [], [question.id for question in known.open])
    for name, (content, behind) in merged.items():
        if content is not None:
            files.replace_file((top / name).resolve(), content)
            result.written.append(name)
        if behind:
            result.kept.append(Kept(name, behind))
            headings = some([heading or "the title" for heading in behind])
            session.notes.add(
                f"{name} keeps your text for {headings}, which the answers would word anew; --json has that."
            )
    lines = [f"Wrote {name}" for name in result.written] or ["Nothing needed writing."]
    lines += [f"{count(len(known.open), 'question')} still open, and listed in them."] * bool(
        known.open
    )
    steps = [
        Step("workspace.commit", "Once read: commit them.", {"message": "Draft the spec"})
    ] * bool(result.written)
    return Reply(
        result,
        "\n".join(lines),
        [*steps, Step("scaffold.create_tasks", "Make tasks of the criteria.")],
        report=Report(touched=result.written),
    )


def create_tasks(session: Session) -> Reply[Tasks]:
    """Add a task for each acceptance criterion that has none, with the criterion's command as its gate."""
    known = ProjectFacts(session)
    _require_answered([question for question in known.open if question.id == "acceptance"])

    wanted: dict[str, list[TaskGate]] = {}
    for text, command in values.criteria(known.values["acceptance"]):
        gates = wanted.setdefault(text, [])
        gates += [gate_for(command)] * bool(command and gate_for(command) not in gates)

    def add(transaction: Transaction) -> list[str]:
        ids = []
        for text, gates in wanted.items():
            ref, description = (
                f"criterion:{digest(text)[:12]}",
                f"An acceptance criterion; see docs/spec.md.\n\n{text}",
            )
            task = next(iter(lookup.where(session.ledger, "ref = ?", ref)), None)
            if task is None:
                added = Added(
                    one_line(text, 1000), description, tags=["acceptance"], gates=gates, ref=ref
                )
                ids.append(id_from(transaction.emit(added)))
                continue
            ids.append(task.id)
            if task.gates != gates and not (task.first_claimed_at or task.settled):
                transaction.emit(
                    Edited(
                        task.id, add_gates=gates, remove_gates=[gate.name for gate in task.gates]
                    )
                )
            elif task.gates != gates:
                session.notes.add(
                    f"{task.id} has been claimed, so it keeps the gates that its criterion had then."
                )
        return ids

    tasks = lookup.load(session.ledger, session.ledger.write(TODO, session.actor, add))
    if ungated := [task.id for task in tasks if not task.gates]:
        session.notes.add(f"No command checks {some(ungated)}; only the policy's gates will.")
    if gone := [
        one.id
        for one in lookup.where(session.ledger, "ref GLOB 'criterion:*' AND finished = 0")
        if one not in tasks
    ]:
        session.notes.add(
            f"The criteria of {some(gone)} are gone. Close those tasks if they are not wanted."
        )
    steps = [Step("todo.ready", "See what can be started.")]
    return Reply(Tasks(tasks, len(tasks)), render.table(tasks, len(tasks), ""), steps)
