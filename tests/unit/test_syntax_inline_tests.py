"""Taking inline tests out of a file, and laying them over the old code."""

import doctest
import types

import pytest

from decapod_git.subsystems.syntax.inline_tests import changed, laid_over, without

OLD_RUST = b"/// Doc.\npub fn f() -> u8 { 1 }\n\nmod inner {\n    fn g() {}\n}\n"
NEW_RUST = b"""\
/// Doc.
///
/// ```
/// assert_eq!(a::f(), 2);
/// ```
pub fn f() -> u8 { 2 }

mod inner {
    fn g() {}

    #[tokio::test]
    async fn inside() {}
}

// Why.
#[cfg(test)]
mod tests {
    #[test]
    fn two() { assert_eq!(super::f(), 2); }
}
"""
OLD_PYTHON = b'def f():\n    """Doc."""\n    return 1\n\ndef g(): return 1\n'
NEW_PYTHON = b'''\
def f():
    """Doc.

    >>> f()
    2
    """
    return 2

def g():
    """
    >>> g()
    1
    """
    return 1

def added():
    ">>> added()"
'''


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_rust_without_its_tests_is_what_it_was_before_them(line_end):
    old = OLD_RUST.replace(b"\n", line_end)
    new = NEW_RUST.replace(b"\n", line_end)
    assert without("a.rs", new) == old.replace(b"1", b"2")
    assert without("a.rs", old) == old


@pytest.mark.parametrize(
    "code",
    [
        b"#[cfg(not(test))]\nfn f() {}\n",
        b"#[cfg(any(test, unix))]\nfn f() {}\n",
        b'#[cfg(feature = "test")]\nfn f() {}\n',
        b"/// ```text\n/// a\n/// ```\n/// b\nfn f() {}\n",
    ],
)
def test_what_only_looks_like_a_test_stays(code):
    assert without("a.rs", code) == code


def test_code_after_a_test_does_not_end_up_in_a_comment():
    code = b"fn f() {} // why\n#[test] fn a() {} fn g() {}\n"
    assert without("a.rs", code) == b"fn f() {} // why\n fn g() {}\n"


def test_only_a_change_to_the_tests_themselves_counts():
    assert changed("a.rs", OLD_RUST, NEW_RUST)
    assert changed("a.rs", NEW_RUST, NEW_RUST.replace(b"a::f(), 2", b"a::f(), 3"))
    assert not changed("a.rs", NEW_RUST, NEW_RUST.replace(b"{ 2 }", b"{ 3 }").replace(b"Why", b""))
    assert changed("a.py", OLD_PYTHON, NEW_PYTHON)
    assert not changed("a.py", NEW_PYTHON, NEW_PYTHON.replace(b"Doc", b"Words"))


def test_rusts_new_tests_replace_the_old_ones():
    laid = laid_over("a.rs", OLD_RUST + b"#[test]\nfn former() {}\n", NEW_RUST)
    assert not changed("a.rs", laid, NEW_RUST)
    assert without("a.rs", laid).split() == OLD_RUST.split()


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_new_doctests_run_on_the_old_code(line_end):
    old = OLD_PYTHON.replace(b"\n", line_end)
    module = types.ModuleType("a")
    exec(laid_over("a.py", old, NEW_PYTHON.replace(b"\n", line_end)), vars(module))
    assert tuple(doctest.testmod(module, verbose=False)) == (1, 2)


def test_python_without_its_doctests_keeps_the_prose():
    assert without("a.py", NEW_PYTHON).startswith(b'def f():\n    """Doc."""\n    return 2\n')
    assert without("a.py", b'"""Say "a"\n\n>>> 1\n1\n"""') == b'"""Say "a" """'
