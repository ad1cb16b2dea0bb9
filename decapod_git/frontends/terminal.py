"""Printing an outcome, for a person or as JSON."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

from decapod_git.operations.envelope import NextOp, encode
from decapod_git.text import one_line, printable

if TYPE_CHECKING:
    from decapod_git.operations.dispatch import Answer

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


def emit(answer: "Answer") -> int:
    sys.stdout.buffer.write(encode(answer.envelope) + b"\n")
    sys.stdout.flush()
    return answer.exit_status


def show(answer: "Answer") -> int:
    reply = answer.envelope
    must = [
        f"Must honour {o.ref}: {one_line(o.title)}" for o in reply.advisory.reconciliations.must if o.kind != "loop"
    ]
    remarks, onward = must + notes(reply.advisory.notes), steps(reply.allowed_next_ops)
    if answer.is_data:
        sys.stdout.buffer.write((answer.text and answer.text + "\n").encode())
        sys.stdout.flush()
        write(sys.stderr, remarks)
        return 0
    if reply.success:
        write(sys.stdout, [answer.text, *remarks, *onward])
        return 0
    if gates := getattr(reply.result, "gates", None):
        from decapod_git.subsystems.proof.proving import table

        write(sys.stdout, [table(gates)])
    problem = [f"Error: {reply.error.message}"] if reply.error else []
    if lock := reply.interlock:
        problem = refusal(lock.code, lock.message, reply.blocked_by[0].resolve_hint, lock.evidence.get("log_tail"))
    write(sys.stderr, [*remarks, *problem, *onward])
    return answer.exit_status
