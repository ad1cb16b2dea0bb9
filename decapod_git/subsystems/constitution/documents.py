"""Reading the installed documents."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from blake3 import blake3

from decapod_git import prose, ranking
from decapod_git.errors import Refusal, Step
from decapod_git.files import shipped
from decapod_git.reports import Fragment, fragment
from decapod_git.subsystems.constitution import gates, sealed
from decapod_git.text import some

FOLDER = shipped("constitution")
# A project's own words about a subject count for more than general advice.
_OWN_WEIGHT = 1.5


class Document(NamedTuple):
    ref: str
    text: str

    @property
    def hash(self) -> str:
        return blake3(self.text.encode()).hexdigest()

    @property
    def title(self) -> str:
        return self.text.partition("\n")[0].removeprefix("# ")

    def states(self, key: str) -> str:
        stated = re.search(f"^{key}: (.*)", self.text, re.MULTILINE)
        return stated[1] if stated else ""

    @property
    def sections(self) -> list[Fragment]:
        parts = [section.partition("\n") for section in self.text.split("\n## ")[1:]]
        return [
            fragment(
                "constitution",
                f"{self.ref}#{prose.anchor(title)}",
                title,
                body.strip(),
                bool(gate_of(body)),
            )
            for title, _, body in parts
        ]


def gate_of(clause: str) -> str | None:
    return clause.partition("\nEnforced by: ")[2].strip() or None


def read(ref: str) -> Document:
    """A missing one is empty."""
    path = FOLDER / ref
    return Document(ref, path.read_text("utf-8-sig", "replace") if path.is_file() else "")


@cache
def sections() -> list[Fragment]:
    return [section for ref in sealed.DOCUMENTS for section in read(ref).sections]


def scores(pool: Sequence[Fragment], words: Sequence[str]) -> dict[int, float]:
    """Our sections are also found by the words that people use for their subjects, which topics.txt lists."""
    topics = dict(line.partition(": ")[::2] for line in read("topics.txt").text.splitlines())
    found = ranking.scores(
        ((f"{one.title}\n{topics.get(one.ref, '')}", one.excerpt) for one in pool), words
    )
    weighted = {
        place: score * (1 if pool[place].ref in topics else _OWN_WEIGHT)
        for place, score in found.items()
    }
    return dict(sorted(weighted.items(), key=lambda pair: -pair[1]))


def clause(gate: str) -> list[Fragment]:
    ref = gates.clause_of(gate)
    return [section for section in read(ref.partition("#")[0]).sections if section.ref == ref]


def named(given: str) -> list[str]:
    """The documents that a person may mean: in any letter case, with or without the family and the suffix."""
    wanted = (
        given.strip().lower().replace("\\", "/").removeprefix("constitution/").removesuffix(".md")
        + ".md"
    )
    return [
        ref for ref in sealed.DOCUMENTS if wanted in (ref.lower(), ref.lower().partition("/")[2])
    ]


def installed() -> list[str]:
    return sorted(path.relative_to(FOLDER).as_posix() for path in FOLDER.glob("*/*.md"))


def require_unaltered() -> None:
    if altered := [
        ref
        for ref in {*installed(), *sealed.DOCUMENTS}
        if read(ref).hash != sealed.DOCUMENTS.get(ref)
    ]:
        raise Refusal(
            "store_boundary_violation",
            f"The installed constitution is not the one that was released: {some(sorted(altered))}, in {FOLDER}.",
            "Install git-decapod again. A project's own rules go in .decapod/OVERRIDE.md.",
            [Step("docs.list", "See the documents as they are installed.")],
            kind="validation_failed",
            evidence={"documents": sorted(altered)},
        )
