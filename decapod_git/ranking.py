"""Scoring texts against a question, with SQLite's BM25 and its English stemmer."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import pairwise

_MOST_WORDS = 60
_HEADING_WEIGHT = 2.0
_COMMON = """
    a about again all already also am an and any anything are as at be been but by can could d did do does doing don
    for from get got had has have how i if in into is it its just ll m me my need no not now of ok on or our out
    really s should so some something t than that the their them then there these they this to too up us ve want was
    way we were what when where which who why will with would you your git decapod
"""
_STOP_WORDS = frozenset(_COMMON.split())


def words_of(question: str) -> list[str]:
    """Its words, then the pairs in it that may be a term, such as `dry run` or `no verify`."""
    words = re.findall(r"[^\W_]+", question.lower())
    telling = [word for word in words if word not in _STOP_WORDS] or words
    pairs = [
        f"{one} {other}"
        for one, other in pairwise(words)
        if other in telling and one in (*telling, "no")
    ]
    return list(dict.fromkeys([*telling, *pairs]))[:_MOST_WORDS]


def _spaced(text: str) -> str:
    """Chinese and Japanese put no space between words, so each character is made one."""
    return text if text.isascii() else re.sub("([\u3040-\u30ff\u3400-\u9fff])", r" \1 ", text)


def scores(texts: Iterable[tuple[str, str]], words: Sequence[str]) -> dict[int, float]:
    """Position -> score, for the (heading, body) pairs that have any of the words. The best comes first."""
    if not words:
        return {}
    terms = [re.findall(r"\S+", _spaced(word)) for word in words]
    phrases = [
        " ".join(parts[start : start + 2])
        for parts in terms
        for start in range(max(1, len(parts) - 1))
    ]
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(
            "CREATE VIRTUAL TABLE texts USING fts5(heading, body, content = '', tokenize = 'porter unicode61')"
        )
        rows = (
            (number, _spaced(heading), _spaced(body))
            for number, (heading, body) in enumerate(texts)
        )
        db.executemany("INSERT INTO texts (rowid, heading, body) VALUES (?, ?, ?)", rows)
        # Rounded, so that the last digits of a logarithm cannot order two machines' answers differently.
        sql = f"""SELECT rowid, round(-bm25(texts, {_HEADING_WEIGHT}), 9) FROM texts WHERE texts MATCH ?
            ORDER BY 2 DESC, 1"""
        return dict(
            db.execute(sql, [" OR ".join(f'"{phrase}"' for phrase in phrases[: 2 * _MOST_WORDS])])
        )
