"""Working out a claim's state from the runs of its gate on the trunk. No clock takes part."""

from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from decapod_git.git import history
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.health.stream import HEALTH, Claim
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.subsystems.proof import lookup, plan
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.proof.lookup import Attestation
from decapod_git.subsystems.proof.stream import PROOFS, tree_folder
from decapod_git.text import one_line

HealthState = Literal["ASSERTED", "VERIFIED", "STALE", "CONTRADICTED"]
DEGRADED = ("STALE", "CONTRADICTED")
# The run that is looked for is usually recent, so the trunk is read in growing pages of commits.
_FIRST_PAGE = 16
_PAGE_GROWTH = 8


class Evidence(Struct, frozen=True):
    attestation: str
    outcome: str
    commit: str
    tree: str
    finished_at: str
    runner: str


class SeenClaim(Claim, frozen=True):
    state: HealthState
    reason: str
    evidence: Evidence | None


class Episode(NamedTuple):
    """A claim, and the runs of one spell of bad health: the last pass and the failures since."""

    claim: SeenClaim
    runs: list[Attestation]


def claims(ledger: Ledger) -> list[Claim]:
    state = ledger.state(HEALTH)
    stored = [state.get(f"claims/{name}", Claim) for name in state.names("claims")]
    return [claim for claim in stored if claim]


def trunk_as_it_is(clone: Clone) -> Change:
    tip = clone.trunk.newest()
    return Change(clone, tip, tip)


def check_for(trunk: Change, claim: Claim) -> Check | None:
    for gate in trunk.policy.gate:
        if gate.name == claim.gate:
            return plan.check_for(trunk, gate)
    return None


def _proven_trees(trunk: Change) -> Iterator[str]:
    """The trunk's trees that have runs, newest first, as far back as it has had a policy."""
    repo = trunk.repo
    proofs = trunk.clone.ledger.tip(PROOFS)
    if not proofs:
        return
    skip = 0
    page = _FIRST_PAGE
    while commits := history.with_trees(repo, trunk.commit, skip, page):
        trees = [tree for _, tree in commits]
        folders = repo.objects.info_many([f"{proofs}:{tree_folder(tree)}" for tree in trees])
        for tree, folder in zip(trees, folders, strict=True):
            if folder:
                yield tree
        oldest, _ = commits[-1]
        if len(commits) < page or not has_policy(repo, oldest):
            return
        skip += page
        page *= _PAGE_GROWTH


def _runs_back_from(trunk: Change, gate: str) -> Iterator[Attestation]:
    """The gate's runs on the trunk, newest first."""
    seen = set()
    for tree in _proven_trees(trunk):
        if tree in seen:
            continue
        seen.add(tree)
        for one in reversed(lookup.attestations(trunk.clone.ledger, tree)):
            if one.run.gate == gate and one.run.kind == "plain":
                yield one


def _runs_of_episode(trunk: Change, gate: str, present: list[Attestation]) -> list[Attestation]:
    """Newest first, back to the passes on the last tree that passed."""
    runs: list[Attestation] = []
    for one in chain(reversed(present), _runs_back_from(trunk, gate)):
        if runs and runs[-1].run.outcome == "passed":
            is_same_pass = one.run.outcome == "passed" and one.run.tree == runs[-1].run.tree
            if not is_same_pass:
                break
        if one not in runs:
            runs.append(one)
        if present and runs[0].run.outcome == "passed":
            break
    return runs


def _state(newest: Attestation, *, is_present: bool, has_gate: bool) -> tuple[HealthState, str]:
    """The state that the newest run gives a claim, and the reason."""
    run = newest.run
    commit = run.commit[:12]
    if run.outcome != "passed":
        return "CONTRADICTED", f"on {commit} its gate {run.reason or run.outcome}"
    if is_present:
        return "VERIFIED", "its gate passed on the trunk's present content"
    passed = f"its gate passed on {commit}"
    if has_gate:
        return "STALE", f"{passed}, but its inputs or its definition have changed"
    return "STALE", f"{passed}, but the policy no longer has it"


def episode(trunk: Change, claim: Claim) -> Episode:
    check = check_for(trunk, claim)
    present = []
    if check:
        present = lookup.on_the_same_content(trunk, check)
    runs = _runs_of_episode(trunk, claim.gate, present)
    if not runs:
        reason = "its gate has never run on the trunk"
        seen = SeenClaim(**asdict(claim), state="ASSERTED", reason=reason, evidence=None)
        return Episode(seen, [])
    newest = runs[0]
    state, reason = _state(newest, is_present=bool(present), has_gate=check is not None)
    run = newest.run
    evidence = Evidence(newest.id, run.outcome, run.commit, run.tree, run.finished_at, run.runner)
    seen = SeenClaim(**asdict(claim), state=state, reason=reason, evidence=evidence)
    return Episode(seen, runs)


def episodes(clone: Clone) -> list[Episode]:
    found = claims(clone.ledger)
    if not found:
        return []
    trunk = trunk_as_it_is(clone)
    return [episode(trunk, claim) for claim in found]


def row(claim: SeenClaim) -> str:
    reason = one_line(claim.reason, 200)
    return f"{claim.state:<12}  {claim.id}  {one_line(claim.subject)} ({reason})"
