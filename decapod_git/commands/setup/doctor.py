"""The doctor operation: whether the gates are really live here, and mending what can be mended."""

import shutil
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from decapod_git.commands.sync import join_if_shared
from decapod_git.errors import DecapodError, Fault, Refusal, Step
from decapod_git.git import worktrees as git_worktrees
from decapod_git.git.repo import OLDEST_GIT
from decapod_git.ledger.repair import salvage
from decapod_git.subsystems.audit import contract
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.proof import container
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import hooks, upgrading
from decapod_git.subsystems.sharing import notices
from decapod_git.subsystems.streams import STREAMS
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import count, some


class Finding(Struct):
    name: str
    ok: bool
    message: str
    mended: list[str] = []


class Diagnosis(Struct):
    gates_live: bool
    checks: list[Finding]


def _git(session: Session) -> Finding:
    version = session.repo.version
    return Finding(
        "git",
        version >= OLDEST_GIT,
        f"version {'.'.join(map(str, version))}; {'.'.join(map(str, OLDEST_GIT))} is needed",
    )


def _policy(session: Session) -> Finding:
    trunk, policy = session.trunk, session.trunk.policy
    if not trunk.rules.exists:
        is_server = hooks.installed(session.repo) == list(hooks.SERVER)
        return Finding("policy", is_server, "there is none yet")
    if any(gate.witnesses for gate in policy.gate) and not policy.signers("approver"):
        session.notes.add(
            "Warning: the policy has witnesses but no approver, so a forged approval could replace it."
        )
    session.notes.extend(upgrading.advice(session.repo, trunk.rules))
    source = (
        f"{trunk.name} at {trunk.rules.commit[:12]}"
        if trunk.rules.commit
        else "the primary checkout, not yet committed"
    )
    return Finding("policy", True, f"{count(len(policy.gate), 'gate')}, read from {source}")


def _hooks(session: Session) -> Finding:
    repo, mended = session.repo, []
    if hooks.are_installed(repo) or (session.trunk.rules.exists and repo.has_worktree):
        try:
            mended = hooks.install(
                session.repo, session.notes, () if hooks.are_installed(repo) else hooks.CLIENT
            )
        except Fault as fault:
            session.notes.add(f"The hooks could not be mended. {fault.message}")
    if dead := hooks.not_live(repo):
        origin = repo.git_or_none("config", "--show-origin", "core.hooksPath")
        cause = f"; core.hooksPath is set by {' to '.join(origin.split(chr(9)))}" if origin else ""
        return Finding("hooks", False, f"not live here: {some(dead)}{cause}", mended)
    return Finding("hooks", True, f"live here: {some(hooks.installed(repo))}", mended)


def _ledger(session: Session) -> Finding:
    mended = [
        f"brought back what {ref} lost when it was moved by hand"
        for ref in session.ledger.cut_short()
    ]
    if mended or any(session.ledger.displaced(stream.name) for stream in STREAMS):
        session.home.exchange().recover()
        mended += map(notices.sentence, notices.take_news(session.caller))
    try:
        contract.require_kept(session.clone)
    except Refusal:
        rebuilt = [
            one.ref
            for one in STREAMS
            if session.ledger.exclusively(partial(salvage, session.ledger, one))
        ]
        mended += [f"rebuilt {ref} from its valid events" for ref in rebuilt]
    if (
        session.trunk.rules.exists
        and session.repo.has_worktree
        and (remote := join_if_shared(session))
    ):
        mended.append(f"joined the ledger on {remote}")
    folder = session.repo.base / worktrees.FOLDER
    mended += [f"reconnected {path}" for path in git_worktrees.repair(session.repo, folder)]
    sharing = f"shared through {session.repo.home}" if session.repo.home else "not shared"
    return Finding(
        "ledger", True, f"{count(lookup.total(session.ledger, '1'), 'task')}, {sharing}", mended
    )


def _programs(session: Session) -> Finding:
    policy = session.trunk.rules.policy
    has_images = session.repo.has_worktree and any(gate.image for gate in policy.gate)
    needed = [["ssh-keygen"]] * bool(policy.signer) + [container.engines(session.repo)] * has_images
    missing = [" or ".join(names) for names in needed if not any(map(shutil.which, names))]
    return Finding(
        "programs",
        not missing,
        f"not on PATH: {some(missing)}" if missing else "all that the policy needs are on PATH",
    )


def _examine(session: Session, check: Callable[[Session], Finding]) -> Finding:
    try:
        return check(session)
    except (DecapodError, OSError) as error:
        return Finding(check.__name__.lstrip("_"), False, str(error))


def doctor(session: Session) -> Reply[Diagnosis]:
    """Say whether the gates are really live in this worktree, and mend what can be mended."""
    session.repo.close()  # outside a repository, fail here and not once for each check
    checks = {
        check: _examine(session, check) for check in (_git, _policy, _hooks, _ledger, _programs)
    }
    result = Diagnosis(checks[_policy].ok and checks[_hooks].ok, list(checks.values()))
    lines = []
    for finding in result.checks:
        lines += [f"{'ok' if finding.ok else 'FAILED':<7}{finding.name}: {finding.message}"]
        lines += [f"{'':<7}mended: {action}" for action in finding.mended]
    text = "\n".join(
        [*lines, f"The gates are {'' if result.gates_live else 'not '}live in this worktree."]
    )
    if all(finding.ok for finding in result.checks):
        return Reply(result, text, [Step("status", "See where things stand.")])
    step = Step("doctor", "Check again once it is put right.")
    if not session.trunk.rules.exists:
        step = Step(
            "init", "Set this repository up.", {} if session.repo.has_worktree else {"server": True}
        )
    raise Refusal(
        "verification_required",
        text,
        "Put right what failed.",
        [step],
        kind="validation_failed",
        result=result,
    )
