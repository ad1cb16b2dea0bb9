"""Rust's items, with the attributes and doc comments that stand before them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from decapod_git.subsystems.syntax import trees

Key = tuple[str, ...]

_CONTAINERS = ("mod_item", "impl_item", "trait_item")
_TEST_ATTRIBUTE = re.compile(
    r"#!?\[("
    r"cfg\((test|all\(([^()]*,)?test[,)].*)\)"
    r"|(\w+::)*(test|rstest|test_case|bench|wasm_bindgen_test)(\(.*)?"
    r")\]$"
)
_FENCE = re.compile(rb"(```+|~~~+)(.*)")
_RUNS = re.compile(rb"(rust|should_panic|no_run|compile_fail|edition\d+|E\d+|[,\s])*")


class Item(NamedTuple):
    """`key` names it and what it is in. `lead` is its attributes and comments."""

    key: Key
    node: Node
    lead: list[Node]

    @property
    def first(self) -> Node:
        return [*self.lead, self.node][0]

    @property
    def attributes(self) -> list[str]:
        return [_squeezed(one) for one in self.lead if one.type == "attribute_item"]

    @property
    def is_test(self) -> bool:
        """A test, or something that is built only for tests."""
        return any(map(_TEST_ATTRIBUTE.match, self.attributes))

    @property
    def docs(self) -> list[Node]:
        """Its doc comments. Those of the file itself are the ones that start with `//!`."""
        if not self.key:
            return [one for one in self.node.children if trees.child(one, "inner")]
        return [one for one in self.lead if trees.child(one, "outer")]


def _squeezed(node: Node | None) -> str:
    return "".join(trees.text(node).split())


def is_only_for_tests(root: Node) -> bool:
    """Whether the file says `#![cfg(test)]`."""
    inner = [one for one in root.children if one.type == "inner_attribute_item"]
    return any(_TEST_ATTRIBUTE.match(_squeezed(one)) for one in inner)


def type_name(node: Node | None) -> str:
    """`Vec` for `std::vec::Vec<u8>`."""
    return _squeezed(node).partition("<")[0].rpartition("::")[2]


def _name(node: Node) -> str:
    if node.type != "impl_item":
        return trees.field(node, "name") or node.type
    name = type_name(trees.child(node, "type"))
    if trait := trees.child(node, "trait"):
        return f"{name} as {_squeezed(trait)}"
    return name


def _within(container: Node, key: Key) -> Iterator[Item]:
    lead: list[Node] = []
    last_line = 0
    for node in container.named_children:
        if node.type == "inner_attribute_item" or trees.child(node, "inner"):
            lead = []
        elif node.type == "attribute_item":
            lead.append(node)
        elif node.type not in trees.COMMENTS:
            yield Item((*key, _name(node)), node, lead)
            lead = []
            last_line = trees.lines_of(node, node)[-1]
        elif trees.line_of(node) > last_line:
            lead.append(node)


def items(root: Node, *, in_tests: bool = False) -> list[Item]:
    """The file itself, and all that is outside functions. `in_tests`: in test modules too."""
    found = [Item((), root, []), *_within(root, ())]
    for item in found:  # it grows as containers are opened
        body = trees.child(item.node, "body")
        if body and item.node.type in _CONTAINERS and (in_tests or not item.is_test):
            found += _within(body, item.key)
    return found


def doc_tests(item: Item) -> list[Node]:
    """The lines of its doc comments that `cargo test` takes for code, with their fences."""
    found = []
    opening = None
    for comment in item.docs:
        fence = _FENCE.match(trees.source(trees.child(comment, "doc")).strip())
        is_closing = opening is not None and fence is not None
        opening = opening or fence
        if opening and _RUNS.fullmatch(opening[2]):
            found.append(comment)
        if is_closing:
            opening = None
    return found
