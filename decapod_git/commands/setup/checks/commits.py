"""Whether the commits that the tool makes will be taken, by the hooks here and by the host."""

from decapod_git.commands.setup import adoption
from decapod_git.commands.setup.checks.finding import Finding
from decapod_git.git import history
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.subsystems.setup import commit_messages
from decapod_git.text import one_line


def _stray_adoption(clone: Clone) -> list[str]:
    repo = clone.repo
    trunk = clone.trunk
    if not (trunk.local and trunk.remote and has_policy(repo, trunk.local)):
        return []
    if adoption.awaits_the_host(clone):
        return [
            f"The policy is committed on {trunk.name} but not pushed, and new tasks would carry "
            "that commit. Push it; or, for a pull request, run "
            f"`git decapod init --branch {adoption.free_branch(clone)}` on {trunk.name}."
        ]
    base = history.merge_base(repo, trunk.local, trunk.remote)
    if base and has_policy(repo, trunk.remote) and not has_policy(repo, base):
        return [
            f"{trunk.name} adopted the policy in one commit here and in another on the remote. "
            f"Run `git pull --rebase` on {trunk.name}."
        ]
    return []


def check(clone: Clone) -> Finding:
    if not clone.repo.has_worktree:
        return Finding("commits", True, "none are made here")
    warnings = _stray_adoption(clone)
    wording = commit_messages.choose(clone.repo, f"Merge {clone.trunk.name}")
    if wording.objection is not None:
        warnings.append(
            f"The commit-msg hook refuses the tool's own wording ({one_line(wording.objection)}). "
            "Give --message to `init`, `workspace commit`, `workspace update` and `land`."
        )
    subject = wording.message.partition("\n")[0]
    return Finding("commits", True, f"worded as in `{subject}`", warnings=warnings)
