"""Scoring texts against a question, with SQLite's BM25 and its English stemmer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import pairwise

_MOST_WORDS = 60
_MOST_PHRASES = 2 * _MOST_WORDS
_HEADING_WEIGHT = 2.0
_COMMON = """
    a about again all already also am an and any anything are as at be been but by can could d did
    do does doing don for from get got had has have how i if in into is it its just ll m me my
    need no not now of ok on or our out really s should so some something t than that the their
    them then there these they this to too up us ve want was way we were what when where which who
    why will with would you your git decapod
"""
_STOP_WORDS = frozenset(_COMMON.split())
_CHINESE_OR_JAPANESE = "([\u3040-\u30ff\u3400-\u9fff])"

TOKENIZER = "tokenize = 'porter unicode61'"
# Rounded, so that the last digits of a logarithm cannot order two machines' answers differently.
SCORE = f"round(-bm25(texts, {_HEADING_WEIGHT}), 9)"

_CREATE = f"CREATE VIRTUAL TABLE texts USING fts5(heading, body, content = '', {TOKENIZER})"
_INSERT = "INSERT INTO texts (rowid, heading, body) VALUES (?, ?, ?)"
_SEARCH = f"""
    SELECT rowid, {SCORE} AS score FROM texts WHERE texts MATCH ? ORDER BY score DESC, rowid
"""


def words_of(question: str) -> list[str]:
    """Its words, then the pairs in it that may be a term, such as `dry run` or `no verify`."""
    words = re.findall(r"[^\W_]+", question.lower())
    telling = [word for word in words if word not in _STOP_WORDS]
    if not telling:
        telling = words
    pairs = []
    for first, second in pairwise(words):
        if (first in telling or first == "no") and second in telling:
            pairs.append(f"{first} {second}")
    distinct = list(dict.fromkeys([*telling, *pairs]))
    return distinct[:_MOST_WORDS]


def spaced(text: str) -> str:
    """Make a word of each Chinese or Japanese character, since those are written with no spaces."""
    if text.isascii():
        return text
    return re.sub(_CHINESE_OR_JAPANESE, r" \1 ", text)


def phrases(words: Sequence[str]) -> list[str]:
    """The words as FTS5 takes them. One of many parts is looked for two parts at a time."""
    found = []
    for word in words:
        parts = spaced(word).split()
        if len(parts) < 2:
            found.append("".join(parts))
        else:
            found += [f"{first} {second}" for first, second in pairwise(parts)]
    return [f'"{phrase}"' for phrase in found[:_MOST_PHRASES]]


def _rows(texts: Iterable[tuple[str, str]]) -> Iterator[tuple[int, str, str]]:
    for number, (heading, body) in enumerate(texts):
        yield number, spaced(heading), spaced(body)


def scores(texts: Iterable[tuple[str, str]], words: Sequence[str]) -> dict[int, float]:
    """Position -> score, best first, for the (heading, body) pairs that have any of the words."""
    if not words:
        return {}
    import sqlite3

    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(_CREATE)
        db.executemany(_INSERT, _rows(texts))
        return dict(db.execute(_SEARCH, [" OR ".join(phrases(words))]))
