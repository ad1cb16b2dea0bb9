"""The interview at a terminal. Each answer is stored at once, so it can be taken up again."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from decapod_git.errors import BadInput, Refusal
from decapod_git.frontends import commands, output, terminal
from decapod_git.operations import dispatch

if TYPE_CHECKING:
    from decapod_git.subsystems.interview.asking import Asked, Progress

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


class _Keyboard:
    """Once the input has ended, each line is empty, so that what was typed before still counts."""

    has_ended = False

    def line(self, prompt: str) -> str:
        if self.has_ended:
            return ""
        sys.stdout.write(prompt)
        sys.stdout.flush()
        if output.stdout_error():
            raise _PromptLost
        line = sys.stdin.buffer.readline()
        if not line:
            self.has_ended = True
            sys.stdout.write("\n")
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


def _read_answer(keyboard: _Keyboard, question: "Asked") -> str:
    first = keyboard.line("> ")
    while question.is_blocking and not first and not keyboard.has_ended:
        first = keyboard.line("The documents need this one. > ")
    lines = [first]
    while _takes_several_lines(question) and lines[-1]:
        lines.append(keyboard.line("> "))
    return "\n".join(lines).strip()


def _read_rejected(keyboard: _Keyboard) -> list[str]:
    lines = []
    prompt = "What did you turn down? (`OPTION: WHY`, one a line; Enter ends) > "
    while line := keyboard.line(prompt):
        lines.append(line)
        prompt = "> "
    return lines


def _ask(keyboard: _Keyboard, question: "Asked") -> dict[str, object] | None:
    """Put a question, and give the parameters that store its answer. None if the person left."""
    _show(question)
    text = _read_answer(keyboard, question)
    if not text:
        return None if keyboard.has_ended else {"skip": True}
    if question.options:
        by_number = {str(number): option for number, option in enumerate(question.options, 1)}
        chosen = [part.strip() for part in text.split(",")]
        text = ", ".join(by_number.get(part, part) for part in chosen)
    if "ADR" not in question.lands_in or not sys.stdin.isatty():
        return {"value": text}
    reason = keyboard.line("Why? (for the ADR; Enter skips) > ")
    return {"value": text, "reason": reason, "rejected": _read_rejected(keyboard) or None}


def _interview(progress: "Progress", common: dict[str, Any]) -> int:
    """Ask until no question is left. A bad answer is asked for again; other failures end it."""
    keyboard = _Keyboard()
    kept = "Your answers are kept."
    while progress.question and not keyboard.has_ended:
        typed = _ask(keyboard, progress.question)
        if typed is None:
            break
        given = {**common, "question_id": progress.question.id, **typed}
        answer = dispatch.call("scaffold.apply_answer", given)
        if answer.envelope.success:
            progress = answer.envelope.result
            continue
        terminal.show(answer)
        if answer.exit_status != BadInput.exit_status:
            return answer.exit_status
        if keyboard.has_ended:
            kept = "Your answers before that one are kept."
    if progress.question:
        terminal.write(sys.stdout, [f"{kept} `git decapod interview` goes on from here."])
    if not progress.can_generate:
        terminal.write(sys.stdout, ["No document is written yet: they need more of your answers."])
        return Refusal.exit_status
    return _generate(common)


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
        return _interview(progress, common)
    except _PromptLost:
        return 0
