"""Printing an outcome, for a person or as JSON."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TextIO

from decapod_git.operations.envelope import Envelope, NextOp, encode
from decapod_git.text import one_line, printable

if TYPE_CHECKING:
    from decapod_git.operations.dispatch import Answer

_MOST_STEPS = 3
_PROGRESS_BAR_UPDATES = 200
_BOLD = "\x1b[1m"
_RED = "\x1b[31m"
_GREEN = "\x1b[32m"
_YELLOW = "\x1b[33m"
_CYAN = "\x1b[36m"
_RESET = "\x1b[0m"
_COLOURS = {
    _RED: r"^(git decapod: )?(Refused \(\w+\):|Error:|FAILED|CONTRADICTED|(failed|timeout|error) )",
    _BOLD: r"^[0-9a-f]{12}  unproven .*",
    _GREEN: r"^(Verified|Landed|Proven:|VERIFIED|(passed|ok) )",
    _YELLOW: r"^(Warning:|Note:|Must honour|STALE|Waiting for .*:$|Unhealthy:$)",
    _CYAN: r"^(Next:|  or:)",
}
_DIFF_COLOURS = {
    _BOLD: r"^(diff --git |--- (a/|\"|/dev/null)|\+\+\+ (b/|\"|/dev/null)).*",
    _CYAN: r"^@@ .*",
    _GREEN: r"^\+.*",
    _RED: r"^-.*",
}


def _takes_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _coloured(text: str, colours: dict[str, str]) -> str:
    for colour, pattern in colours.items():
        text = re.sub(pattern, rf"{colour}\g<0>{_RESET}", text, flags=re.MULTILINE)
    return text


def write(stream: TextIO, lines: Sequence[str]) -> None:
    """Print the lines that are not empty, without anything that a terminal would obey."""
    text = printable("\n".join(line for line in lines if line))
    if not text:
        return
    if _takes_colour(stream):
        text = _coloured(text, _COLOURS)
    stream.buffer.write(text.encode() + b"\n")
    stream.flush()


def _page(text: str) -> None:
    """Show a long text, which may end in a diff, as git would."""
    from decapod_git.git import pager

    text = printable(text)
    if _takes_colour(sys.stdout):
        summary, header, diff = text.partition("\ndiff --git ")
        text = _coloured(summary, _COLOURS) + _coloured(header + diff, _DIFF_COLOURS)
    if not pager.page(text.encode() + b"\n"):
        _write_verbatim(text)


class ProgressLines:
    """Says what is being done, if someone is watching, and not twice in a row."""

    def __init__(self) -> None:
        self._last = ""

    def say(self, text: str) -> None:
        if text != self._last and sys.stderr.isatty():
            write(sys.stderr, [f"{text}…"])
        self._last = text


def track(items: Sequence[Any], label: str) -> Iterator[Any]:
    """Go through the items, with a progress bar if someone is watching."""
    import click

    with click.progressbar(
        items,
        label=label,
        file=sys.stderr,
        hidden=not sys.stderr.isatty(),
        update_min_steps=max(1, len(items) // _PROGRESS_BAR_UPDATES),
    ) as bar:
        yield from bar


def notes(texts: Sequence[str]) -> list[str]:
    lines = []
    for text in texts:
        if text.startswith("Warning"):
            lines.append(text)
        else:
            lines.append(f"Note: {text}")
    return lines


def steps(ops: Sequence[NextOp]) -> list[str]:
    lines: list[str] = []
    for op in ops[:_MOST_STEPS]:
        label = "  or:" if lines else "Next:"
        lines.append(f"{label} {op.command}  # {op.reason}")
    return lines


def refusal(code: str, message: str, hint: str, log_tail: object) -> list[str]:
    lines = [f"  | {line}" for line in str(log_tail or "").splitlines()]
    lines += [f"Refused ({code}): {message}", hint]
    if code == "approval_required" and sys.stderr.isatty():
        lines.append("A person reviews it with `git decapod approve TASK-OR-REV --reason ...`.")
    return lines


def write_json(value: object) -> None:
    sys.stdout.buffer.write(encode(value) + b"\n")
    sys.stdout.flush()


def emit(answer: "Answer") -> int:
    """Print the answer as JSON, and give its exit status."""
    write_json(answer.envelope)
    return answer.exit_status


def show(answer: "Answer") -> int:
    """Print the answer for a person, and give its exit status."""
    envelope = answer.envelope
    remarks = _remarks(envelope)
    if answer.is_paged:  # its text has the warnings that belong above the diff
        remarks = [remark for remark in remarks if remark not in answer.text]
    next_steps = steps(envelope.allowed_next_ops)
    if answer.is_data:
        _write_verbatim(answer.text)
        write(sys.stderr, remarks)
    elif answer.is_paged and sys.stdout.isatty():
        _page(answer.text)
        write(sys.stdout, [*remarks, *next_steps])
    elif envelope.success:
        write(sys.stdout, [answer.text, *remarks, *next_steps])
    else:
        write(sys.stdout, [answer.text])
        _write_gates(envelope.result)
        write(sys.stderr, [*remarks, *_problem(envelope), *next_steps])
    return answer.exit_status


def _remarks(envelope: Envelope) -> list[str]:
    lines = []
    for obligation in envelope.advisory.reconciliations.must:
        if obligation.kind != "loop":
            lines.append(f"Must honour {obligation.ref}: {one_line(obligation.title)}")
    return lines + notes(envelope.advisory.notes)


def _write_verbatim(text: str) -> None:
    if text:
        sys.stdout.buffer.write(text.encode() + b"\n")
        sys.stdout.flush()


def _write_gates(result: object) -> None:
    if gates := getattr(result, "gates", None):
        from decapod_git.subsystems.proof.render import table

        write(sys.stdout, [table(gates)])


def _problem(envelope: Envelope) -> list[str]:
    if interlock := envelope.interlock:
        hint = envelope.blocked_by[0].resolve_hint
        return refusal(interlock.code, interlock.message, hint, interlock.evidence.get("log_tail"))
    if envelope.error:
        return [f"Error: {envelope.error.message}"]
    return []
