"""Writing a draft over an earlier one.

A comment at the end has each section's hash as it was drafted, which tells a person's edits.
"""

import re
from typing import NamedTuple

from blake3 import blake3

from decapod_git import prose
from decapod_git.subsystems.interview.drafts import Draft

_LEAD = "<!-- Drafted by git decapod, which never overwrites a section that you edit."
_MARK = re.compile(re.escape(_LEAD) + r"([^>]*)-->\n?")
# Stands for the hash of a section that the person wrote before any was drafted.
_NEVER_DRAFTED = "0"


class Merged(NamedTuple):
    """`behind` has the sections that a person edited or removed, and whose draft has changed."""

    text: str
    behind: Draft


class _Section(NamedTuple):
    """`text` includes the heading."""

    key: str
    text: str


def _hash(text: str) -> str:
    lines = [line.rstrip() for line in text.strip().split("\n")]
    return blake3("\n".join(lines).encode()).hexdigest()[:8]


def _key(heading: str) -> str:
    return prose.anchor(heading) or "title"


def _written(heading: str, text: str) -> str:
    if heading:
        return f"## {heading}\n\n{text}\n\n"
    return f"{text}\n\n"


def _sections(text: str) -> list[_Section]:
    """Split a text at its second-level headings. Together the sections are the whole text."""
    sections = []
    heading = ""
    start = 0
    for block in prose.blocks(text):
        if block.level == 2:
            sections.append(_Section(_key(heading), text[start : block.start]))
            heading = block.title
            start = block.start
    sections.append(_Section(_key(heading), text[start:]))
    return sections


def _joined(sections: list[_Section]) -> str:
    body = ""
    for section in sections:
        body += section.text
        if section.text and not section.text.endswith("\n"):
            body += "\n\n"
    return body


def _comment(label: str, hashes: dict[str, str]) -> str:
    words = [_LEAD]
    if label:
        words.append(label)
    words += [f"{key}={value}" for key, value in hashes.items()]
    return " ".join(words) + " -->\n"


def _redrafted(present: list[_Section], drafted: dict[str, str], draft: Draft) -> list[_Section]:
    """The sections, with each that nobody has edited replaced by its new text, or emptied."""
    new_texts = {_key(heading): _written(heading, text) for heading, text in draft.items()}
    sections = []
    for key, text in present:
        if _hash(text) == drafted.get(key):
            sections.append(_Section(key, new_texts.get(key, "")))
        else:
            sections.append(_Section(key, text))
    return sections


def _merge(
    present: list[_Section], drafted: dict[str, str], draft: Draft
) -> tuple[str, dict[str, str], Draft]:
    """The text, its new hashes and what is behind. `drafted` has the hashes from the comment."""
    sections = _redrafted(present, drafted, draft)
    hashes = {}
    behind = {}
    position = 0  # a new section goes after the one that it follows in the draft
    for heading, text in draft.items():
        new = _Section(_key(heading), _written(heading, text))
        hashes[new.key] = _hash(new.text)
        hashes_present = [_hash(one.text) for one in sections if one.key == new.key]
        if not hashes_present and new.key not in drafted:
            sections.insert(position, new)
        elif hashes[new.key] not in [drafted.get(new.key), *hashes_present]:
            behind[heading] = text
            # The old hash stays, so that this is reported until someone takes the new text in.
            hashes[new.key] = drafted.get(new.key, _NEVER_DRAFTED)
        keys = [one.key for one in sections]
        if new.key in keys:
            position = keys.index(new.key) + 1
    return _joined(sections), hashes, behind


def is_handwritten(content: bytes) -> bool:
    return bool(content) and _LEAD.encode() not in content


def _drafted_in(comment: re.Match[str]) -> dict[str, str]:
    return dict(re.findall(r"([\w-]+)=(\w+)", comment[1]))


def noted(text: str, key: str) -> str | None:
    """What a file's closing comment has for a key."""
    mark = _MARK.search(text)
    if mark is None:
        return None
    return _drafted_in(mark).get(key)


def amend(present: str, draft: Draft) -> Merged:
    """As `merge`, but the sections that the draft lacks stay as they are."""
    mark = _MARK.search(present)
    if mark is None:
        return Merged(present, draft)
    drafted = _drafted_in(mark)
    amended = {key: drafted[key] for key in map(_key, draft) if key in drafted}
    body, hashes, behind = _merge(_sections(present[: mark.start()]), amended, draft)
    return Merged(body + _comment("", drafted | hashes) + present[mark.end() :], behind)


def merge(present: str | None, draft: Draft, label: str = "") -> Merged:
    """Bring a file's text up to date with a draft, keeping what a person has edited.

    `label` goes into the comment. A file without that comment is all the person's.
    """
    if present is None:
        body, hashes, behind = _merge([], {}, draft)
        return Merged(body + _comment(label, hashes), behind)
    mark = _MARK.search(present)
    if mark is None:
        return Merged(present, draft)
    body, hashes, behind = _merge(_sections(present[: mark.start()]), _drafted_in(mark), draft)
    return Merged(body + _comment(label, hashes) + present[mark.end() :], behind)
