"""What can keep an assertion from failing: a skip, an early return, a caught exception."""

import re
from itertools import pairwise

from tree_sitter import Node

from decapod_git.subsystems.syntax import claims, trees
from decapod_git.subsystems.syntax.claims import Words

Guards = frozenset[Words]

_BLOCKS = ("module", "block", "statement_list", "statement_block")
_SKIP_MARK = re.compile(r"\b(skip\w*|xfail|expectedFailure)\b")
_SKIP_CALL = re.compile(
    r"(pytest\.(skip|xfail|importorskip)|self\.skipTest|raise (\w+\.)?SkipTest"
    r"|(t|b|ctx|context|this)\.(skip|todo|Skip|Skipf|SkipNow))\b"
)
_SCRIPT_TEST = re.compile(r"[xf]?(it|test|describe|suite|context)\b[\w.]*")
_SKIPPED_SCRIPT_TEST = re.compile(r"^x|\.(skip|skipIf|runIf|todo|failing|fails)\b")
_FOCUSED = re.compile(rb"^\s*((it|test|describe)\.only|fit|fdescribe)\(", re.MULTILINE)
_CATCHES_FAILURES = re.compile(r"\b(AssertionError|Exception|BaseException)\b|^except\s*:")
_NEVER = ("False", "false", "0", "None")
_COLLECTED = re.compile(r"test|Test")


def _code(*nodes: Node) -> Words:
    """Without strings, since a reworded reason is no new skip."""
    return tuple(word for word in claims.words(*nodes) if '"' not in word)


def _leaving(statement: Node) -> Words | None:
    """If the statement can skip the rest of its block."""
    if statement.type == "return_statement" or trees.text(statement) == "return;":
        return ("return",)
    if statement.type not in ("expression_statement", "raise_statement", "if_statement"):
        return None
    if _SKIP_CALL.match(trees.text(statement)):
        return ("skip",)
    branch = trees.child(statement, "consequence")
    if branch is None:
        return None
    inside = trees.walk(branch, lambda node: node.type in _BLOCKS)
    if any(_SKIP_CALL.match(trees.text(node)) for node in inside):
        return ("skip if", *_code(trees.child(statement, "condition") or branch))
    return None


def _of_attributes(node: Node) -> list[Words]:
    """Rust's stand beside their item, not in it."""
    found = []
    above = node.prev_named_sibling
    while above and (above.type == "attribute_item" or above.is_extra):
        if re.match(r"#\[(ignore|should_panic|cfg(?!\(test\)))", trees.text(above)):
            found.append(tuple(word for word in _code(above) if word != "="))
        above = above.prev_named_sibling
    return found


def _of_script_test(call: Node) -> list[Words]:
    callee = _SCRIPT_TEST.match(trees.field(call, "function"))
    if callee is None:
        return []
    found: list[Words] = []
    if _SKIPPED_SCRIPT_TEST.search(callee[0]):
        found.append(("skip",))
    for options in trees.parts(trees.child(call, "arguments")):
        for option in trees.parts(options):
            is_skip = trees.field(option, "key") in ("skip", "todo")
            if is_skip and trees.field(option, "value") != "false":
                found.append(_code(option))
    return found


def _swallows(handler: Node) -> bool:
    words = trees.text(handler)
    if re.search(r"\b(raise|throw|fail)\b", words):
        return False
    if handler.type == "except_clause":
        return _CATCHES_FAILURES.search(words.partition("\n")[0]) is not None
    return handler.type == "catch_clause"


def _around(node: Node, inner: Node) -> list[Words]:
    """What `node` does to its child `inner`."""
    is_body = inner in (trees.child(node, "body"), trees.child(node, "consequence"))
    if node.type == "decorated_definition":
        marks = [one for one in trees.parts(node) if one.type == "decorator"]
        return [_code(one) for one in marks if _SKIP_MARK.search(trees.text(one).split("(")[0])]
    if node.type == "call_expression":
        return _of_script_test(node)
    if not is_body:
        return []
    if node.type in ("function_item", "mod_item"):
        return _of_attributes(node)
    if node.type == "try_statement" and any(map(_swallows, trees.parts(node))):
        return [("caught",)]
    if node.type == "with_statement" and _CATCHES_FAILURES.search(trees.text(trees.parts(node)[0])):
        return [("caught",)]
    if trees.field(node, "condition").strip("()") in _NEVER:
        return [("never",)]
    return []


class Finder:
    """Of one file. It remembers each node's answer, which all the assertions below it share."""

    def __init__(self, content: bytes, root: Node) -> None:
        self._content = content
        self._known: dict[Node, Guards] = {root: frozenset()}
        self._is_focused = _FOCUSED.search(content) is not None

    def _is_uncollected(self, node: Node) -> bool:
        """Whether it is a test under a name that no runner looks for, and that nothing calls."""
        if node.type not in ("function_definition", "function_declaration"):
            return False
        name = trees.field(node, "name")
        if _COLLECTED.match(name) and not trees.text(node).startswith("func test"):
            return False
        return "test" in name.lower() and self._content.count(name.encode()) == 1

    def _learn_children(self, node: Node) -> None:
        guards = self._known[node]
        if self._is_uncollected(node):
            guards |= {("uncollected",)}
        if node.type == "module":
            marks = [one for one in trees.parts(node) if trees.text(one).startswith("pytestmark")]
            guards |= {_code(one) for one in marks if _SKIP_MARK.search(trees.text(one))}
        for inner in node.named_children:
            self._known[inner] = guards.union(_around(node, inner))
            if node.type in _BLOCKS and (leaving := _leaving(inner)):
                guards |= {leaving}

    def of(self, node: Node) -> Guards:
        line = [node, *trees.ancestors(node)][::-1]
        for outer, inner in pairwise(line):
            if inner not in self._known:
                self._learn_children(outer)
        is_in_focus = any(_FOCUSED.match(trees.source(one)) for one in line[1:] if self._is_focused)
        if self._is_focused and not is_in_focus:
            return self._known[node] | {("out of focus",)}
        return self._known[node]
