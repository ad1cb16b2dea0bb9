"""Keeping one active decision node for each architectural answer."""

from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.federation import events
from decapod_git.subsystems.federation.model import Node, id_from
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.federation.stream import FEDERATION
from decapod_git.subsystems.interview import values
from decapod_git.subsystems.interview.project_facts import ProjectFacts
from decapod_git.subsystems.interview.questions import QUESTIONS, Question
from decapod_git.subsystems.interview.stream import Answer


def nodes_of(ledger: Ledger, question: Question) -> list[Node]:
    """Oldest first."""
    return Store(ledger).where(
        "id IN (SELECT id FROM tags WHERE tag = ?)", f"interview:{question.id}"
    )[::-1]


def node_for(nodes: list[Node], answer: Answer) -> Node | None:
    """Two clones may each have made one; the first stands for both."""
    return next((node for node in nodes if f"event:{answer.event}" in node.sources), None)


def reconcile(caller: Caller, known: ProjectFacts) -> None:
    """Safe to repeat, so it also completes what a kill cut short and settles what two clones answered apart."""

    def settle(transaction: Transaction, question: Question) -> None:
        nodes, answer = nodes_of(caller.clone.ledger, question), known.answer(question.id)
        node = node_for(nodes, answer) if answer else None
        current = node.id if node else None
        if answer and answer.value is not None and node is None:
            added = events.Added(
                "decision",
                values.decision_title(question, answer.value),
                f"{question.text} {values.in_words(answer.value)}\n{answer.reason}".strip(),
                confidence="agent_inferred" if caller.is_agent else "human_confirmed",
                tags=["interview", f"interview:{question.id}"],
                sources=[f"event:{answer.event}"],
            )
            current = id_from(transaction.emit(added))
        elif node and node.status != "active":
            current = None
        for old in (one for one in nodes if one.status == "active" and one.id != current):
            transaction.emit(
                events.Superseded(old.id, current, caller.is_agent, "The answer changed.")
                if current
                else events.StatusSet(
                    old.id, "deprecated", caller.is_agent, "The answer no longer applies."
                )
            )

    decided = [
        question
        for question in QUESTIONS.values()
        if question.decision and question.id in known.history
    ]

    def settle_all(transaction: Transaction) -> None:
        for question in decided:
            settle(transaction, question)

    if decided:
        caller.clone.ledger.write(FEDERATION, caller.name, settle_all)
