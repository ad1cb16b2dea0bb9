"""`workspace update` where a task's own commits follow what they are built on.

That is the base of a stacked task, or a branch that a reviewer has rewritten.
"""

from typing import NamedTuple

import msgspec

from decapod_git.errors import Refusal, Step
from decapod_git.git import checkouts, history, rebasing, workfiles
from decapod_git.git.process import GitError
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import commit_messages, silenced
from decapod_git.subsystems.todo import stacks
from decapod_git.subsystems.todo.model import StackedOn, Task
from decapod_git.subsystems.workspace import stacking
from decapod_git.text import some

# The label of a replay that leaves the task on whatever it is stacked on.
_FOLLOWING = b"following"


class Moved(NamedTuple):
    task: Task
    text: str


def _trunk_tip(clone: Clone, task: Task) -> str:
    """If the local and the remote trunk have diverged, the one on which the base has landed."""
    landings = [base.landed_commit for _, base in stacks.bases_of(clone.ledger, task)]
    for landing in filter(None, landings):
        for tip in clone.trunk.tips_to_build_on:
            if history.is_ancestor(clone.repo, landing, tip):
                return tip
    return clone.trunk.newest()


def _with_trunk(session: Session, footing: StackedOn, head: str, message: str | None) -> str:
    """The base's commit; or its merge with the trunk, if that has moved on and they merge."""
    repo = session.repo
    tip = session.trunk.newest()
    if history.is_ancestor(repo, tip, footing.commit):
        return footing.commit
    start = stacks.own_start(session.clone, footing, head)
    if start and history.is_ancestor(repo, tip, start):
        return start
    merge = history.merge(repo, footing.commit, tip)
    if merge.conflicts:
        session.notes.add(
            f"{footing.task} conflicts with {session.trunk.name} in {some(merge.conflicts)}, so "
            f"the newest {session.trunk.name} is left out until its holder has updated it."
        )
        return start or footing.commit
    subject = f"Merge {session.trunk.name}"
    wording = commit_messages.for_merge(repo, subject, tip, footing.commit, message)
    return history.make_commit(repo, merge.tree, [footing.commit, tip], wording.edited)


def _conflicted(task: Task, names: list[str]) -> Refusal:
    stuck = {"id": task.id, "reason": "Cannot resolve a merge conflict."}
    steps = [
        Step("workspace.status", "See the files."),
        Step("workspace.commit", "Once they are resolved: replay the rest."),
        Step("todo.escalate", "Ask a person.", stuck),
    ]
    return Refusal(
        "merge_conflict",
        f"Replaying the commits of {task.id} met conflicts in {some(names)}.",
        "Resolve the conflict markers in those files, then commit. "
        "`git rebase --abort` puts the branch back as it was.",
        steps,
        evidence={"files": names},
    )


def _recorded(session: Session, task: Task, footing: StackedOn | None) -> Task:
    if task.stacked_on != footing:
        task = stacking.record(session.clone, task, footing)
        session.home.push()
    return task


def _name(session: Session, footing: StackedOn | None) -> str:
    if footing:
        return f"{footing.task} at {footing.commit[:12]}"
    return session.trunk.name


def _require_room(session: Session, onto: str, others: list[str]) -> None:
    if name := rebasing.in_the_way(session.repo, onto, others):
        raise Refusal(
            "dirty_workspace",
            f"Replaying the commits would overwrite the untracked or ignored file {name}.",
            "Move it out of the way and try again. Nothing was changed.",
            [Step("workspace.status", "See what is uncommitted.")],
        )


def carry_over(session: Session, task: Task, *, unstack: bool, message: str | None) -> Moved:
    clone = session.clone
    repo = session.repo
    old = task.stacked_on
    assert old
    stacking.require_no_rebase(repo)
    head = clone.commit("HEAD")
    footing = None if unstack else stacks.footing(clone, task)
    onto = _trunk_tip(clone, task)
    others = [old.commit, *clone.trunk.tips]
    if footing:
        retry = Step("workspace.update", "Once it is published: try again.")
        stacking.require_commit(clone, session.home, footing, retry)
        onto = _with_trunk(session, footing, head, message)
        others.append(footing.commit)
    others = [commit for commit in others if repo.objects.has_commit(commit)]

    own = history.commits(repo, head, [onto, *others])
    if history.is_ancestor(repo, onto, head) and history.commits(repo, head, [onto]) == own:
        task = _recorded(session, task, footing)
        return Moved(task, f"Already up to date with {_name(session, footing)}.")
    _require_room(session, onto, others)
    if conflicts := rebasing.replay(repo, head, onto, others, msgspec.json.encode(footing)):
        raise _conflicted(task, conflicts)
    text = f"Moved the commits of {task.id} onto {_name(session, footing)}."
    return Moved(_recorded(session, task, footing), f"{text} The branch was at {head[:12]}.")


def follow_rewrite(session: Session, task: Task, onto: str, replaced: str) -> None:
    """Go on from a branch that someone has rewritten, with only the commits made after `replaced`.

    A merge would bring back all that they took out.
    """
    repo = session.repo
    stacking.require_no_rebase(repo)
    head = session.clone.commit("HEAD")
    others = [replaced, *session.trunk.tips]
    _require_room(session, onto, others)
    conflicts = rebasing.replay(repo, head, onto, others, _FOLLOWING)
    session.notes.add(
        f"Someone rewrote the remote's {task.branch}, so this branch goes on from their version. "
        f"It was at {head[:12]}."
    )
    if conflicts:
        raise _conflicted(task, conflicts)


def go_on(session: Session, task: Task, label: bytes) -> Moved:
    """Finish a replay that stopped at a conflict."""
    repo = session.repo
    if marked := workfiles.with_conflict_markers(repo.path):
        raise _conflicted(task, marked)
    mark = session.caller.marker
    try:
        checkouts.stage(repo.path, leave=mark.products if mark else [])
        silenced.check_commit(repo)
        conflicts = rebasing.go_on(repo)
    except GitError as error:
        steps = [Step("workspace.commit", "Replay the rest.")]
        message = f"git did not go on with the rebase: {error.stderr}"
        raise Refusal("dirty_workspace", message, "Do as it says, and go on.", steps) from None
    if conflicts:
        raise _conflicted(task, conflicts)
    if label == _FOLLOWING:
        return Moved(task, f"Moved the new commits of {task.id} onto the remote's branch.")
    footing = msgspec.json.decode(label, type=StackedOn | None)
    text = f"Moved the commits of {task.id} onto {_name(session, footing)}."
    return Moved(_recorded(session, task, footing), text)
