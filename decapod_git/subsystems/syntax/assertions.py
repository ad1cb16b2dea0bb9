"""Finding the old assertions that a change deletes, alters or loosens."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from decapod_git.subsystems.syntax import checks, claims, guards, languages, rust_items, trees
from decapod_git.subsystems.syntax.claims import Claim

_ASSERTING_LINE = re.compile(r"assert|expect|\bt\.(Error|Fatal)", re.IGNORECASE)
_COMMENT_OR_IMPORT = re.compile(r"\s*(//|#|/\*|\*|--|(import|from|using|use|require)\s)")


class _Assertion(NamedTuple):
    """`test` is the name or title of what it is in."""

    path: str
    line: int
    claim: Claim
    test: str = ""
    guards: frozenset[claims.Words] = frozenset()


def _by_line(path: str, content: bytes) -> Iterator[_Assertion]:
    lines = content.decode("utf-8-sig", errors="surrogateescape").split("\n")
    for number, line in enumerate(lines, 1):
        if _ASSERTING_LINE.search(line) and not _COMMENT_OR_IMPORT.match(line):
            yield _Assertion(path, number, Claim("".join(line.split()), ()))


def _test_around(node: Node) -> str:
    for outer in trees.ancestors(node):
        if outer.type in ("function_definition", "function_declaration", "function_item"):
            return trees.field(outer, "name")
        if outer.type == "arguments" and trees.parts(outer)[0].type == "string":
            return trees.text(trees.parts(outer)[0])[1:-1]
    return ""


def _test_code(path: str, root: Node) -> list[Node]:
    """In a Rust source file, an `assert!` outside the tests is part of the code."""
    if languages.name_of(path) != "rust" or re.search(r"(^|/)tests?(/|\.rs$)", path):
        return [root]
    if rust_items.is_only_for_tests(root):
        return [root]
    tests = [item for item in rust_items.items(root) if item.is_test]
    return [node for item in tests for node in (*item.lead, item.node)]


def _by_syntax(path: str, content: bytes, root: Node) -> Iterator[_Assertion]:
    made_by = checks.MADE_BY[languages.name_of(path)]
    finder = guards.Finder(content, root)
    for top in _test_code(path, root):
        for node in trees.walk(top):
            made = [(node, claim) for claim in made_by(node)]
            made += [(row, claims.about("case", [row])) for row in checks.rows_of(node)]
            for place, claim in made:
                line = trees.line_of(place)
                yield _Assertion(path, line, claim, _test_around(node), finder.of(node))


def _unmatched(
    old: list[_Assertion], new: list[_Assertion], key: Callable[[_Assertion], Hashable]
) -> tuple[list[_Assertion], list[_Assertion]]:
    """What is left of each, once those with equal keys are paired. A new guard prevents a pair."""
    waiting = defaultdict(list)
    for one in new:
        waiting[key(one)].append(one)
    left = []
    for one in old:
        candidates = waiting[key(one)]
        successor = next((other for other in candidates if other.guards <= one.guards), None)
        if successor is None:
            left.append(one)
        else:
            candidates.remove(successor)
    return left, [one for candidates in waiting.values() for one in candidates]


def _not_tightened(old: list[_Assertion], new: list[_Assertion]) -> Iterator[_Assertion]:
    # Only within a test, because in another the same words may be about something else.
    about = defaultdict(list)
    for one in new:
        for operand in one.claim.operands:
            about[one.path, one.test, operand].append(one)
    for one in old:
        groups = [about[one.path, one.test, operand] for operand in one.claim.operands]
        live = (other for group in groups for other in group if other.guards <= one.guards)
        if not any(claims.implies(other.claim, one.claim) for other in live):
            yield one


def weakened(sources: Sequence[tuple[str, bytes, bytes]]) -> list[tuple[str, int]]:
    """The path and old line of each. Not one that only moved, or was reformatted or tightened."""
    old: list[_Assertion] = []
    new: list[_Assertion] = []
    for path, old_content, new_content in sources:
        old_root = trees.parse(path, old_content)
        new_root = trees.parse(path, new_content)
        if old_root is None or new_root is None:
            old += _by_line(path, old_content)
            new += _by_line(path, new_content)
        else:
            old += _by_syntax(path, old_content, old_root)
            new += _by_syntax(path, new_content, new_root)
    # Those that stayed in their test go first, so that of two equal ones the right one is named.
    old, new = _unmatched(old, new, lambda one: (one.path, one.test, one.claim, one.guards))
    old, new = _unmatched(old, new, lambda one: (one.path, one.test, one.claim))
    old, new = _unmatched(old, new, lambda one: one.claim)
    return sorted({(one.path, one.line) for one in _not_tightened(old, new)})
