"""Finding a task's work in the commits that `land` squashed or rebased it into.

A note only says where to look. The content has to be that of the work.
"""

from collections import defaultdict
from collections.abc import Sequence

from decapod_git.git import history
from decapod_git.subsystems.proof import lookup
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo.model import Task, Work


def landings_in(change: Change) -> dict[str, list[Change]]:
    """Task -> the parts of the change that are noted as its landing, and are no merge."""
    found = defaultdict(list)
    for commit in sorted(change.arriving):
        proven = lookup.proven_commit(change.ledger, commit)
        if proven is None or not proven.landed or not proven.bases:
            continue
        if len(change.repo.objects.commit(commit).parents) == 1:
            for task_id in proven.tasks:
                found[task_id].append(Change(change.clone, commit, proven.bases[0], change.rules))
    return found


def _end_of(work: Work, landing: Change) -> str | None:
    """A server never gets the work's own commit, so there a stand-in is made of the landing."""
    from decapod_git.git import picking

    repo = landing.repo
    base = landing.base
    if base is None or not history.is_ancestor(repo, base, landing.commit):
        return None
    is_here = repo.objects.has_commit(work.commit) and history.merge_base(repo, base, work.commit)
    if is_here and history.merge(repo, base, work.commit) == history.Merge(landing.tree, []):
        return work.commit
    if work.base is None or not repo.objects.has_commit(work.base):
        return None
    picked = picking.pick(repo, repo.tree_of(work.base), base, landing.commit)
    if picked != history.Merge(work.tree, []):
        return None
    return picking.stand_in(repo, work.tree, [work.base])


def ends_of(task: Task, landings: Sequence[Change]) -> list[str]:
    """For each of the landings, a commit that has the task's work as it was verified."""
    ends = [_end_of(work, landing) for landing in landings for work in task.all_work]
    return list(dict.fromkeys(filter(None, ends)))
