"""Making the commit that the trunk would move to. No branch or worktree is touched."""

from decapod_git.commands.landing import clashes
from decapod_git.commands.landing.work import Work, steps_to_update, with_a_message
from decapod_git.errors import Refusal
from decapod_git.git import history
from decapod_git.git.repo import Repo
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.setup import commit_messages
from decapod_git.text import one_line, some

_HINT = "Merge the trunk into the branch, resolve the conflicts, commit, and prove it again."


def _merge(repo: Repo, ours: str, theirs: str) -> history.Merge:
    if history.merge_base(repo, ours, theirs) is None:
        return history.Merge("", ["(no commit in common)"])
    return history.merge(repo, ours, theirs)


def _conflict(caller: Caller, work: Work, what: str, files: list[str], hint: str) -> Refusal:
    steps = steps_to_update(caller, work)
    message = f"{what}: {some(files)}."
    return Refusal("merge_conflict", message, hint, steps, evidence={"files": files})


def _commit(repo: Repo, work: Work, tree: str, parents: list[str], subject: str) -> str:
    """`git commit-tree` runs no hook, so the project's commit-msg hook is asked here."""
    wording = commit_messages.for_merge(repo, subject, parents[0], parents[1], work.message)
    if wording.objection is not None:
        raise Refusal(
            "verification_required",
            f"The commit-msg hook refuses the merge's message, "
            f"`{one_line(wording.message)}`:\n{wording.objection}",
            "Give a message that it takes. Nothing was moved.",
            [with_a_message(work)],
            kind="validation_failed",
        )
    return history.make_commit(repo, tree, parents, wording.edited, work.author)


def _trunk_as_one(caller: Caller, work: Work) -> str:
    """The trunk's tip; or, if the local and the remote one have diverged, their merge."""
    repo = caller.clone.repo
    trunk = caller.clone.trunk
    tips = trunk.newest_tips
    if len(tips) == 1:
        return tips[0]
    merge = _merge(repo, *tips)
    if merge.conflicts:
        what = f"The local and the remote {trunk.name} do not merge"
        raise _conflict(caller, work, what, merge.conflicts, _HINT)
    return _commit(repo, work, merge.tree, tips, f"Merge the local {trunk.name}")


def _subject(work: Work) -> str:
    if work.task:
        return f"Land {work.task.id}: {one_line(work.task.title)}"
    return f"Land {one_line(work.name)}"


def with_trunk(caller: Caller, work: Work) -> str:
    repo = caller.clone.repo
    trunk = caller.clone.trunk
    trunk.newest()  # there has to be one
    if all(history.is_ancestor(repo, tip, work.commit) for tip in trunk.newest_tips):
        return work.commit
    tip = _trunk_as_one(caller, work)
    try:
        return onto(caller, work, tip)
    except Refusal as refusal:
        if refusal.code == "merge_conflict":
            clashes.of_a_conflict(caller.clone, work, refusal)
        raise


def onto(caller: Caller, work: Work, tip: str) -> str:
    """`tip` is the trunk's, or that of the changes before this one in a batch."""
    repo = caller.clone.repo
    trunk = caller.clone.trunk
    if history.is_ancestor(repo, tip, work.commit):
        return work.commit
    if history.is_ancestor(repo, work.commit, tip):
        return tip
    merge = _merge(repo, tip, work.commit)
    if merge.conflicts:
        hint = _HINT
        if work.task and trunk.rules.policy.land == "pr":
            hint += (
                " If its pull request was amended and merged, name that commit with --merged-as."
            )
        what = f"{work.name} does not merge with {trunk.name}"
        raise _conflict(caller, work, what, merge.conflicts, hint)
    return _commit(repo, work, merge.tree, [tip, work.commit], _subject(work))
