"""Operations that commit in a workspace: its own work, or a merge of the trunk."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from msgspec import Struct

from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import checkouts, filters, history, rebasing, workfiles
from decapod_git.git.process import GitError
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import MOST_TEXT, Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import commit_messages, silenced
from decapod_git.subsystems.todo import claims, landed, stacks
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import published, restacking, worktrees
from decapod_git.subsystems.workspace.operations import steps_in
from decapod_git.text import required, some


class Committed(Struct):
    commit: str
    changed: bool


def commit(
    session: Session,
    *,
    message: Annotated[
        str,
        about(
            "The commit message; by default the task's title, in the project's style.",
            most=MOST_TEXT,
        ),
    ]
    | None = None,
) -> Reply[Committed]:
    """Commit everything in this workspace, as `git add -A && git commit` does. The hooks run."""
    worktrees.require_own_worktree(session.caller)
    repo = session.repo
    task = worktrees.task_here(session.caller)
    if task and (label := rebasing.label(repo)):
        _require_no_plain_text(session.caller)
        return _replayed(session, partial(restacking.go_on, session, task, label))
    if marked := workfiles.with_conflict_markers(repo.path):
        raise _conflicted(marked, task)
    steps = steps_in(session.caller, None, task)[:1]
    if not worktrees.uncommitted_here(session.caller) and not repo.commit_of("MERGE_HEAD"):
        return Reply(Committed(session.clone.commit("HEAD"), False), "Nothing to commit.", steps)
    _require_no_plain_text(session.caller)
    _commit_all(session.caller, _message(session.clone, task, message))
    head = session.clone.commit("HEAD")
    return Reply(Committed(head, True), f"Committed {head[:12]}.", steps)


def _message(clone: Clone, task: Task | None, given: str | None) -> str:
    repo = clone.repo
    if not given and (merged := repo.commit_of("MERGE_HEAD")):
        return _merge_message(clone, merged, None)
    if task and not given:
        return commit_messages.choose(repo, task.title, commit_messages.type_for(task.kind)).message
    given = required(given or "", "--message")
    return commit_messages.choose(repo, given, given=given).message


def _merge_message(clone: Clone, merged: str, given: str | None) -> str:
    subject = f"Merge {merged[:12]}"
    if clone.trunk.contains(merged):
        subject = f"Merge {clone.trunk.name}"
    return commit_messages.for_merge(clone.repo, subject, merged, "HEAD", given).message


def _not_committed(error: GitError) -> Refusal:
    steps = [
        Step("workspace.status", "See what is uncommitted."),
        Step("workspace.commit", "Commit with a message of your own.", required=["message"]),
    ]
    message = f"git did not commit: {error.stderr}"
    return Refusal("dirty_workspace", message, "Do as it says, and commit again.", steps)


def _merge(clone: Clone, tip: str, given: str | None) -> list[str]:
    """Gives the conflicted files."""
    repo = clone.repo
    if history.is_ancestor(repo, tip, "HEAD"):
        return []
    try:
        return checkouts.merge_in(repo.path, tip, _merge_message(clone, tip, given))
    except GitError as error:
        if repo.commit_of("MERGE_HEAD"):  # a hook refused; the merge waits to be committed
            raise _not_committed(error) from None
        raise


def _require_no_plain_text(caller: Caller) -> None:
    repo = caller.clone.repo
    changed = workfiles.uncommitted(repo.path, every_file=True)
    present = [name for name in changed if filters.is_plain_file(repo.path / name)]
    if names := filters.unencryptable(repo, filters.of_files(repo, present)):
        raise Refusal(
            "dirty_workspace",
            f"git-crypt is locked, so {some(names)} would be committed unencrypted.",
            "Run `git-crypt unlock` in the primary checkout, or take those changes out.",
            [Step("doctor", "Once it is unlocked: let the workspaces find the key.")],
            evidence={"files": names},
        )


def _commit_all(caller: Caller, message: str) -> None:
    products = caller.marker.products if caller.marker else []
    repo = caller.clone.repo
    try:
        checkouts.stage(repo.path, leave=products)
        silenced.check_commit(repo)
        checkouts.commit(repo.path, message)
    except GitError as error:
        raise _not_committed(error) from None


def _conflicted(names: list[str], task: Task | None) -> Refusal:
    steps = [
        Step("workspace.status", "See the files."),
        Step("workspace.commit", "Once they are resolved: commit the merge."),
    ]
    if task:
        params = {"id": task.id, "reason": "Cannot resolve a merge conflict."}
        steps.append(Step("todo.escalate", "Ask a person.", params))
    message = f"The merge has conflicts in {some(names)}."
    hint = "Resolve the conflict markers in those files, then commit."
    return Refusal("merge_conflict", message, hint, steps, evidence={"files": names})


def _replayed(session: Session, replay: Callable[[], restacking.Moved]) -> Reply[Committed]:
    from decapod_git.git import submodule_checkout

    before = session.clone.commit("HEAD")
    try:
        task, text = replay()
    finally:
        session.notes.extend(submodule_checkout.update(session.repo.path, before))
    session.notes.extend(stacks.news(session.clone, task))
    head = session.clone.commit("HEAD")
    return Reply(Committed(head, head != before), text, steps_in(session.caller, None, task)[:1])


def _task_to_restack(session: Session) -> Task | None:
    """The task here, with what other clones know of its base."""
    task = worktrees.task_here(session.caller)
    if task is None or task.stacked_on is None or task.settled:
        return None
    session.home.pull()
    landed.notice(session.caller)
    task = worktrees.task_here(session.caller)
    if task is None or task.stacked_on is None or task.settled:
        return None
    claims.require_holder(session.caller, task, "workspace.update")
    return task


def _take_in_others_commits(session: Session, task: Task | None, message: str | None) -> bool:
    """Merge what a reviewer has pushed to this branch, if anything."""
    from decapod_git.git import submodule_checkout

    clone = session.clone
    branch = session.caller.branch
    if branch is None or branch not in clone.trunk.branches.remote:
        return False
    published.refresh(session, [branch])
    before = clone.commit("HEAD")
    if task and (replaced := published.replaced(clone, branch, before)):
        try:
            restacking.follow_rewrite(session, task, clone.trunk.branches.remote[branch], replaced)
        finally:
            session.notes.extend(submodule_checkout.update(clone.repo.path, before))
        return True
    theirs = published.others_commits(clone, branch, before)
    if not theirs:
        return False
    conflicts = _merge(clone, clone.trunk.branches.remote[branch], message)
    session.notes.extend(submodule_checkout.update(clone.repo.path, before))
    session.notes.add(f"Took in {published.described(clone, theirs)} from the remote's {branch}.")
    if conflicts:
        raise _conflicted(conflicts, task)
    return True


def update(
    session: Session,
    *,
    message: Annotated[
        str, about("The message of the merge commit, if one is needed.", most=MOST_TEXT)
    ]
    | None = None,
    unstack: Annotated[
        bool, about("For a stacked task: move its own commits to the trunk, without its base's.")
    ] = False,
) -> Reply[Committed]:
    """Merge the newest trunk into this workspace's branch, after what others have pushed to it.
    Conflicts are left in the files, to be resolved.

    A stacked task's own commits are replayed on what has become of its base.
    """
    from decapod_git.git import submodule_checkout

    worktrees.require_own_worktree(session.caller)
    repo = session.repo
    task = worktrees.task_here(session.caller)
    if unresolved := workfiles.unmerged(repo.path):
        raise _conflicted(unresolved, task)
    if task and rebasing.label(repo):
        return commit(session)
    worktrees.require_committed(session.caller, session.notes, untracked_too=False)
    session.home.refresh_trunk(may_prompt=True)
    before = session.clone.commit("HEAD")
    has_taken_in = _take_in_others_commits(session, task, message)
    if stacked := _task_to_restack(session):
        move = partial(restacking.carry_over, session, stacked, unstack=unstack, message=message)
        reply = _replayed(session, move)
        reply.result.changed |= has_taken_in
        return reply
    before_the_trunk = session.clone.commit("HEAD")
    for tip in session.trunk.tips_to_build_on:
        if history.merge_base(repo, tip, before) is None:
            raise BadInput(
                "unrelated_history",
                f"This branch and {session.trunk.name} have no commit in common.",
            )
        if conflicts := _merge(session.clone, tip, message):
            session.notes.extend(submodule_checkout.update(repo.path, before))
            raise _conflicted(conflicts, task)
    session.notes.extend(submodule_checkout.update(repo.path, before))
    head = session.clone.commit("HEAD")
    text = f"Merged {session.trunk.name}."
    if head == before_the_trunk:
        text = f"Already up to date with {session.trunk.name}."
    return Reply(Committed(head, head != before), text, steps_in(session.caller, None, task)[:1])
