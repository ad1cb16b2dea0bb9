"""`init --ci`: adding the forge's job to the files that `init` writes, and getting it landed."""

import codecs
from typing import NamedTuple

from msgspec import Struct

from decapod_git import files, globs
from decapod_git.commands.setup import adoption
from decapod_git.commands.setup.init_files import Plan
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import workfiles
from decapod_git.git.repo import Repo
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy import ci_services
from decapod_git.subsystems.policy.model import POLICY_FILE, parse
from decapod_git.subsystems.setup import project_files
from decapod_git.subsystems.setup.ci_job import job as jobs
from decapod_git.subsystems.setup.ci_job import settings
from decapod_git.subsystems.sharing import forges
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import some

_BRANCH = "add-decapod-ci"
_CHANGE_OF_JOB = (
    "Neither job can pass on the pull request that replaces the plain one with the signing one. "
    "If the check is required already, an administrator must merge that one."
)
_WITH_THE_FIRST_POLICY = (
    "The job does not pass on the pull request that brings it with the first policy. "
    "Merge that one before you make the check required."
)


class CiJob(Struct):
    """`check` is the forge's name for the job's result. `settings` are for a person to make."""

    forge: str
    file: str
    signs: bool
    check: str
    settings: list[str]

    def text(self) -> str:
        lines = [f"  {number}. {one}" for number, one in enumerate(self.settings, 1)]
        return "\n".join([f"To set up for {self.file}:", *lines])


class Wanted(NamedTuple):
    """`forge` is the one that was named, if any was."""

    forge: str | None

    @property
    def params(self) -> dict[str, object]:
        if self.forge:
            return {"ci": True, "forge": self.forge}
        return {"ci": True}


def require_a_place(caller: Caller, wanted: Wanted, *, commits_here: bool) -> None:
    """Refuse, before any file is written, where the job could not be committed."""
    trunk = caller.clone.trunk
    if trunk.is_adopting:
        return
    if caller.named_agent:
        worktrees.require_own_worktree(caller)
    if commits_here and trunk.protects(caller.branch):
        message = f"{caller.branch} is a protected branch."
        steps = [_commit_on_a_branch(caller.clone, wanted)]
        hint = "Give --branch."
        raise Refusal("workspace_required", message, hint, steps, kind="protected_branch")


def add_to(plan: Plan, clone: Clone, wanted: Wanted, report: Report) -> CiJob:
    repo = clone.repo
    trunk = clone.trunk.name
    if POLICY_FILE not in plan.contents:
        message = f"{trunk} has a policy that this branch lacks. Merge {trunk} first."
        raise BadInput("bad_params", message)
    forge = _forge(repo, wanted)
    job = jobs.for_policy(forge, trunk, parse(plan.contents[POLICY_FILE], POLICY_FILE))
    name = jobs.file_name(forge, repo.path, is_forgejo=_is_forgejo(repo, wanted))
    plan.contents[name] = _content(repo, name, job, report)
    to_set = settings.needed(job, name, _project(repo))
    if forge == "gitlab" and not job.signs:
        to_set[:0] = _include(plan, repo, name)
    _guard(plan, forge, name)
    return CiJob(forge, name, job.signs, settings.CHECKS[forge], to_set)


def _forge(repo: Repo, wanted: Wanted) -> str:
    if wanted.forge == "forgejo":
        return "gitea"
    if forge := wanted.forge or forges.kind_of(repo):
        return forge
    message = "Nothing says which forge this is on. Give --forge github, gitlab, gitea or forgejo."
    raise BadInput("no_forge", message, [Step("init", "Name the forge.", {"ci": True}, ["forge"])])


def _address(repo: Repo) -> forges.Address | None:
    return forges.address_of(forges.url_of(repo, repo.trunk_remote))


def _is_forgejo(repo: Repo, wanted: Wanted) -> bool:
    if wanted.forge:
        return wanted.forge == "forgejo"
    address = _address(repo)
    if address and address.host == "codeberg.org":
        return True
    if repo.config.get(forges.KIND_KEY, "").strip().lower() == "forgejo":
        return True
    # `decapod.forge gitea` serves for both.
    return (repo.path / ".forgejo/workflows").is_dir()


def _project(repo: Repo) -> str:
    address = _address(repo)
    if address is None:
        return "GROUP/PROJECT"
    root = forges.address_of(repo.config.get(forges.URL_KEY.lower(), ""))
    if root and not address.is_ssh:
        return address.path.removeprefix(f"{root.path}/")
    return address.path


def _present(repo: Repo, name: str) -> bytes | None:
    path = repo.path / name
    if any(one.is_symlink() for one in (path, *path.parents[: name.count("/")])):
        raise BadInput("bad_file", f"{name} is behind a link, which a forge does not follow.")
    if path.is_dir() or any(folder.is_file() for folder in path.parents):
        raise BadInput("bad_file", f"{name} cannot be a file: something else is in its way.")
    if not path.exists():
        return None
    return path.read_bytes()


