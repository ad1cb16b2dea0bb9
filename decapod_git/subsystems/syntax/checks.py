"""The claims that one node of a test makes, in each language's usual libraries."""

import re
from collections.abc import Callable, Sequence

from tree_sitter import Node

from decapod_git.subsystems.syntax import claims, trees
from decapod_git.subsystems.syntax.claims import Claim, Words

# The relation of each assertion that takes two values and then, perhaps, a message.
_UNITTEST = {
    **dict.fromkeys(["Equal", "Equals", "ListEqual", "DictEqual", "SetEqual", "TupleEqual"], "=="),
    "NotEqual": "!=",
    "Is": "===",
    "IsNot": "!==",
    "In": "in",
    "NotIn": "not in",
    "Greater": ">",
    "GreaterEqual": ">=",
    "Less": "<",
    "LessEqual": "<=",
}
_NODE = {
    "equal": "==",
    "deepEqual": "==",
    "strictEqual": "===",
    "deepStrictEqual": "===",
    "notEqual": "!=",
    "notStrictEqual": "!==",
}
_MATCHERS = {
    "toEqual": "==",
    "toBe": "===",
    "toStrictEqual": "===",
    "toBeCloseTo": "near",
    "toBeGreaterThan": ">",
    "toBeGreaterThanOrEqual": ">=",
    "toBeLessThan": "<",
    "toBeLessThanOrEqual": "<=",
    "toBeTruthy": "true",
    "toBeFalsy": "false",
    "toThrow": "raises",
    "toThrowError": "raises",
}
_MATCHERS_OF_NOTHING = {
    "toBeDefined": ("!==", "undefined"),
    "toBeUndefined": ("===", "undefined"),
    "toBeNull": ("===", "null"),
}
_TESTIFY = {"Equal": "==", "NotEqual": "!=", "Greater": ">", "GreaterOrEqual": ">="}
_TESTIFY_OF_NIL = {"Nil": "==", "NoError": "==", "NotNil": "!=", "Error": "!="}
_GO_FAILURE = re.compile(r"(t|b|f|tb|tt|\w+\.T\(\))\.(Errorf?|Fatalf?|Fail|FailNow)")


def _arguments(call: Node) -> list[Node]:
    return trees.parts(trees.child(call, "arguments"))


def _expected_value(name: Node | None, value: Node | None) -> list[Claim]:
    if name is None or value is None or not claims.EXPECTED.fullmatch(trees.text(name)):
        return []
    return [claims.about("expects", [value])]


def _in_python_call(call: Node) -> list[Claim]:
    name = trees.field(call, "function").rpartition(".")[2]
    arguments = [one for one in _arguments(call) if trees.field(one, "name") != "msg"]
    kind = name.removeprefix("assert")
    if name in ("raises", "warns") or kind in ("Raises", "RaisesRegex", "Warns", "WarnsRegex"):
        return [claims.about("raises", [trees.child(one, "value") or one for one in arguments])]
    if name == "fail":
        return [Claim("fails", ())]
    if kind == name:
        return []
    if kind in ("True", "False") and arguments:
        return claims.of_condition(arguments[0], kind == "True")
    if kind in ("IsNone", "IsNotNone") and arguments:
        relation = _UNITTEST[kind.removesuffix("None")]
        return [claims.claim(relation, [claims.words(arguments[0]), ("None",)])]
    if kind in _UNITTEST:
        return [claims.about(_UNITTEST[kind], arguments[:2])]
    return [claims.about(name, [*trees.parts(trees.child(call, "function"))[:1], *arguments])]


def _is_argument_of(node: Node | None, callee: str) -> bool:
    if node is None or node.parent is None:
        return False
    return trees.field(node.parent.parent, "function").endswith(callee)


def _in_python(node: Node) -> list[Claim]:
    if node.type == "assert_statement":
        return claims.of_condition(trees.parts(node)[0])
    if node.type == "assignment":
        return _expected_value(trees.child(node, "left"), trees.child(node, "right"))
    if node.type == "call":
        return _in_python_call(node)
    return []


def _in_expectation(call: Node) -> list[Claim]:
    """Of `expect(subject).not.toBe(value)`, given its first call."""
    operands = [claims.words(one) for one in _arguments(call)[:1]]
    names = []
    inner = call
    for outer in trees.ancestors(call):
        if trees.child(outer, "object") == inner:
            names.append(trees.field(outer, "property"))
        elif trees.child(outer, "function") == inner:
            operands += map(claims.words, _arguments(outer))
        else:
            break
        inner = outer
    matcher = ".".join(name for name in names if name != "not")
    relation = _MATCHERS.get(matcher, matcher)
    if matcher in _MATCHERS_OF_NOTHING:
        relation, nothing = _MATCHERS_OF_NOTHING[matcher]
        operands.append((nothing,))
    if "not" in names:
        relation = claims.negated(relation)
    return [claims.claim(relation, operands)]


