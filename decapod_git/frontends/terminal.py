"""Printing an outcome, for a person or as JSON."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TextIO

from decapod_git.operations.envelope import NextOp, encode
from decapod_git.text import one_line, printable

if TYPE_CHECKING:
    from decapod_git.operations.dispatch import Answer

_MOST_STEPS = 3
_COLOURS = {
    31: r"^(git decapod: )?(Refused \(\w+\):|Error:|FAILED|CONTRADICTED|(failed|timeout|error) )",
    32: r"^(Verified|Landed|Proven:|VERIFIED|(passed|ok) )",
    33: r"^(Warning:|Note:|Must honour|STALE|Waiting for .*:$|Unhealthy:$)",
    36: r"^(Next:|  or:)",
}


def write(stream: TextIO, lines: Sequence[str]) -> None:
    if text := "\n".join(filter(None, lines)):
        text = printable(text)
        if stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
            for code, pattern in _COLOURS.items():
                text = re.sub(f"(?m){pattern}", f"\x1b[{code}m\\g<0>\x1b[0m", text)
        stream.buffer.write(text.encode() + b"\n")
        stream.flush()


def progress(text: str) -> None:
    if sys.stderr.isatty():
        write(sys.stderr, [f"{text}…"])


def track(items: Sequence[Any], label: str) -> Iterator[Any]:
    import click

    steps, hidden = max(1, len(items) // 200), not sys.stderr.isatty()
    with click.progressbar(
        items, label=label, file=sys.stderr, hidden=hidden, update_min_steps=steps
    ) as bar:
        yield from bar


def notes(texts: Sequence[str]) -> list[str]:
    return [text if text.startswith("Warning") else f"Note: {text}" for text in texts]


def steps(ops: Sequence[NextOp]) -> list[str]:
    return [
        f"{'Next:' if number == 0 else '  or:'} {op.command}  # {op.reason}"
        for number, op in enumerate(ops[:_MOST_STEPS])
    ]


def refusal(code: str, message: str, hint: str, log_tail: object) -> list[str]:
    at_a_terminal = code == "approval_required" and sys.stderr.isatty()
    for_people = [
        "A person reviews it with `git decapod approve TASK-OR-REV --reason ...`."
    ] * at_a_terminal
    return [
        *(f"  | {line}" for line in str(log_tail or "").splitlines()),
        f"Refused ({code}): {message}",
        hint,
        *for_people,
    ]


def write_json(value: object) -> None:
    sys.stdout.buffer.write(encode(value) + b"\n")
    sys.stdout.flush()


def emit(answer: "Answer") -> int:
    write_json(answer.envelope)
    return answer.exit_status


def show(answer: "Answer") -> int:
    reply = answer.envelope
    must = [
        f"Must honour {o.ref}: {one_line(o.title)}"
        for o in reply.advisory.reconciliations.must
        if o.kind != "loop"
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
        from decapod_git.subsystems.proof.render import table

        write(sys.stdout, [table(gates)])
    problem = [f"Error: {reply.error.message}"] if reply.error else []
    if lock := reply.interlock:
        problem = refusal(
            lock.code, lock.message, reply.blocked_by[0].resolve_hint, lock.evidence.get("log_tail")
        )
    write(sys.stderr, [*remarks, *problem, *onward])
    return answer.exit_status
