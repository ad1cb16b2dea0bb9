"""What a secret looks like, and the mark for a false alarm. Commits and the ledger share both."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

MARKER = "decapod:allow-secret"
REDACTED = "[redacted]"
# For each kind: words of which every match holds one, and the pattern. A pattern is valid both for
# Python and as a POSIX extended regex, in which git does a first search. None repeats without a
# bound, so a search takes linear time.
_FORMATS = {
    "private key": (
        ("PRIVATE KEY", "PuTTY-User"),
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----|PuTTY-User-Key-File-[0-9]:",
    ),
    "AWS access key": (("AKIA", "ASIA"), r"(AKIA|ASIA)[A-Z0-9]{16}"),
    "GitHub token": (
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"gh[pousr]_[A-Za-z0-9]{36}|github_pat_[A-Za-z0-9_]{50}",
    ),
    "GitLab token": (("glpat-",), r"glpat-[A-Za-z0-9_-]{20}"),
    "Slack token": (("xox",), r"xox[abeprs]-[0-9]{8}[A-Za-z0-9-]{10}"),
    "Stripe key": (("k_live_",), r"[sr]k_live_[A-Za-z0-9]{20}"),
    "Google API key": (("AIza",), r"AIza[A-Za-z0-9_-]{35}"),
    "Anthropic or OpenAI key": (
        ("sk-ant-", "sk-proj-", "sk-svcacct-"),
        r"sk-(ant|proj|svcacct)-[A-Za-z0-9_-]{40}",
    ),
    "npm token": (("npm_",), r"npm_[A-Za-z0-9]{36}"),
    "PyPI token": (("pypi-AgE",), r"pypi-AgE[A-Za-z0-9_-]{50}"),
    "Hugging Face token": (("hf_",), r"hf_[A-Za-z]{34}"),
}
ANY = "|".join(pattern for _, pattern in _FORMATS.values())
# These end in a letter or a digit that is no part of the next word.
_ESCAPES = (
    *(r"\\[nrt]", r"\\x[0-9A-Fa-f]{2}", r"\\u[0-9A-Fa-f]{4}"),  # in quoted text
    r"%[0-9A-Fa-f]{2}",  # in a URL
    *(r"\[[mK]", r"[\[;]\dm", r"[\[;]\d\dm", r";\d\d\dm"),  # a terminal's colours
)
_START_OF_A_WORD = "|".join([r"(?<![A-Za-z0-9])", *(f"(?<={escape})" for escape in _ESCAPES)])
# The patterns match only as much of a token as it takes to know it.
_REST_OF_A_TOKEN = r"[A-Za-z0-9_-]*"
_END_OF_A_KEY = r"-----END [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----|Private-MAC: \w*"
# A key is masked up to its last line. If that is cut off, then as far as its lines of base64 go.
_REST_OF_A_KEY = (
    rf"(?s)(?:(?!-----BEGIN).){{0,16000}}?(?:{_END_OF_A_KEY})"
    r"|(?:.{0,100}?[A-Za-z0-9+/=]{40,})*"
)


class Sighting(NamedTuple):
    """`text` is the secret or its beginning. It is for comparing, and is never shown."""

    kind: str
    text: str
    start: int


@cache
def _compiled(kind: str) -> re.Pattern[str]:
    return re.compile(f"(?:{_START_OF_A_WORD})(?:{_FORMATS[kind][1]})")


def possible_kinds(text: str) -> list[str]:
    """Nearly always none, which is known without compiling a pattern."""
    kinds = []
    for kind, (words, _) in _FORMATS.items():
        for word in words:
            if word in text:
                kinds.append(kind)
                break
    return kinds


def _is_a_lookalike(kind: str, match: re.Match[str]) -> bool:
    if match[0].endswith("EXAMPLE"):  # as in AWS's own documentation
        return True
    # Such a key has 20 characters, so with more letters it is a name in capitals.
    following = match.string[match.end() : match.end() + 1]
    return kind == "AWS access key" and (match[0] + following).isalpha() and following.isupper()


def sightings(text: str) -> Iterator[Sighting]:
    """Marked or not."""
    for kind in possible_kinds(text):
        for match in _compiled(kind).finditer(text):
            if not _is_a_lookalike(kind, match):
                yield Sighting(kind, match[0], match.start())


def is_marked(lines: Sequence[str], number: int) -> bool:
    """Whether that line, counted from 1, or the one before it has the mark."""
    return any(MARKER in line.lower() for line in lines[max(0, number - 2) : number])


def unmarked(text: str) -> list[tuple[int, str]]:
    """The line and the kind of each secret that is not called a false alarm."""
    if not possible_kinds(text):
        return []
    lines = text.split("\n")
    found = []
    for number, line in enumerate(lines, 1):
        if not is_marked(lines, number):
            found += [(number, one.kind) for one in sightings(line)]
    return found


def mask(text: str) -> str:
    """The text with each secret replaced, marked or not, so that the ledger takes any part of it.

    This is for text that nobody can be asked to type again, such as a gate's output. Mask before
    cutting text short, as a piece of a secret is not recognised.
    """
    pieces = []
    kept_from = 0
    for one in sorted(sightings(text), key=lambda one: one.start):
        if one.start >= kept_from:
            pieces += [text[kept_from : one.start], REDACTED]
        if one.start + len(one.text) > kept_from:
            kept_from = _end_of(one, text)
    return "".join([*pieces, text[kept_from:]])


def _end_of(secret: Sighting, text: str) -> int:
    rest = _REST_OF_A_TOKEN
    if secret.kind == "private key":
        rest = _REST_OF_A_KEY
    found = re.compile(rest).match(text, secret.start + len(secret.text))
    assert found  # both match an empty text
    return found.end()
