"""Operations that ask the questions and take the answers."""

import shutil
from typing import Annotated, Any

from msgspec import Struct

from decapod_git.errors import BadInput, Step
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.interview import decisions, values
from decapod_git.subsystems.interview.project_facts import ProjectFacts
from decapod_git.subsystems.interview.questions import QUESTIONS, AnswerType, Question
from decapod_git.subsystems.interview.stream import INTERVIEW, Answered, Value
from decapod_git.subsystems.proof import secrets
from decapod_git.subsystems.session import Session
from decapod_git.text import one_line, suggestion


class Asked(Struct):
    id: str
    text: str
    answer_type: AnswerType
    options: list[str]
    is_blocking: bool
    why_it_matters: str
    lands_in: str


class Progress(Struct):
    """`complete` means that nothing is left to ask. `from_repository` names the file that shows each such answer."""

    question: Asked | None
    complete: bool
    can_generate: bool
    remaining: int
    answers: dict[str, Value]
    from_repository: dict[str, str]


class Applied(Progress):
    node: str | None


def answer_step(question: Question) -> Step:
    return Step(
        "scaffold.apply_answer",
        f"Ask the person: {question.text}",
        {"question_id": question.id},
        ["value"],
    )


def _progress(known: ProjectFacts) -> Reply[Progress]:
    waiting = known.to_ask
    can_generate = not any(question.blocking for question in waiting)
    steps = [Step("scaffold.generate_artifacts", "Write the documents.")] * can_generate
    asked, text = None, "The interview is complete."
    for one in waiting[:1]:
        lands_in = f"docs/{one.lands_in}" + ", an ADR and a decision node" * bool(one.decision)
        asked = Asked(
            one.id, one.text, one.answer_type, list(one.options), one.blocking, one.why, lands_in
        )
        options = f"  Options: {', '.join(one.options)}; or `other: NAME`.\n" * bool(one.options)
        kind = f"{one.id}: {one.answer_type}{', blocking' * one.blocking}"
        text = f"{one.text}  ({kind})\n{options}  Why: {one.why}\n  Lands in {lands_in}."
        steps.insert(0, answer_step(one))
    shown = {key: one.by for key, one in known.shown.items()}
    return Reply(
        Progress(asked, not waiting, can_generate, len(waiting), known.values, shown), text, steps
    )


def next_question(session: Session) -> Reply[Progress]:
    """Give the next question to put to the person, with why it matters and where its answer lands."""
    return _progress(ProjectFacts(session))


def apply_answer(
    session: Session,
    question_id: Annotated[str, about("The question. Any may be answered again.", most=100)],
    value: Annotated[
        Any, about("The person's answer. A choice that is not offered is `other: NAME`.")
    ] = None,
    *,
    reason: Annotated[
        str, about("Why they chose it, for the documents and the ADR.", most=20_000)
    ] = "",
    skip: Annotated[bool, about("Leave a question that does not block open.")] = False,
) -> Reply[Applied]:
    """Check and store an answer. An architectural one becomes a decision, which supersedes the one before."""
    question, known = (
        QUESTIONS.get(question_id.strip().lower().replace("-", "_")),
        ProjectFacts(session),
    )
    if question is None:
        message = f"There is no question `{one_line(question_id)}`.{suggestion(question_id, list(QUESTIONS))}"
        raise BadInput(
            "unknown_id", message, [Step("scaffold.next_question", "Get the next question.")]
        )
    if earlier := known.rules_out(question):
        message = f"`{question.id}` does not apply, since `{earlier}` is {values.in_words(known.values[earlier])}."
        raise BadInput("not_applicable", message)
    if skip == (value is not None) or (skip and question.blocking):
        choice = "it is blocking, and cannot be skipped" if question.blocking else "or else `skip`"
        raise BadInput("bad_answer", f"`{question.id}` needs a `value`; {choice}.")
    if kind := secrets.kind_in(f"{value} {reason}"):
        raise BadInput(
            "bad_answer", f"That holds what looks like a secret ({kind}), and answers are shared."
        )
    checked, last = (
        None if skip else values.checked(question, value),
        known.history.get(question.id, [None])[-1],
    )
    node = (
        last and decisions.node_for(decisions.nodes_of(session.ledger, question), last)
        if question.decision
        else None
    )
    is_new = last is None or last.value != checked or reason.strip() not in ("", last.reason)
    if is_new or (node and node.status != "active"):
        event = Answered(question.id, checked, reason.strip(), last.event if last else None)
        session.ledger.append(INTERVIEW, session.actor, event)
        known = ProjectFacts(session)
    decisions.reconcile(session.caller, known)
    answer = known.answer(question.id) if question.decision else None
    node = (
        decisions.node_for(decisions.nodes_of(session.ledger, question), answer) if answer else None
    )
    for _, command in values.criteria(checked) if question.id == "acceptance" and checked else ():
        program = next((word for word in command.split() if "=" not in word), "")
        if command and not ("/" in program or program in ("!", "cd") or shutil.which(program)):
            session.notes.add(
                f"Warning: `{one_line(command)}` follows `=>`, so it is a gate, but no such command is here."
            )
    then = _progress(known)
    result = Applied(
        *(getattr(then.result, name) for name in Progress.__struct_fields__), node and node.id
    )  # type: ignore[call-arg]
    recorded = f"{'Left open' if skip else 'Recorded'}: {question.id}" + (
        f", as the decision {node.id}" if node else ""
    )
    return Reply(result, f"{recorded}.\n{then.text}", then.steps)
