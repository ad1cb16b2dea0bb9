"""Reading the constitution, with what the project has added to it."""

from typing import Annotated

from msgspec import Struct

from decapod_git import prose, ranking
from decapod_git.errors import BadInput, Step
from decapod_git.reports import Fragment, Report
from decapod_git.subsystems import fragments
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.constitution import documents, sealed
from decapod_git.subsystems.declare import Limit, Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.standards import overrides
from decapod_git.text import one_line, required, suggestion

_LIST = Step("docs.list", "See the documents.")


class Described(Struct):
    ref: str
    title: str
    family: str
    authority: str
    layer: str
    binding: bool
    hash: str


class Listed(Struct):
    docs: list[Described]
    total: int


class Shown(Struct):
    """`text` ends with what the project added, which `override` has alone."""

    doc: Described
    text: str
    override: str | None
    sections: list[Fragment]


class Found(Struct):
    sections: list[Fragment]
    total: int


def _described(doc: documents.Document) -> Described:
    return Described(
        ref=doc.ref,
        title=doc.title,
        family=doc.ref.partition("/")[0],
        authority=doc.states("Authority"),
        layer=doc.states("Layer"),
        binding=doc.states("Binding") == "yes",
        hash=doc.hash,
    )


def _overrides(clone: Clone) -> tuple[overrides.Overrides, Report]:
    """The project's overrides. If they cannot be read there are none, and the report says why."""
    report = Report()
    try:
        return overrides.read(clone), report
    except BadInput as error:
        if error.code != "not_a_repository":
            report.notes.append(error.message)
        return overrides.Overrides([], {}, [], []), report


def _sections_named(doc: documents.Document, ref: str, anchor: str) -> list[Fragment]:
    sections = [one for one in doc.sections if one.ref == ref]
    if not sections:
        anchors = ", ".join(one.ref.partition("#")[2] for one in doc.sections)
        message = f"{doc.ref} has no section `{one_line(anchor)}`. It has: {anchors}."
        raise BadInput("unknown_id", message, [_LIST])
    return sections


def list_docs(_session: Session) -> Reply[Listed]:
    """List the documents of the constitution."""
    docs = [_described(documents.read(ref)) for ref in sealed.DOCUMENTS]
    lines = []
    for doc in docs:
        force = "binding" if doc.binding else "advice"
        lines.append(f"{doc.ref:<29} {force:<8} {doc.title}")
    step = Step("docs.show", "Read the contract.", {"id": "core/CONTRACT.md"})
    return Reply(Listed(docs, len(docs)), "\n".join(lines), [step])


def show(
    session: Session,
    id: Annotated[str, about("A document, such as core/CONTRACT.md, or DOC#section.", most=1000)],
) -> Reply[Shown]:
    """Show a document of the constitution, with what the project has added to it."""
    without_hash, _, cited_hash = id.partition("@")
    name, _, anchor = without_hash.partition("#")
    refs = documents.named(name)
    if not refs:
        hint = suggestion(name, list(sealed.DOCUMENTS))
        raise BadInput("unknown_id", f"There is no document `{one_line(name)}`.{hint}", [_LIST])
    asked = f"{refs[0]}#{prose.anchor(anchor)}" if anchor else refs[0]
    present = documents.now_at(asked)
    doc = documents.read(documents.now_at(present.partition("#")[0]))
    if anchor:
        sections = _sections_named(doc, present, anchor)
        text = f"## {sections[0].title}\n\n{sections[0].excerpt}"
    else:
        sections = doc.sections
        text = doc.text.rstrip()
    own, report = _overrides(session.clone)
    if present != asked:
        report.notes.append(f"{asked} is now in {present}.")
    elif anchor and not sections[0].hash.startswith(cited_hash.strip().lower()):
        report.notes.append("This section is worded otherwise than the one that was cited.")
    added = own.additions.get(doc.ref)
    if added:
        text += f"\n\n## From {overrides.FILE} ({overrides.CAVEAT})\n\n{added}"
    return Reply(Shown(_described(doc), text, added, sections), text, report=report)


def search(
    session: Session,
    query: Annotated[str, about("A question, or some words.", most=10_000)],
    *,
    limit: Limit = 5,
) -> Reply[Found]:
    """Find the sections of the constitution and of the overrides that best answer a question."""
    words = ranking.words_of(required(query, "The query"))
    own, report = _overrides(session.clone)
    pool = [*own.fragments, *documents.sections()]
    matches = [pool[index] for index in documents.scores(pool, words)]
    found = matches[: limit or None]
    result = Found(found, len(matches))
    if not found:
        return Reply(result, "Nothing matches.", [_LIST], report=report)
    text = "\n\n".join([*map(fragments.whole, found), f"{len(found)} of {len(matches)}"])
    return Reply(result, text, report=report)
