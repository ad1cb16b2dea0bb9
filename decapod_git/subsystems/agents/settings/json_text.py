"""A JSON settings file, which may have comments. An edit leaves all other text as it was."""

import json
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from decapod_git.subsystems.agents.entries import Settings
from decapod_git.subsystems.proof import jsonc

if TYPE_CHECKING:
    from tree_sitter import Node

_USUAL_INDENT = "  "


def parsed(text: str) -> Settings:
    settings = jsonc.loads(text) if text.strip() else {}
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return settings


def indent_of(text: str) -> str:
    found = re.search(r'\n([ \t]+)"', text)
    return found[1] if found else _USUAL_INDENT


def rewritten(text: str, settings: Settings) -> str:
    """Empty if neither a setting nor a comment is left."""
    if not text.strip():
        text = "{}\n"
    edited = _Editor(text).with_settings(settings)
    if parsed(edited) != settings:
        raise ValueError("its other settings would change")
    if edited.strip() == "{}":
        return ""
    return edited


@dataclass
class _Member:
    """A pair or an item, with the space and the comments between it and the commas on each side."""

    lead: str
    text: str
    node: "Node"
    trail: str = ""


def _comments_in(node: "Node") -> list[str]:
    if node.type == "comment":
        return [(node.text or b"").decode()]
    return [comment for child in node.children for comment in _comments_in(child)]


def _joined(first: str, second: str) -> str:
    """A `//` comment at the end of the first must not swallow the second."""
    if "//" in first.rpartition("\n")[2] and not second.lstrip(" \t").startswith("\n"):
        return f"{first}\n{second}"
    return first + second


def _margin(lead: str) -> str:
    """The line break and indent that a member has, or its space if it begins no line."""
    found = re.search(r"\n[ \t]*(?=[^\n]*\Z)", lead)
    return found[0] if found else " "


def _places(old: list[Any], new: list[Any]) -> list[int | None]:
    """Where each old item is in the new list. One that has changed keeps its place."""
    places: list[int | None] = []
    place = 0
    for index, item in enumerate(old):
        has_spare = len(old) - index > len(new) - place
        if has_spare and new[place : place + 1] != [item]:
            places.append(None)
        else:
            places.append(place)
            place += 1
    return places


class _Editor:
    """JavaScript's grammar reads JSON with comments, and says where each part is."""

    def __init__(self, text: str) -> None:
        self._source = f"({text}\n)".encode()
        self._indent = indent_of(text)

    def with_settings(self, settings: Settings) -> str:
        import tree_sitter
        import tree_sitter_javascript

        parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_javascript.language()))
        program = parser.parse(self._source).root_node
        if program.has_error:
            raise ValueError("its layout is not understood")
        inside = program.children[0].children[0].children
        top = next(node for node in inside if node.type == "object")
        edited = self._value(top, settings, "\n")
        return self._text(1, top.start_byte) + edited + self._text(top.end_byte, -2)

    def _text(self, start: int, end: int) -> str:
        return self._source[start:end].decode()

    def _read(self, node: "Node") -> Any:
        return jsonc.loads(self._text(node.start_byte, node.end_byte))

    def _dumped(self, value: object, margin: str) -> str:
        if not margin.startswith("\n"):
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, indent=self._indent, ensure_ascii=False).replace("\n", margin)

    def _value(self, node: "Node", new: Any, margin: str) -> str:
        old = self._read(node)
        if old == new:
            return self._text(node.start_byte, node.end_byte)
        if isinstance(old, dict) and isinstance(new, dict):
            return self._object(node, old, new, margin)
        if isinstance(old, list) and isinstance(new, list):
            return self._array(node, old, new, margin)
        comments = "".join(_joined(comment, margin) for comment in _comments_in(node))
        return comments + self._dumped(new, margin)

    def _members(self, node: "Node") -> tuple[list[_Member], str]:
        """Also gives what stands between the last of them and the closing bracket."""
        members: list[_Member] = []
        end = node.start_byte + 1
        for child in node.children[1:-1]:
            if child.type == ",":
                members[-1].trail = self._text(end, child.start_byte)
                end = child.end_byte
            elif child.type != "comment":
                text = self._text(child.start_byte, child.end_byte)
                members.append(_Member(self._text(end, child.start_byte), text, child))
                end = child.end_byte
        return members, self._text(end, node.end_byte - 1)

    def _update(self, member: _Member, value: "Node", new: Any) -> None:
        key = self._text(member.node.start_byte, value.start_byte)
        member.text = key + self._value(value, new, _margin(member.lead))

    def _object(self, node: "Node", old: Settings, new: Settings, margin: str) -> str:
        members, tail = self._members(node)
        keys = [self._read(member.node.children[0]) for member in members]
        for key, member in dict(zip(keys, members, strict=True)).items():  # the last one counts
            if key in new:
                self._update(member, member.node.children_by_field_name("value")[0], new[key])
        stays = [key in new for key in keys]
        inner = self._inner_margin(members, margin)
        added = [
            f"{self._dumped(key, inner)}: {self._dumped(value, inner)}"
            for key, value in new.items()
            if key not in old
        ]
        return "{" + _laid_out(members, stays, added, tail, inner, margin) + "}"

    def _array(self, node: "Node", old: list[Any], new: list[Any], margin: str) -> str:
        members, tail = self._members(node)
        places = _places(old, new)
        for member, place in zip(members, places, strict=True):
            if place is not None:
                self._update(member, member.node, new[place])
        stays = [place is not None for place in places]
        inner = self._inner_margin(members, margin)
        added = [self._dumped(item, inner) for item in new[sum(stays) :]]
        return "[" + _laid_out(members, stays, added, tail, inner, margin) + "]"

    def _inner_margin(self, members: list[_Member], margin: str) -> str:
        if members:
            return _margin(members[-1].lead)
        if margin.startswith("\n"):
            return margin + self._indent
        return margin


def _laid_out(
    members: list[_Member], stays: list[bool], added: list[str], tail: str, inner: str, outer: str
) -> str:
    """What stands between the brackets. The comments of a member that goes are kept."""
    parts = []
    comments = ""
    for member, is_kept in zip(members, stays, strict=True):
        if is_kept:
            parts.append(_joined(comments, member.lead) + member.text + member.trail)
            comments = ""
            continue
        comments = _joined(comments, member.lead).rstrip()
        for comment in _comments_in(member.node):
            comments = _joined(comments, inner + comment)
        if member.trail.strip():
            comments = _joined(comments, member.trail).rstrip()
    tail = _joined(comments, tail)
    if added:
        comments = tail.rstrip()  # a comment stays on the line that it ended
        tail = tail.removeprefix(comments)
        if not members and inner.startswith("\n"):
            tail = outer
        parts.append(_joined(comments, inner) + added[0])
        parts += [inner + text for text in added[1:]]
    if not parts and not tail.strip():
        return ""
    return ",".join(parts) + tail
