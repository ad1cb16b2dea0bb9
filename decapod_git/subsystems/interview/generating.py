"""The operation that makes documents of the answers."""

import os
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from decapod_git import files, prose
from decapod_git.errors import BadInput, Step
from decapod_git.reports import Report
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.interview import asking, decisions, drafts, merging
from decapod_git.subsystems.interview.adr import consequences, records
from decapod_git.subsystems.interview.adr.drafting import Drafter
from decapod_git.subsystems.interview.project_facts import ProjectFacts
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import count, some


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
    asking.require_answered([question for question in known.open if question.blocking])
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
