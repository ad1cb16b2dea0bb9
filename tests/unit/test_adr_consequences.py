"""What the tool infers from the interview's answers."""

import pytest

from decapod_git.subsystems.interview.adr import consequences
from decapod_git.subsystems.interview.adr.signs import SIGNS
from decapod_git.subsystems.interview.questions import QUESTIONS

CALM = {
    "kind": "web service",
    "language": "Go",
    "stores_data": True,
    "datastore": "PostgreSQL",
    "sensitive_data": ["none"],
    "authentication": "single sign-on",
    "interface": "gRPC",
    "deployment": "Kubernetes",
}
OFFERING = [one for one in QUESTIONS.values() if one.decision and one.options]


@pytest.mark.parametrize("question", OFFERING, ids=lambda question: question.id)
def test_each_offered_choice_has_a_cost_and_another_has_none(question):
    answers = CALM | {"stores_data": False}
    for choice in question.options:
        assert consequences.of(question.id, answers | {question.id: choice}), choice
    assert consequences.of(question.id, answers | {question.id: "something else"}) == []
    assert set(SIGNS[question.id]) <= set(question.options)


@pytest.mark.parametrize(
    ("question", "changed", "words"),
    [
        ("datastore", {"datastore": "plain files"}, "local disk"),
        ("deployment", {"datastore": "SQLite"}, "local disk"),
        ("authentication", {"authentication": "none", "sensitive_data": ["x"]}, "checks no caller"),
        ("authentication", {"authentication": "passwords"}, "are credentials"),
        ("authentication", {"integrations": "None."}, "an identity provider"),
        ("interface", {"kind": "web application"}, "cannot call gRPC"),
    ],
)
def test_answers_that_do_not_go_together(question, changed, words):
    assert consequences.conflicts(question, CALM) == []
    (conflict,) = consequences.conflicts(question, CALM | changed)
    assert words in conflict


@pytest.mark.parametrize(
    ("question", "changed", "words"),
    [
        ("deployment", {"availability": 99.9}, "allows 43.2 min"),
        ("deployment", {"availability": 99.999}, "allows 0.4 min"),
        ("deployment", {"availability": 90}, "allows 4,320 min"),
        ("datastore", {"data_loss_hours": 0}, "before it is confirmed"),
        ("language", {"language": "C++17"}, "cannot parse"),
        ("language", {"language": "Node.js", "kind": "command-line tool"}, "JavaScript runtime"),
    ],
)
def test_what_another_answer_adds(question, changed, words):
    assert words not in " ".join(consequences.of(question, CALM))
    assert words in " ".join(consequences.of(question, CALM | changed))
