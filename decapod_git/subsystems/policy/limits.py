"""Limits on the shape of a policy's TOML, checked before it is parsed.

tomllib takes time and memory in the square of a dotted key's length, and recurses into brackets.
No valid policy comes near these limits, so a file that is over one is only refused sooner.
"""

import re

MOST_KEY_PARTS = 8
MOST_NESTING = 8
MOST_WORD_CHARACTERS = 1000

# Every closing quote is optional, so that nothing is searched twice.
_COMMENT_OR_STRING = "|".join(
    [
        r"#[^\n]*",
        r'"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{0,5}',
        r"'''(?:[^']|'(?!''))*+'{0,5}",
        r'"(?:[^"\\\n]|\\.)*+"?',
        r"'[^'\n]*'?",
    ]
)


def check(text: str) -> None:
    """Raise ValueError, naming the limit, if the TOML is over one."""
    structure = re.sub(_COMMENT_OR_STRING, " ", text)
    for piece in re.split(r"[=,\n]", structure):
        if piece.count(".") >= MOST_KEY_PARTS:
            raise ValueError(f"a dotted key is over the limit of {MOST_KEY_PARTS} parts")
    depth = 0
    for token in re.findall(r"[\[\]{}]|[\w-]+", structure):
        if token in ("[", "{"):
            depth += 1
        elif token in ("]", "}"):
            depth -= 1
        if depth > MOST_NESTING:
            raise ValueError(f"its arrays and tables nest over the limit of {MOST_NESTING} levels")
        if len(token) > MOST_WORD_CHARACTERS:
            raise ValueError(
                f"a key or number is over the limit of {MOST_WORD_CHARACTERS:,} characters"
            )
