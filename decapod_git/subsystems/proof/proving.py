"""Working through a plan: look each check up, run what is missing, and stop at the first failure."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from decapod_git.errors import Fault
from decapod_git.subsystems.proof import lookup
from decapod_git.subsystems.proof.change import Change, Check
from decapod_git.subsystems.proof.model import GateResult, Gates
from decapod_git.subsystems.proof.stream import PROOFS, Summarised, note_path
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import count, one_line


def prove(
    change: Change, checks: Sequence[Check], *, force: bool = False, key: Path | None = None
) -> list[GateResult]:
    results: list[GateResult] = []
    runner = None
    with ExitStack() as stack:
        for check in checks:
            if not all_passed(results):
                results.append(
                    GateResult(
                        check.name, "skipped", kind=check.kind, message="an earlier gate failed"
                    )
                )
            elif check.kind == "fails_first" and not check.overlay:
                message = "the change is only tests, so the code before it is the same and cannot fail first"
                results.append(GateResult(check.name, "failed", kind=check.kind, message=message))
            elif not (force or key) and (known := lookup.result(change, check)).outcome == "passed":
                results.append(known)
            else:
                from decapod_git.subsystems.proof.runner import Runner

                with (
                    change.session.ledger.lock()
                ):  # find out now, not after the run, if nothing can be recorded
                    runner = runner or stack.enter_context(Runner(change, key))
                try:
                    results.append(runner.run(check))
                except Fault as fault:
                    failed = GateResult(check.name, "error", kind=check.kind, message=fault.message)
                    fault.result = Gates([*results, failed], change.commit, change.tree)
                    raise
    advise(change, checks, results)
    return results


def all_passed(results: Sequence[GateResult]) -> bool:
    return all(result.outcome == "passed" for result in results)


def advise(change: Change, checks: Sequence[Check], results: Sequence[GateResult]) -> None:
    """Put the evidence into the envelope, with whatever about it deserves a second look."""
    session = change.session
    session.evidence[:] = [result.attestation for result in results if result.attestation]
    session.proof_outcome = (
        next((r.outcome for r in results if r.outcome != "passed"), "passed") if results else None
    )
    restored = {
        check.gate.name: r.counts
        for check, r in zip(checks, results, strict=True)
        if check.kind == "pinned"
    }
    for check, result in zip(checks, results, strict=True):
        if result.flaky:
            change.flag(f"{check.name} is flaky: it has both passed and failed on this tree.")
        if result.reused:
            session.note(
                f"The proof of {check.name} is reused from tree {(result.tree or '')[:12]}: its inputs are unchanged."
            )
        if check.kind != "plain" or not (now := result.counts):
            continue
        earlier = lookup.on_the_base(change, check)
        before = (earlier.counts if earlier else None) or restored.get(check.gate.name)
        if before and now.tests < before.tests:
            change.flag(
                f"{check.name} has fewer tests than on the trunk: {now.tests}, down from {before.tests}."
            )
        if before and now.skipped > before.skipped:
            change.flag(
                f"{check.name} skips more tests than on the trunk: {now.skipped}, up from {before.skipped}."
            )


def line(result: GateResult) -> str:
    facts = [result.message] if result.message else []
    if result.counts:
        facts.append(
            count(result.counts.tests, "test")
            + f", {result.counts.skipped} skipped" * bool(result.counts.skipped)
        )
    facts += ["reused"] if result.reused else ["cached"] * result.cached
    facts += [f"{result.seconds:.1f} s"] if result.seconds is not None and not result.cached else []
    facts += ["flaky"] * result.flaky + [f"witnessed by {name}" for name in result.witnesses]
    return (
        f"{result.outcome:<8} {one_line(result.name)}"
        + f" ({one_line('; '.join(facts), 400)})" * bool(facts)
    )


def table(results: Sequence[GateResult]) -> str:
    return "\n".join(map(line, results))


def summarise(
    change: Change, results: Sequence[GateResult], task: Task | None = None, *, landed: bool = False
) -> None:
    """Put a note on a commit that has passed, unless it has one that says as much."""
    session = change.session
    known = lookup.proven_commit(session, change.commit)
    same = (
        known
        and change.base in [None, change.commit, *known.bases]
        and (not task or task.id in known.tasks)
    )
    asked = [
        f"Intent: {one_line(name, 300)} {value}"
        for name, value in (task.intent if task else {}).items()
    ]
    noted = (
        (session.ledger.state(PROOFS).stored(note_path(change.commit)) or b"").decode().split("\n")
    )
    if (
        known
        and same
        and known.landed >= landed
        and set(asked) <= set(noted)
        and all(r.cached for r in results)
    ):
        return
    lines = [f"Proven by git decapod: tree {change.tree}"]
    lines += [f"Task: {task.id} {one_line(task.title)}"] if task else []
    lines += [
        f"Gate: {one_line(r.name)} {r.outcome}, attestation {(r.attestation or '')[:12]}"
        for r in results
    ]
    lines += [f"Flag: {one_line(flag, 300)}" for flag in change.flags]
    event = Summarised(
        change.commit,
        "\n".join([*lines, *asked, ""]),
        change.base,
        task.id if task else None,
        landed,
    )
    session.ledger.append(PROOFS, session.actor, event)
