"""Work that a reviewer sent back does not land until it changes, whatever commits it travels in."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from decapod_git.errors import Step
from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo
from decapod_git.judge import carried_work
from decapod_git.judge.case import Case
from decapod_git.judge.findings import Finding
from decapod_git.subsystems.proof import lookup
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo import feedback
from decapod_git.subsystems.todo import lookup as tasks
from decapod_git.subsystems.todo.model import ChangeRequest, Task

# In an approval, this stands where a file's path does.
SENT_BACK = "work that was sent back"


class Unanswered(NamedTuple):
    task: Task
    request: ChangeRequest


def waiver(request: ChangeRequest) -> FileChange:
    """What a person approves to lift the request. No approval from before it can name it."""
    return FileChange(SENT_BACK, None, request.id)


def _differing(repo: Repo, old: str, new: str) -> set[str]:
    return {file.path for file in history.changes(repo, old, new)}


def _has_all_of(repo: Repo, commit: str, other: str) -> bool:
    return history.is_ancestor(repo, other, commit) or history.contains_change(repo, commit, other)


def _merged_onto(base: str, work: Change, request: ChangeRequest) -> str | None:
    """The tree that the request's work makes on that base, if it is here and merges cleanly."""
    repo = work.repo
    if not repo.objects.has_commit(request.commit):
        return None
    # A base that has the commit gets nothing from a merge, even if it has since undone the work.
    if history.merge_base(repo, base, request.commit) in (None, request.commit):
        return None
    # The merge would also bring what the work stood on, such as a task that has been rewritten.
    if request.base and not _has_all_of(repo, base, request.base):
        return None
    merged = history.merge(repo, base, request.commit)
    if merged.conflicts:
        return None
    return merged.tree


def _is_the_same(work: Change, request: ChangeRequest) -> bool:
    """Whether it has the request's tree, or is the request's work on another base."""
    if work.tree == request.tree:
        return True
    if work.base is None or work.base == request.base:
        return False
    merged = _merged_onto(work.base, work, request)
    if merged == work.tree:
        return True
    patch_id = history.patch_ids(work.repo, [(work.commit, work.base)]).get(work.commit)
    if patch_id is None or patch_id != request.patch_id:
        return False
    if merged is None:
        return True
    # A patch id does not show that the same lines were put in another place.
    return _differing(work.repo, merged, work.tree).isdisjoint(work.paths)


def _repeated_by(work: Change, requests: Sequence[ChangeRequest]) -> list[ChangeRequest]:
    if work.is_empty:
        return []
    return [request for request in requests if _is_the_same(work, request)]


def _repeated_at(
    change: Change, task: Task, end: str, requests: Sequence[ChangeRequest]
) -> list[ChangeRequest]:
    """The task may stand on landings that the change carries too, so several bases are tried."""
    bases = [
        carried_work.as_its_own_change(change, task, end).base,
        change.clone.trunk.base_of(end),
    ]
    if task.work and task.work.base and change.repo.objects.has_commit(task.work.base):
        bases.append(history.merge_base(change.repo, end, task.work.base))
    for base in dict.fromkeys(bases):
        if repeated := _repeated_by(Change(change.clone, end, base, change.rules), requests):
            return repeated
    return []


def _between_landings(change: Change) -> Iterator[Change]:
    """The change cut at each landing in it, if it has any before its last commit."""
    tip = change.commit
    for commit in history.commits(change.repo, tip, [change.base], first_parent=True)[1:]:
        proven = lookup.proven_commit(change.ledger, commit)
        if proven and proven.landed:
            yield Change(change.clone, tip, commit, change.rules)
            tip = commit
    if tip != change.commit:
        yield Change(change.clone, tip, change.base, change.rules)


def _is_undone(change: Change, request: ChangeRequest) -> bool:
    """Whether the change leaves all the work's files alone, as after a revert."""
    objects = change.repo.objects
    if not request.base or not all(map(objects.has_commit, (request.base, request.commit))):
        return False
    return _differing(change.repo, request.base, request.commit).isdisjoint(change.paths)


