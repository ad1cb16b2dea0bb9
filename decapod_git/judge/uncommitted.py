"""The rules that can be applied to lines before they are in any commit."""

from collections.abc import Sequence

from decapod_git.errors import Step
from decapod_git.judge.findings import Finding
from decapod_git.judge.rules import secrets
from decapod_git.reports import Notes
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.proof.secrets import in_text

_SEE_UNCOMMITTED = Step("workspace.status", "See what is uncommitted.")


def in_staged(clone: Clone, notes: Notes) -> Finding | None:
    head = clone.repo.objects.info("HEAD")
    last_commit = head.oid if head else None
    found = secrets.unmarked(clone.repo, last_commit, None, notes)
    if finding := secrets.finding(found, "the file", [_SEE_UNCOMMITTED]):
        return finding
    if not clone.ledger.has("federation"):
        return None
    from decapod_git.judge.rules import decisions
    from decapod_git.subsystems.federation import rules

    return decisions.finding(rules.in_staged(clone, notes))


def in_planned(clone: Clone, paths: Sequence[str], text: str, notes: Notes) -> Finding | None:
    """`text` is meant to be added to those files."""
    from decapod_git.judge.rules import decisions
    from decapod_git.subsystems.federation import rules
    from decapod_git.subsystems.federation.stores import Store

    where = paths[0] if paths else "the planned lines"
    if finding := secrets.finding(in_text(where, text), "the text", [_SEE_UNCOMMITTED]):
        return finding
    store = Store(clone.ledger)
    applying = rules.in_scope(store, paths, only_rules=True)
    for decision in store.load(list(applying)):
        path = applying[decision.id][0]
        lines = [(path, number, line) for number, line in enumerate(text.encode().splitlines(), 1)]
        if finding := decisions.finding(list(rules.matching(decision, lines, notes))):
            return finding
    return None
