"""The doctor operation: whether the gates are live here, and mending what can be mended."""

import shutil
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from decapod_git.commands.landing import trunk_move
from decapod_git.commands.sync import join_if_shared
from decapod_git.errors import DecapodError, Fault, Refusal, Step
from decapod_git.git import registrations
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
from decapod_git.subsystems.workspace import missing, nameless, worktrees
from decapod_git.text import count, some

_INDENT = " " * 7


class Finding(Struct):
    name: str
    ok: bool
    message: str
    mended: list[str] = []
    warnings: list[str] = []


class Diagnosis(Struct):
    gates_live: bool
    checks: list[Finding]


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def _git(session: Session) -> Finding:
    version = session.repo.version
    message = f"version {_dotted(version)}; {_dotted(OLDEST_GIT)} is needed"
    return Finding("git", version >= OLDEST_GIT, message)


def _policy(session: Session) -> Finding:
    trunk = session.trunk
    policy = trunk.policy
    if not trunk.rules.exists:
        is_server = hooks.installed(session.repo) == list(hooks.SERVER)
        return Finding("policy", is_server, "there is none yet")
    if any(gate.witnesses for gate in policy.gate) and not policy.signers("approver"):
        session.notes.add(
            "Warning: the policy has witnesses but no approver, "
            "so a forged approval could replace it."
        )
    session.notes.extend(upgrading.advice(session.repo, trunk.rules))
    source = "the primary checkout, not yet committed"
    if trunk.rules.commit:
        source = f"{trunk.name} at {trunk.rules.commit[:12]}"
    return Finding("policy", True, f"{count(len(policy.gate), 'gate')}, read from {source}")


def _is_set_up_checkout(session: Session) -> bool:
    return session.trunk.rules.exists and session.repo.has_worktree


def _mend_hooks(session: Session) -> list[str]:
    repo = session.repo
    try:
        if hooks.are_installed(repo):
            return hooks.install(repo, session.notes, ())
        if _is_set_up_checkout(session):
            return hooks.install(repo, session.notes, hooks.CLIENT)
    except Fault as fault:
        session.notes.add(f"The hooks could not be mended. {fault.message}")
    return []


def _hooks(session: Session) -> Finding:
    repo = session.repo
    mended = _mend_hooks(session)
    dead = hooks.not_live(repo)
    if not dead:
        return Finding("hooks", True, f"live here: {some(hooks.installed(repo))}", mended)
    message = f"not live here: {some(dead)}"
    if setting := repo.git_or_none("config", "--show-origin", "core.hooksPath"):
        origin, _, value = setting.partition("\t")
        message += f"; core.hooksPath is set by {origin} to {value}"
    return Finding("hooks", False, message, mended)


def _ledger(session: Session) -> Finding:
    ledger = session.ledger
    mended = []
    for ref in ledger.cut_short():
        mended.append(f"brought back what {ref} lost when it was moved by hand")
    if mended or any(ledger.displaced(stream.name) for stream in STREAMS):
        session.home.exchange().recover()
        mended += map(notices.sentence, notices.take_news(session.caller))
    try:
        contract.require_kept(session.clone)
    except Refusal:
        for stream in STREAMS:
            if ledger.exclusively(partial(salvage, ledger, stream)):
                mended.append(f"rebuilt {stream.ref} from its valid events")
    if _is_set_up_checkout(session) and (remote := join_if_shared(session)):
        mended.append(f"joined the ledger on {remote}")
    sharing = "not shared"
    if session.repo.home:
        sharing = f"shared through {session.repo.home}"
    return Finding("ledger", True, f"{count(lookup.total(ledger, '1'), 'task')}, {sharing}", mended)


def _workspaces(session: Session) -> Finding:
    repo = session.repo
    mended = [f"reconnected {path}" for path in registrations.reconnect(repo)]
    mended += trunk_move.mend(repo)
    if broken := [str(path) for path in registrations.disconnected(repo)]:
        message = f"`git worktree repair` could not reconnect {some(broken)}"
        return Finding("workspaces", False, message, mended)
    warnings = [missing.sentence(session.caller, task) for task in missing.tasks(session.clone)]
    warnings += map(nameless.sentence, nameless.stranded_tasks(session.clone))
    message = count(len(worktrees.everywhere(repo)), "linked worktree")
    return Finding("workspaces", True, message, mended, warnings)


def _programs(session: Session) -> Finding:
    policy = session.trunk.rules.policy
    needed = []
    if policy.signer:
        needed.append(["ssh-keygen"])
    if session.repo.has_worktree and any(gate.image for gate in policy.gate):
        needed.append(container.engines(session.repo))
    absent = [" or ".join(names) for names in needed if not any(map(shutil.which, names))]
    if absent:
        return Finding("programs", False, f"not on PATH: {some(absent)}")
    return Finding("programs", True, "all that the policy needs are on PATH")


def _examine(session: Session, check: Callable[[Session], Finding]) -> Finding:
    try:
        return check(session)
    except (DecapodError, OSError) as error:
        return Finding(check.__name__.lstrip("_"), False, str(error))


def _text(diagnosis: Diagnosis) -> str:
    lines = []
    for finding in diagnosis.checks:
        label = "ok" if finding.ok else "FAILED"
        lines.append(f"{label:<7}{finding.name}: {finding.message}")
        lines += [f"{_INDENT}mended: {action}" for action in finding.mended]
        lines += [f"{_INDENT}warning: {warning}" for warning in finding.warnings]
    if diagnosis.gates_live:
        lines.append("The gates are live in this worktree.")
    else:
        lines.append("The gates are not live in this worktree.")
    return "\n".join(lines)


def _step_after_failure(session: Session) -> Step:
    if session.trunk.rules.exists:
        return Step("doctor", "Check again once it is put right.")
    if session.repo.has_worktree:
        return Step("init", "Set this repository up.")
    return Step("init", "Set this repository up.", {"server": True})


def doctor(session: Session) -> Reply[Diagnosis]:
    """Say whether the gates are really live in this worktree, and mend what can be mended."""
    session.repo.close()  # outside a repository, fail here and not once for each check
    checks = (_git, _policy, _hooks, _ledger, _programs, _workspaces)
    findings = {check: _examine(session, check) for check in checks}
    gates_live = findings[_policy].ok and findings[_hooks].ok
    result = Diagnosis(gates_live, list(findings.values()))
    if all(finding.ok for finding in result.checks):
        return Reply(result, _text(result), [Step("status", "See where things stand.")])
    raise Refusal(
        "verification_required",
        _text(result),
        "Put right what failed.",
        [_step_after_failure(session)],
        kind="validation_failed",
        result=result,
    )