def _plain(content: bytes) -> bytes:
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def _is_as_written(present: bytes, job: jobs.Job) -> bool:
    for forge in settings.CHECKS:
        others = job._replace(forge=forge).for_any_policy()
        if any(_plain(present) == other.text() for other in others):
            return True
    return False


def _content(repo: Repo, name: str, job: jobs.Job, report: Report) -> bytes:
    """Only a file that is as we wrote it, for another policy or forge, is replaced."""
    text = job.text()
    present = _present(repo, name)
    if present is None:
        return text
    if _plain(present) == text:
        return present
    if _is_as_written(present, job):
        if job.signs and b"--sign" not in present:
            report.notes.append(_CHANGE_OF_JOB)
        return text
    copy = repo.private_dir / "ci" / "decapod.yml"
    files.replace_file(copy, text)
    if jobs.MARK not in _plain(present):
        raise BadInput(
            "bad_file",
            f"{name} is a file of yours, so nothing was changed. Rename or remove it, and run "
            f"this again. The job that would go there is at {copy}.",
        )
    report.notes.append(f"{name} differs from the job, and was kept. Compare it with {copy}.")
    if job.signs and b"--sign" not in present:
        report.notes.append(f"Warning: the policy wants a witness, and {name} does not sign.")
    return present


def _include(plan: Plan, repo: Repo, name: str) -> list[str]:
    """Have GitLab's pipeline read the job. Gives what is left for a person to do."""
    pipeline = _present(repo, jobs.GITLAB_PIPELINE)
    if pipeline is None or _plain(pipeline) == jobs.GITLAB_INCLUDE:
        plan.contents[jobs.GITLAB_PIPELINE] = pipeline or jobs.GITLAB_INCLUDE
        return []
    if name.encode() in pipeline:
        return []
    return [
        f"In {jobs.GITLAB_PIPELINE}, add `- local: {name}` under `include:`, and commit that. "
        "The job is in the stage `test` of merge request pipelines. Run your other jobs in those "
        "too, or they will no longer hold a merge back."
    ]


def _guard(plan: Plan, forge: str, name: str) -> None:
    """Have the policy guard the job, and any file that the forge would read in its place."""
    if forge == "gitlab":
        needed = {name: name, jobs.GITLAB_PIPELINE: jobs.GITLAB_PIPELINE}
    elif forge == "gitea":
        needed = {glob.replace("**", "any.yml"): glob for glob in ci_services.WORKFLOW_FOLDERS}
    else:
        needed = {".github/workflows/any.yml": ".github/workflows/**"}
    content = plan.contents[POLICY_FILE]
    guarded = parse(content, POLICY_FILE).guarded
    missing = [glob for path, glob in needed.items() if not globs.matches_any(guarded, path)]
    if missing:
        plan.contents[POLICY_FILE] = project_files.with_guarded(content, guarded, missing)
        plan.choices.append(f"added to `guarded`: {some(missing)}")


def _commit_on_a_branch(clone: Clone, wanted: Wanted) -> Step:
    params = {**wanted.params, "branch": adoption.free_branch(clone, _BRANCH)}
    return Step("init", "Commit the job on a branch.", params)


def steps(
    caller: Caller, wanted: Wanted, job: CiJob, usual: list[Step], report: Report
) -> list[Step]:
    """`init`'s next steps, so that they take the job to the trunk."""
    clone = caller.clone
    repo = clone.repo
    uncommitted = workfiles.uncommitted(repo.path, every_file=True)
    is_committed = job.file not in uncommitted and POLICY_FILE not in uncommitted
    if clone.trunk.is_adopting or adoption.awaits_the_host(clone):  # it goes with the first policy
        if adoption.awaits_the_host(clone):
            report.notes.append(_WITH_THE_FIRST_POLICY)
        usual = [_with_the_job(step, wanted) for step in usual]
        if is_committed or any(step.op == "init" for step in usual):
            return usual
    branch = caller.branch
    if not is_committed and (branch is None or clone.trunk.protects(branch)):
        return [_commit_on_a_branch(clone, wanted)]
    if not is_committed:
        return [Step("init", "Commit the job.", {**wanted.params, "commit": True})]
    if clone.trunk.contains(clone.commit("HEAD")):
        return usual
    task = worktrees.task_here(caller)
    subject = branch or clone.commit("HEAD")
    if task:
        subject = task.id
    report.notes.append(
        f"A CI job is guarded. A person must run `git decapod approve {subject}` before it can "
        "land, and `git decapod sync` so that the job sees that."
    )
    if task:
        return [Step("done", "Have it verified.")]
    return [Step("proof.run", "Run the gates."), Step("land", "Once it is approved: land it.")]


def _with_the_job(step: Step, wanted: Wanted) -> Step:
    if step.op != "init":
        return step
    return step._replace(params={**step.params, **wanted.params})
