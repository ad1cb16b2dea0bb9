"""Reading the constitution, with what the project has added to it."""

from typing import Annotated

from msgspec import Struct

from decapod_git import prose, ranking
from decapod_git.errors import BadInput, Step
from decapod_git.reports import Fragment
from decapod_git.subsystems import fragments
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
    facts = doc.states("Authority"), doc.states("Layer"), doc.states("Binding") == "yes"
    return Described(doc.ref, doc.title, doc.ref.partition("/")[0], *facts, doc.hash)


def _overrides(session: Session) -> overrides.Overrides:
    try:
        return overrides.read(session.clone)
    except BadInput as error:
        if error.code != "not_a_repository":
            session.notes.add(error.message)
        return overrides.Overrides([], {}, [], [])


def list_docs(_session: Session) -> Reply[Listed]:
    """List the documents of the constitution."""
    docs = [_described(documents.read(ref)) for ref in sealed.DOCUMENTS]
    lines = [
        f"{doc.ref:<29} {'binding' if doc.binding else 'advice':<8} {doc.title}" for doc in docs
    ]
    step = Step("docs.show", "Read the contract.", {"id": "core/CONTRACT.md"})
    return Reply(Listed(docs, len(docs)), "\n".join(lines), [step])


def show(
    session: Session,
    id: Annotated[str, about("A document, such as core/CONTRACT.md, or DOC#section.", most=1000)],
) -> Reply[Shown]:
    """Show a document of the constitution, with what the project has added to it."""
    name, _, anchor = id.partition("@")[0].partition("#")
    if not (refs := documents.named(name)):
        hint = suggestion(name, list(sealed.DOCUMENTS))
        raise BadInput("unknown_id", f"There is no document `{one_line(name)}`.{hint}", [_LIST])
    doc = documents.read(refs[0])
    sections = [
        one for one in doc.sections if not anchor or one.ref.endswith(f"#{prose.anchor(anchor)}")
    ]
    if anchor and not sections:
        known = ", ".join(one.ref.partition("#")[2] for one in doc.sections)
        raise BadInput(
            "unknown_id",
            f"{doc.ref} has no section `{one_line(anchor)}`. It has: {known}.",
            [_LIST],
        )
    text = f"## {sections[0].title}\n\n{sections[0].excerpt}" if anchor else doc.text.rstrip()
    if added := _overrides(session).additions.get(doc.ref):
        text += f"\n\n## From {overrides.FILE} ({overrides.CAVEAT})\n\n{added}"
    return Reply(Shown(_described(doc), text, added, sections), text)


def search(
    session: Session,
    query: Annotated[str, about("A question, or some words.", most=10_000)],
    *,
    limit: Limit = 5,
) -> Reply[Found]:
    """Find the sections of the constitution and of the overrides that best answer a question."""
    pool = [*_overrides(session).fragments, *documents.sections()]
    scored = documents.scores(pool, ranking.words_of(required(query, "The query")))
    found = [pool[place] for place in scored][: limit or None]
    text = (
        "\n\n".join([*map(fragments.whole, found), f"{len(found)} of {len(scored)}"])
        if found
        else "Nothing matches."
    )
    return Reply(Found(found, len(scored)), text, [] if found else [_LIST])
