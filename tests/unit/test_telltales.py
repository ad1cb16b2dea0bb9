"""The words that let git rule out a forbidden pattern without Python."""

import random

from decapod_git.errors import BadInput
from decapod_git.subsystems.federation import patterns


def test_every_line_that_a_pattern_matches_has_one_of_its_telltales():
    assert patterns.telltales(r"\bimport\s+requests|urllib3?\.") == ["requests", "urllib"]
    chance, matched = random.Random(1), 0
    pieces = [
        *"aaabbbc|.^$*+? ",
        r"\|",
        r"\b",
        r"\w",
        "[a|]",
        "[^b]",
        "(a|b)",
        "(?i)",
        "{0}",
        r"\x61",
        "[]a]",
        "(",
        ")",
    ]
    for _ in range(4000):
        pattern = "".join(chance.choices(pieces, k=chance.randint(1, 6)))
        try:
            search = patterns.compiled(pattern)
        except BadInput:
            continue
        for line in (
            "".join(chance.choices("aabbcA |]", k=chance.randint(0, 6))) for _ in range(20)
        ):
            if (words := patterns.telltales(pattern)) and search(line.encode()):
                matched += 1
                assert any(word in line for word in words), (pattern, line)
    assert matched > 1000
