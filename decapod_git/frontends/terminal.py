"""Showing an outcome to a person."""

import sys
from collections.abc import Sequence
from typing import TextIO

from decapod_git.operations.envelope import NextOp
from decapod_git.text import printable

_MOST_STEPS = 3


def write(stream: TextIO, lines: Sequence[str]) -> None:
    if text := "\n".join(filter(None, lines)):
        stream.buffer.write(printable(text).encode() + b"\n")
        stream.flush()


def progress(text: str) -> None:
    if sys.stderr.isatty():
        write(sys.stderr, [f"{text}…"])


def notes(texts: Sequence[str]) -> list[str]:
    return [text if text.startswith("Warning") else f"Note: {text}" for text in texts]


def steps(ops: Sequence[NextOp]) -> list[str]:
    return [
        f"{'Next:' if number == 0 else '  or:'} {op.command}  # {op.reason}"
        for number, op in enumerate(ops[:_MOST_STEPS])
    ]


def refusal(code: str, message: str, hint: str, log_tail: object) -> list[str]:
    at_a_terminal = code == "approval_required" and sys.stderr.isatty()
    for_people = ["A person reviews it with `git decapod approve TASK-OR-REV --reason ...`."] * at_a_terminal
    return [
        *(f"  | {line}" for line in str(log_tail or "").splitlines()),
        f"Refused ({code}): {message}",
        hint,
        *for_people,
    ]
