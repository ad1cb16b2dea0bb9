"""Judging a push of several landings one by one, since each was proven against the one before."""

from collections.abc import Iterator

from decapod_git.errors import BadInput
from decapod_git.git import history
from decapod_git.judge.case import Case
from decapod_git.judge.rulebook import RULES
from decapod_git.subsystems.policy.trunk import Rules, rules_at
from decapod_git.subsystems.proof import lookup
from decapod_git.subsystems.proof.change import Change


def _is_landed(whole: Change, commit: str) -> bool:
    proven = lookup.proven_commit(whole.ledger, commit)
    return proven is not None and proven.landed


def _bases_of(whole: Change, tip: str, unvisited: set[str]) -> Iterator[str]:
    """The commits of the push that `tip` was proven against."""
    proven = lookup.proven_commit(whole.ledger, tip)
    if proven is None:
        return
    for base in proven.bases:
        if base == whole.base:
            if tip != whole.commit:  # else it is the whole push, which was refused
                yield base
        # Anyone can prove a commit against its parent, and so let it vouch for its own tests.
        elif base in unvisited and _is_landed(whole, base):
            yield base


def _policies_for(whole: Change, base: str) -> list[Rules]:
    """The one that is being replaced, and any that an earlier landing of the push brought in."""
    if base == whole.base:
        return [whole.rules]
    later = rules_at(whole.repo, base, base[:12])
    if later is None or later.policy == whole.rules.policy:
        return [whole.rules]
    return [whole.rules, later]


def _passes(landing: Case) -> bool:
    try:
        return not any(rule.find(landing) for rule in RULES if rule.per_landing)
    except BadInput:
        return False


def _admitted(case: Case, tip: str, base: str) -> Case | None:
    whole = case.change
    if not history.is_ancestor(whole.repo, base, tip):
        return None
    for rules in _policies_for(whole, base):
        change = Change(whole.clone, tip, base, rules)
        if tip == whole.commit:
            landing = case.about(change)
        else:
            landing = Case(change, case.destination, case.asker)
        if _passes(landing):
            return landing
    return None


def newest_if_all_pass(case: Case) -> Case | None:
    """The last landing, if a chain of landings that each pass leads from the base to it."""
    whole = case.change
    if lookup.proven_commit(whole.ledger, whole.commit) is None:
        return None
    unvisited = set(history.commits(whole.repo, whole.commit, [whole.base])) - {whole.commit}
    frontier = [whole.commit]
    newest = None
    while frontier:
        tip = frontier.pop()
        for base in list(_bases_of(whole, tip, unvisited)):
            landing = _admitted(case, tip, base)
            if landing is None:
                continue
            if newest is None:
                newest = landing
            if base == whole.base:
                return newest
            unvisited.discard(base)
            frontier.append(base)
    return None
