"""Writing a draft over an earlier one. A comment at the end has each section's hash, which tells a person's edits."""

import re
from typing import NamedTuple

from blake3 import blake3

from decapod_git import prose
from decapod_git.subsystems.interview.drafts import Draft

_LEAD = "<!-- Drafted by git decapod, which never overwrites a section that you edit."
_MARK = re.compile(re.escape(_LEAD) + r"([^>]*)-->\n?")


class Merged(NamedTuple):
    """`behind` has the sections that a person edited or removed, and that the answers have since changed."""

    text: str
    behind: Draft


def _hash(text: str) -> str:
    return blake3(
        "\n".join(line.rstrip() for line in text.strip().split("\n")).encode()
    ).hexdigest()[:8]


def _key(heading: str) -> str:
    return prose.anchor(heading) or "title"


def _written(heading: str, text: str) -> str:
    return f"## {heading}\n\n{text}\n\n" if heading else f"{text}\n\n"


def _sections(text: str) -> list[tuple[str, str]]:
    """(key, all of its text). Together they are the whole text."""
    starts = [
        (0, ""),
        *((block.start, block.title) for block in prose.blocks(text) if block.level == 2),
    ]
    ends = [start for start, _ in starts[1:]] + [len(text)]
    return [
        (_key(title), text[start:end]) for (start, title), end in zip(starts, ends, strict=True)
    ]


def is_a_persons(content: bytes) -> bool:
    return bool(content) and _LEAD.encode() not in content


def merge(present: str | None, draft: Draft, label: str = "") -> Merged:
    """`label` goes into the comment. A file without that comment is all the person's."""
    mark = _MARK.search(present or "")
    if present is not None and not mark:
        return Merged(present, draft)
    drafted = dict(re.findall(r"([\w-]+)=(\w+)", mark[1])) if mark else {}
    new = {_key(heading): (heading, _written(heading, text)) for heading, text in draft.items()}
    sections = _sections(present[: mark.start()]) if present and mark else []
    hashes, behind = {key: _hash(text) for key, (_, text) in new.items()}, {}
    untouched = {(key, text) for key, text in sections if _hash(text) == drafted.get(key)}
    merged = [
        (key, new.get(key, ("", ""))[1] if (key, text) in untouched else text)
        for key, text in sections
    ]
    after = 0
    for key, (heading, text) in new.items():
        keys = [one for one, _ in merged]
        if key not in keys and key not in drafted:
            merged.insert(after, (key, text))
        elif hashes[key] != drafted.get(key) and (key, hashes[key]) not in [
            (k, _hash(t)) for k, t in merged
        ]:
            behind[heading] = draft[heading]
            hashes[key] = drafted.get(
                key, "0"
            )  # so that it is reported until someone has taken the new text in
        after = next((place + 1 for place, (one, _) in enumerate(merged) if one == key), after)
    comment = " ".join(
        filter(None, [_LEAD, label, *(f"{key}={value}" for key, value in hashes.items()), "-->\n"])
    )
    body = "".join(text if text.endswith("\n") or not text else f"{text}\n\n" for _, text in merged)
    return Merged(body + comment + (present[mark.end() :] if present and mark else ""), behind)
