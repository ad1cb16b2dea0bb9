"""Making the commit that the trunk would move to. No branch or worktree is touched."""

from collections.abc import Sequence

from decapod_git.commands.landing import clashes, linear, wording
from decapod_git.commands.landing.copies import Joined
from decapod_git.commands.landing.work import Work, steps_to_update
from decapod_git.errors import Refusal
from decapod_git.git import history, picking
from decapod_git.git.repo import Repo
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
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
    message = wording.of_merge(repo, work, subject, parents)
    return history.make_commit(repo, tree, parents, message, work.author)


def is_linear(clone: Clone) -> bool:
    return clone.trunk.rules.policy.merge != "merge"


def originals(clone: Clone, works: Sequence[Work]) -> list[str]:
    """What a merge would have among its ancestors. The judge has to be told of those."""
    if not is_linear(clone):
        return []
    return [*clone.trunk.newest_tips[1:], *(work.commit for work in works)]


def _merge_past(repo: Repo, tip: str, copied: Sequence[str], commit: str) -> history.Merge:
    """As if `tip` had merged the commits of which it has copies."""
    if copied:
        tip = picking.stand_in(repo, repo.tree_of(tip), [tip, *copied])
    return _merge(repo, tip, commit)


def _merge_with_copies(
    clone: Clone, tip: str, commit: str, copied: Sequence[str]
) -> tuple[history.Merge, list[str]]:
    """The merge, and the commits whose changes it does not bring, since `tip` has copies."""
    repo = clone.repo
    merge = _merge_past(repo, tip, copied, commit)
    part = linear.landed_part(clone, tip, commit)
    if part is None:
        return merge, list(copied)
    rest = _merge_past(repo, tip, [*copied, part], commit)
    if merge.conflicts or part == commit or rest == merge:
        return rest, [*copied, part]
    return merge, list(copied)  # the trunk has undone that part, and a merge brings it back


def _diverged(caller: Caller, work: Work, merge: history.Merge) -> Refusal:
    what = f"The local and the remote {caller.clone.trunk.name} do not merge"
    return _conflict(caller, work, what, merge.conflicts, _HINT)


def _local_on_remote(caller: Caller, work: Work) -> linear.Rebased:
    clone = caller.clone
    remote, local = clone.trunk.newest_tips
    merge, copied = _merge_with_copies(clone, remote, local, [])
    if not merge.conflicts:
        unpushed = work._replace(commit=local, task=None)
        return linear.rebase_trunk(clone.repo, unpushed, merge.tree, remote, copied)
    if all(history.is_ancestor(clone.repo, tip, work.commit) for tip in (remote, local)):
        return linear.Rebased(remote, {})  # the work has settled it, and brings the local commits
    raise _diverged(caller, work, merge)


def _trunk_as_one(caller: Caller, work: Work) -> linear.Rebased:
    """The trunk's tip; or, if the local and the remote one have diverged, the two joined."""
    repo = caller.clone.repo
    trunk = caller.clone.trunk
    tips = trunk.newest_tips
    if len(tips) == 1:
        return linear.Rebased(tips[0], {})
    if is_linear(caller.clone):
        return _local_on_remote(caller, work)
    merge = _merge(repo, *tips)
    if merge.conflicts:
        raise _diverged(caller, work, merge)
    subject = f"Merge the local {trunk.name}"
    return linear.Rebased(_commit(repo, work, merge.tree, tips, subject), {})


def _subject(work: Work) -> str:
    if work.task:
        return f"Land {work.task.id}: {one_line(work.task.title)}"
    return f"Land {one_line(work.name)}"


def with_trunk(caller: Caller, work: Work) -> Joined:
    clone = caller.clone
    trunk = clone.trunk
    newest = trunk.newest()  # there has to be one
    has_all = all(history.is_ancestor(clone.repo, tip, work.commit) for tip in trunk.newest_tips)
    if has_all and not is_linear(clone):
        return Joined(work.commit, newest)
    tip, copies = _trunk_as_one(caller, work)
    try:
        return Joined(onto(caller, work, tip, list(copies)[-1:]), tip, copies)
    except Refusal as refusal:
        if refusal.code == "merge_conflict":
            clashes.of_a_conflict(clone, work, refusal)
        raise


def _require_no_conflict(caller: Caller, work: Work, merge: history.Merge) -> None:
    if not merge.conflicts:
        return
    trunk = caller.clone.trunk
    hint = _HINT
    if work.task and trunk.rules.policy.land == "pr":
        hint += " If its pull request was amended and merged, name that commit with --merged-as."
    what = f"{work.name} does not merge with {trunk.name}"
    raise _conflict(caller, work, what, merge.conflicts, hint)


def _in_line(caller: Caller, work: Work, tip: str, copied: Sequence[str]) -> str:
    clone = caller.clone
    repo = clone.repo
    merge, copied = _merge_with_copies(clone, tip, work.commit, copied)
    _require_no_conflict(caller, work, merge)
    if merge.tree == repo.tree_of(tip):
        return tip
    if clone.trunk.rules.policy.merge == "squash":
        return linear.squash(repo, work, merge.tree, tip, copied)
    return linear.rebase(repo, work, merge.tree, tip, copied)


def onto(caller: Caller, work: Work, tip: str, copied: Sequence[str] = ()) -> str:
    """`tip` is the trunk's, or that of the changes before this one in a batch.

    `copied` are commits that it has in a rebased form.
    """
    repo = caller.clone.repo
    if history.is_ancestor(repo, work.commit, tip):
        return tip
    if is_linear(caller.clone):
        return _in_line(caller, work, tip, copied)
    if history.is_ancestor(repo, tip, work.commit):
        return work.commit
    merge = _merge(repo, tip, work.commit)
    _require_no_conflict(caller, work, merge)
    return _commit(repo, work, merge.tree, [tip, work.commit], _subject(work))


def for_the_branch(caller: Caller, work: Work, merged: str) -> str:
    """A commit with that tree which the work's own branch can move on to."""
    repo = caller.clone.repo
    tip = caller.clone.trunk.newest()
    if history.is_ancestor(repo, work.commit, merged) or caller.clone.trunk.protects(work.branch):
        return merged
    tree = repo.tree_of(merged)
    if tree == repo.tree_of(work.commit) and history.is_ancestor(repo, tip, work.commit):
        return work.commit
    return _commit(repo, work, tree, [work.commit, tip], f"Merge {caller.clone.trunk.name}")
