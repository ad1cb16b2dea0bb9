"""Tests that sit inside source files: Rust's unit tests and doc tests, and Python's doctests."""

from tree_sitter import Node

from decapod_git.subsystems.syntax import comparing, docstrings, languages, rust_items, trees
from decapod_git.subsystems.syntax.rust_items import Item, Key
from decapod_git.subsystems.syntax.trees import Edit


def _parse(path: str, content: bytes) -> Node | None:
    """Only files of the languages that have inline tests."""
    if languages.name_of(path) not in ("python", "rust"):
        return None
    return trees.parse(path, content)


def _is_python(path: str) -> bool:
    return languages.name_of(path) == "python"


def _rust_tests(root: Node) -> list[tuple[Key, list[bytes]]]:
    if rust_items.is_only_for_tests(root):
        return [((), comparing.tokens(root, "rust"))]
    found = []
    for item in rust_items.items(root):
        if item.is_test:
            nodes = [*item.lead, item.node]
            words = [word for node in nodes for word in comparing.tokens(node, "rust")]
        else:
            words = [trees.source(line).strip() for line in rust_items.doc_tests(item)]
        found.append((item.key, words))
    return found


def _tests(path: str, root: Node | None) -> list[tuple[Key, list[bytes]]]:
    """In a form that comments, layout and order do not alter."""
    if root is None:
        return []
    if _is_python(path):
        found = [(key, docstrings.examples(one)) for key, one in docstrings.owners(root).items()]
    else:
        found = _rust_tests(root)
    return sorted((key, words) for key, words in found if words)


def changed(path: str, old: bytes, new: bytes) -> bool:
    """False if the new file cannot be parsed, because its tests cannot be told from its code."""
    if _is_python(path) and b">>>" not in old + new:
        return False
    new_root = _parse(path, new)
    if new_root is None:
        return False
    return _tests(path, _parse(path, old)) != _tests(path, new_root)


def _removing(content: bytes, first: Node, last: Node) -> Edit:
    """With the blank lines before it, which came with it."""
    start = first.start_byte
    end = last.start_byte + len(trees.source(last).rstrip())
    line_end = content.find(b"\n", end)
    if line_end == -1:
        line_end = len(content)
    # Code that follows on the line must not be drawn up into a comment.
    if not content[end:line_end].strip():
        while start and content[start - 1 : start].isspace():
            start -= 1
    return Edit(start, end)


def _removing_doc_tests(content: bytes, item: Item) -> list[Edit]:
    code = set(rust_items.doc_tests(item))
    edits = []
    is_before_code = False
    for line in reversed(item.docs):
        is_blank = not trees.field(line, "doc").strip()
        is_before_code = line in code or (is_blank and is_before_code)
        if is_before_code:
            margin = trees.before(content, line)
            indentation = len(margin) - len(margin.rstrip())
            edits.append(Edit(line.start_byte - indentation, line.end_byte))
    return edits


def without(path: str, content: bytes) -> bytes:
    """The content with its inline tests removed. Unchanged if it cannot be parsed."""
    if _is_python(path) and b">>>" not in content:
        return content
    root = _parse(path, content)
    if root is None:
        return content
    edits = []
    if _is_python(path):
        for owner in docstrings.owners(root).values():
            edits += docstrings.removing_examples(owner)
        return trees.edited(content, edits)
    if rust_items.is_only_for_tests(root):
        return b""
    for item in rust_items.items(root):
        if item.is_test:
            edits.append(_removing(content, item.first, item.node))
        else:
            edits += _removing_doc_tests(content, item)
    return trees.edited(content, edits)


def _laying_doctests(old: bytes, old_root: Node, new_root: Node) -> list[Edit]:
    edits = []
    new_owners = docstrings.owners(new_root)
    for key, owner in docstrings.owners(old_root).items():
        successor = new_owners.get(key)
        if successor is None or not docstrings.examples(successor):
            edits += docstrings.removing_examples(owner)
        elif docstrings.examples(successor) != docstrings.examples(owner):
            edits.append(docstrings.putting(old, owner, trees.source(docstrings.of(successor))))
    return edits


def _laying_doc_tests(old: bytes, item: Item, successor: Item | None) -> list[Edit]:
    if successor is None or not rust_items.doc_tests(successor):
        return _removing_doc_tests(old, item)
    docs = b"".join(trees.source(line).rstrip() + b"\n" for line in successor.docs)
    start = [*item.docs, item.first][0].start_byte
    return [Edit(start, start, docs), *(trees.replace(line, b"") for line in item.docs)]


def _laying_rust_tests(old: bytes, old_root: Node, new: bytes, new_root: Node) -> list[Edit]:
    new_items = rust_items.items(new_root)
    successors: dict[tuple[Key, str], list[Item]] = {}
    for item in new_items:
        successors.setdefault((item.key, item.node.type), []).append(item)
    edits = []
    ends: dict[Key, int] = {(): len(old)}
    for item in rust_items.items(old_root):
        if item.is_test:
            edits.append(_removing(old, item.first, item.node))
            continue
        successor = None
        if namesakes := successors.get((item.key, item.node.type)):
            successor = namesakes.pop(0)
        edits += _laying_doc_tests(old, item, successor)
        body = trees.child(item.node, "body")
        if body and body.type == "declaration_list":
            ends[item.key] = body.end_byte - 1
    for item in new_items:
        # The tests of a new module have no place in the old code.
        if item.is_test and item.key[:-1] in ends:
            end = ends[item.key[:-1]]
            test = new[item.first.start_byte : item.node.end_byte]
            edits.append(Edit(end, end, b"\n" + test + b"\n"))
    return edits


def laid_over(path: str, old: bytes, new: bytes) -> bytes:
    """The old code with the new file's tests. Just the old if either cannot be parsed."""
    old_root = _parse(path, old)
    new_root = _parse(path, new)
    if old_root is None or new_root is None:
        return old
    if _is_python(path):
        return trees.edited(old, _laying_doctests(old, old_root, new_root))
    if rust_items.is_only_for_tests(old_root) and rust_items.is_only_for_tests(new_root):
        return new
    return trees.edited(old, _laying_rust_tests(old, old_root, new, new_root))
