"""A local trunk that has diverged from the remote's: seeing that, and offering the way out."""

from pathlib import Path

from decapod_git.errors import Refusal, Step
from decapod_git.git import history
from decapod_git.git.repo import Repo
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.text import some

SET_ASIDE = Step(
    "land",
    "Keep the local trunk's own commits on a branch, and follow the remote's.",
    {"set_aside": True},
)


def unfinished_file(repo: Repo) -> Path:
    """It names the branch of a `land --set-aside` that has yet to return its tasks."""
    return repo.private_dir / "setting-aside"


def has_diverged(clone: Clone) -> bool:
    return len(clone.trunk.newest_tips) > 1


def would_lose_the_policy(clone: Clone) -> bool:
    trunk = clone.trunk
    return has_policy(clone.repo, trunk.local) and not has_policy(clone.repo, trunk.remote)


def conflicts_between(repo: Repo, ours: str, theirs: str) -> list[str]:
    if history.merge_base(repo, ours, theirs) is None:
        return ["(no commit in common)"]
    return history.merge(repo, ours, theirs).conflicts


def conflicts(clone: Clone) -> list[str]:
    """The files in which the local and the remote trunk do not merge."""
    if not has_diverged(clone):
        return []
    return conflicts_between(clone.repo, *clone.trunk.newest_tips)


def ways_out(clone: Clone) -> list[Step]:
    if would_lose_the_policy(clone):
        return []
    return [SET_ASIDE]


def warning(clone: Clone, files: list[str]) -> str:
    return (
        f"Warning: the local and the remote {clone.trunk.name} conflict in {some(files)}, "
        "so nothing can land in this clone."
    )


def offer_way_out(clone: Clone, refusal: Refusal) -> None:
    """Every landing merges both tips first, so the fault may not be that of the refused work."""
    if not has_diverged(clone) or would_lose_the_policy(clone):
        return
    name = clone.trunk.name
    if refusal.code == "merge_conflict" and conflicts(clone):
        refusal.evidence["diverged"] = True
        refusal.steps.insert(0, SET_ASIDE)
        refusal.hint = (
            f"Nothing can land here until that is settled. Set the commits that only the local "
            f"{name} has aside: they are kept on a branch, and their tasks return to their holders."
        )
    elif refusal.code == "verification_required" and "gate" in refusal.evidence:
        reason = f"If it is the local and the remote {name} that fail together: follow the remote."
        refusal.steps.insert(1, SET_ASIDE._replace(reason=reason))
