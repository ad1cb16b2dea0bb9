"""The links that an issue's text states, as people wrote them before GitHub had fields for them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from decapod_git import prose
from decapod_git.commands.transfer.incoming import key_of

ISSUE_URL = r"https?://([^/\s]+/[\w.-]+/[\w.-]+)/(?:issues|pull)/(\d+)"
_MENTION = rf"(?:{ISSUE_URL}|(?<![\w./-])([\w.-]+/[\w.-]+)?#(\d+)\b)"
_WAITS = r"(?:depends[ -](?:up)?on|blocked[ -](?:by|on))"
_STATEMENT = rf"(?i)(\bnot |n't |\bno longer )?\b{_WAITS}[*_: ]+((?:{_MENTION}(?:[, &]|and)*)+)"
_ITEM = rf"[-*+] +(\[[ xX]\] +)?({_MENTION})"


class Links(NamedTuple):
    awaited: list[str]
    parts: list[str]


def links_in(body: str, project: str) -> Links:
    """It waits for "Depends on #2" and for a list under such a heading. `- [ ] #3` is a part."""
    links = Links([], [])
    lists_dependencies = False
    for line in _own_lines(body):
        for statement in re.finditer(_STATEMENT, line):
            if not statement[1]:
                links.awaited.extend(_keys(statement[2], project))
        item = re.match(_ITEM, line)
        if item and lists_dependencies:
            links.awaited.extend(_keys(item[2], project))
        elif item and item[1]:
            links.parts.extend(_keys(item[2], project))
        elif not line.startswith(("- ", "* ", "+ ")):
            heading = line.strip("#*_: ").lower()
            lists_dependencies = bool(re.fullmatch(f"{_WAITS}|dependencies", heading))
    return links


def _own_lines(body: str) -> Iterator[str]:
    """Without code, comments and quotations."""
    for block in prose.blocks(body):
        if block.is_code:
            continue
        for line in body[block.start : block.end].split("\n"):
            if not line.lstrip().startswith(">"):
                yield re.sub(r"`[^`]*`", "", line).strip()


def _keys(text: str, own_project: str) -> list[str]:
    host = own_project.partition("/")[0] or "github.com"
    keys = []
    for project, number_in_url, repository, number in re.findall(_MENTION, text):
        if repository:
            project = f"{host}/{repository}"
        keys.append(key_of(project.lower() or own_project, number_in_url or number))
    return keys