def _is_among_other_work(change: Change, request: ChangeRequest) -> bool:
    """Whether the work's files are just as it left them, as in a cherry-pick or a wider squash."""
    if change.base is None:
        return False
    merged = _merged_onto(change.base, change, request)
    if merged is None:
        return False
    touched = _differing(change.repo, change.base, merged)
    return bool(touched) and touched.isdisjoint(_differing(change.repo, merged, change.tree))


def _carried(change: Change, task: Task, requests: Sequence[ChangeRequest]) -> list[ChangeRequest]:
    """The requests whose work the change brings along, with no later work of the task on top."""
    ends = [end for _, end in carried_work.among(change, [task], squashes=False)]
    repeated = {end: _repeated_at(change, task, end, requests) for end in ends}
    changed = [end for end in ends if not repeated[end]]
    found = []
    for end in ends:
        if not any(history.is_ancestor(change.repo, end, later) for later in changed):
            found += repeated[end]
    if not changed:
        for part in _between_landings(change):
            found += _repeated_by(part, requests)
        # Once it is answered, perhaps by adding a test, those files may rightly be the same.
        if task.changes_requested:
            found += [one for one in requests if _is_among_other_work(change, one)]
    return [request for request in requests if request in found and not _is_undone(change, request)]


def _in_force(change: Change, task: Task) -> list[ChangeRequest]:
    """The requests that no person has lifted, newest first."""
    accepted_patch = None
    if task.state == "verified" and task.work and task.changes_requested is None:
        accepted_patch = task.work.patch_id
    requests = []
    for request in reversed(task.sent_back):
        if change.approvals.cover(waiver(request)):
            continue
        if request.patch_id == accepted_patch:  # `done` had both commits, and saw a difference
            request = replace(request, patch_id=None)
        requests.append(request)
    return requests


def _unanswered_of(case: Case, task: Task) -> list[ChangeRequest]:
    change = case.change
    requests = _in_force(change, task)
    if not requests:
        return []
    if repeated := _repeated_by(change, requests):
        return repeated
    if case.task and case.task.id == task.id and not case.is_merge:
        return _repeated_at(change, task, change.commit, requests)
    return _carried(change, task, requests)


def unanswered(case: Case) -> Iterator[Unanswered]:
    """A closed task counts too, or closing one would be a way round its reviewer."""
    if case.change.is_empty:
        return
    for task in tasks.where(case.change.ledger, "id IN sent_back"):
        for request in _unanswered_of(case, task):
            yield Unanswered(task, request)


def finding_for(task: Task, request: ChangeRequest, asker: str) -> Finding:
    steps = [Step("todo.show", "Read what is asked.", {"id": task.id})]
    if task.holder == asker:
        hint = "Make the change that is asked for, commit it, and run `git decapod done`."
        why = "If you disagree: ask a person."
        steps.append(Step("todo.escalate", why, {"id": task.id}, ["reason"]))
    elif task.holder:
        hint = "Its holder has to change it and run `git decapod done`. Until then, leave it out."
    else:
        hint = "Leave that work out, or take the task and make the change that is asked for."
        if task.state == "closed":
            steps.append(Step("todo.reopen", "Reopen it, to change it.", {"id": task.id}))
        else:
            steps.append(Step("start", "Take it, to change it.", {"id": task.id}))
    return Finding(
        "changes_requested",
        f"{feedback.on_work(task, request)}\nThis is still the work that was sent back.",
        hint,
        steps,
        evidence={
            "task": task.id,
            "by": request.by,
            "reason": request.reason,
            "tree": request.tree,
        },
    )


def unchanged_work(case: Case) -> Finding | None:
    for task, request in unanswered(case):
        return finding_for(task, request, case.asker)._replace(result=case.gates([]))
    return None
