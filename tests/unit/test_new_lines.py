import pytest

from decapod_git.subsystems.federation.new_lines import Versions, new_lines, text_lines


def file(path, old, new):
    return Versions(path, text_lines(old), text_lines(new))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (b"a\nb\n", b"a\nc\nb\n", [(2, b"c")]),
        (b"a\nb\n", b"a\n", []),
        (b"a\nb\n", b"b\na\n", []),
        (b"a\n", b"if x:\n    a\n", [(1, b"if x:")]),
        (b"a\nb\n", b"\xef\xbb\xbfa\r\nb\r\n", []),
        (b"a\nx\nb\nc\n", b"a\nx\nb\nx\nc\n", [(4, b"x")]),
        (b"a\nb\nx\nc\n", b"a\nx\nb\nx\nc\n", [(2, b"x")]),
    ],
    ids=["added", "removed", "moved", "indented", "saved on Windows", "copy after", "copy before"],
)
def test_the_new_lines_of_one_file(old, new, expected):
    assert new_lines([file("f", old, new)]) == [("f", *line) for line in expected]


def test_a_line_that_moves_to_another_file_is_not_new():
    assert new_lines([file("a", b"x\ny\n", b"y\n"), file("b", b"z\n", b"z\nx\n")]) == []


def test_of_a_line_and_its_copy_in_another_file_the_copy_is_new():
    files = [file("a", b"x\n", b"x\n"), file("b", b"z\n", b"z\nx\n")]
    assert new_lines(files) == [("b", 2, b"x")]


def test_only_a_nul_near_the_start_makes_a_file_binary():
    assert text_lines(b"a\n\0") == []
    assert text_lines(b"a" * 8000 + b"\n\0")[1] == b"\0"


def test_only_a_line_feed_ends_a_line():
    assert text_lines(b"a\rb\x0cc\r\nd") == [b"a\rb\x0cc", b"d"]
