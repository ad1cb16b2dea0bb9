"""The doctor operation: whether the gates are live here, and mending what can be mended."""

import shutil
from collections.abc import Callable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from decapod_git.commands.landing import trunk_move
from decapod_git.commands.setup.checks import (
    agents,
    checkouts,
    ci,
    commits,
    layout,
    other_worktrees,
    projects,
    python,
    remotes,
)
from decapod_git.commands.setup.checks.advised import Advised
from decapod_git.commands.setup.checks.finding import Finding
from decapod_git.commands.sync import join_if_shared
from decapod_git.errors import DecapodError, Fault, Refusal, Step
from decapod_git.git import registrations
from decapod_git.git.repo import OLDEST_GIT, Repo
from decapod_git.ledger.repair import salvage
from decapod_git.reports import Notes
from decapod_git.subsystems.agents import guarding
from decapod_git.subsystems.audit import contract
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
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
# The other checks get a line only when they have something to say.
_ALWAYS_SHOWN = ("git", "trunk", "policy", "hooks", "ledger", "programs", "workspaces")


class Diagnosis(Struct):
    gates_live: bool
    checks: list[Finding]


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def _git(repo: Repo) -> Finding:
    version = repo.version
    message = f"version {_dotted(version)}; {_dotted(OLDEST_GIT)} is needed"
    return Finding("git", version >= OLDEST_GIT, message)


def _policy(clone: Clone, notes: Notes) -> Finding:
    trunk = clone.trunk
    policy = trunk.policy
    if not trunk.rules.exists:
        is_server = hooks.installed(clone.repo) == list(hooks.SERVER)
        return Finding("policy", is_server, "there is none yet")
    if any(gate.witnesses for gate in policy.gate) and not policy.signers("approver"):
        notes.add(
            "Warning: the policy has witnesses but no approver, "
            "so a forged approval could replace it."
        )
    source = "the primary checkout, not yet committed"
    if trunk.rules.commit:
        source = f"{trunk.name} at {trunk.rules.commit[:12]}"
    return Finding("policy", True, f"{count(len(policy.gate), 'gate')}, read from {source}")


def _is_set_up_checkout(clone: Clone) -> bool:
    return clone.trunk.rules.exists and clone.repo.has_worktree


def _mend_hooks(clone: Clone, notes: Notes) -> list[str]:
    repo = clone.repo
    try:
        if hooks.are_installed(repo):
            return hooks.install(repo, notes, ())
        if _is_set_up_checkout(clone):
            return hooks.install(repo, notes, hooks.CLIENT)
    except Fault as fault:
        notes.add(f"The hooks could not be mended. {fault.message}")
    return []


def _hooks(clone: Clone, notes: Notes) -> Finding:
    repo = clone.repo
    mended = _mend_hooks(clone, notes)
    dead = hooks.not_live(repo)
    if not dead:
        return Finding("hooks", True, f"live here: {some(hooks.installed(repo))}", mended)
    message = f"not live here: {some(dead)}"
    if hooks.are_off_in_this_shell(repo):
        guard = guarding.of_this_shell(repo)
        return Finding("hooks", guard.is_live, f"{message}. {guard.text}", mended)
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
    if _is_set_up_checkout(session.clone) and (remote := join_if_shared(session)):
        mended.append(f"joined the ledger on {remote}")
    sharing = "not shared"
    if session.repo.home:
        sharing = f"shared through {session.repo.home}"
    return Finding("ledger", True, f"{count(lookup.total(ledger, '1'), 'task')}, {sharing}", mended)


def _workspaces(caller: Caller) -> Finding:
    repo = caller.clone.repo
    mended = [f"reconnected {path}" for path in registrations.reconnect(repo)]
    mended += trunk_move.mend(repo)
    if broken := [str(path) for path in registrations.disconnected(repo)]:
        message = f"`git worktree repair` could not reconnect {some(broken)}"
        return Finding("workspaces", False, message, mended)
    warnings = [missing.sentence(caller, task) for task in missing.tasks(caller.clone)]
    warnings += map(nameless.sentence, nameless.stranded_tasks(caller.clone))
    message = count(len(worktrees.everywhere(repo)), "linked worktree")
    return Finding("workspaces", True, message, mended, warnings)


