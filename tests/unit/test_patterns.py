"""A decision's forbidden patterns."""

import random

import pytest

from decapod_git.errors import BadInput
from decapod_git.subsystems.federation.patterns import compiled, telltales


def test_a_pattern_is_searched_for_anywhere_in_a_line():
    search = compiled(r"\bprint\(")
    assert search(b"\xff; print(1)") and not search(b"pprint(1)")


def test_no_pattern_takes_exponential_time():
    assert not compiled("(a+)+$")(b"a" * 100_000 + b"!")


@pytest.mark.parametrize(
    ("pattern", "says"),
    [("(", "cannot be used"), ("a(?=b)", "lookaround"), (r"(a)\1", "RE2"), (".{999}", "too large")],
)
def test_a_pattern_that_cannot_be_used_is_refused(pattern, says):
    with pytest.raises(BadInput) as raised:
        compiled(pattern)
    assert raised.value.code == "bad_pattern" and says in raised.value.message


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        (r"\bprint\(", ["print"]),
        (r"import\s+requests|urllib", ["requests", "urllib"]),
        ("colou?r", ["colo"]),
        ("(get|set)_env[a-z]*", ["_env"]),
        ("print|.", []),
        ("(?i)print", []),
        ("ab{0}", []),
        (r"\x41", []),
    ],
)
def test_telltales_are_the_longest_words_that_a_match_must_have(pattern, words):
    assert telltales(pattern) == words


def test_every_matching_line_has_a_telltale():
    chance = random.Random(1)
    atoms = ["a", "b", "ab", "a?", "b*", "a+", "|", ".", "[ab]", "(a|c)", r"\b", r"\|"]
    matches = 0
    for _ in range(300):
        pattern = "".join(chance.choices(atoms, k=4))
        words = telltales(pattern)
        search = compiled(pattern)
        for _ in range(20):
            line = "".join(chance.choices("abc| ", k=6))
            if words and search(line.encode()):
                matches += 1
                assert any(word in line for word in words), (pattern, line)
    assert matches > 100
