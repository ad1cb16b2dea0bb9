"""The built-in gate against committed credentials. It looks only at added lines, and never repeats what it found."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from decapod_git.errors import Refusal, Step
from decapod_git.git import history
from decapod_git.subsystems.session import Session
from decapod_git.text import some

MARKER = "decapod:allow-secret"

# Each is valid both for Python and as a POSIX extended regex, in which git does the first, fast search.
_FORMATS = {
    "private key": r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----|PuTTY-User-Key-File-[0-9]:",
    "AWS access key": r"(AKIA|ASIA)[A-Z0-9]{16}",
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{36}|github_pat_[A-Za-z0-9_]{50}",
    "GitLab token": r"glpat-[A-Za-z0-9_-]{20}",
    "Slack token": r"xox[abeprs]-[0-9]{8}[A-Za-z0-9-]{10}",
    "Stripe key": r"[sr]k_live_[A-Za-z0-9]{20}",
    "Google API key": r"AIza[A-Za-z0-9_-]{35}",
    "Anthropic or OpenAI key": r"sk-(ant|proj|svcacct)-[A-Za-z0-9_-]{40}",
    "npm token": r"npm_[A-Za-z0-9]{36}",
    "PyPI token": r"pypi-AgE[A-Za-z0-9_-]{50}",
    "Hugging Face token": r"hf_[A-Za-z]{34}",
}
ANY = "|".join(_FORMATS.values())


class Finding(NamedTuple):
    path: str
    line: int
    kind: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line} ({self.kind})"


def _matches(text: str) -> Iterator[tuple[str, str]]:
    for kind, pattern in _FORMATS.items():
        for match in re.finditer(f"(?<![A-Za-z0-9])(?:{pattern})", text):
            if not match[0].endswith("EXAMPLE"):  # as in AWS's own documentation
                yield kind, match[0]


def kind_in(text: str) -> str | None:
    return next((kind for kind, _ in _matches(text)), None)


def _is_marked(lines: Sequence[str], number: int) -> bool:
    return any(MARKER in line.lower() for line in lines[max(0, number - 2) : number])


def find(session: Session, old: str | None, new: str | None) -> list[Finding]:
    """With no `new`, in what is staged. A marker on the line, or on the one before it, declares a false alarm."""
    found: dict[bool, dict[Finding, None]] = {False: {}, True: {}}
    previous = ("", 0, "")

    @cache
    def lines_now(path: str) -> list[str]:
        return os.fsdecode(session.repo.objects.read(f"{new or ':0'}:{path}") or b"").split("\n")

    for path, number, text in history.added_lines(session.repo, old, new, ANY):
        before = previous[2] if previous[:2] == (path, number - 1) else ""
        previous = (path, number, text)
        for kind, secret in _matches(text):
            # A line of an earlier commit may have been marked, moved or removed since.
            lines = lines_now(path)
            now = [n for n, line in enumerate(lines, 1) if secret in line]
            now = [number] if lines[number - 1 : number] == [text] else now
            marked = _is_marked([before, text], 2) or any(_is_marked(lines, n) for n in now)
            found[marked][Finding(path, number, kind)] = None
    if found[True]:
        session.note(f"Marked as not a secret: {some(list(map(str, found[True])))}.")
    return list(found[False])


def refusal(findings: list[Finding], steps: list[Step], *, committed: bool) -> Refusal:
    return Refusal(
        "verification_required",
        f"The change adds what looks like a secret: {some([str(finding) for finding in findings])}.",
        f"Take it out of {'every commit that has it' if committed else 'the file'}, and revoke it if it was real. "
        f"If it is a false alarm, put `{MARKER}` in a comment on that line or the one before.",
        steps,
        kind="validation_failed",
        evidence={"secrets": [finding._asdict() for finding in findings[:100]]},
    )
