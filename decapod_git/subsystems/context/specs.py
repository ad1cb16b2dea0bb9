"""The project's own spec documents and decision records, as they are in the caller's worktree."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from decapod_git import prose
from decapod_git.errors import BadInput
from decapod_git.reports import MOST_FRAGMENT, Fragment, fragment
from decapod_git.subsystems.session import Session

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
_RETIRED = r"(?im)^[\W_]*status[\W_]{1,12}(superseded|deprecated|rejected|withdrawn)"
_REPLACES = r"(?i)supersedes \[[^\]\n]{1,200}\]\(([^)\n]{1,200})\)"


def _found(top: Path, folder: str = "") -> Iterator[tuple[str, str]]:
    """(kind, name) in the top folder, its docs folder, and the usual folders in those."""
    for name in sorted(os.listdir(top / folder)):
        (stem, suffix), path = os.path.splitext(name.lower()), os.path.join(folder, name)
        if stem in _NAMES and suffix in _SUFFIXES:
            yield "spec", path
        elif stem in _FOLDERS and not suffix and (top / path).is_dir():
            inside = (one for one in (top / path).rglob("*") if one.suffix.lower() in _SUFFIXES)
            yield from ((_FOLDERS[stem], one.relative_to(top).as_posix()) for one in sorted(inside))
        elif (
            name.lower() in ("doc", "docs", "architecture")
            and folder.count("/") < 1
            and (top / path).is_dir()
        ):
            yield from _found(top, path)


def fragments(session: Session, cited: Sequence[str] = ()) -> Iterator[Fragment]:
    """`cited` are the files that a task names as its specs, wherever they are."""
    if not session.repo.has_worktree:
        return
    top, room = session.repo.path, _MOST_BYTES
    texts: dict[str, tuple[str, str]] = {}
    named = dict.fromkeys([name for name in cited if name.isprintable()], "spec")
    for name, kind in (named | {name: kind for kind, name in _found(top)}).items():
        path = top / name
        if not (path.is_file() and Path(os.path.realpath(path)).is_relative_to(top)):
            continue
        if (size := path.stat().st_size) > room:
            session.notes.add(
                f"{name} is left out: the specs pass {_MOST_BYTES >> 20} MiB. `internalize` can distil it."
            )
            continue
        try:
            text = prose.decoded(path.read_bytes(), name)
        except BadInput as error:
            session.notes.add(error.message)
            continue
        room -= size
        texts[name] = kind, text
    # The later record says so too, in case the status of the earlier one was never brought up to date.
    replaced = {
        name
        for kind, text in texts.values()
        if kind == "adr"
        for name in re.findall(_REPLACES, text[:2000])
    }
    for name, (kind, text) in texts.items():
        if kind == "spec" or not (
            re.search(_RETIRED, text[:2000]) or os.path.basename(name) in replaced
        ):
            for passage in prose.passages(text, prose.blocks(text), MOST_FRAGMENT):
                title = " > ".join(passage.headings[-2:]) or name
                yield fragment(kind, f"{name}#{passage.lines}", title, passage.text)
