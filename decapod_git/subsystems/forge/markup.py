"""Our part of a pull request's text, and keeping users' words from acting on the forge."""

import re

BEGIN = "<!-- git decapod: begin. What is between these marks is rewritten. -->"
END = "<!-- git decapod: end -->"
_MARK = r"<!--(?=\s*git decapod)"
# The last opening mark before a closing one, in case someone has deleted half of an older pair.
_BLOCK = r"(?s)<!-- git decapod: begin(?:(?!<!-- git decapod: begin).)*?<!-- git decapod: end -->"
_MENTION = r"(?<![\w`])@[\w][\w./-]*(?<![./-])"
# All the words that close an issue on any of the forges, or reopen one on Gitea.
_VERB = r"\b(?:clos|fix|resolv|implement|reopen)(?:e|es|ed|s|ing)?\b:?\s*(?:issues?\s+)?"
_ISSUE = r"(?:[\w./-]*[#!]\d+|gh-\d+|\[issue:[^\]\s]+\]|https?://\S+/\d+|(?-i:[A-Z][A-Z0-9_]+-\d+))"


def without_closing(text: str) -> str:
    """A code block is not enough: a squash makes the text a commit's message, which has none."""
    return re.sub(rf"(?i)({_VERB})({_ISSUE})", r"\1`\2`", text)


def inert(text: str) -> str:
    """The text with backticks round each mention, and each issue that it would close."""
    return re.sub(_MENTION, r"`\g<0>`", without_closing(text))


def with_block(body: str, ours: str) -> str:
    """The pull request's text with our block rewritten, or added at the end."""
    ours = re.sub(_MARK, "<!- -", ours)
    block = f"{BEGIN}\n\n{ours}\n\n{END}"
    if old := re.search(_BLOCK, body):
        return body[: old.start()] + block + body[old.end() :]
    if not body.strip():
        return block
    return f"{body}\n\n{block}"
