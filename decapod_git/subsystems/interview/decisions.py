"""Keeping one active decision node for each architectural answer."""

from decapod_git.ledger.screening import masked
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.federation import events
from decapod_git.subsystems.federation.model import Node, id_from
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.federation.stream import FEDERATION
from decapod_git.subsystems.interview import values
from decapod_git.subsystems.interview.project_facts import ProjectFacts
from decapod_git.subsystems.interview.questions import QUESTIONS, Question
from decapod_git.subsystems.interview.stream import Answer, Value


def nodes_of(ledger: Ledger, question: Question) -> list[Node]:
    """The nodes that a question's answers became, oldest first."""
    tag = f"interview:{question.id}"
    newest_first = Store(ledger).where("id IN (SELECT id FROM tags WHERE tag = ?)", tag)
    return newest_first[::-1]


def node_for(nodes: list[Node], answer: Answer | None) -> Node | None:
    """The node of an answer. Two clones may each have made one; the first stands for both."""
    if answer is None:
        return None
    for node in nodes:
        if f"event:{answer.event}" in node.sources:
            return node
    return None


def _decision(question: Question, answer: Answer, value: Value, by_agent: bool) -> events.Added:
    return events.Added(
        "decision",
        values.decision_title(question, value),
        f"{question.text} {values.in_words(value)}\n{answer.reason}".strip(),
        confidence="agent_inferred" if by_agent else "human_confirmed",
        tags=["interview", f"interview:{question.id}"],
        sources=[f"event:{answer.event}"],
    )


def _settle(
    transaction: Transaction, caller: Caller, question: Question, answer: Answer | None
) -> None:
    """Add the answer's node if it has none, and retire the question's other nodes."""
    nodes = nodes_of(caller.clone.ledger, question)
    node = node_for(nodes, answer)
    by_agent = caller.is_agent
    current = None
    if node is None and answer and answer.value is not None:
        decision = masked(_decision(question, answer, answer.value, by_agent))
        current = id_from(transaction.emit(decision))
    elif node and node.status == "active":
        current = node.id
    for old in nodes:
        if old.status != "active" or old.id == current:
            continue
        if current:
            transaction.emit(events.Superseded(old.id, current, by_agent, "The answer changed."))
        else:
            reason = "The answer no longer applies."
            transaction.emit(events.StatusSet(old.id, "deprecated", by_agent, reason))


def reconcile(caller: Caller, known: ProjectFacts) -> None:
    """Bring the decision nodes into line with the answers.

    It is safe to repeat, so it also completes what a kill cut short, and settles what two clones
    answered differently.
    """
    decided = [one for one in QUESTIONS.values() if one.decision and one.id in known.history]

    def settle_all(transaction: Transaction) -> None:
        for question in decided:
            _settle(transaction, caller, question, known.answer(question.id))

    if decided:
        caller.clone.ledger.write(FEDERATION, caller.name, settle_all)
