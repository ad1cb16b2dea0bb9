"""Hollowing Go."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tree_sitter import Node

from decapod_git.subsystems.syntax import trees
from decapod_git.subsystems.syntax.functions import File, Function
from decapod_git.subsystems.syntax.trees import Edit

_FUNCTIONS = ("function_declaration", "method_declaration")
# The zero value of these panics, or blocks, as soon as it is used.
_UNUSABLE_KINDS = ("function_type", "channel_type", "interface_type")
_UNUSABLE_NAMES = re.compile(r"(iter|io|context)\.\w+|http\.Handler\w*|fmt\.Stringer|net\.Conn")


def _receiver(node: Node) -> list[str]:
    receivers = trees.parts(trees.child(node, "receiver"))
    return [trees.field(one, "type").lstrip("*").partition("[")[0] for one in receivers]


def _results(function: Function) -> list[tuple[str, Node]]:
    """Each with its type, and its name if it has one."""
    result = trees.child(function.node, "result")
    if result is None:
        return []
    if result.type != "parameter_list":
        return [("", result)]
    found = []
    for declaration in trees.parts(result):
        names = [trees.text(one) for one in declaration.children_by_field_name("name")]
        found += [(name, trees.parts(declaration)[-1]) for name in names or [""]]
    return found


def _package_name(spec: Node) -> str:
    path = re.sub(r"[/.]v\d+$", "", trees.field(spec, "path").strip('"`'))
    return trees.field(spec, "name") or path.rpartition("/")[2].removeprefix("go-")


class GoFile(File):
    def find_functions(self) -> Iterator[Function]:
        if self.path.endswith("_test.go"):
            return
        for node in self.root.named_children:
            name = trees.field(node, "name")
            body = trees.child(node, "body")
            # `init` is left out, so that its body counts as code that runs on loading.
            if body is None or node.type not in _FUNCTIONS or name == "init":
                continue
            set_off_by = name
            if node.type == "method_declaration":
                set_off_by = f".{name}"
            yield Function((*_receiver(node), name), node, body, frozenset({set_off_by}))

    def other_names(self) -> Iterator[str]:
        for node in trees.walk(self.root, lambda node: node.type != "block"):
            if node.type in ("type_spec", "type_alias", "const_spec", "var_spec"):
                yield from map(trees.text, node.children_by_field_name("name"))

    def uses(self, node: Node) -> Iterator[str]:
        if node.type != "call_expression":
            return
        callee = trees.child(node, "function")
        if trees.type_of(callee) == "selector_expression":
            yield f".{trees.field(callee, 'field')}"
        else:
            yield trees.text(callee).partition("[")[0]

    @cached_property
    def _unusable_types(self) -> set[str]:
        specs = trees.find(self.root, "type_spec", "type_alias")
        kinds = {trees.field(one, "name"): trees.type_of(trees.child(one, "type")) for one in specs}
        return {name for name, kind in kinds.items() if kind in _UNUSABLE_KINDS}

    def _is_unusable(self, kind: Node) -> bool:
        name = trees.text(kind).partition("[")[0]
        if kind.type in ("function_type", "channel_type") or name in self._unusable_types:
            return True
        return _UNUSABLE_NAMES.fullmatch(name) is not None

    def emptying(self, function: Function) -> list[Edit]:
        """Names the results, since a bare `return` then gives the zero value of any type."""
        results = _results(function)
        if any(self._is_unusable(kind) for _, kind in results):
            return []
        signature = [one for one in function.node.children if one.type == "parameter_list"]
        variables = {
            trees.text(one) for part in signature for one in trees.find(part, "identifier")
        }
        declarations = []
        statements = []
        for number, (name, kind) in enumerate(results):
            if name in ("", "_"):
                name = f"hollowResult{number}"
            declarations.append(f"{name} {trees.text(kind)}")
            # A nil pointer would panic in a test that only calls a method of the result.
            target = trees.text(kind).removeprefix("*")
            is_shadowed = variables & {"new", *re.findall(r"\w+", target)}
            if kind.type == "pointer_type" and not is_shadowed:
                statements.append(f"{name} = new({target})")
        # Under a condition, so that `go vet` finds no unreachable code.
        early_return = f" if true {{ {'; '.join([*statements, 'return'])} }};"
        edits = [trees.insert(function.body.start_byte + 1, early_return)]
        if result := trees.child(function.node, "result"):
            named = trees.insert(result.start_byte, f"({', '.join(declarations)})")
            edits.append(named._replace(end=result.end_byte))
        return edits

    def _importing(self, bodies: Sequence[Node], old: File) -> list[Edit]:
        """Brings back the imports that only the old bodies need."""
        used = set()
        for body in bodies:
            for node in trees.find(body, "selector_expression", "qualified_type"):
                used.add(trees.text(trees.parts(node)[0]))
        used -= {_package_name(spec) for spec in trees.find(self.root, "import_spec")}
        lost = [spec for spec in trees.find(old.root, "import_spec") if _package_name(spec) in used]
        clauses = trees.find(self.root, "package_clause")[:1]
        imports = "".join(f"; import {trees.text(spec)}" for spec in lost)
        return [trees.insert(clause.end_byte, imports) for clause in clauses]

    def restoring(self, pairs: Sequence[tuple[Function, Function]], old: File) -> list[Edit]:
        edits = self._importing([former.body for _, former in pairs], old)
        for function, former in pairs:
            # The new body stays as a function that is never called, to keep its imports in use.
            pieces = [trees.child(function.node, name) for name in ("parameters", "result", "body")]
            unused = b"{ _ = func" + b" ".join(map(trees.source, pieces)) + b";"
            edits.append(trees.replace(function.body, unused + trees.source(former.body)[1:]))
        return edits
