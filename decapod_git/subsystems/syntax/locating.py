"""Finding a test in its file, from the name that a runner's report gives it."""

import glob
import re
from fnmatch import fnmatchcase

from tree_sitter import Node

from decapod_git.subsystems.syntax import docstrings, languages, rust_items, trees

_SCRIPT_TEST = re.compile(r"(\w+\.)?[xf]?(it|test|describe|suite|context|specify)\b(?!\.step)")
_PLACEHOLDER = re.compile(r"%[sdifjop#$]|\$\{[^}]*\}|\$[\w.]+")
_FILE_PREFIX = re.compile(r"^\S+\.[cm]?[jt]sx?( > |:| )")
_RUST_DOC_TEST = re.compile(r"\.rs - (\S*) ?\(line \d+\)")


def _in_python(root: Node, name: str) -> range | None:
    name = name.partition("[")[0]
    # unittest says `test_empty (tests.TestMean.test_empty)`, or leaves out the repetition.
    if spelled := re.match(r"(\w+) \(([\w.]+)\)", name):
        name = f"{spelled[2].removesuffix(f'.{spelled[1]}')}.{spelled[1]}"
    words = tuple(re.findall(r"\w+", name.partition(" (")[0]))
    owners = docstrings.owners(root)
    keys = [words[start:] for start in range(len(words)) if words[start:] in owners]
    in_class = len(words) > 1 and words[-2][0].isupper()
    if in_class:
        keys = [key for key in keys if len(key) > 1]
    if in_class and words[-2:-1] in owners:
        bases = re.findall(r"\w+", trees.field(owners[words[-2:-1]], "superclasses"))
        keys += [(base, words[-1]) for base in bases if (base, words[-1]) in owners]
    if not keys:
        return None
    node = owners[keys[0]]
    is_doctest = "." in name.rpartition("::")[2] and not words[-1].startswith("test")
    if is_doctest:
        docstring = docstrings.of(node)
        if docstring is None or not docstrings.examples(node):
            return None
        return trees.lines_of(docstring, docstring)
    if node.parent and node.parent.type == "decorated_definition":
        node = node.parent
    return trees.lines_of(node, node)


def _title_pattern(call: Node) -> str | None:
    """The title of a test or a suite, as a glob. None for any other node."""
    arguments = trees.parts(trees.child(call, "arguments"))
    if call.type != "call_expression" or not arguments:
        return None
    is_curried = trees.child(call.parent, "function") == call  # the `each(rows)` of `it.each`
    if is_curried or not _SCRIPT_TEST.match(trees.field(call, "function")):
        return None
    if arguments[0].type not in ("string", "template_string"):
        if len(arguments) == 1:
            return None  # as in `pattern.test(text)`
        return "*"
    title = re.sub(r"\\(.)", r"\1", trees.text(arguments[0])[1:-1])
    return "*".join(map(glob.escape, _PLACEHOLDER.split(_spaced(title))))


def _spaced(title: str) -> str:
    return " ".join(title.replace(" > ", " ").split())


def _in_javascript(root: Node, name: str) -> range | None:
    pieces = name.split("::")
    tails = ["::".join(pieces[start:]) for start in range(len(pieces))]
    spellings = {_spaced(_FILE_PREFIX.sub("", tail)) for tail in tails} | {_spaced(name)}
    spellings |= {spelling.replace("::", " ") for spelling in spellings}
    best = None
    best_score = (False, 0)
    for call in trees.find(root, "call_expression"):
        if _title_pattern(call) is None:
            continue
        around = map(_title_pattern, [call, *trees.ancestors(call)])
        titles = [title for title in around if title is not None][::-1]
        # Some reports leave out the titles of the suites.
        for start in range(len(titles)):
            pattern = " ".join(titles[start:])
            letters = len(pattern.replace("*", "").strip())
            score = (start == 0, letters)
            is_better = letters > 0 and score > best_score
            if is_better and any(fnmatchcase(spelling, pattern) for spelling in spellings):
                best = trees.lines_of(call, call)
                best_score = score
    return best


def _subtest(test: Node, title: str) -> Node | None:
    for call in trees.find(test, "call_expression"):
        arguments = trees.parts(trees.child(call, "arguments"))
        is_run = trees.field(call, "function").endswith(".Run") and arguments
        if is_run and trees.text(arguments[0])[1:-1].replace(" ", "_") == title:
            return call
    return None


def _in_go(root: Node, name: str) -> range | None:
    """A subtest that comes from a table gives the function that holds the table."""
    spelled = re.search(r"(?:^|::|[. ])((?:Test|Example|Fuzz|Benchmark)\w*)(/.*)?$", name)
    if spelled is None:
        return None
    for node in root.named_children:
        if node.type == "function_declaration" and trees.field(node, "name") == spelled[1]:
            for title in (spelled[2] or "").split("/")[1:]:
                node = _subtest(node, title) or node
            return trees.lines_of(node, node)
    return None


def _in_rust(root: Node, name: str) -> range | None:
    items = rust_items.items(root, in_tests=True)
    if doc_test := _RUST_DOC_TEST.search(name):
        documented = re.sub(r"<.*>", "", doc_test[1]).rpartition("::")[2]
        for item in items:
            lines = rust_items.doc_tests(item)
            if lines and "".join(item.key[-1:]) == documented:
                return range(trees.line_of(lines[0]), trees.line_of(lines[-1]) + 1)
        return None
    words = tuple(re.findall(r"\w+", re.sub(r"::case_\d+\w*$| - should panic$", "", name)))
    tests = [item for item in items if item.is_test and item.node.type == "function_item"]
    named = [item for item in tests if words[-len(item.key) :] == item.key]
    if not named:
        return None
    item = max(named, key=lambda item: len(item.key))
    return trees.lines_of(item.first, item.node)


_FINDERS = {"python": _in_python, "javascript": _in_javascript, "go": _in_go, "rust": _in_rust}


def lines_of_test(path: str, content: bytes, name: str) -> range | None:
    """Counted from 1. The file or package that the name starts with is not compared."""
    root = trees.parse(path, content)
    language = languages.name_of(path)
    if root is None or language is None:
        return None
    return _FINDERS[language](root, name)
