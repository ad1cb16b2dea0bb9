"""Parsing a file, walking its tree without recursion, and editing its bytes."""

import importlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from decapod_git.subsystems.syntax import languages

# A file past either limit is treated like one that does not parse.
MOST_BYTES = 1_000_000
MOST_DEPTH = 200

COMMENTS = frozenset({"comment", "line_comment", "block_comment"})


class Edit(NamedTuple):
    """Put `text` in place of the bytes from `start` to `end`."""

    start: int
    end: int
    text: bytes = b""


@cache
def _language(grammar: str) -> Language:
    if grammar in ("typescript", "tsx"):
        module = importlib.import_module("tree_sitter_typescript")
        return Language(getattr(module, f"language_{grammar}")())
    return Language(importlib.import_module(f"tree_sitter_{grammar}").language())


def _is_too_deep(root: Node) -> bool:
    level = [root]
    for depth in range(MOST_DEPTH):
        # A node with few descendants cannot reach the limit.
        large = [node for node in level if node.descendant_count > MOST_DEPTH - depth]
        if not large:
            return False
        level = [child for node in large for child in node.children]
    return True


@lru_cache(maxsize=16)
def parse(path: str, content: bytes) -> Node | None:
    """None for an unknown language, a syntax error, or a file past the limits."""
    grammar = languages.grammar_of(path)
    if grammar is None or len(content) > MOST_BYTES:
        return None
    if grammar == "go":
        content += b"\n"  # its grammar wants the last line ended
    root = Parser(_language(grammar)).parse(content).root_node
    if root.has_error or _is_too_deep(root):
        return None
    return root


def walk(top: Node, enters: Callable[[Node], bool] = lambda _: True) -> Iterator[Node]:
    """`top` and the named nodes below it, in order, but none below one that it does not enter."""
    yield top
    waiting = top.named_children[::-1]
    while waiting:
        node = waiting.pop()
        yield node
        if enters(node):
            waiting += node.named_children[::-1]


def find(top: Node, *types: str) -> list[Node]:
    return [node for node in walk(top) if node.type in types]


def ancestors(node: Node) -> Iterator[Node]:
    """The innermost first."""
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def parts(node: Node | None) -> list[Node]:
    """Its named children, without comments."""
    if node is None:
        return []
    return [child for child in node.named_children if not child.is_extra]


def child(node: Node | None, field: str) -> Node | None:
    if node is None:
        return None
    return node.child_by_field_name(field)


def type_of(node: Node | None) -> str:
    if node is None:
        return ""
    return node.type


def source(node: Node | None) -> bytes:
    if node is None:
        return b""
    return node.text or b""


def text(node: Node | None) -> str:
    return source(node).decode(errors="surrogateescape")


def field(node: Node | None, name: str) -> str:
    """The text of a child, or nothing if there is none."""
    return text(child(node, name))


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def lines_of(first: Node, last: Node) -> range:
    return range(line_of(first), last.end_point[0] + 2)


def before(content: bytes, node: Node) -> bytes:
    """What stands before the node on its line."""
    return content[content.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]


def insert(at: int, addition: str) -> Edit:
    return Edit(at, at, addition.encode(errors="surrogateescape"))


def replace(node: Node, replacement: bytes) -> Edit:
    return Edit(node.start_byte, node.end_byte, replacement)


def edited(content: bytes, edits: Iterable[Edit]) -> bytes:
    """An edit that starts inside an earlier one is dropped."""
    pieces = []
    done = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start >= done:
            pieces += [content[done : edit.start], edit.text]
            done = edit.end
    return b"".join([*pieces, content[done:]])
