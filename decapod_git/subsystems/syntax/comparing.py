"""Whether two versions of a file differ in more than comments and layout."""

import re

from tree_sitter import Node

from decapod_git.subsystems.syntax import docstrings, languages, python_ast, trees

# Spaces count in these, so each is compared whole.
STRINGS = frozenset(
    {
        "string",
        "template_string",
        "template_literal_type",
        "regex",
        "jsx_text",
        "interpreted_string_literal",
        "raw_string_literal",
        "string_literal",
        "char_literal",
        "rune_literal",
    }
)
# A comma after the last item of these means nothing. In `x[1,]` or a macro it does.
_LISTS = frozenset(
    {
        *("argument_list", "arguments", "parameters", "formal_parameters", "parameter_list"),
        *("list", "set", "dictionary", "tuple", "array", "object", "literal_value"),
        *("named_imports", "export_clause", "use_list", "array_expression"),
        *("field_declaration_list", "field_initializer_list", "enum_variant_list"),
    }
)
_ACTING_COMMENT = {
    "python": re.compile(rb"#\s*(cython|distutils):"),
    "javascript": re.compile(
        rb"^///\s*<|@ts-|@jsx|@flow|@(jest|vitest)-environment|@vite-ignore"
        rb"|[@#]__[A-Z_]+__|webpack[A-Z]\w+:|sourceMappingURL="
    ),
    "go": re.compile(rb"//(go:|export |extern |line |\s*\+build)"),
}
_FIRST_LINES = re.compile(rb"#!|#.*coding[:=]")
_SCRIPT_METADATA = re.compile(rb"^# /// script\r?\n(?:#.*\n)*", re.MULTILINE)


def _acts(comment: Node, language: str | None) -> bool:
    """Whether a compiler or an interpreter reads the comment."""
    words = trees.source(comment)
    if language == "python" and trees.line_of(comment) <= 2 and _FIRST_LINES.match(words):
        return True
    pattern = _ACTING_COMMENT.get(language or "")
    return pattern is not None and pattern.search(words) is not None


def _children(node: Node) -> list[Node]:
    children = node.children
    if node.type in _LISTS:
        code = [one for one in children if not one.is_extra]
        if len(code) > 3 and code[-2].type == "," and code[-3].type != ",":
            return [one for one in children if one != code[-2]]
    return children


def tokens(top: Node, language: str | None) -> list[bytes]:
    """The code's words and structure, with no docstrings and only the comments that act."""
    found = []
    ignored: set[Node | None] = set()
    if top.type == "block" and language == "python" and top.parent:
        ignored.add(docstrings.of(top.parent))
    waiting: list[Node | None] = [top]
    while waiting:
        node = waiting.pop()
        if node is None:
            found.append(b"\0end")
        elif node.type in trees.COMMENTS:
            if _acts(node, language):
                found.append(trees.source(node).rstrip())
        elif node in ignored or node.type == "line_continuation":
            continue
        elif node.type == "hash_bang_line" or node.type == "shebang":
            found.append(trees.source(node).rstrip())
        elif node.type in STRINGS or (node.child_count == 0 and node != top):
            found.append(trees.source(node).replace(b"\r\n", b"\n"))
        else:
            if language == "python" and node.type in docstrings.OWNERS:
                ignored.add(docstrings.of(node))
            found.append(b"\0" + node.type.encode())
            waiting += [None, *reversed(_children(node))]
    return found


def _cgo_preambles(root: Node) -> list[bytes]:
    """The comments before `import "C"`, which are C code."""
    comments = []
    for spec in trees.find(root, "import_spec"):
        if trees.field(spec, "path") != '"C"':
            continue
        for node in (spec, *trees.ancestors(spec)):
            below = node
            while (above := below.prev_named_sibling) and above.type == "comment":
                # A blank line between them makes it a plain comment again.
                gap = trees.line_of(below) - trees.lines_of(above, above).stop
                comments.append(trees.source(above).replace(b"\r", b"") + b"\n" * min(gap, 1))
                below = above
    return comments


def _meaning(root: Node, content: bytes, language: str | None) -> list[bytes]:
    found = tokens(root, language)
    if language == "go" and b'"C"' in content:
        found += _cgo_preambles(root)
    if language == "python":
        found += [block.replace(b"\r", b"") for block in _SCRIPT_METADATA.findall(content)]
    return found


def _is_valid_python(content: bytes) -> bool:
    """The grammar lets wrong indentation pass, and mending that is a real change."""
    return python_ast.parse(content) is not None


def same_but_for_comments(path: str, old: bytes, new: bytes) -> bool:
    """Docstrings and layout count as comments. A file that cannot be parsed must be equal."""
    if old == new:
        return True
    old_root = trees.parse(path, old)
    new_root = trees.parse(path, new)
    if old_root is None or new_root is None:
        return False
    language = languages.name_of(path)
    if _meaning(old_root, old, language) != _meaning(new_root, new, language):
        return False
    return language != "python" or _is_valid_python(old) == _is_valid_python(new)
