"""Parsing a shell command, and making up for where the grammar differs from bash."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node


def parsed(script: str) -> "Node":
    import tree_sitter
    import tree_sitter_bash

    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    return parser.parse(script.encode(errors="replace")).root_node


def text(node: "Node") -> str:
    return (node.text or b"").decode()


def statement_of(command: "Node") -> "Node":
    """The command with its redirections, or with its pipeline."""
    # The grammar hangs the redirections of the last command in `a && b` or `a | b` on the whole.
    whole = command
    while whole.parent and whole.parent.type in ("list", "pipeline") and not whole.next_sibling:
        whole = whole.parent
    if whole.parent and whole.parent.type == "redirected_statement":
        return whole.parent
    parent = command.parent
    if parent and parent.type == "pipeline":
        return parent
    return command


def text_around(command: "Node") -> str:
    """Its pipeline and its redirections, without the commands that come before those."""
    first = command
    if command.parent and command.parent.type == "pipeline":
        first = command.parent
    statement = statement_of(command)
    return (statement.text or b"")[first.start_byte - statement.start_byte :].decode()


def arguments(command: "Node", statement: "Node") -> list["Node"]:
    found = command.children_by_field_name("argument")
    # The grammar gives the words after a redirection's target to the redirection.
    for redirect in statement.children_by_field_name("redirect"):
        found += redirect.children_by_field_name("destination")[1:]
        found += redirect.children_by_field_name("argument")
    return found


def ends_in_a_dash(command: "Node", statement: "Node") -> bool:
    """The grammar loses a lone `-` before a redirection, as in `git commit -F - <<EOF`."""
    after = (statement.text or b"")[command.end_byte - statement.start_byte :]
    return re.match(rb"[ \t]+-[ \t]*\d*[<>]", after) is not None
