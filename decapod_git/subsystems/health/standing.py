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
    """`runs` are the failures since the last pass, and that pass: all that belongs to one spell of bad health."""

    claim: SeenClaim
    runs: list[Attestation]


def claims(ledger: Ledger) -> list[Claim]:
    state = ledger.state(HEALTH)
    return [
        claim for name in state.names("claims") if (claim := state.get(f"claims/{name}", Claim))
    ]


def trunk_as_it_is(clone: Clone) -> Change:
    return Change(clone, clone.trunk.newest(), clone.trunk.newest())


def check_for(trunk: Change, claim: Claim) -> Check | None:
    return next(
        (plan.check_for(trunk, gate) for gate in trunk.policy.gate if gate.name == claim.gate), None
    )


def _runs_back_from(trunk: Change, gate: str) -> Iterator[Attestation]:
    """Newest first, as far as the trunk has had a policy."""
    clone, skip, page, seen = trunk.clone, 0, 16, set()
    proofs = clone.ledger.tip(PROOFS)
    while proofs and (commits := history.with_trees(clone.repo, trunk.commit, skip, page)):
        folders = clone.repo.objects.info_many(
            [f"{proofs}:{tree_folder(tree)}" for _, tree in commits]
        )
        for tree in [tree for (_, tree), folder in zip(commits, folders, strict=True) if folder]:
            found = [] if tree in seen else lookup.attestations(clone.ledger, tree)
            yield from (
                one for one in reversed(found) if (one.run.gate, one.run.kind) == (gate, "plain")
            )
            seen.add(tree)
        if len(commits) < page or not has_policy(clone.repo, commits[-1][0]):
            return
        skip, page = skip + page, page * 8


def episode(trunk: Change, claim: Claim) -> Episode:
    check = check_for(trunk, claim)
    present = lookup.on_the_same_content(trunk, check) if check else []
    runs: list[Attestation] = []
    for one in chain(reversed(present), _runs_back_from(trunk, claim.gate)):
        if (
            runs
            and runs[-1].run.outcome == "passed"
            and (one.run.outcome, one.run.tree) != ("passed", runs[-1].run.tree)
        ):
            break
        runs += [one] * (one not in runs)
        if present and runs[0].run.outcome == "passed":
            break
    state: HealthState
    if not runs:
        return Episode(
            SeenClaim(
                **asdict(claim),
                state="ASSERTED",
                reason="its gate has never run on the trunk",
                evidence=None,
            ),
            [],
        )
    run = runs[0].run
    if run.outcome != "passed":
        state, reason = "CONTRADICTED", f"on {run.commit[:12]} its gate {run.reason or run.outcome}"
    elif present:
        state, reason = "VERIFIED", "its gate passed on the trunk's present content"
    else:
        changed = (
            "its inputs or its definition have changed" if check else "the policy no longer has it"
        )
        state, reason = "STALE", f"its gate passed on {run.commit[:12]}, but {changed}"
    evidence = Evidence(runs[0].id, run.outcome, run.commit, run.tree, run.finished_at, run.runner)
    return Episode(SeenClaim(**asdict(claim), state=state, reason=reason, evidence=evidence), runs)


def episodes(clone: Clone) -> list[Episode]:
    found = claims(clone.ledger)
    trunk = trunk_as_it_is(clone) if found else None
    return [episode(trunk, claim) for claim in found if trunk]


def row(claim: SeenClaim) -> str:
    return (
        f"{claim.state:<12}  {claim.id}  {one_line(claim.subject)} ({one_line(claim.reason, 200)})"
    )
