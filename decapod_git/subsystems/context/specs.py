"""The project's own spec documents and decision records, as they are in the caller's worktree."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from decapod_git import prose, ranking
from decapod_git.errors import BadInput
from decapod_git.git.repo import Repo
from decapod_git.reports import MOST_FRAGMENT, Fragment, Notes, fragment

_MOST_BYTES = 2 << 20
_SUFFIXES = (".md", ".markdown", ".rst")
_NAMES = (
    "spec",
    "specification",
    "requirements",
    "architecture",
    "design",
    "security",
    "ops",
    "contributing",
)
_FOLDERS = {"spec": "spec", "specs": "spec", "adr": "adr", "adrs": "adr", "decisions": "adr"}
_DOCS_FOLDERS = ("doc", "docs", "architecture")
# A record states its status, and what it replaces, in this many first characters.
_HEAD = 2000
_RETIRED = r"(?im)^[\W_]*status[\W_]{1,12}(superseded|deprecated|rejected|withdrawn)"
_REPLACES = r"(?i)supersedes \[[^\]\n]{1,200}\]\(([^)\n]{1,200})\)"

_DECISION = r"(?i)(^|> )[\d. ]*(the )?decisions?( outcome)?\W*$"


class _Document(NamedTuple):
    kind: str
    name: str
    text: str


def _found(top: Path, folder: str = "") -> Iterator[tuple[str, str]]:
    """(name, kind) in the top folder, its docs folder, and the usual folders in those."""
    for name in sorted(os.listdir(top / folder)):
        stem, suffix = os.path.splitext(name.lower())
        path = os.path.join(folder, name)
        if stem in _NAMES and suffix in _SUFFIXES:
            yield path, "spec"
        elif stem in _FOLDERS and not suffix and (top / path).is_dir():
            for inside in sorted((top / path).rglob("*")):
                if inside.suffix.lower() in _SUFFIXES:
                    yield inside.relative_to(top).as_posix(), _FOLDERS[stem]
        elif name.lower() in _DOCS_FOLDERS and "/" not in folder and (top / path).is_dir():
            yield from _found(top, path)


def _read(top: Path, kinds: dict[str, str], notes: Notes) -> list[_Document]:
    """Those of the named files that are text inside the worktree, as many as fit."""
    documents = []
    room = _MOST_BYTES
    for name, kind in kinds.items():
        path = top / name
        if not path.is_file() or not Path(os.path.realpath(path)).is_relative_to(top):
            continue
        size = path.stat().st_size
        if size > room:
            notes.add(
                f"{name} is left out: the specs pass {_MOST_BYTES >> 20} MiB. "
                "`internalize` can distil it."
            )
            continue
        try:
            text = prose.decoded(path.read_bytes(), name)
        except BadInput as error:
            notes.add(error.message)
            continue
        room -= size
        documents.append(_Document(kind, name, text))
    return documents


def _in_force(documents: list[_Document]) -> Iterator[_Document]:
    """All but the decision records that are retired."""
    # The later record counts too, in case the earlier one's status was never brought up to date.
    replaced = set()
    for document in documents:
        if document.kind == "adr":
            replaced.update(re.findall(_REPLACES, document.text[:_HEAD]))
    for document in documents:
        if document.kind == "adr":
            is_replaced = os.path.basename(document.name) in replaced
            if is_replaced or re.search(_RETIRED, document.text[:_HEAD]):
                continue
        yield document


def fragments(repo: Repo, cited: Sequence[str], notes: Notes) -> list[Fragment]:
    """The documents' passages. `cited` are the files that a task names as its specs."""
    if not repo.has_worktree:
        return []
    kinds = {name: "spec" for name in cited if name.isprintable()}
    kinds.update(_found(repo.path))
    found = []
    for kind, name, text in _in_force(_read(repo.path, kinds, notes)):
        for passage in prose.passages(text, prose.blocks(text), MOST_FRAGMENT):
            title = " > ".join(passage.headings[-2:]) or name
            found.append(fragment(kind, f"{name}#{passage.lines}", title, passage.text))
    return found


def _file_of(one: Fragment) -> str:
    return one.ref.rpartition("#")[0]


def by_their_decisions(
    matches: Sequence[Fragment], documented: Sequence[Fragment], *, with_best: bool
) -> list[Fragment]:
    """The matches, with each record's Decision in the place of all its passages.

    `with_best` lets the passage that matched best follow. A record with no such section stays.
    """
    decisions: dict[str, Fragment] = {}
    for one in documented:
        if one.kind == "adr" and re.search(_DECISION, one.title):
            decisions.setdefault(_file_of(one), one)
    found = []
    seen = set()
    for one in matches:
        file = _file_of(one)
        if one.kind != "adr" or file not in decisions:
            found.append(one)
        elif file not in seen:
            seen.add(file)
            found.append(decisions[file])
            if with_best and one != decisions[file]:
                found.append(one)
    return found


def words_of_the_name(documented: Sequence[Fragment]) -> set[str]:
    """The words that head most of the project's main documents, as its name does."""
    titles: dict[str, str] = {}
    for one in documented:
        if os.path.splitext(os.path.basename(_file_of(one)))[0].lower() in _NAMES:
            titles.setdefault(_file_of(one), one.title.partition(" > ")[0])
    counts = Counter(word for title in titles.values() for word in ranking.words_of(title))
    return {word for word, number in counts.items() if number > max(1, len(titles) / 2)}
