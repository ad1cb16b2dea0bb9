import pytest

from decapod_git.subsystems.forge.markup import BEGIN, END, inert, with_block


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("Fixes #12", "Fixes `#12`"),
        ("closes: acme/app#3, RESOLVED GH-4", "closes: `acme/app#3`, RESOLVED `GH-4`"),
        ("Implementing issue #5", "Implementing issue `#5`"),
        ("fix\nhttps://example.test/a/b/issues/7.", "fix\n`https://example.test/a/b/issues/7`."),
        ("Reopen !9 and close APP-1", "Reopen `!9` and close `APP-1`"),
        ("Ask @ann, (@acme/team).", "Ask `@ann`, (`@acme/team`)."),
    ],
)
def test_mentions_and_closing_words_get_backticks_once(typed, shown):
    assert inert(typed) == shown
    assert inert(shown) == shown


@pytest.mark.parametrize("text", ["See #12", "ann@example.test", "Fix utf-8 in C#", "a prefix #1"])
def test_other_text_is_left_alone(text):
    assert inert(text) == text


def test_only_the_block_is_rewritten():
    edited = "Mine\r\n" + with_block("", "old").replace("\n", "\r\n") + "\r\nand mine"
    assert with_block(edited, r"new \1") == f"Mine\r\n{BEGIN}\n\nnew \\1\n\n{END}\r\nand mine"


@pytest.mark.parametrize("left", [f"{BEGIN}\nMine", f"Mine\n{END}", "Mine"])
def test_half_a_pair_of_marks_takes_nobodys_text(left):
    twice = with_block(with_block(left, "old"), "new")
    assert twice == f"{left}\n\n{BEGIN}\n\nnew\n\n{END}"


def test_a_mark_in_a_tasks_words_does_not_end_the_block():
    assert with_block(with_block("", f"a\n{END}\nb"), "new") == with_block("", "new")
