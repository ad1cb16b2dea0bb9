"""Hollowing Rust."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tree_sitter import Node

from decapod_git.subsystems.syntax import rust_items, trees
from decapod_git.subsystems.syntax.functions import File, Function
from decapod_git.subsystems.syntax.rust_items import Item
from decapod_git.subsystems.syntax.trees import Edit

_NAMED_ITEMS = (
    *("struct_item", "enum_item", "union_item", "trait_item", "type_item"),
    *("const_item", "static_item", "macro_definition", "function_signature_item"),
)
_DEFAULT = "Default::default()"
_HAVE_A_DEFAULT = frozenset(
    {"String", "Vec", "VecDeque", "HashMap", "HashSet", "BTreeMap", "BTreeSet"}
    | {"PathBuf", "OsString", "Duration"}
)
# Spelled out, because a `const fn` may not call `default`.
_LITERALS = {"bool": "false", "char": "'\\0'", "f32": "0.0", "f64": "0.0"}


def _type_arguments(kind: Node) -> list[Node]:
    arguments = trees.parts(trees.child(kind, "type_arguments"))
    return [one for one in arguments if one.type != "lifetime"]


def _imported_names(declaration: Node) -> set[str]:
    return set(re.findall(r"(\w+|\*)\s*[,};]", trees.text(declaration)))


def _start_of_code(body: Node) -> int:
    """Inner attributes and doc comments have to come first."""
    inner = [
        one
        for one in body.named_children
        if one.type == "inner_attribute_item" or trees.child(one, "inner")
    ]
    return [body.children[0], *inner][-1].end_byte


class RustFile(File):
    @cached_property
    def _items(self) -> list[Item]:
        if rust_items.is_only_for_tests(self.root):
            return []
        return rust_items.items(self.root)

    @cached_property
    def _tests(self) -> set[Node]:
        return {item.node for item in self._items if item.is_test}

    @cached_property
    def _deriving_default(self) -> set[str]:
        """Not generic types, whose default depends on their arguments."""
        return {
            item.key[-1]
            for item in self._items
            if re.search(r"#\[derive\([^)]*\bDefault\b", "".join(item.attributes))
            and not trees.child(item.node, "type_parameters")
        }

    def find_functions(self) -> Iterator[Function]:
        for item in self._items:
            body = trees.child(item.node, "body")
            if body and item.node.type == "function_item" and not item.is_test:
                yield Function(item.key, item.node, body, frozenset(item.key[-1:]))

    def other_names(self) -> Iterator[str]:
        for item in self._items:
            if item.node.type in _NAMED_ITEMS and not item.is_test:
                yield item.key[-1]

    def uses(self, node: Node) -> Iterator[str]:
        if node.type == "call_expression":
            callee = trees.child(node, "function")
            callee = trees.child(callee, "function") or callee  # as in `parse::<u8>()`
            yield trees.field(callee, "name") or trees.field(callee, "field") or trees.text(callee)
            # As in `map(parse)`.
            arguments = trees.parts(trees.child(node, "arguments"))
            for argument in arguments:
                if argument.type in ("identifier", "scoped_identifier"):
                    yield trees.field(argument, "name") or trees.text(argument)
        elif node.type == "macro_invocation":
            yield from re.findall(r"\b(\w+)\(", trees.text(node))

    def is_idle(self, node: Node) -> bool:
        return node in self._tests

    def _neutral_value(self, kind: Node | None, function: Function) -> str | None:
        if kind is None or kind.type == "unit_type":
            return "()"
        name = rust_items.type_name(kind)
        if kind.type == "primitive_type":
            return _LITERALS.get(name, "0")
        if kind.type == "tuple_type":
            values = [self._neutral_value(one, function) for one in trees.parts(kind)]
            if None in values:
                return None
            return f"({''.join(f'{value},' for value in values)})"
        if kind.type == "reference_type":
            return self._neutral_reference(kind, function)
        if name == "Option":
            return "None"
        if name == "Result":
            return self._neutral_result(kind, function)
        if name == "Self" and re.match(r"\(\s*(mut )?self\s*[,)]", _parameters(function)):
            return "self"  # so that calls can still be chained
        if name == "Self" and len(function.key) > 1:
            name = function.key[-2]
        is_constant = re.search(r"\bconst\b", trees.text(function.node).partition("(")[0])
        if not is_constant and (name in _HAVE_A_DEFAULT or name in self._deriving_default):
            return _DEFAULT
        return None

    def _neutral_reference(self, kind: Node, function: Function) -> str | None:
        target = trees.child(kind, "type")
        is_mutable = any(one.type == "mutable_specifier" for one in kind.children)
        if trees.text(target) == "Self" and re.match(r"\(\s*&mut self", _parameters(function)):
            return "self"
        if is_mutable:
            return None
        if trees.text(target) == "str":
            return '""'
        if trees.type_of(target) == "array_type" and not trees.child(target, "length"):
            return "&[]"
        return None

    def _neutral_result(self, kind: Node, function: Function) -> str | None:
        arguments = _type_arguments(kind)
        if not arguments and not trees.text(kind).endswith("fmt::Result"):
            return None
        value = self._neutral_value(next(iter(arguments), None), function)
        if value is None:
            return None
        return f"Ok({value})"

    def emptying(self, function: Function) -> list[Edit]:
        value = self._neutral_value(trees.child(function.node, "return_type"), function)
        if value is None:
            return []
        # Under a condition, so that nothing becomes unreachable or unused.
        return [trees.insert(_start_of_code(function.body), f" if true {{ return {value}; }}")]

    def _lost_imports(self, former: Function, old: "RustFile") -> bytes:
        """Inside a body they may repeat names that the module still imports."""
        present = {trees.source(item.node) for item in self._items}
        words = set(re.findall(r"\w+", trees.text(former.body)))
        lost = []
        for item in old._items:
            is_import = item.node.type == "use_declaration" and not item.attributes
            if not is_import or trees.source(item.node) in present:
                continue
            is_in_scope = former.key[: len(item.key) - 1] == item.key[:-1]
            names = _imported_names(item.node)
            # A trait is used without being named.
            if is_in_scope and (names & words or any(name[0].isupper() for name in names)):
                lost.append(b"use " + trees.source(trees.child(item.node, "argument")) + b";")
        return b"".join(lost)

    def restoring(self, pairs: Sequence[tuple[Function, Function]], old: File) -> list[Edit]:
        assert isinstance(old, RustFile)
        edits = []
        for function, former in pairs:
            # The new body stays where it never runs, so that what it calls is not dead code.
            unused = b"if false { return " + trees.source(function.body) + b"; }"
            if "impl " in trees.field(function.node, "return_type"):
                unused = b""  # two bodies would give two types
            imports = self._lost_imports(former, old)
            body = b"{ " + unused + b" { " + imports + trees.source(former.body) + b" } }"
            edits.append(trees.insert(function.node.start_byte, "#[allow(warnings, unused)] "))
            edits.append(trees.replace(function.body, body))
        return edits


def _parameters(function: Function) -> str:
    return trees.field(function.node, "parameters")
