"""Operations that ask the questions and take the answers."""

from typing import Annotated, Any

from msgspec import Struct
from msgspec.structs import asdict

from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.ledger import screening
from decapod_git.ledger.store import Ledger
from decapod_git.reports import Report
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.interview import decisions, gate_commands, values
from decapod_git.subsystems.interview.project_facts import ProjectFacts
from decapod_git.subsystems.interview.questions import QUESTIONS, AnswerType, Question
from decapod_git.subsystems.interview.stream import INTERVIEW, Answer, Answered, Value
from decapod_git.subsystems.session import Session
from decapod_git.text import one_line, some, suggestion

NEXT_QUESTION = Step("scaffold.next_question", "Get the next question.")


class Asked(Struct):
    id: str
    text: str
    answer_type: AnswerType
    options: list[str]
    is_blocking: bool
    why_it_matters: str
    lands_in: str


class Progress(Struct):
    """`complete` means that nothing is left to ask.

    `from_repository` names the file that shows each such answer.
    """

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


def require_answered(missing: list[Question]) -> None:
    if not missing:
        return
    ids = [question.id for question in missing]
    raise Refusal(
        "decision_required",
        f"Blocking questions are open: {some(ids)}.",
        "Put them to the person, and record the answers.",
        [NEXT_QUESTION, answer_step(missing[0])],
        evidence={"questions": ids},
    )


def _asked(question: Question) -> Asked:
    lands_in = f"docs/{question.lands_in}"
    if question.decision:
        lands_in += ", an ADR and a decision node"
    return Asked(
        id=question.id,
        text=question.text,
        answer_type=question.answer_type,
        options=list(question.options),
        is_blocking=question.blocking,
        why_it_matters=question.why,
        lands_in=lands_in,
    )


def _text_of(asked: Asked) -> str:
    kind = f"{asked.id}: {asked.answer_type}"
    if asked.is_blocking:
        kind += ", blocking"
    lines = [f"{asked.text}  ({kind})"]
    if asked.options:
        lines.append(f"  Options: {', '.join(asked.options)}; or `other: NAME`.")
    lines.append(f"  Why: {asked.why_it_matters}")
    lines.append(f"  Lands in {asked.lands_in}.")
    if QUESTIONS[asked.id].decision:
        lines.append("  For the ADR, ask why (--reason), and what they turned down (--rejected).")
    return "\n".join(lines)


def _progress(known: ProjectFacts) -> Reply[Progress]:
    waiting = known.to_ask
    asked = None
    text = "The interview is complete."
    steps = []
    if waiting:
        asked = _asked(waiting[0])
        text = _text_of(asked)
        steps.append(answer_step(waiting[0]))
    can_generate = not any(question.blocking for question in waiting)
    if can_generate:
        steps.append(Step("scaffold.generate_artifacts", "Write the documents."))
    result = Progress(
        question=asked,
        complete=not waiting,
        can_generate=can_generate,
        remaining=len(waiting),
        answers=known.values,
        from_repository={key: shown.by for key, shown in known.shown.items()},
    )
    return Reply(result, text, steps)


def next_question(session: Session) -> Reply[Progress]:
    """Give the next question to put to the person, with why it matters and where its answer
    lands.
    """
    return _progress(ProjectFacts(session.clone))


def _question_named(given: str, known: ProjectFacts) -> Question:
    """The question with that id, which must be one that applies."""
    question = QUESTIONS.get(given.strip().lower().replace("-", "_"))
    if question is None:
        hint = suggestion(given, list(QUESTIONS))
        message = f"There is no question `{one_line(given)}`.{hint}"
        raise BadInput("unknown_id", message, [NEXT_QUESTION])
    if earlier := known.rules_out(question):
        answer = values.in_words(known.values[earlier])
        message = f"`{question.id}` does not apply, since `{earlier}` is {answer}."
        raise BadInput("not_applicable", message)
    return question


