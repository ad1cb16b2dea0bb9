import random

import pytest

from decapod_git import prose, ranking
from decapod_git.errors import BadInput


def passages(text, most=1000, join=True):
    return list(prose.passages(text, prose.blocks(text), most, join=join))


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        ("# One #\n## C#\n#hashtag", [(1, "One"), (2, "C#")]),
        ("One\n===\n\nTwo\n---\n\nThree\n^^^^^", [(1, "One"), (2, "Two"), (3, "Three")]),
        ("Two\nlines\n---", []),
        ("````\n```\n# Code\n````\n# Real", [(1, "Real")]),
        ("<!--\n# Hidden\n-->\n# Real", [(1, "Real")]),
        ("1. Scope\n\nText.\n\n1.2  Some Terms", [(1, "1. Scope"), (2, "1.2 Some Terms")]),
        ("# Real\n\n1. An item", [(1, "Real")]),
    ],
)
def test_headings_are_found(text, headings):
    assert [(block.level, block.title) for block in prose.blocks(text) if block.level] == headings


def test_a_passage_knows_its_headings_and_lines():
    found = passages("# A\n## B\none\n\ntwo\n## C\nthree")
    assert [(one.headings, one.text, one.lines) for one in found] == [
        (("A", "B"), "one\n\ntwo", "L3-L5"),
        (("A", "C"), "three", "L7"),
    ]


def test_a_list_stays_with_the_line_that_announces_it():
    found = passages("First.\n\nRun:\n\n- this", join=False)
    assert [one.text for one in found] == ["First.", "Run:\n\n- this"]


def test_text_is_cut_at_the_best_boundary_that_is_near():
    assert prose.shortened("One two three. Four five six", 24) == "One two three."
    assert prose.shortened("A. Two three four five six", 20) == "A. Two three four"
    assert prose.shortened("x" * 30, 10) == "x" * 10


def test_passages_of_any_text_are_short_verbatim_slices():
    chance = random.Random(0)
    lines = ["# Head", "", "", "Some words. And more", "```", "---", "<!--", "-->", "- item", " x:"]
    for _ in range(300):
        text = "\n".join(chance.choices(lines, k=20))
        for passage in passages(text, most=30):
            assert 0 < len(passage.text) <= 30
            assert passage.text in "\n".join(text.split("\n")[passage.first - 1 : passage.last])


@pytest.mark.parametrize("content", [b"a\nb", b"a\r\nb", b"\xef\xbb\xbfa\r\nb"])
def test_a_file_is_written_back_as_it_was_saved(content):
    assert prose.decoded(content, "notes.md") == "a\nb"
    assert prose.encoded("a\nb", like=content) == content


@pytest.mark.parametrize("content", [b"\xff", "text".encode("utf-16-le")])
def test_a_file_that_is_not_text_is_named(content):
    with pytest.raises(BadInput, match=r"notes\.md is binary"):
        prose.decoded(content, "notes.md")


def test_a_question_gives_its_telling_words_and_terms():
    assert ranking.words_of("How do I use no-verify?") == ["use", "verify", "no verify"]


def test_a_word_in_a_heading_counts_for_more():
    texts = [("other", "landing"), ("lands", "other"), *[("other", "text")] * 3]
    assert list(ranking.scores(texts, ["land"])) == [1, 0]


def test_japanese_is_found_without_spaces():
    assert list(ranking.scores([("", "日本語の文書"), ("", "語本")], ["日本語"])) == [0]