def _in_javascript(node: Node) -> list[Claim]:
    if node.type == "variable_declarator":
        return _expected_value(trees.child(node, "name"), trees.child(node, "value"))
    if node.type != "call_expression":
        return []
    callee = "".join(trees.field(node, "function").split())
    if callee in ("expect", "expect.soft"):
        return _in_expectation(node)
    spelled = re.fullmatch(r"(?:\w+\.)?assert(?:\.strict)?(?:\.(\w+))?", callee)
    if spelled is None and callee not in _NODE:
        return []
    name = callee
    if spelled:
        name = spelled[1] or "ok"
    arguments = _arguments(node)
    if name == "ok" and arguments:
        return claims.of_condition(arguments[0])
    if name in _NODE:
        return [claims.about(_NODE[name], arguments[:2])]
    if name in ("throws", "rejects"):
        return [claims.about("raises", arguments[:2])]
    return [claims.about(name, arguments[:2])]


def _fails_in_go(block: Node | None) -> bool:
    if block is None or block.type != "block":
        return False
    inside = trees.walk(block, lambda node: node.type in ("statement_list", "expression_statement"))
    return any(_GO_FAILURE.fullmatch(trees.field(node, "function")) for node in inside)


def _in_go_condition(node: Node) -> list[Claim]:
    condition = trees.child(node, "condition")
    if condition is None:
        return []
    if _fails_in_go(trees.child(node, "consequence")):
        found = claims.of_condition(condition, holds=False)
    elif _fails_in_go(trees.child(node, "alternative")):
        found = claims.of_condition(condition)
    else:
        return []
    # As in `if got, want := f(), 3; got != want`.
    start = trees.child(node, "initializer")
    names = trees.parts(trees.child(start, "left"))
    values = trees.parts(trees.child(start, "right"))
    for name, value in zip(names, values, strict=False):
        found += _expected_value(name, value)
    return found


def _in_testify(name: str, arguments: Sequence[Node]) -> list[Claim]:
    if name in ("True", "False") and arguments:
        return claims.of_condition(arguments[0], name == "True")
    if name in _TESTIFY_OF_NIL and arguments:
        return [claims.claim(_TESTIFY_OF_NIL[name], [claims.words(arguments[0]), ("nil",)])]
    if name in _TESTIFY:
        return [claims.about(_TESTIFY[name], arguments[:2])]
    return [claims.about(name, arguments)]


def _in_go(node: Node) -> list[Claim]:
    if node.type == "if_statement":
        return _in_go_condition(node)
    if node.type == "short_var_declaration" and trees.type_of(node.parent) != "if_statement":
        return _expected_value(trees.child(node, "left"), trees.child(node, "right"))
    if node.type != "call_expression":
        return []
    spelled = re.fullmatch(r"(?:assert|require)\.(\w+?)f?", trees.field(node, "function"))
    if spelled is None or spelled[1] == "New":
        return []
    arguments = _arguments(node)
    if arguments and re.fullmatch(r"t|b|tb|\w+\.T\(\)", trees.text(arguments[0])):
        arguments = arguments[1:]
    return _in_testify(spelled[1], arguments)


def _split(tokens: Sequence[Node], separator: str) -> list[list[Node]]:
    groups: list[list[Node]] = [[]]
    for token in tokens:
        if token.type == separator:
            groups.append([])
        elif not token.is_extra:
            groups[-1].append(token)
    return [group for group in groups if group]


def _in_rust_condition(tokens: Sequence[Node]) -> list[Claim]:
    """A macro's arguments are only tokens, so this knows no more than `&&` and comparisons."""
    if len(_split(tokens, "||")) > 1:
        return [Claim("true", (claims.words(*tokens),))]
    found = []
    for part in _split(tokens, "&&"):
        operators = [one.type for one in part if one.type in ("==", "!=", "<", "<=", ">", ">=")]
        if len(operators) == 1:
            sides = [claims.words(*side) for side in _split(part, operators[0])]
            found.append(claims.claim(operators[0], sides))
        else:
            found.append(Claim("true", (claims.words(*part),)))
    return found


def _in_rust(node: Node) -> list[Claim]:
    if node.type == "let_declaration":
        return _expected_value(trees.child(node, "pattern"), trees.child(node, "value"))
    if node.type == "attribute" and trees.text(node).startswith("should_panic"):
        return [claims.about("raises", trees.parts(node))]
    name = trees.field(node, "macro").rpartition("::")[2]
    if node.type != "macro_invocation" or not re.match(r"(prop_)?assert", name):
        return []
    arguments = _split(trees.parts(node)[-1].children[1:-1], ",")
    if name == "assert" and arguments:
        return _in_rust_condition(arguments[0])
    operands: list[Words] = [claims.words(*argument) for argument in arguments]
    if relation := {"assert_eq": "==", "assert_ne": "!="}.get(name):
        return [claims.claim(relation, operands[:2])]
    return [claims.claim(name, operands)]


def rows_of(node: Node) -> list[Node]:
    """The cases, if the node is the table that a test is run over."""
    if node.type in ("list", "tuple", "array"):
        is_table = _is_argument_of(node, ".parametrize") or _is_argument_of(node, ".each")
        if is_table and trees.parts(node.parent).index(node) == int(node.type != "array"):
            return trees.parts(node)
    if node.type == "composite_literal":
        kind = trees.field(node, "type")
        if re.match(r"(\[\]|map\[string\])(struct\b|test)", kind):
            return trees.parts(trees.child(node, "body"))
    return []


MADE_BY: dict[str | None, Callable[[Node], list[Claim]]] = {
    "python": _in_python,
    "javascript": _in_javascript,
    "go": _in_go,
    "rust": _in_rust,
}