def _value_to_store(question: Question, value: object, reason: str, skip: bool) -> Value | None:
    """The checked answer, or None if the question is skipped."""
    if question.blocking and (skip or value is None):
        message = f"`{question.id}` needs a `value`; it is blocking, and cannot be skipped."
        raise BadInput("bad_answer", message)
    has_value = value is not None
    if has_value == skip:  # both, or neither
        raise BadInput("bad_answer", f"`{question.id}` needs a `value`; or else `skip`.")
    # Asked early, since an error about the value would quote it.
    if found := screening.secrets_in({"value": value, "reason": reason}):
        raise BadInput("bad_answer", f"{screening.explanation(found)} {screening.WAY_ON}")
    if skip:
        return None
    return values.checked(question, value)


def _rejected_to_store(question: Question, value: Value | None, typed: list[str]) -> list[str]:
    """The options that were turned down, as checked lines. A blank one counts as none."""
    lines = [" ".join(line.split()) for line in typed if line.strip()]
    if not lines:
        return []
    if not question.decision or value is None:
        deciding = some([one.id for one in QUESTIONS.values() if one.decision])
        raise BadInput("bad_answer", f"`rejected` goes with an answer to one of {deciding}.")
    if found := screening.secrets_in({"rejected": typed}):
        raise BadInput("bad_answer", f"{screening.explanation(found)} {screening.WAY_ON}")
    for line in lines:
        option = values.rejection(question, line).option
        if values.is_same(option, value):
            raise BadInput("bad_answer", f"{one_line(option)} is both chosen and `rejected`.")
    return lines


def _node_of(ledger: Ledger, question: Question, answer: Answer | None) -> Node | None:
    if not question.decision:
        return None
    return decisions.node_for(decisions.nodes_of(ledger, question), answer)


def _is_news(ledger: Ledger, question: Question, new: Answered, last: Answer | None) -> bool:
    """Whether an answer differs from the last, or brings back a decision that was retired."""
    if last is None or last.value != new.value or new.reason not in ("", last.reason):
        return True
    node = _node_of(ledger, question, last)
    return node is not None and node.status != "active"


def _following(known: ProjectFacts, key: str, value: Value | None, reason: str = "") -> Answered:
    """The event of an answer, which names the one that it replaces."""
    last = known.last_answer(key)
    return Answered(key, value, reason, follows=last.event if last else None)


def _notes_on_commands(clone: Clone, acceptance: Value) -> list[str]:
    notes = []
    for _, command in values.criteria(acceptance):
        if command and not gate_commands.looks_runnable(clone, command):
            notes.append(
                f"Warning: `{one_line(command)}` follows `=>`, so it is a gate, "
                "but no such command is here."
            )
    return notes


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
    rejected: Annotated[
        list[Annotated[str, about("An option and why not.", most=2000)]],
        about(
            "What they weighed and turned down, each as `OPTION: WHY`, for the ADR. "
            "It replaces an earlier list.",
            most=20,
        ),
    ]
    | None = None,
    skip: Annotated[bool, about("Leave a question that does not block open.")] = False,
) -> Reply[Applied]:
    """Check and store an answer.

    An architectural one becomes a decision, which supersedes the one before.
    """
    known = ProjectFacts(session.clone)
    question = _question_named(question_id, known)
    checked = _value_to_store(question, value, reason, skip)
    events = []
    answered = _following(known, question.id, checked, reason.strip())
    if _is_news(session.ledger, question, answered, known.last_answer(question.id)):
        events.append(answered)
    if rejected is not None:
        lines = _rejected_to_store(question, checked, rejected)
        last = known.last_answer(question.rejected_id)
        if lines != (last.value if last else []):
            events.append(_following(known, question.rejected_id, lines))
    if events:
        session.ledger.write(INTERVIEW, session.actor, lambda one: list(map(one.emit, events)))
        known = ProjectFacts(session.clone)
    decisions.reconcile(session.caller, known)

    report = Report()
    if question.id == "acceptance" and checked:
        report.notes += _notes_on_commands(session.clone, checked)
    verb = "Left open" if skip else "Recorded"
    recorded = f"{verb}: {question.id}"
    progress = _progress(known)
    result = Applied(**asdict(progress.result), node=None)
    if node := _node_of(session.ledger, question, known.answer(question.id)):
        result.node = node.id
        recorded += f", as the decision {node.id}"
    return Reply(result, f"{recorded}.\n{progress.text}", progress.steps, report=report)
