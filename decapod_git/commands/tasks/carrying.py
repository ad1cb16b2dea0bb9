"""The branch that carries a former holder's commits to other clones: pushing and deleting it.

It is an ordinary branch, pushed with the hooks and with the judge's leave, so nothing travels that
its holder could not have pushed by hand.
"""

from contextlib import suppress

from decapod_git import files
from decapod_git.errors import DecapodError, Fault
from decapod_git.git import branches, history, transport
from decapod_git.judge import pushes
from decapod_git.secret_formats import mask
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import silenced
from decapod_git.subsystems.todo import events
from decapod_git.subsystems.todo.model import Handover, Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.workspace import earlier_work, keeping
from decapod_git.text import one_line

_CAUSE_WIDTH = 500


def _record(session: Session, task: Task, text: str, carried: events.Carried) -> None:
    event = events.Commented(task.id, mask(text), carried=carried)
    session.ledger.append(TODO, session.actor, event)


def _why_not_pushed(session: Session, remote: str, commit: str, branch: str) -> str | None:
    if session.home.offline:
        return f"{remote} did not answer."
    if pushes.is_protected(session.clone, branch, None):
        return f"{branch} is a protected branch."
    try:
        judged = pushes.Pushes(session.clone, session.actor, session.notes)
        if finding := judged.to_work_branch(branch, commit):
            return f"{finding.message} {finding.hint}"
        silenced.push_branch(session.repo, remote, commit, branch)
    except DecapodError as error:
        return error.message
    finally:
        session.ledger.refresh()  # our pre-push hook syncs it
        session.clone.reread_trunk()
    return None


def send(session: Session, task: Task, handover: Handover) -> None:
    """Push the former holder's commits, if they are here. The caller pushes the ledger."""
    remote = session.repo.home
    if remote is None:
        return
    # The push runs hooks, which may run us.
    with files.locked_if_free(session.repo.private_dir / "carrying" / handover.id) as is_ours:
        if is_ours and (commit := earlier_work.left_here(session.clone, task, handover)):
            _send(session, task, handover, remote, commit)


def _send(session: Session, task: Task, handover: Handover, remote: str, commit: str) -> None:
    holder = one_line(handover.holder)
    if session.trunk.contains(commit):
        _record(session, task, f"{holder} left no commits.", events.Carried(handover.id))
        return
    branch = earlier_work.carrier_name(session.clone, task.id, handover.id)
    if cause := _why_not_pushed(session, remote, commit, branch):
        session.notes.add(
            f"Warning: the commits of {holder} on {task.id} were not pushed, and are only in this "
            f"clone. {one_line(cause, _CAUSE_WIDTH)} `git decapod sync` here tries again."
        )
        return
    # Release 0.1 does not look for the branch, but shows this.
    text = (
        f"The commits of {holder}, up to {commit[:12]}, are on the remote's branch {branch}. "
        f"If `start` does not bring them: `git pull --no-rebase --no-edit {remote} {branch}`."
    )
    _record(session, task, text, events.Carried(handover.id, commit, branch))
    session.notes.add(f"The commits of {holder} on {task.id} were pushed to {branch} on {remote}.")


def _has_left_the_clone(clone: Clone, task: Task) -> bool:
    """A landing that is only local may yet be undone."""
    if not task.landed:
        return True
    pushed = clone.trunk.remote
    return bool(pushed and history.is_ancestor(clone.repo, task.landed_commit or "", pushed))


def _keep(clone: Clone, task: Task, commit: str) -> str | None:
    """Give the commit a branch here, unless it has one or went into the work that landed."""
    repo = clone.repo
    if keeping.is_landed_commit(clone, task, commit):
        return None
    if task.landed and task.work and history.is_ancestor(repo, commit, task.work.commit):
        return None
    if not repo.git("rev-list", "-1", commit, "--not", "--branches", "--"):
        return None
    name = f"kept/{commit[:12]}"
    branches.move(repo, name, commit, None, "handover ended")
    return name


def delete(session: Session, task: Task, handover: Handover) -> None:
    """Delete the branch of a task that has ended. The caller pushes the ledger."""
    remote = session.repo.home
    branch = handover.carrier
    if remote is None or branch is None or handover.commit is None or session.home.offline:
        return
    # The name comes from the stream, which must not be able to name a branch of anyone else's.
    leaf = earlier_work.carrier_leaf(task.id, handover.id)
    if leaf not in branch or session.trunk.protects(branch):
        return
    if not _has_left_the_clone(session.clone, task):
        return
    with suppress(Fault):  # the next sync tries again
        text = _delete(session, task, handover, remote, branch)
        _record(session, task, text, events.Carried(handover.id, handover.commit))
        session.notes.add(text)


def _delete(session: Session, task: Task, handover: Handover, remote: str, branch: str) -> str:
    """Says what became of the branch."""
    ref = branches.HEADS + branch
    tip = transport.advertised(session.repo, remote, ref).tips.get(ref)
    if tip is None:
        return f"The remote's branch {branch} is gone."
    if tip != handover.commit:
        return f"The remote's branch {branch} has other commits by now, and is kept."
    if not earlier_work.was_fetched(session.clone, session.home, handover):
        raise transport.Unreachable(remote, f"{branch} was not fetched")
    kept_on = _keep(session.clone, task, tip)
    try:
        transport.push_leased(session.repo, remote, {ref: ("", tip)})
    except transport.PushRefused:
        return f"The remote would not delete its branch {branch}, which is no longer needed."
    text = f"Deleted the remote's branch {branch}."
    if kept_on:
        text += f" Its commits are kept on {kept_on}, in the clone of {one_line(session.actor)}."
    return text
