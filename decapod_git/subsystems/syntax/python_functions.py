"""Hollowing Python."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from decapod_git.subsystems.syntax import docstrings, trees
from decapod_git.subsystems.syntax.functions import EAGER_CALLERS, File, Function
from decapod_git.subsystems.syntax.trees import Edit

_SCOPES = ("function_definition", "class_definition")
# Python itself refuses None from these.
_NEUTRAL_RESULT = {
    **dict.fromkeys(["__len__", "__hash__", "__int__", "__index__", "__sizeof__"], "0"),
    **dict.fromkeys(["__str__", "__repr__", "__format__", "__fspath__"], "''"),
    **dict.fromkeys(["__iter__", "__reversed__", "__await__", "__dir__"], "().__iter__()"),
    "__bool__": "False",
    "__float__": "0.0",
    "__bytes__": "b''",
}
# Without these an object cannot be made or used at all, or a loop over it never ends.
_MACHINERY = re.compile(
    r"__(new|init_subclass|class_getitem|set_name|prepare|getattr|getattribute|setattr"
    r"|next|anext|aiter|reduce|reduce_ex|getnewargs|setstate|complex)__"
)
# Giving these back keeps chained calls, and decorators that only register, usable.
_PASSED_THROUGH = frozenset({"self", "cls", "f", "fn", "func", "function"})
_NO_BASES = re.compile(r"(\((object|(\w+\.)?(ABC|Generic\[.*\]))?\))?")
_MAIN_GUARD = re.compile(r"__name__\s*==\s*.__main__.")
_EMPTY_CONTAINERS = ("[]", "{}", "()", "set()", "list()", "dict()")


def _decorators(node: Node) -> str:
    if trees.type_of(node.parent) != "decorated_definition":
        return ""
    return " ".join(trees.text(one) for one in trees.parts(node.parent) if one.type == "decorator")


def _own(function: Function, *types: str) -> list[Node]:
    """Nodes of its body, but not of the functions in it."""
    inside = trees.walk(function.body, lambda node: node.type not in (*_SCOPES, "lambda"))
    return [node for node in inside if node.type in types]


def _returned(function: Function) -> list[Node]:
    return [value for one in _own(function, "return_statement") for value in trees.parts(one)]


def _statements(function: Function) -> list[Node]:
    docstring = docstrings.of(function.node)
    return [one for one in trees.parts(function.body) if one != docstring]


def _calling(callee: Node | None) -> list[str]:
    if trees.type_of(callee) == "attribute":
        return [f".{trees.field(callee, 'attribute')}"]
    if trees.type_of(callee) == "identifier":
        return [trees.text(callee)]
    return []


def _blank_attributes(function: Function) -> str | None:
    """What a constructor is cut down to. None if inherited methods may need all of it."""
    owner = next(one for one in trees.ancestors(function.node) if one.type in _SCOPES)
    if not _NO_BASES.fullmatch(trees.field(owner, "superclasses")):
        return None
    values = {}
    for assignment in _own(function, "assignment"):
        value = trees.field(assignment, "right")
        if value not in _EMPTY_CONTAINERS:
            value = "None"
        for name in re.findall(r"\bself\.\w+(?=\s*(?:[,)]|$))", trees.field(assignment, "left")):
            values[name] = value
    return "".join(f"{name} = {value}; " for name, value in values.items()) + "return None"


class PythonFile(File):
    def find_functions(self) -> Iterator[Function]:
        for node in trees.find(self.root, "function_definition"):
            scopes = [one for one in trees.ancestors(node) if one.type in _SCOPES]
            key = tuple(trees.field(one, "name") for one in [*reversed(scopes), node])
            body = trees.child(node, "body")
            decorators = _decorators(node)
            is_test = any(name.startswith("test_") for name in key)
            if body is None or is_test or re.search(r"\boverload\b", decorators):
                continue
            name = key[-1]
            is_method = bool(scopes) and scopes[0].type == "class_definition"
            set_off_by = {name}
            if is_method:
                set_off_by = {f".{name}"}
            if "property" in decorators or ".setter" in decorators:
                set_off_by = {f"?{name}"}
            if is_method and name in ("__init__", "__post_init__", "__call__"):
                set_off_by |= {key[-2], "cls"}
            is_constructor = is_method and name == "__init__"
            yield Function(key, node, body, frozenset(set_off_by), is_constructor)

    def other_names(self) -> Iterator[str]:
        for node in trees.walk(self.root, lambda node: node.type != "function_definition"):
            if node.type == "class_definition":
                yield trees.field(node, "name")
        for node in trees.walk(self.root, lambda node: node.type not in _SCOPES):
            target = trees.child(node, "left")
            if target and node.type in ("assignment", "type_alias_statement"):
                names = trees.walk(target, lambda one: one.type not in ("attribute", "subscript"))
                if target.type not in ("attribute", "subscript"):
                    yield from (trees.text(one) for one in names if one.type == "identifier")

    def uses(self, node: Node) -> Iterator[str]:
        if node.type == "attribute":
            yield f"?{trees.field(node, 'attribute')}"
        elif node.type == "decorator":
            yield from _calling(trees.parts(node)[0])
        elif node.type == "class_definition":
            yield from re.findall(r"\w+", trees.field(node, "superclasses"))
        elif node.type == "call":
            called = _calling(trees.child(node, "function"))
            yield from called
            if called and called[0].lstrip(".") in EAGER_CALLERS:
                for argument in trees.parts(trees.child(node, "arguments")):
                    yield from _calling(trees.child(argument, "value") or argument)

    def is_idle(self, node: Node) -> bool:
        if node.type == "if_statement":
            return _MAIN_GUARD.fullmatch(trees.field(node, "condition")) is not None
        return node.type == "function_definition" and trees.field(node, "name").startswith("test_")

    def handed_out(self, function: Function) -> set[str]:
        classes = _own(function, "class_definition")
        methods = [one for owner in classes for one in trees.find(owner, "function_definition")]
        return {trees.field(method, "name") for method in methods}

    def only_wraps(self, function: Function) -> bool:
        inner = {trees.field(one, "name") for one in _own(function, *_SCOPES)}
        for value in _returned(function):
            # As in `return wrapper` and `return update_wrapper(wrapper, function)`.
            candidates = [value]
            if "wrap" in trees.field(value, "function"):
                candidates = trees.parts(trees.child(value, "arguments"))
            if inner & set(map(trees.text, candidates)):
                return True
        return False

    def _early_return(self, function: Function) -> str | None:
        if function.is_constructor:
            return _blank_attributes(function)
        if _own(function, "yield"):
            if re.search("contextmanager|fixture", _decorators(function.node)):
                return "yield None; return"  # these must yield once
            return "return"
        if _MACHINERY.fullmatch(function.name):
            return None
        if function.name == "__getitem__":
            iterator = (*function.key[:-1], "__iter__")
            if all(one.key != iterator for one in self.functions):
                return None  # a loop would ask it for items for ever
        returned = set(map(trees.text, _returned(function)))
        parameters = set(re.findall(r"\w+", trees.field(function.node, "parameters")))
        if len(returned) == 1 and returned <= parameters & _PASSED_THROUGH:
            return f"return {_NEUTRAL_RESULT.get(function.name, returned.pop())}"
        return f"return {_NEUTRAL_RESULT.get(function.name)}"

    def emptying(self, function: Function) -> list[Edit]:
        statements = _statements(function)
        early_return = self._early_return(function)
        if not statements or early_return is None:
            return []
        addition = early_return.encode(errors="surrogateescape")
        return [docstrings.before_statement(self.content, statements[0], addition)]

    def _indented(self, function: Function, margin: bytes) -> bytes:
        """Its statements, each line starting with `margin`. Lines inside strings stay."""
        statements = _statements(function)
        if not statements:
            return margin + b"pass"
        start = statements[0].start_byte
        code = self.content[start : function.body.end_byte]
        present = trees.before(self.content, statements[0])
        if present.strip() or present == margin:
            return margin + code
        strings = trees.find(function.body, "string")
        edits = []
        for line in re.finditer(b"\n" + re.escape(present), code):
            if not any(one.start_byte < start + line.start() < one.end_byte for one in strings):
                edits.append(Edit(line.start(), line.end(), b"\n" + margin))
        return margin + trees.edited(code, edits)

    def restoring(self, pairs: Sequence[tuple[Function, Function]], old: File) -> list[Edit]:
        assert isinstance(old, PythonFile)
        edits = []
        for function, former in pairs:
            margin = trees.before(self.content, function.body)
            if margin.strip():
                margin = re.sub(rb"\S.*", b"    ", margin)
            lines = [b"", old._indented(former, margin)]
            if docstring := docstrings.of(function.node):
                lines.insert(1, margin + trees.source(docstring))
            colon = next(one for one in function.node.children if one.type == ":")
            edits.append(Edit(colon.end_byte, function.body.end_byte, b"\n".join(lines)))
        return edits
