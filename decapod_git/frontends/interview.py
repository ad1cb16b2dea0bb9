"""The interview at a terminal. Each answer is stored as it is given, so it can be left and taken up again."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from decapod_git.frontends import commands, terminal
from decapod_git.operations import dispatch

if TYPE_CHECKING:
    from decapod_git.subsystems.interview.asking import Asked

COMMAND = click.Command(
    "interview",
    commands.SETTINGS,
    params=commands.common_options(),
    help="Answer questions at a terminal, and get a spec, the architecture and ADRs.",
)


def _line(prompt: str) -> str:
    sys.stdout.write(prompt)
    sys.stdout.flush()
    if not (line := sys.stdin.buffer.readline()):
        raise EOFError
    return line.decode("utf-8-sig", "replace").strip()


def _ask(question: "Asked") -> dict[str, object]:
    several = " a line" in question.text
    hint = {
        "boolean": "yes or no",
        "multi_choice": "one or more, with commas",
        "number": "a number",
    }.get(question.answer_type)
    hints = [
        hint,
        "an empty line ends the list" * several,
        "Enter leaves it open" * (not question.is_blocking),
    ]
    lines = [f"\n{question.text}", f"  {question.why_it_matters}"]
    lines += [f"  {number}. {option}" for number, option in enumerate(question.options, 1)]
    lines += ["  or `other: NAME`"] * bool(question.options) + [
        f"  ({'; '.join(filter(None, hints))})"
    ] * any(hints)
    terminal.write(sys.stdout, lines)
    typed = [_line("> ")]
    while question.is_blocking and not typed[0]:
        typed = [_line("The documents need this one. > ")]
    while several and typed[-1]:
        typed.append(_line("> "))
    if not (text := "\n".join(typed).strip()):
        return {"skip": True}
    if question.options:
        by_number = {str(number): option for number, option in enumerate(question.options, 1)}
        text = ", ".join(by_number.get(part.strip(), part.strip()) for part in text.split(","))
    wants_a_reason = "ADR" in question.lands_in and sys.stdin.isatty()
    return {
        "value": text,
        "reason": _line("Why? (for the ADR; Enter skips) > ") if wants_a_reason else "",
    }


def run(given: Mapping[str, Any]) -> int:
    common = {name: given[name] for name in ("agent", "cwd") if name in given}
    answer = dispatch.call("scaffold.next_question", common)
    progress = answer.envelope.result
    if progress is None:
        return terminal.show(answer)
    terminal.write(
        sys.stdout, [f"From {by}: {key}" for key, by in progress.from_repository.items()]
    )
    try:
        while question := progress.question:
            answer = dispatch.call(
                "scaffold.apply_answer", {**common, "question_id": question.id, **_ask(question)}
            )
            if not answer.envelope.success and terminal.show(answer) != 2:
                return answer.exit_status
            progress = answer.envelope.result or progress
    except EOFError:
        terminal.write(
            sys.stdout, ["\nYour answers are kept. `git decapod interview` goes on from here."]
        )
    answer = dispatch.call("scaffold.generate_artifacts", common)
    if answer.envelope.interlock and answer.envelope.interlock.code == "workspace_required":
        ensured = dispatch.call("workspace.ensure", common)
        if not ensured.envelope.success:
            return terminal.show(ensured)
        terminal.write(sys.stdout, [ensured.text])
        answer = dispatch.call(
            "scaffold.generate_artifacts", {**common, "cwd": ensured.envelope.result.workspace.path}
        )
    return terminal.show(answer)
