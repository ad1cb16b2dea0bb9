"""Reading the installed documents."""

import re
from collections.abc import Sequence
from functools import cache

from blake3 import blake3
from msgspec import Struct

from decapod_git import prose, ranking
from decapod_git.errors import Refusal, Step
from decapod_git.files import shipped
from decapod_git.reports import Fragment, fragment
from decapod_git.subsystems.constitution import gates, moved, sealed
from decapod_git.text import some

FOLDER = shipped("constitution")
# A project's own words about a subject count for more than general advice.
_OWN_WEIGHT = 1.5


class Document(Struct, frozen=True):
    ref: str
    text: str

    @property
    def hash(self) -> str:
        return blake3(self.text.encode()).hexdigest()

    @property
    def title(self) -> str:
        return self.text.partition("\n")[0].removeprefix("# ")

    def states(self, key: str) -> str:
        """The value of a `Key: value` line."""
        stated = re.search(f"^{key}: (.*)", self.text, re.MULTILINE)
        if not stated:
            return ""
        return stated[1]

    @property
    def sections(self) -> list[Fragment]:
        found = []
        for section in self.text.split("\n## ")[1:]:
            title, _, body = section.partition("\n")
            ref = f"{self.ref}#{prose.anchor(title)}"
            binding = gate_of(body) is not None
            found.append(fragment("constitution", ref, title, body.strip(), binding))
        return found


def gate_of(clause: str) -> str | None:
    return clause.partition("\nEnforced by: ")[2].strip() or None


def read(ref: str) -> Document:
    """An installed document. A missing one is empty."""
    path = FOLDER / ref
    if not path.is_file():
        return Document(ref, "")
    return Document(ref, path.read_text("utf-8-sig", "replace"))


@cache
def sections() -> list[Fragment]:
    return [section for ref in sealed.DOCUMENTS for section in read(ref).sections]


def _topics() -> dict[str, str]:
    """A section's ref -> the words that people use for its subject."""
    topics = {}
    for line in read("topics.txt").text.splitlines():
        ref, _, words = line.partition(": ")
        topics[ref] = words
    return topics


def scores(pool: Sequence[Fragment], words: Sequence[str]) -> dict[int, float]:
    """Index in the pool -> how well that fragment matches the words, the best first."""
    topics = _topics()
    texts = [(f"{one.title}\n{topics.get(one.ref, '')}", one.excerpt) for one in pool]
    weighted = {}
    for index, score in ranking.scores(texts, words).items():
        weight = 1 if pool[index].ref in topics else _OWN_WEIGHT
        weighted[index] = score * weight
    return dict(sorted(weighted.items(), key=lambda pair: -pair[1]))


def clause(gate: str) -> list[Fragment]:
    ref = gates.clause_of(gate)
    return [section for section in read(ref.partition("#")[0]).sections if section.ref == ref]


def named(given: str) -> list[str]:
    """The documents that a person may mean. Letter case, the family and the suffix are optional.

    One that was merged away is given by its old name, for `now_at`.
    """
    typed = given.strip().lower().replace("\\", "/")
    wanted = typed.removeprefix("constitution/").removesuffix(".md") + ".md"
    found = []
    for ref in [*sealed.DOCUMENTS, *moved.DOCUMENTS]:
        file_name = ref.partition("/")[2]
        if wanted in (ref.lower(), file_name.lower()):
            found.append(ref)
    return found


def now_at(ref: str) -> str:
    """Where a document or a section of any release is today."""
    return moved.SECTIONS.get(ref) or moved.DOCUMENTS.get(ref) or ref


def installed() -> list[str]:
    return sorted(path.relative_to(FOLDER).as_posix() for path in FOLDER.glob("*/*.md"))


def require_unaltered() -> None:
    refs = sorted({*installed(), *sealed.DOCUMENTS})
    altered = [ref for ref in refs if read(ref).hash != sealed.DOCUMENTS.get(ref)]
    if altered:
        raise Refusal(
            "store_boundary_violation",
            "The installed constitution is not the one that was released: "
            f"{some(altered)}, in {FOLDER}.",
            "Install git-decapod again. A project's own rules go in .decapod/OVERRIDE.md.",
            [Step("docs.list", "See the documents as they are installed.")],
            kind="validation_failed",
            evidence={"documents": altered},
        )
