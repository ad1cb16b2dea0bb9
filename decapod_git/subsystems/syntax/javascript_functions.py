"""Hollowing JavaScript and TypeScript."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from decapod_git.subsystems.syntax import languages, trees
from decapod_git.subsystems.syntax.functions import EAGER_CALLERS, File, Function
from decapod_git.subsystems.syntax.trees import Edit

_DECLARATIONS = ("function_declaration", "generator_function_declaration", "method_definition")
_FUNCTIONS = (*_DECLARATIONS, "function_expression", "generator_function", "arrow_function")
_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_TYPES = ("interface_declaration", "type_alias_declaration", "enum_declaration")
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression")
# What gives a value a name, and the field that holds the name.
_NAMING_FIELD = {
    "variable_declarator": "name",
    "assignment_expression": "left",
    "pair": "key",
    "field_definition": "property",
    "public_field_definition": "name",
}
_RETURNED = "(returned)"
_MAIN_GUARD = re.compile(r"require\.main\s*===?\s*module|import\.meta\.main|process\.argv\[1\]")
_EMPTY_CONTAINERS = ("[]", "{}", "new Map()", "new Set()")


def _holder(node: Node) -> Node | None:
    return next((one for one in trees.ancestors(node) if one.type not in _WRAPPERS), None)


def _names(node: Node) -> list[str]:
    """What a function, class or object is called. `A.prototype.f` gives A and f."""
    if node.type in (*_DECLARATIONS, "internal_module") or node.type.endswith("class_declaration"):
        return [trees.field(node, "name")]
    if node.type not in (*_FUNCTIONS, "class", "object"):
        return []
    holder = _holder(node)
    kind = trees.type_of(holder)
    if kind == "export_statement":
        return [trees.field(node, "name") or "default"]
    if kind in ("return_statement", "arrow_function") and node.type in _FUNCTIONS:
        return [_RETURNED]
    if kind not in _NAMING_FIELD:
        return []
    path = trees.field(holder, _NAMING_FIELD[kind]).strip("'\"").split(".")
    # So that a function keeps its key when only the way that it is exported changes.
    names = [name for name in path if name not in ("module", "exports", "prototype", "this")]
    if not names and node.type != "object":
        return [trees.field(node, "name") or "default"]
    return names


def _has(node: Node, keyword: str) -> bool:
    return any(one.type == keyword for one in node.children)


def _own(function: Function, kind: str) -> list[Node]:
    """Nodes of its body, but not of the functions in it."""
    inside = trees.walk(function.body, lambda node: node.type not in _FUNCTIONS)
    return [node for node in inside if node.type == kind]


def _returned(function: Function) -> list[Node]:
    if function.body.type != "statement_block":
        return [function.body]
    return [value for one in _own(function, "return_statement") for value in trees.parts(one)]


def _calling(callee: Node | None) -> list[str]:
    if trees.type_of(callee) == "identifier":
        return [trees.text(callee)]
    if trees.type_of(callee) != "member_expression":
        return []
    name = trees.field(callee, "property")
    if name in ("call", "apply"):
        name = trees.field(callee, "object").rpartition(".")[2]
        return [name, f".{name}"]
    return [f".{name}"]


def _set_off_by(node: Node, key: tuple[str, ...]) -> set[str]:
    name = key[-1]
    if name == "constructor":
        return {*key[-2:-1], "this"}
    if _has(node, "get") or _has(node, "set"):
        return {f"?{name}"}
    if node.type == "method_definition":
        return {f".{name}"}
    if node.type in _DECLARATIONS or trees.type_of(_holder(node)) == "variable_declarator":
        return {name}
    return {name, f".{name}"}


class JavaScriptFile(File):
    def find_functions(self) -> Iterator[Function]:
        for node in trees.find(self.root, *_FUNCTIONS):
            body = trees.child(node, "body")
            if body is None or not _names(node):
                continue
            around = [node, *trees.ancestors(node)]
            if any(map(self.is_idle, around)):
                continue
            key = tuple(name for one in reversed(around) for name in _names(one))
            is_constructor = node.type == "method_definition" and key[-1] == "constructor"
            yield Function(key, node, body, frozenset(_set_off_by(node, key)), is_constructor)

    def other_names(self) -> Iterator[str]:
        for node in trees.walk(self.root, lambda node: node.type not in _FUNCTIONS):
            if node.type in (*_CLASSES, *_TYPES, "variable_declarator"):
                yield trees.field(node, "name")
            elif node.type == "export_specifier":
                yield trees.field(node, "alias") or trees.field(node, "name")
            elif node.type == "assignment_expression":
                yield from re.findall(r"\bexports\.([\w$]+)$", trees.field(node, "left"))

    def uses(self, node: Node) -> Iterator[str]:
        if node.type == "member_expression":
            yield f"?{trees.field(node, 'property')}"
        elif node.type == "decorator":
            yield from _calling(trees.parts(node)[0])
        elif node.type == "class_heritage":
            yield from re.findall(r"[\w$]+", trees.text(node))
        elif node.type == "new_expression":
            yield trees.field(node, "constructor").rpartition(".")[2]
        elif node.type == "call_expression":
            called = _calling(trees.child(node, "function"))
            yield from called
            if called and called[0].lstrip(".") in EAGER_CALLERS:
                for argument in trees.parts(trees.child(node, "arguments")):
                    yield from _calling(argument)

    def is_idle(self, node: Node) -> bool:
        if node.type != "if_statement":
            return False
        condition = trees.field(node, "condition")
        return "import.meta.vitest" in condition or _MAIN_GUARD.search(condition) is not None

    def handed_out(self, function: Function) -> set[str]:
        names = set()
        for node in trees.walk(function.body):
            if node.type == "shorthand_property_identifier":
                names.add(trees.text(node))
            elif node.type == "method_definition":
                names.add(trees.field(node, "name"))
            elif node.type == "pair":
                names |= {trees.field(node, "key"), trees.field(node, "value")}
            elif node.type == "assignment_expression":
                names.add(trees.field(trees.child(node, "left"), "property"))
        return names

    def only_wraps(self, function: Function) -> bool:
        """A factory counts too: it returns an object of functions."""
        inside = [one for one in trees.find(function.body, *_FUNCTIONS) if _names(one)]
        inner = {_names(one)[-1] for one in inside}
        for value in _returned(function):
            if value.type == "parenthesized_expression":
                value = trees.parts(value)[0]
            if value.type in _FUNCTIONS or trees.text(value) in inner:
                return True
            if value.type == "object" and inner & self.handed_out(function):
                return True
        return False

    def _cast(self, value: str) -> str:
        """`never` fits every type, and leaves the type that is inferred as it was."""
        if languages.is_typescript(self.path):
            return f"({value} as never)"
        return value

    def _blank_properties(self, function: Function) -> str | None:
        """What a constructor is cut down to. None if inherited methods may need all of it."""
        owner = next(one for one in trees.ancestors(function.node) if one.type != "class_body")
        if owner.type not in _CLASSES or _has(owner, "class_heritage"):
            return None
        values = {}
        for assignment in _own(function, "assignment_expression"):
            target = trees.field(assignment, "left")
            value = trees.field(assignment, "right")
            if value not in _EMPTY_CONTAINERS:
                value = self._cast("undefined")
            if re.fullmatch(r"this\.[#\w$]+", target):
                values[target] = value
        return "".join(f"{target} = {value}; " for target, value in values.items()) + "return;"

    def _neutral_value(self, function: Function) -> str | None:
        if _has(function.node, "*"):
            return self._cast("undefined")
        is_old_style_class = function.name[:1].isupper() and _own(function, "this")
        # An iterator or a promise that gives nothing back makes its user throw, or wait for ever.
        is_protocol = function.name in ("next", "then") or function.name.endswith("]")
        if is_old_style_class or is_protocol:
            return None
        returned = [trees.text(value) for value in _returned(function)]
        if set(returned) == {"this"}:
            return "this"  # so that calls can still be chained
        promises = any(re.match(r"(new )?Promise\b", value) for value in returned)
        if promises or re.match(r":\s*Promise<", trees.field(function.node, "return_type")):
            return self._cast("Promise.resolve()")
        return self._cast("undefined")

    def emptying(self, function: Function) -> list[Edit]:
        # TypeScript narrows no types in code that it knows to be unreachable.
        always = "true"
        if languages.is_typescript(self.path):
            always = "(true as boolean)"
        value = self._neutral_value(function)
        if value is None:
            return []
        body = function.body
        if body.type != "statement_block":
            opening = trees.insert(body.start_byte, f"{always} ? {value} : (")
            return [opening, trees.insert(body.end_byte, ")")]
        early_return: str | None = f"return {value};"
        if function.is_constructor:
            early_return = self._blank_properties(function)
        elif _has(function.node, "set"):
            early_return = "return;"
        if early_return is None:
            return []
        return [trees.insert(body.start_byte + 1, f" if ({always}) {{ {early_return} }}")]

    def restoring(self, pairs: Sequence[tuple[Function, Function]], old: File) -> list[Edit]:
        edits = []
        for function, former in pairs:
            body = trees.source(former.body)
            if former.body.type != "statement_block" and function.node.type != "arrow_function":
                body = b"{ return " + body + b"; }"
            edits.append(trees.replace(function.body, body))
        return edits