def _programs(clone: Clone) -> Finding:
    policy = clone.trunk.rules.policy
    needed = []
    if policy.signer:
        needed.append(["ssh-keygen"])
    if clone.repo.has_worktree and any(gate.image for gate in policy.gate):
        needed.append(container.engines(clone.repo))
    absent = [" or ".join(names) for names in needed if not any(map(shutil.which, names))]
    if absent:
        return Finding("programs", False, f"not on PATH: {some(absent)}")
    return Finding("programs", True, "all that the policy needs are on PATH")


def _examine(name: str, check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except (DecapodError, OSError) as error:
        return Finding(name, False, str(error))


def _is_quiet(finding: Finding) -> bool:
    if finding.name in _ALWAYS_SHOWN:
        return False
    return finding.ok and not finding.mended and not finding.warnings


def _text(diagnosis: Diagnosis) -> str:
    lines = []
    quiet = [finding for finding in diagnosis.checks if _is_quiet(finding)]
    for finding in diagnosis.checks:
        if finding in quiet:
            continue
        label = "ok" if finding.ok else "FAILED"
        lines.append(f"{label:<7}{finding.name}: {finding.message}")
        lines += [f"{_INDENT}mended: {action}" for action in finding.mended]
        lines += [f"{_INDENT}warning: {warning}" for warning in finding.warnings]
    if quiet:
        lines.append(f"{'ok':<7}also checked: {', '.join(finding.name for finding in quiet)}")
    if diagnosis.gates_live:
        lines.append("The gates are live in this worktree.")
    else:
        lines.append("The gates are not live in this worktree.")
    return "\n".join(lines)


def _step_after_failure(clone: Clone) -> Step:
    if clone.trunk.rules.exists:
        return Step("doctor", "Check again once it is put right.")
    if clone.repo.has_worktree:
        return Step("init", "Set this repository up.")
    return Step("init", "Set this repository up.", {"server": True})


def doctor(session: Session) -> Reply[Diagnosis]:
    """Say whether the gates are really live in this worktree, and mend what can be mended."""
    session.repo.close()  # outside a repository, fail here and not once for each check
    advised = Advised(session.clone)
    checks = {
        "git": partial(_git, session.repo),
        "trunk": partial(remotes.trunk, session),
        "policy": partial(_policy, session.clone, session.notes),
        "hooks": partial(_hooks, session.clone, session.notes),
        "ledger": partial(_ledger, session),
        "sharing": partial(remotes.sharing, session),
        "programs": partial(_programs, session.clone),
        "workspaces": partial(_workspaces, session.caller),
        "worktrees": partial(other_worktrees.check, session.repo, session.notes),
        "layout": partial(layout.check, session.clone),
        "projects": partial(projects.check, session.clone, advised),
        "ci": partial(ci.check, session.clone),
        "python": partial(python.check, session.clone, advised),
        "agents": partial(agents.check, session.repo),
        "history": partial(checkouts.of_history, session.clone),
        "filters": partial(checkouts.of_filters, session.repo),
        "submodules": partial(checkouts.of_submodules, session.repo),
        "commits": partial(commits.check, session.clone),
    }
    findings = {name: _examine(name, check) for name, check in checks.items()}
    if findings["policy"].ok:
        rules = replace(session.trunk.rules, policy=advised.policy)
        session.notes.extend(upgrading.advice(session.repo, rules))
    gates_live = findings["policy"].ok and findings["hooks"].ok
    result = Diagnosis(gates_live, list(findings.values()))
    failed = [finding.name for finding in result.checks if not finding.ok]
    if not failed:
        return Reply(result, _text(result), [Step("status", "See where things stand.")])
    raise Refusal(
        "verification_required",
        f"Something is wrong with: {', '.join(failed)}.\n{_text(result)}",
        "Put right what failed.",
        [_step_after_failure(session.clone)],
        kind="validation_failed",
        result=result,
    )
