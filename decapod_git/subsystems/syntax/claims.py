"""What an assertion says, in a form that does not depend on how it is spelled."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tree_sitter import Node

from decapod_git.subsystems.syntax import comparing, trees

Words = tuple[str, ...]

# Variables of these names hold what a test expects.
EXPECTED = re.compile(r"(want|expected)\w*")
OPPOSITE = {"==": "!=", "===": "!==", "<": ">=", ">": "<=", "in": "not in", "true": "false"}
OPPOSITE |= {second: first for first, second in OPPOSITE.items()}

_SYMMETRIC = ("==", "===", "!=", "!==")
_MIRRORED = {"<": ">", "<=": ">="}
_STRICTER = {"==": ("===",), ">=": (">", "==", "==="), "!==": ("!=",), "near": ("==", "===")}
_NOTHING = {("None",), ("null",), ("undefined",), ("nil",)}
_FALSY = {*_NOTHING, ("False",), ("false",), ("0",), ('"',), ("[", "]"), ("{", "}")}
_LITERAL = re.compile(r"""["\d\[{(-]|(True|true|False|false)$""")
_QUOTED = re.compile(r"[uU]?(\w*)('''|\"\"\"|['\"`])(.*)\2", re.DOTALL)


class Claim(NamedTuple):
    """That `relation` holds of the `operands`. A message to show on failure is not among them."""

    relation: str
    operands: tuple[Words, ...]


def bare(node: Node) -> Node:
    """Without the brackets around it."""
    while node.type == "parenthesized_expression" and len(trees.parts(node)) == 1:
        node = trees.parts(node)[0]
    return node


def _string(node: Node) -> str:
    """The same for every kind of quotes."""
    spelled = trees.text(node).replace("\r\n", "\n")
    quoted = _QUOTED.fullmatch(spelled)
    if quoted is None:
        return spelled
    return quoted[1].lower() + '"' + re.sub(r"\\(['\"])", r"\1", quoted[3])


def words(*nodes: Node) -> Words:
    """Its tokens, without what a formatter may add or take away."""
    found: list[str] = []
    waiting = [bare(node) for node in reversed(nodes)]
    while waiting:
        node = waiting.pop()
        if node.is_extra or node.type == ";":
            continue
        if node.type in comparing.STRINGS:
            found.append(_string(node))
        elif node.type == "formal_parameters":
            waiting += reversed(trees.parts(node))
        elif node.child_count:
            waiting += reversed(node.children)
        else:
            is_closing = node.type in (")", "]", "}")
            if is_closing and found[-1:] == [","]:
                found.pop()
            found.append(trees.text(node))
    return tuple(found)


def claim(relation: str, operands: Iterable[Words]) -> Claim:
    """`a < b` and `b > a` give the same."""
    listed = list(operands)
    if relation in _SYMMETRIC:
        listed.sort()
    if relation in _MIRRORED:
        return Claim(_MIRRORED[relation], tuple(reversed(listed)))
    return Claim(relation, tuple(listed))


def about(relation: str, nodes: Sequence[Node]) -> Claim:
    return claim(relation, map(words, nodes))


def negated(relation: str) -> str:
    return OPPOSITE.get(relation, f"not {relation}")


def _operator(node: Node) -> str:
    kinds = ("binary_expression", "unary_expression", "comparison_operator", "boolean_operator")
    if node.type not in (*kinds, "not_operator"):
        return ""
    spelled = " ".join(one.type for one in node.children if not one.is_named)
    synonyms = {"and": "&&", "or": "||", "not": "!", "is": "===", "is not": "!=="}
    return synonyms.get(spelled, spelled)


def of_condition(condition: Node, holds: bool = True) -> list[Claim]:
    """`a and b` makes two claims, so that adding a third alters neither."""
    found = []
    waiting = [(condition, holds)]
    while waiting:
        node, holds = waiting.pop()
        node = bare(node)
        operator = _operator(node)
        operands = trees.parts(node)
        if operator == "!":
            waiting.append((operands[0], not holds))
        elif (operator, holds) in (("&&", True), ("||", False)):
            waiting += [(operand, holds) for operand in operands]
        else:
            if operator not in OPPOSITE:
                operator, operands = "true", [node]
            if not holds:
                operator = negated(operator)
            found.append(about(operator, operands))
    return found


def _known_value(new: Claim, subject: Words) -> Words | None:
    """The literal that the claim says the subject is equal to."""
    if new.relation not in ("==", "===") or subject not in new.operands:
        return None
    for operand in new.operands:
        is_literal = operand in _NOTHING or _LITERAL.match("".join(operand[:1]))
        if operand != subject and is_literal:
            return operand
    return None


def implies(new: Claim, old: Claim) -> bool:
    """Whether `new` is plainly at least as strict as `old`."""
    if new.relation in _STRICTER.get(old.relation, ()):
        if new.relation in _SYMMETRIC:
            return sorted(new.operands) == sorted(old.operands[:2])
        return new.operands == old.operands
    if old.relation == new.relation == "raises":
        return set(old.operands) <= set(new.operands)
    if old.relation in ("true", "false") and old.operands:
        value = _known_value(new, old.operands[0])
        return value is not None and (value in _FALSY) == (old.relation == "false")
    subjects = [operand for operand in old.operands if operand not in _NOTHING]
    if old.relation in ("!=", "!==") and len(subjects) == 1:
        value = _known_value(new, subjects[0])
        is_something = value is not None and value not in _NOTHING
        return is_something or new == Claim("true", (subjects[0],))
    return new == old
