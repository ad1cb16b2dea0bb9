import json

import pytest

from decapod_git import text
from decapod_git.errors import BadInput


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("café\n日本", "café\n日本"),
        ("a\r\n\tb", "a\n\tb"),
        ("\x1b[2Jgone\r", r"\x1b[2Jgone\r"),
        ("a\u202eb", r"a\u202eb"),
        ("name\udcff", r"name\udcff"),
    ],
)
def test_what_a_terminal_would_obey_is_spelled_out(given, shown):
    assert text.printable(given) == shown


def test_one_line_is_cut_only_when_too_long():
    assert text.one_line(" ab \n cd ", 5) == "ab cd"
    assert text.one_line("ab cde", 5) == "ab c…"


def test_a_slug_is_safe_in_a_branch_name():
    assert text.slug("Fix ../the @{Thing}!") == "fix-the-thing"
    assert text.slug("abc def", 4) == "abc"
    assert text.slug("日本語") == ""


def test_lists_and_counts():
    assert text.some(["a", "b"], 2) == "a, b"
    assert text.some(["a", "b", "c"], 2) == "a, b and 1 more"
    assert [text.count(number, "task") for number in range(3)] == ["0 tasks", "1 task", "2 tasks"]
    assert text.listing([], 0, "None.") == "None."
    assert text.listing(["a"], 1, "None.") == "a\n1 of 1"
    assert text.listing(["a"], 3, "None.") == "a\n1 of 3; --limit 0 shows all 3"


def test_only_a_near_word_is_suggested():
    assert text.suggestion("GARDED", ["Guarded", "lease"]) == " Did you mean `Guarded`?"
    assert text.suggestion("xyz", ["guarded"]) == ""


@pytest.mark.parametrize(("ids", "code"), [([], "unknown_id"), (["t-1", "t-2"], "ambiguous_id")])
def test_a_typed_id_must_mean_one_record(ids, code):
    with pytest.raises(BadInput) as raised:
        text.the_one(ids, "t-", "task", [])
    assert raised.value.code == code


def test_a_json_line_is_one_line_to_every_reader():
    value = "a\u2028b\u2029c\x85d"
    line = text.json_line(json.dumps(value, ensure_ascii=False).encode()).decode()
    assert line.splitlines() == [line]
    assert json.loads(line) == value
