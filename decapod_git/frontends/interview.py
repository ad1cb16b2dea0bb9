"""The interview at a terminal. Each answer is stored at once, so it can be taken up again."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from decapod_git.errors import BadInput
from decapod_git.frontends import commands, output, terminal
from decapod_git.operations import dispatch

if TYPE_CHECKING:
    from decapod_git.subsystems.interview.asking import Asked

COMMAND = click.Command(
    "interview",
    commands.SETTINGS,
    params=commands.common_options(),
    help="Answer questions at a terminal, and get a spec, the architecture and ADRs.",
)
_HINTS = {
    "boolean": "yes or no",
    "multi_choice": "one or more, with commas",
    "number": "a number",
}


class _PromptLost(Exception):
    """Nobody can see the questions, so nothing on stdin is an answer to them."""


def _line(prompt: str) -> str:
    sys.stdout.write(prompt)
    sys.stdout.flush()
    if output.stdout_error():
        raise _PromptLost
    line = sys.stdin.buffer.readline()
    if not line:
        raise EOFError
    return line.decode("utf-8-sig", "replace").strip()


def _takes_several_lines(question: "Asked") -> bool:
    return " a line" in question.text


def _hints(question: "Asked") -> list[str]:
    hints = []
    if question.answer_type in _HINTS:
        hints.append(_HINTS[question.answer_type])
    if _takes_several_lines(question):
        hints.append("an empty line ends the list")
    if not question.is_blocking:
        hints.append("Enter leaves it open")
    return hints


def _show(question: "Asked") -> None:
    lines = [f"\n{question.text}", f"  {question.why_it_matters}"]
    lines += [f"  {number}. {option}" for number, option in enumerate(question.options, 1)]
    if question.options:
        lines.append("  or `other: NAME`")
    if hints := "; ".join(_hints(question)):
        lines.append(f"  ({hints})")
    terminal.write(sys.stdout, lines)


def _read_answer(question: "Asked") -> str:
    first = _line("> ")
    while question.is_blocking and not first:
        first = _line("The documents need this one. > ")
    lines = [first]
    while _takes_several_lines(question) and lines[-1]:
        lines.append(_line("> "))
    return "\n".join(lines).strip()


def _read_rejected() -> list[str]:
    lines = []
    prompt = "What did you turn down? (`OPTION: WHY`, one a line; Enter ends) > "
    while line := _line(prompt):
        lines.append(line)
        prompt = "> "
    return lines


def _ask(question: "Asked") -> dict[str, object]:
    """Put a question, and give the parameters that store its answer."""
    _show(question)
    text = _read_answer(question)
    if not text:
        return {"skip": True}
    if question.options:
        by_number = {str(number): option for number, option in enumerate(question.options, 1)}
        chosen = [part.strip() for part in text.split(",")]
        text = ", ".join(by_number.get(part, part) for part in chosen)
    if "ADR" not in question.lands_in or not sys.stdin.isatty():
        return {"value": text}
    reason = _line("Why? (for the ADR; Enter skips) > ")
    return {"value": text, "reason": reason, "rejected": _read_rejected() or None}


def _ask_all(question: "Asked | None", common: dict[str, Any]) -> int:
    """Ask until no question is left. A bad answer is asked for again; other failures end it."""
    while question:
        given = {**common, "question_id": question.id, **_ask(question)}
        answer = dispatch.call("scaffold.apply_answer", given)
        if not answer.envelope.success:
            terminal.show(answer)
            if answer.exit_status != BadInput.exit_status:
                return answer.exit_status
        if answer.envelope.result:
            question = answer.envelope.result.question
    return 0


def _generate(common: dict[str, Any]) -> int:
    """Write the documents, in a workspace of their own if this is no place for them."""
    answer = dispatch.call("scaffold.generate_artifacts", common)
    interlock = answer.envelope.interlock
    if not interlock or interlock.code != "workspace_required":
        return terminal.show(answer)
    ensured = dispatch.call("workspace.ensure", common)
    if not ensured.envelope.success:
        return terminal.show(ensured)
    terminal.write(sys.stdout, [ensured.text])
    in_workspace = {**common, "cwd": ensured.envelope.result.workspace.path}
    return terminal.show(dispatch.call("scaffold.generate_artifacts", in_workspace))


def run(given: Mapping[str, Any]) -> int:
    common = {name: given[name] for name in ("agent", "cwd") if name in given}
    answer = dispatch.call("scaffold.next_question", common)
    progress = answer.envelope.result
    if progress is None:
        return terminal.show(answer)
    sources = [f"From {source}: {key}" for key, source in progress.from_repository.items()]
    terminal.write(sys.stdout, sources)
    try:
        if status := _ask_all(progress.question, common):
            return status
    except _PromptLost:
        return 0
    except EOFError:
        kept = "\nYour answers are kept. `git decapod interview` goes on from here."
        terminal.write(sys.stdout, [kept])
    return _generate(common)
