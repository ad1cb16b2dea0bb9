"""Telling code from comments, and what happens to files that cannot be read."""

import pytest

from decapod_git.subsystems.syntax import assertions, hollowing, inline_tests, locating, trees
from decapod_git.subsystems.syntax.comparing import same_but_for_comments
from decapod_git.subsystems.syntax.languages import name_of


def test_a_language_is_known_by_the_suffix():
    paths = ["a.py", "A.PY", "a.cjs", "a.tsx", "a.go", "a.rs", "a.py/b", "a.rb"]
    names = ["python", "python", "javascript", "javascript", "go", "rust", None, None]
    assert [name_of(path) for path in paths] == names


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f():\n    return 1\n", 'def f():  # why\n\t"""Doc."""\n\treturn \\\n1'),
        ("a.py", "x = f(1, '''a\nb''')\n", "\ufeffx = f(\r\n  1,\r\n  '''a\r\nb''',\r\n)\r\n"),
        ("a.py", "", '"""Doc."""\n# why\n'),
        ("a.ts", "const a: number = 1;", "/** Doc. */\nconst a:number=1; // why"),
        ("a.go", "package a\nconst (\nA = 1\n)", "// Doc.\npackage a\n\nconst (\n\tA = 1\n)\n"),
        ("a.rs", "fn f() { g!(1) }", "/// Doc.\nfn f() {\n    g!(1 /* why */)\n}\n"),
    ],
)
def test_comments_and_layout_are_no_difference(path, old, new):
    assert same_but_for_comments(path, old.encode(), new.encode())


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "if a:\n    b\nc\n", "if a:\n    b\n    c\n"),
        ("a.py", "x = 'a\\n b'", "x = 'a\\n  b'"),
        ("a.py", "x = '# a'", "x = '# b'"),
        ("a.py", "f'{a()}'", "f'{b()}'"),
        ("a.py", "if a:\n  b\n    c\n", "if a:\n  b\n  c\n"),
        ("a.py", "x[1]", "x[1,]"),
        ("a.py", "x = (1)", "x = (1,)"),
        ("a.py", "#!/bin/python2\nx", "#!/bin/python3\nx"),
        ("a.py", "x", "# coding: latin-1\nx"),
        ("a.py", "def f(:  # a", "def f(:  # b"),
        ("a.js", "#!/bin/node\nx", "x"),
        ("a.js", "function f() { return 1 }", "function f() { return\n1 }"),
        ("a.js", "function f() { return /* */ 1 }", "function f() { return /*\n*/ 1 }"),
        ("a.js", "x = [a,]", "x = [a,,]"),
        ("a.js", "x = `a ${b}`", "x = `a  ${b}`"),
        ("a.jsx", "x = <a>{b} {c}</a>", "x = <a>{b}{c}</a>"),
        ("a.ts", "x", "// @ts-nocheck\nx"),
        ("a.go", "package a", "//go:build linux\n\npackage a"),
        ("a.go", "package a\n//go:embed a\nvar s string", "package a\n//go:embed b\nvar s string"),
        ("a.go", 'package a\n// int a;\nimport "C"', 'package a\n// int b;\nimport "C"'),
        ("a.rs", 'const A: &str = r"a b";', 'const A: &str = r"a  b";'),
        ("a.rs", "fn f() { g() }", "fn f() { g(); }"),
        ("a.rs", "fn f() { g!(a + = b) }", "fn f() { g!(a += b) }"),
        ("a.rb", "x # a", "x # b"),
    ],
)
def test_anything_that_acts_is_a_difference(path, old, new):
    assert not same_but_for_comments(path, old.encode(), new.encode())


UNREADABLE = {
    "broken": b"def f(:\n    '>>> 1' )",
    "binary": bytes(range(256)),
    "deep": b"x = " + b"(" * 20_000 + b"1" + b")" * 20_000,
    "huge": b"\n" * (trees.MOST_BYTES + 1),
}


@pytest.mark.parametrize("path", ["a.py", "a.js", "a.tsx", "a.go", "a.rs", "a.rb"])
@pytest.mark.parametrize("kind", UNREADABLE)
def test_a_file_that_cannot_be_read_is_left_alone(path, kind):
    content = UNREADABLE[kind]
    assert same_but_for_comments(path, content, content)
    assert not same_but_for_comments(path, content, content + b"\n")
    assert hollowing.hollowed(path, b"", content, old_bodies=True) is None
    assert hollowing.added_names(path, b"", content) == set()
    assert not inline_tests.changed(path, b"", content)
    assert inline_tests.without(path, content) == content
    assert inline_tests.laid_over(path, b"", content) == b""
    assert locating.lines_of_test(path, content, "f") is None
    assert assertions.weakened([(path, content, b"")]) == []


def test_nesting_just_within_the_limit_is_read():
    depth = trees.MOST_DEPTH - 10
    nested = b"fn f() -> " + b"(" * depth + b"u8" + b",)" * depth + b" { g() }"
    assert b"return (((" in hollowing.hollowed("a.rs", b"", nested, old_bodies=True)
