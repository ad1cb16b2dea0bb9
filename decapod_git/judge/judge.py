"""Whether a commit may go on a branch, from refs alone. The hooks, the server and `proof check` all ask here."""

from collections.abc import Sequence

from msgspec.structs import replace

from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import history
from decapod_git.judge import carried, decisions, refusals
from decapod_git.subsystems.policy.trunk import Rules, rules_at
from decapod_git.subsystems.proof import lookup, proving
from decapod_git.subsystems.proof.change import Change, Check
from decapod_git.subsystems.proof.model import GateResult, Gates
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import intent, landed
from decapod_git.subsystems.todo import lookup as tasks
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import count, one_line

WITNESS_MISSING = "witnesses_needed"


def _prove_it(change: Change) -> list[Step]:
    params = {"rev": change.commit} | (
        {"base": change.base} if change.base and change.base != change.commit else {}
    )
    steps = [Step("proof.run", "Run the gates on that commit.", params)]
    session = change.session
    if session.home or (session.repo.default_remote and not session.ledger.refs):
        steps.append(Step("sync", "Fetch the proofs that were made elsewhere."))
    return steps


def _look_up(change: Change, checks: Sequence[Check]) -> list[GateResult]:
    if not checks:
        change.session.note("The policy has no gate, so no proof was asked for.")
    results = [lookup.result(change, check) for check in checks]
    proving.advise(change, checks, results)
    refusals.require_passes(change, checks, results, _prove_it(change))
    return results


def admit_to_work_branch(change: Change) -> None:
    """Work that waits for an approval or a witness must be able to reach the reviewer and CI."""
    refusals.require_no_secrets(change)
    _look_up(change, change.plain_checks())


def require_task_gates(change: Change, *, even_without_gates: bool = False) -> None:
    if task := carried.unproven_task(change, even_without_gates=even_without_gates):
        steps = [Step("todo.show", "See the task, its gates and its holder.", {"id": task.id})]
        if task.state == "closed":
            steps.insert(
                0, Step("todo.reopen", "Reopen it, so that it can be proven.", {"id": task.id})
            )
        elif task.holder == change.session.actor and task.branch == change.session.branch:
            steps.insert(0, Step("done", "Prove the task.", {"id": task.id}))
        raise Refusal(
            "verification_required",
            f"{change.commit[:12]} carries work of {task.id} ({one_line(task.title, 60)}), "
            "whose gates have not passed on it.",
            "That task has to be finished with `git decapod done` first.",
            steps,
            evidence={"task": task.id, "commit": change.commit},
        )


def require_no_drift(change: Change) -> None:
    session = change.session
    waiting = (
        tasks.where(session, "state = 'verified' AND landed = 0")
        if session.ledger.tip(TODO)
        else []
    )
    for task in waiting:
        drifted = intent.drift(session, task)
        # By any route that would later count as its landing, a rebase included.
        if (
            drifted
            and task.work
            and landed.carrier(change.repo, task.work, change.commit)
            and not landed.still_is(session, task)
        ):
            steps = [Step("todo.show", "See the task and its holder.", {"id": task.id})]
            hint, evidence = (
                "Its holder must read what changed, and prove it again.",
                {"task": task.id, "drift": drifted},
            )
            raise Refusal(
                "verification_required",
                intent.sentence(task, drifted),
                hint,
                steps,
                evidence=evidence,
            )


def require_witnesses(
    change: Change, checks: Sequence[Check], results: Sequence[GateResult]
) -> list[GateResult]:
    """Gives the results with their witnesses named."""
    seen = [
        replace(r, witnesses=lookup.witnesses(change, c)) if c.gate.witnesses else r
        for c, r in zip(checks, results, strict=True)
    ]
    for check, result in zip(checks, seen, strict=True):
        if len(result.witnesses) < (needed := lookup.witnesses_needed(change, check)):
            raise Refusal(
                "verification_required",
                f"The gate {one_line(check.name)} needs {count(needed, 'signature')} on {change.commit[:12]} from "
                f"the witnesses that the trunk's policy lists, and has {len(result.witnesses)}.",
                "Push the commit on a work branch, where a witness can run it, then sync.",
                [
                    Step("sync", "Fetch the witnesses' results."),
                    Step("proof.show", "See them.", {"rev": change.commit}),
                ],
                evidence={
                    "gate": check.name,
                    "commit": change.commit,
                    WITNESS_MISSING: needed,
                    "witnesses": result.witnesses,
                },
                result=Gates(seen, change.commit, change.tree),
            )
    return seen


def _admit_in_one_step(change: Change) -> list[GateResult]:
    refusals.require_approval(change)
    checks = change.plan()
    return require_witnesses(change, checks, _look_up(change, checks))


def admit_to_protected(
    session: Session, commit: str, onto: str | None, rules: Rules
) -> list[GateResult]:
    """`onto` is the tip that `commit` would replace, and `rules` are that tip's."""
    whole = Change(
        session, commit, history.merge_base(session.repo, commit, onto) if onto else None, rules
    )
    refusals.require_no_secrets(whole)
    decisions.require_respected(whole)
    require_task_gates(whole)
    require_no_drift(whole)
    try:
        return _admit_in_one_step(whole)
    except Refusal:
        with session.quietly():
            results = _admit_by_landings(whole)
        if results is not None:
            session.evidence[:] = [result.attestation for result in results if result.attestation]
            session.proof_outcome = "passed"
            return results
        raise


def _admit_by_landings(whole: Change) -> list[GateResult] | None:
    """Several landings may be pushed at once. Each was proven against the one before, so judge them one by one."""
    session = whole.session
    unvisited = set(history.commits(whole.repo, whole.commit, [whole.base])) - {whole.commit}
    frontier, newest = [whole.commit], None
    while frontier:
        tip = frontier.pop()
        proven = lookup.proven_commit(session, tip)
        bases = [
            base
            for base in (proven.bases if proven else ())
            if base in unvisited or base == whole.base
        ]
        # Anyone can prove a commit against its own parent, which would let a change vouch for its own tests.
        bases = [
            b
            for b in bases
            if b == whole.base or ((known := lookup.proven_commit(session, b)) and known.landed)
        ]
        for base in bases:
            if (results := _admit_landing(whole, tip, base)) is None:
                continue
            newest = results if newest is None else newest
            if base == whole.base:
                return newest
            unvisited.discard(base)
            frontier.append(base)
    return None


def _admit_landing(whole: Change, tip: str, base: str) -> list[GateResult] | None:
    """By the policy that is being replaced, or else by one that an earlier landing of the push brought in."""
    if not history.is_ancestor(whole.repo, base, tip):
        return None
    later = rules_at(whole.repo, base, base[:12]) if base != whole.base else None
    for rules in [whole.rules, *([later] if later and later.policy != whole.rules.policy else [])]:
        try:
            return _admit_in_one_step(Change(whole.session, tip, base, rules))
        except (Refusal, BadInput):
            continue
    return None
