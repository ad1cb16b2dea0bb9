"""Checking the interview's answers, and putting them into words."""

import pytest

from decapod_git.errors import BadInput
from decapod_git.subsystems.interview import drafts, values
from decapod_git.subsystems.interview.questions import QUESTIONS


@pytest.mark.parametrize(
    ("question", "typed", "expected"),
    [
        ("stores_data", " Yes ", True),
        ("stores_data", False, False),
        ("peak_load", "10,000", 10000),
        ("availability", "99.9%", 99.9),
        ("kind", "A Command Line tool", "command-line tool"),
        ("datastore", "postgres", "PostgreSQL"),
        ("datastore", "other: sqlite", "SQLite"),
        ("datastore", "Other:  Redis  Cluster", "Redis Cluster"),
        ("platforms", "linux, macos and Linux", ["Linux", "macOS"]),
        ("sensitive_data", ["None"], ["none"]),
        ("requirements", "\ufeffAdd\r\nList\r\n", "Add\nList"),
        ("requirements", ["Add", "List"], "Add\nList"),
        ("name", " Pocket\n ledger ", "Pocket ledger"),
    ],
)
def test_an_answer_is_taken_for_what_it_means(question, typed, expected):
    value = values.checked(QUESTIONS[question], typed)
    assert value == expected
    assert type(value) is type(expected)


@pytest.mark.parametrize(
    ("question", "typed"),
    [
        ("stores_data", "maybe"),
        ("availability", "101"),
        ("peak_load", "nan"),
        ("peak_load", "1,5"),
        ("datastore", "sql"),
        ("sensitive_data", "none, credentials"),
        ("platforms", 3),
        ("purpose", "- \n\n1."),
        ("purpose", ["Text", 1]),
        ("name", "x" * 201),
    ],
)
def test_a_wrong_answer_is_told_what_its_question_takes(question, typed):
    with pytest.raises(BadInput, match=f"`{question}` takes"):
        values.checked(QUESTIONS[question], typed)


def test_an_indent_that_all_later_lines_share_nests_nothing():
    assert values.outline_of("- One\n  - Two\n    3) Three") == [
        (False, "One"),
        (False, "Two"),
        (True, "Three"),
    ]


def test_a_nested_criterion_has_its_headings_words():
    typed = "Search:\n  - is quick => `make bench`\n  - finds all\nIt starts:\n=> make test"
    assert values.criteria(typed) == [
        ("Search: is quick", "make bench"),
        ("Search: finds all", ""),
        ("It starts:", ""),
        ("make test", "make test"),
    ]


@pytest.mark.parametrize(
    ("question", "value", "expected"),
    [
        ("kind", "library", "It is a library."),
        ("kind", "editor plugin.", "It is an editor plugin."),
        ("platforms", ["Linux", "iOS", "macOS"], "It must run on Linux, iOS and macOS."),
        ("sensitive_data", ["none"], "It handles no sensitive data."),
        ("data_loss_hours", 0, "No data may be lost, even in a disaster."),
        ("non_goals", "N/A", "What is deliberately left out? None."),
        ("users", "Clerks\nAuditors", "- Clerks\n- Auditors"),
        (
            "rollback",
            "Stop\n  all\nRevert",
            "After a bad release:\n\n1. Stop\n    - all\n2. Revert",
        ),
        ("checks", "echo `id`", "Every change must pass these checks.\n\n- `` echo `id` ``"),
    ],
)
def test_an_answer_becomes_a_sentence_or_a_list(question, value, expected):
    assert drafts.said(QUESTIONS[question], value) == expected


def test_typed_text_starts_no_heading_tag_or_image():
    assert drafts.as_text("# <b> ![x](y) `<i>` 1 < 2") == r"\# \<b> \![x](y) `<i>` 1 < 2"
