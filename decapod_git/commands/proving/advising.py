"""Telling a change's author of the decisions that no gate can hold them to."""

from collections.abc import Sequence

from decapod_git.reports import Notes, Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.federation import obligations, rules, stores
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.proof.change import Change

_MOST_PERSONAL = 5


def _stores_in_use(caller: Caller) -> list[Store]:
    return [store for store in stores.visible(caller) if not store.is_empty]


def on_paths(
    caller: Caller, paths: Sequence[str], report: Report, *, planned: bool = False
) -> None:
    found = obligations.on_paths(_stores_in_use(caller), paths, planned=planned)
    report.must += found.must
    report.recommended += found.recommended
    if found.left_out:
        report.notes.append(
            f"{found.left_out} more nodes apply to these paths; "
            "`git decapod federation list` shows them."
        )


def on_change(caller: Caller, notes: Notes, change: Change, report: Report) -> None:
    """What applies to its files, and the author's personal decisions that it breaks."""
    in_use = _stores_in_use(caller)
    if not in_use:
        return
    on_paths(caller, change.paths, report)
    for store in in_use:
        if store.personal and rules.has_rules(store):
            found = rules.breaches(change.repo, store, change.files, notes)
            active = [breach for breach in found if breach.decision.status == "active"]
            for breach in active[:_MOST_PERSONAL]:
                report.notes.append(f"{breach}, a personal decision of yours.")
