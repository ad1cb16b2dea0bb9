"""Operations that prove a commit, or look up whether it is proven. None needs a task."""

from pathlib import Path
from typing import Annotated

from msgspec.structs import replace

from decapod_git.errors import Step
from decapod_git.git import history
from decapod_git.judge import judge, refusals
from decapod_git.subsystems.declare import Base, KeyFile, Reply, Revision, about
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.subsystems.proof import lookup, proving, signing
from decapod_git.subsystems.proof.change import Change, against
from decapod_git.subsystems.proof.model import GateResult, Gates
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import some


def _change(session: Session, rev: str | None, base: str | None) -> Change:
    return against(session, session.commit(rev or "HEAD"), base)


def run(
    session: Session,
    rev: Revision | None = None,
    *,
    base: Base | None = None,
    force: Annotated[bool, about("Run even the gates that have passed on this tree.")] = False,
    sign: KeyFile | None = None,
) -> Reply[Gates]:
    """Run the policy's gates on HEAD, or on another commit, and attest the results."""
    change = _change(session, rev, base)
    if rev is None:
        worktrees.require_committed(session, untracked_too=False)
    checks = change.plan()
    refusals.require_gates(change, checks)
    key = session.path(sign) if sign else None
    if key:
        _vet_key(change, key)
    results = proving.prove(change, checks, force=force, key=key)
    trunk = session.trunk
    adopts = change.commit == trunk.local and not has_policy(
        session.repo, trunk.remote
    )  # that push is not judged
    if not adopts and (waiting := [file.path for file in change.unapproved(change.guarded())]):
        session.note(
            f"It cannot go on a protected branch until a person has approved {some(waiting)}."
        )
    given = {name: value for name, value in (("rev", rev), ("base", base), ("sign", sign)) if value}
    refusals.require_passes(
        change, checks, results, [Step("proof.run", "Run the gates again after a fix.", given)]
    )
    proving.summarise(change, results)
    steps = (
        [Step("sync", "Publish the signed results.")] if key and session.repo.default_remote else []
    )
    text = f"{proving.table(results)}\nProven: {change.commit[:12]}"
    return Reply(
        Gates(results, change.commit, change.tree),
        text,
        [*steps, Step("status", "See what comes next.")],
    )


def _vet_key(change: Change, key: Path) -> None:
    if signing.holder_of(key, change.rules.policy.signers("witness")) is None:
        change.session.note(
            "Warning: the trunk's policy lists no witness with this key, so its signature will not count."
        )
    if exposed := [gate.name for gate in change.policy.required_gates if not gate.image]:
        change.session.note(
            f"Warning: {some(exposed)} has no `image`, so the code under test can read the signing key."
        )


def show(session: Session, rev: Revision | None = None) -> Reply[Gates]:
    """Show what is on record for a commit's tree. Runs nothing."""
    change = _change(session, rev, None)
    task = worktrees.task_here(session) if change.commit == session.repo.commit_of("HEAD") else None
    checks = change.plan(task)
    results = [
        replace(lookup.result(change, check), witnesses=lookup.witnesses(change, check))
        for check in checks
    ]
    proving.advise(change, checks, results)
    results += _other_runs(change, results)
    text = f"Commit {change.commit[:12]}, tree {change.tree[:12]}\n{proving.table(results) or 'There are no gates.'}"
    steps = (
        []
        if proving.all_passed(results[: len(checks)])
        else [Step("proof.run", "Run the gates.", {"rev": change.commit})]
    )
    return Reply(Gates(results, change.commit, change.tree), text, steps)


def _other_runs(change: Change, shown: list[GateResult]) -> list[GateResult]:
    """The newest runs of gates outside the present plan, such as a task's."""
    newest = {}
    for found in lookup.attestations(change.session, change.tree):
        check = lookup.check_of(found.run)
        newest[check.name] = replace(lookup.describe(change, check, found), cached=True)
    return [result for name, result in newest.items() if name not in {one.name for one in shown}]


def check(session: Session, rev: Revision, *, base: Base | None = None) -> Reply[Gates]:
    """Say whether a commit may go on the trunk, from refs alone, as pre-push does. Exits 1 if not."""
    repo, trunk = session.repo, session.trunk
    commit = session.commit(rev)
    onto = session.commit(base) if base else trunk.remote or trunk.local
    rules = trunk.rules_for(onto, base) if onto and base else trunk.rules
    if (
        onto
        and not history.is_ancestor(repo, onto, commit)
        and not history.is_ancestor(repo, commit, onto)
    ):
        session.note(
            f"{commit[:12]} is behind {base or trunk.name}. Merging them makes a tree that nothing has proven."
        )
    results = judge.admit_to_protected(session, commit, onto, rules)
    if not results:
        refusals.require_gates(Change(session, commit, onto, rules), [])
    return Reply(
        Gates(results, commit, repo.tree_of(commit)),
        f"{proving.table(results)}\n{commit[:12]} may go on {trunk.name}.",
    )
