"""The init operation."""

import shlex
from typing import Annotated, Literal, NamedTuple

from msgspec import Struct

from decapod_git.commands import guidance
from decapod_git.commands.setup import adoption, forks, init_ci, init_files
from decapod_git.commands.sync import join_if_shared
from decapod_git.errors import BadInput, Fault, Step, reporting
from decapod_git.git import primary_checkout
from decapod_git.git.process import GitError
from decapod_git.git.repo import OLDEST_GIT, Repo
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import MOST_TEXT, Reply, about
from decapod_git.subsystems.policy.model import POLICY_FILE, Gate, gates_from_flags, parse
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import hooks
from decapod_git.subsystems.sharing import refusal
from decapod_git.text import some

_HOOKS_CAN_BE_DISPLACED = (
    "Before git 2.54, an installer such as husky's in `npm install` switches these hooks off. "
    "`start`, `done`, `land` and `doctor` switch them on again."
)
_NO_GATE_YET = (
    "There is no gate yet, so nothing can be verified. "
    f"Use --gate NAME=COMMAND, or edit {POLICY_FILE}."
)
_SEE_STATUS = Step("status", "See where things stand.")


class Initialised(Struct):
    actions: list[str]
    files: list[str] = []
    gates: list[Gate] = []
    commit: str | None = None
    left_out: list[str] = []
    ci: init_ci.CiJob | None = None


class _Commit(NamedTuple):
    """The commit that was asked for."""

    branch: str | None
    message: str | None
    job_params: dict[str, object]


def init(
    session: Session,
    *,
    gate: Annotated[
        list[Annotated[str, about("A gate.", most=10_000)]],
        about("NAME=COMMAND, in place of the detected tests. May be repeated.", most=100),
    ]
    | None = None,
    commit: Annotated[bool, about("Commit the files that init writes, and no others.")] = False,
    branch: Annotated[
        str,
        about("Commit them on this new branch, for a pull request. Implies --commit.", most=200),
    ]
    | None = None,
    message: Annotated[
        str,
        about(
            "The commit's message, if the project needs its own. Implies --commit.", most=MOST_TEXT
        ),
    ]
    | None = None,
    strict: Annotated[
        bool, about("Also refuse any local move of a protected branch to an unproven commit.")
    ] = False,
    server: Annotated[
        bool, about("In the repository that people push to: install the pre-receive barrier.")
    ] = False,
    trunk_remote: Annotated[
        str,
        about("In a fork: the remote that the trunk comes from. It gets no ledger.", most=200),
    ]
    | None = None,
    ci: Annotated[
        bool, about("Also write the forge's CI job, and say which settings make it required.")
    ] = False,
    forge: Annotated[
        Literal["github", "gitlab", "gitea", "forgejo"],
        about("The forge to write the job for, if the remote does not tell. Implies --ci."),
    ]
    | None = None,
) -> Reply[Initialised]:
    """Set this repository up: the policy, the notes for agents, and the hooks.

    Safe to run again.
    """
    repo = session.repo
    if repo.version < OLDEST_GIT:
        oldest = ".".join(map(str, OLDEST_GIT))
        raise Fault("git_too_old", f"This needs git {oldest} or later.")
    job = None
    job_params = {}
    if ci or forge:
        job = init_ci.Wanted(forge)
        job_params = job.params
    wanted = None
    if commit or branch or message:
        wanted = _Commit(branch, message, job_params)
    if server:
        if gate or wanted or strict or trunk_remote or job:
            raise BadInput(
                "bad_params",
                "--server takes no other flag: a server's policy is the one that is pushed to it.",
            )
        actions = hooks.install(repo, session.notes, hooks.SERVER)
        return Reply(Initialised(actions), _text(actions))
    if not repo.has_worktree:
        raise _no_worktree(repo)
    gates = gates_from_flags(gate or [])
    if branch:
        adoption.require_usable(session.caller, branch)
    named = []
    if trunk_remote is not None:
        named = forks.name_trunk_remote(repo, trunk_remote)
    session.home.refresh_trunk()  # the remote says which branch to protect
    if job:
        init_ci.require_a_place(session.caller, job, commits_here=bool(wanted and not branch))
    report = Report()
    with reporting(report):
        result = _set_up(session, gates, report, commit=wanted, strict=strict, job=job)
    result.actions[:0] = named
    if forks.unused_upstream(repo):
        report.notes.append(forks.OFFER)
    report.notes += init_files.overtaken(session.clone)
    report.notes += _off_the_trunk(session.caller)
    if not result.gates:
        report.notes.append(_NO_GATE_YET)
    report.touched = result.files
    steps = _steps(session.clone, result)
    if adoption.awaits_the_host(session.clone) or (branch and session.trunk.remote):
        steps = adoption.with_pull_request(session.clone, steps, report)
    text = _text(result.actions)
    if job and result.ci:
        steps = init_ci.steps(session.caller, job, result.ci, steps, report)
        text += f"\n\n{result.ci.text()}"
    if refusal.USUAL_BRANCH in session.trunk.branches.remote and refusal.branch(repo) is None:
        reason = "Take in the tasks that the remote carries on this branch."
        steps.insert(0, Step("sync", reason, {"branch": refusal.USUAL_BRANCH}))
    return Reply(result, text, steps, report=report)


