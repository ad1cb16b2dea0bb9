"""The land operation."""

import random
import time
from typing import Annotated

from decapod_git.commands import guidance
from decapod_git.commands.landing import verified
from decapod_git.commands.landing.landing import Job, Landing
from decapod_git.errors import BadInput, Fault
from decapod_git.git import history
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import hooks
from decapod_git.subsystems.sharing import home
from decapod_git.subsystems.todo import landed, lookup
from decapod_git.subsystems.todo.model import Task

_ATTEMPTS = 40
_MOST_PAUSE_SECONDS = 10


def land(
    session: Session,
    id: Annotated[
        str, about("A verified task, or a branch or commit; by default the one here.", most=2000)
    ]
    | None = None,
    *,
    push: Annotated[
        bool, about("Also push the trunk, starting again if the remote's has moved.")
    ] = False,
    merged_as: Annotated[
        str,
        about(
            "Merge nothing; record that this trunk commit is the task's work, as amended on a forge.",
            most=2000,
        ),
    ]
    | None = None,
) -> Reply[Landing]:
    """Merge into the trunk. The merged tree is proven first."""
    hooks.reinstate(session)
    remote = session.repo.default_remote if push else None
    if push and not remote:
        session.note("There is no remote, so nothing was pushed.")
    home.pull(session, trunk=True)
    if remote and (session.offline or not session.home):
        home.fetch_trunk(session, remote)
    landed.notice(session)
    target = verified.target(session, id)
    if merged_as:
        return _record_amended(session, target.task, session.commit(merged_as))
    job = Job(session, target, push)
    for attempt in range(_ATTEMPTS):
        began = time.monotonic()
        if outcome := job.attempt(remote):
            return job.finish(*outcome, pushed=bool(remote))
        # Rivals that all try again at once would all prove a merge of which only one can land.
        time.sleep(
            random.uniform(0, min(_MOST_PAUSE_SECONDS, (time.monotonic() - began) * (attempt + 1)))
        )
        session.reread_trunk()
        if remote and not home.pull(session, trunk=True):
            home.fetch_trunk(session, remote)
    raise Fault(
        "trunk_busy",
        f"{session.trunk.name} moved {_ATTEMPTS} times while this was being proven.",
        [job.retry],
    )


def _record_amended(session: Session, task: Task | None, commit: str) -> Reply[Landing]:
    """No comparison can recognise work that was edited on its way in, so the caller says where it went."""
    repo = session.repo
    if task is None or task.state != "verified" or task.work is None:
        raise BadInput("not_applicable", "--merged-as is for a verified task.")
    work, parent = task.work, next(iter(repo.objects.commit(commit).parents), None)
    is_newer = work.base is None or not history.is_ancestor(repo, commit, work.base)
    touched = {file.path for file in history.changes(repo, parent, commit)}
    if repo.objects.has_commit(work.commit):
        touched &= {file.path for file in history.changes(repo, work.base, work.commit)}
    if not (session.trunk.contains(commit) and is_newer and touched):
        message = f"{commit[:12]} is not a commit of the trunk, since {task.id} began, that changes any of its files."
        raise BadInput("not_applicable", message)
    landed.record(session, [(task, commit)])
    home.push(session)
    result = Landing(
        lookup.find(session, task.id), commit, lookup.unblocked_by(session, task.id), [], False
    )
    return Reply(
        result,
        f"Recorded that {task.id} landed as {commit[:12]}.",
        guidance.after_landing(session, task),
    )
