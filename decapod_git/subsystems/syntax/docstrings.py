"""Python's docstrings, and the doctests in them."""

import re

from tree_sitter import Node

from decapod_git.subsystems.syntax import trees
from decapod_git.subsystems.syntax.trees import Edit

Key = tuple[str, ...]

_DEFINITIONS = ("function_definition", "class_definition")
OWNERS = ("module", *_DEFINITIONS)
_PLAIN_STRING = re.compile(rb"[rRuU]?['\"]")
# An example runs from its prompt to the next blank line.
_EXAMPLE = re.compile(rb"^[ \t]*>>>.*(?:\n[ \t]*\S.*)*", re.MULTILINE)


def of(owner: Node) -> Node | None:
    """The statement that is the docstring of a module, class or function."""
    statements = trees.parts(trees.child(owner, "body") or owner)
    if not statements or statements[0].type != "expression_statement":
        return None
    if [part.type for part in statements[0].children] != ["string"]:
        return None
    if not _PLAIN_STRING.match(trees.source(statements[0])):
        return None
    return statements[0]


def owners(root: Node) -> dict[Key, Node]:
    """The module, its classes and its functions, by their dotted names."""
    found: dict[Key, Node] = {(): root}
    for node in trees.find(root, *_DEFINITIONS):
        around = [one for one in (node, *trees.ancestors(node)) if one.type in _DEFINITIONS]
        key = tuple(trees.field(one, "name") for one in reversed(around))
        # Of a property's getter and setter, or of overloads, one has the docstring.
        if key not in found or of(found[key]) is None:
            found[key] = node
    return found


def _inside(docstring: Node) -> Edit:
    """The docstring between its quotes."""
    pieces = docstring.children[0].children
    start, end = pieces[0].end_byte, pieces[-1].start_byte
    offset = docstring.start_byte
    return Edit(start, end, trees.source(docstring)[start - offset : end - offset])


def examples(owner: Node) -> list[bytes]:
    """The lines of its doctests, indented as from their prompts."""
    docstring = of(owner)
    if docstring is None:
        return []
    lines = []
    for example in _EXAMPLE.findall(_inside(docstring).text):
        margin = example[: example.index(b">>>")]
        lines += [line.removeprefix(margin).rstrip() for line in example.splitlines()]
    return lines


def removing_examples(owner: Node) -> list[Edit]:
    """Leaves the docstring as it would have been before they were added, as far as can be told."""
    docstring = of(owner)
    if docstring is None or not examples(owner):
        return []
    inside = _inside(docstring)
    *earlier, last = _EXAMPLE.split(inside.text.replace(b"\r\n", b"\n"))
    prose = b"".join(piece.rstrip() for piece in earlier)
    is_one_line = b"\n" not in prose and not last.strip()
    if not is_one_line:
        prose += last
    if prose.endswith((b'"', b"'", b"\\")):
        prose += b" "  # or it would run into the closing quotes
    if b"\r\n" in inside.text:
        prose = prose.replace(b"\n", b"\r\n")
    return [inside._replace(text=prose)]


def putting(content: bytes, owner: Node, docstring: bytes) -> Edit:
    """Gives the owner this docstring, in place of any that it has."""
    if present := of(owner):
        return trees.replace(present, docstring)
    statements = trees.parts(trees.child(owner, "body") or owner)
    if not statements:
        return Edit(owner.end_byte, owner.end_byte, b"\n" + docstring + b"\n")
    return before_statement(content, statements[0], docstring)


def before_statement(content: bytes, statement: Node, addition: bytes) -> Edit:
    """Puts a simple statement before another, which may share its line with a `def`."""
    margin = trees.before(content, statement).removeprefix(b"\xef\xbb\xbf")
    separator = b"\n" + margin
    if margin.strip():
        separator = b"; "
    return Edit(statement.start_byte, statement.start_byte, addition + separator)