def _no_worktree(repo: Repo) -> BadInput:
    message = "There is no worktree here. For a bare repository that people push to, use --server."
    if repo.primary is None:
        message += " To work in it, make a worktree with `git worktree add`, and run `init` there."
        return BadInput("no_worktree", message)
    step = Step("init", "Set it up from the primary checkout.", cwd=str(repo.primary))
    return BadInput("no_worktree", message, [step])


def _set_up(
    session: Session,
    gates: list[Gate],
    report: Report,
    *,
    commit: _Commit | None,
    strict: bool,
    job: init_ci.Wanted | None,
) -> Initialised:
    repo = session.repo
    plan = init_files.plan(session.caller, gates, report)
    result = Initialised(plan.choices, left_out=plan.left_out)
    if job:
        result.ci = init_ci.add_to(plan, session.clone, job, report)
    report.notes += plan.left_out
    with session.ledger.lock():  # a read-only .git is found out before any file is written
        init_files.back_up_edited_blocks(repo, plan.contents, report)
        _write(repo, plan.contents, result)
    primary_checkout.remember(repo)
    wanted_hooks = list(hooks.CLIENT)
    if strict:
        wanted_hooks += hooks.STRICT
    try:
        if commit:
            _commit(session.caller, list(plan.contents), commit, result, report)
    finally:
        result.actions += hooks.install(repo, session.notes, wanted_hooks)
    if hooks.can_be_displaced(repo):
        report.notes.append(_HOOKS_CAN_BE_DISPLACED)
    session.clone.reread_trunk()
    if remote := join_if_shared(session):
        result.actions.append(f"joined the ledger on {remote}")
    if plan.contents:
        result.gates = parse(plan.contents[POLICY_FILE], POLICY_FILE).gate
    else:
        result.gates = session.trunk.rules.policy.gate
    return result


def _write(repo: Repo, contents: dict[str, bytes], result: Initialised) -> None:
    for name, content in contents.items():
        if verb := init_files.write(repo.path / name, content):
            result.actions.append(f"{verb} {name}")
            result.files.append(name)


def _commit(
    caller: Caller, names: list[str], wanted: _Commit, result: Initialised, report: Report
) -> None:
    if wanted.branch:
        result.actions += adoption.move_to(caller, wanted.branch)
    try:
        committed = init_files.commit(caller, names, report, wanted.message)
    except GitError as error:
        message = (
            "The files are written and staged, and the hooks installed; "
            f"give a message that suits, or commit the files yourself. {error.message}"
        )
        params = {"commit": True, **wanted.job_params}
        again = Step("init", "Commit with a message of your own.", params, ["message"])
        raise Fault(error.code, message, [again, _SEE_STATUS], result=result) from None
    if committed:
        result.commit = caller.clone.commit("HEAD")
        result.actions.append(f"committed {some(committed)} as {result.commit[:12]}")


def _text(actions: list[str]) -> str:
    if not actions:
        return "Already set up."
    return "\n".join(action[0].upper() + action[1:] for action in actions)


def _adopts_on_the_trunk(clone: Clone, commit: str | None) -> bool:
    """If an earlier commit was tried, the audit would call this one unproven until it is run."""
    if commit is None or commit != clone.trunk.local:
        return False
    return not has_policy(clone.repo, clone.repo.objects.first_parent(commit))


def _steps(clone: Clone, result: Initialised) -> list[Step]:
    steps = []
    is_new = POLICY_FILE in result.files or _adopts_on_the_trunk(clone, result.commit)
    if result.gates and is_new and clone.repo.commit_of("HEAD"):
        if result.commit:
            steps.append(Step("proof.run", "Try the gate."))
        else:
            steps.append(Step("proof.run", "Try the gate before you commit the policy."))
    if guidance.policy_awaits_commit(clone):
        steps.append(Step("init", "Commit the policy.", {"commit": True}))
    else:
        if not adoption.awaits_the_host(clone):
            steps += guidance.push_the_policy(clone)
        steps.append(Step("todo.add", "Add a task.", required=["title"]))
        steps.append(_SEE_STATUS)
    return steps


def _off_the_trunk(caller: Caller) -> list[str]:
    """As on `main`, where the remote's default branch is `develop`."""
    trunk = caller.clone.trunk
    if sentence := trunk.on_lent_policy():
        return [sentence]
    branch = caller.branch
    if branch is None or branch == trunk.name or not trunk.protects(branch):
        return []
    if not guidance.policy_awaits_commit(caller.clone):
        return []
    switch = shlex.join(["git", "switch", trunk.name])
    return [f"This is {branch}, and the policy belongs on {trunk.name}. Run `{switch}` first."]
