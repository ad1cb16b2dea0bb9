"""The start operation: claim a task and make its workspace."""

from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Annotated, NamedTuple

from msgspec import Struct

from decapod_git import clock
from decapod_git.commands.hooks import ticket
from decapod_git.commands.sessions import open_session
from decapod_git.commands.tasks import stacked_start, titled_start
from decapod_git.errors import DecapodError
from decapod_git.git import branches, history, registrations
from decapod_git.ledger.events import Rejected
from decapod_git.reports import Notes, Report
from decapod_git.subsystems import fragments
from decapod_git.subsystems.caller.identity import Caller, Identity
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.context import capsule
from decapod_git.subsystems.declare import MOST_TEXT, Reply, TaskId, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import hooks
from decapod_git.subsystems.sharing.home import Home
from decapod_git.subsystems.todo import claims, events, feedback, heartbeat, lookup
from decapod_git.subsystems.todo.model import HELD, Kind, StackedOn, Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.workspace import (
    continuing,
    folders,
    making,
    missing,
    nameless,
    preparing,
    worktrees,
)
from decapod_git.subsystems.workspace.operations import steps_in
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree, Workspace
from decapod_git.text import one_line

Begun = tuple[Task, LinkedWorktree]


class _Footing(NamedTuple):
    """What the caller asked the workspace to begin on."""

    stack: StackedOn | None
    choice: continuing.Choice


class Start(Struct):
    task: Task
    workspace: Workspace
    agent: str
    provisional: bool


def start(
    session: Session,
    id: TaskId | None = None,
    *,
    title: Annotated[str, about("Add a task with this title, and start that.", most=1000)]
    | None = None,
    kind: Annotated[
        Kind, about("The new task's kind. A fix or a feature needs a test that fails without it.")
    ]
    | None = None,
    description: Annotated[str, about("The new task's details.", most=MOST_TEXT)] | None = None,
    base: Annotated[
        str, about("A verified task that has not landed, to build on its work.", most=2000)
    ]
    | None = None,
    resume: Annotated[
        bool, about("Go on from an earlier holder's commits, as after a lapsed lease.")
    ] = False,
    fresh: Annotated[
        bool, about("Begin without the commits that a handed-off or taken task comes with.")
    ] = False,
) -> Reply[Start]:
    """Claim a task, by default the next ready one, and make its workspace."""
    added = titled_start.addition(id, title, kind, description)
    choice = continuing.chosen(resume=resume, fresh=fresh)
    claims.catch_up_for_new_work(session.caller, session.home)
    task_id = None
    if id is not None:
        task_id = lookup.find(session.ledger, id).id
    session.trunk.newest()  # fail before the claim if there is nothing to branch from
    registrations.reconnect(session.repo)  # or a moved workspace would be made a second time
    if added:
        task_id = titled_start.earlier_try(session, added)
        if task_id is None:
            return _start_new(session, added, base, choice)
    stack = None
    if base is not None:
        stack = stacked_start.choose(session, task_id, base)
    footing = _Footing(stack, choice)
    if begun := _resume(session, task_id) or _bring_back(session, task_id):
        return _hand_over(session, *begun, footing)
    if reply := _finish_stranded_start(session, task_id, footing):
        return reply
    if session.caller.identity.anonymous:
        return _start_without_a_name(session, partial(_adopt_or_claim, session, task_id), footing)
    return _hand_over(session, *_claim(session, task_id, session.caller.identity), footing)


def _start_new(
    session: Session, added: events.Added, base: str | None, choice: continuing.Choice
) -> Reply[Start]:
    stack = None
    if base is not None:
        stack = stacked_start.choose_for_new(session, added, base)
    footing = _Footing(stack, choice)

    def begin(who: Identity) -> Begun:
        attempt_for = partial(making.attempt_for, session.caller, agent=who.name)
        return making.for_task(session, claims.add_and_take(session, added, who, attempt_for), who)

    if session.caller.identity.anonymous:
        return _start_without_a_name(session, begin, footing)
    return _hand_over(session, *begin(session.caller.identity), footing)


def _held(caller: Caller, task_id: str | None) -> list[Task]:
    """The caller's live claims: the one asked for, or those whose workspace is not ready."""
    found = []
    for task in lookup.held_by(caller.clone.ledger, caller.name):
        if task.claim is None or task.lapsed(clock.now()):
            continue
        if task.id == task_id or (task_id is None and _awaits_workspace(caller, task)):
            found.append(task)
    return found


def _awaits_workspace(caller: Caller, task: Task) -> bool:
    if task.state not in HELD or task.escalation:
        return False
    linked = worktrees.of_task(caller.clone.repo, task)
    return linked is None or linked.owner != caller.name or continuing.is_due(task, linked)


def _resume(session: Session, task_id: str | None) -> Begun | None:
    """Go on with a claim that is surely the caller's, which an e-mail address does not show."""
    caller = session.caller
    for task in _held(caller, task_id):
        is_in_its_workspace = caller.marker and caller.marker.task == task.id
        if is_in_its_workspace or not caller.identity.anonymous:
            return making.for_task(session, task, caller.identity)
    return None


def _bring_back(session: Session, task_id: str | None) -> Begun | None:
    """A deleted workspace took a nameless holder's name with it, so the task's id has to do."""
    if task_id is None or not session.caller.identity.anonymous:
        return None
    for task in missing.tasks(session.clone):
        if task.id == task_id and missing.may_be_own(session.caller, task):
            return _go_on_as_holder(session, task)
    return None


def _go_on_as_holder(session: Session, task: Task) -> Begun:
    assert task.holder and task.claim
    holder = Identity(task.holder, task.claim.anonymous)
    if task.state in HELD:
        session.ledger.append(TODO, holder.name, events.Renewed(task.id, task.claim.id))
        session.home.push()
    return making.for_task(session, _still_held(session.caller, task.id, holder), holder)


def _still_held(caller: Caller, task_id: str, who: Identity) -> Task:
    """The task as it is after a push, which may have shown that another clone has taken it."""
    task = lookup.find(caller.clone.ledger, task_id)
    if task.holder != who.name:
        claims.require_holder(caller, task, "start")
    return task


def _finish_stranded_start(
    session: Session, task_id: str | None, footing: _Footing
) -> Reply[Start] | None:
    """Take up the task of a nameless start that was killed or failed."""
    for name in nameless.on_record(session.repo):
        with nameless.stranded_task(session.clone, name) as task:
            if task and _is_wanted(session.clone, task, task_id):
                return _hand_over(session, *_take_up(session, task), footing)
    return None


def _is_wanted(clone: Clone, stranded: Task, task_id: str | None) -> bool:
    if task_id:
        return stranded.id == task_id
    if nameless.was_told(clone.repo, stranded.holder or ""):
        return lookup.next_ready(clone.ledger) is None
    return True


def _take_up(session: Session, stranded: Task) -> Begun:
    who = session.caller.identity
    if who.anonymous:
        return _go_on_as_holder(session, stranded)
    assert stranded.claim
    summary = "Its start did not finish."
    handoff = events.HandedOff(stranded.id, stranded.claim.id, who.name, summary)
    session.ledger.append(TODO, who.name, handoff)
    session.home.push()
    return making.for_task(session, _still_held(session.caller, stranded.id, who), who)


def _start_without_a_name(
    session: Session, begin: Callable[[Identity], Begun], footing: _Footing
) -> Reply[Start]:
    with nameless.minted(session.repo) as name:
        try:
            begun = begin(Identity(name, False))
        except (DecapodError, OSError, KeyboardInterrupt):
            with suppress(DecapodError, OSError):  # the name then stays on record
                _give_back(session.clone, session.home, name)
            raise
        return _hand_over(session, *begun, footing)


def _adopt_or_claim(session: Session, task_id: str | None, who: Identity) -> Begun:
    """A claim made under the caller's e-mail address passes to the new name."""
    for task in _held(session.caller, task_id):
        if task.branch is None:
            with suppress(Rejected):  # another agent with this e-mail address adopted it first
                return making.for_task(session, task, who)
    return _claim(session, task_id, who)


def _give_back(clone: Clone, home: Home, name: str) -> None:
    """Release the claim of a name that got no worktree, and delete its untouched branch."""
    repo = clone.repo
    open_branches = {linked.worktree.branch for linked in worktrees.everywhere(repo)}
    for task in lookup.held_by(clone.ledger, name):
        if task.claim is None or task.branch is None or task.branch in open_branches:
            return
        clone.ledger.append(TODO, name, events.Released(task.id, task.claim.id))
        home.push()
        if base := task.attempts[-1].base:
            branches.move(repo, task.branch, None, base, "start failed")
    nameless.forget(repo, name)


def _claim(session: Session, task_id: str | None, who: Identity) -> Begun:
    won = claims.take(
        session, task_id, who, lambda task: making.attempt_for(session.caller, task, who.name)
    )
    if won is None:
        raise claims.nothing_ready(session.ledger, who.name)
    # The task may be ready only because a dependency has landed since we looked at the trunk.
    session.clone.reread_trunk()
    dependencies = lookup.all_dependencies(session.ledger, won.task)
    landings = [other.landed_commit for other in dependencies if other.landed_commit]
    if not all(map(session.trunk.contains, landings)):
        session.home.pull(trunk=True)
    return making.for_task(session, won.task, who)


def _hand_over(
    session: Session, task: Task, linked: LinkedWorktree, footing: _Footing
) -> Reply[Start]:
    """Set the workspace up, and tell the caller of it."""
    owner = linked.owner
    assert owner
    linked = continuing.settle(session, task, linked, footing.choice)
    task, linked = stacked_start.put_on_base(session, task, linked, footing.stack)
    session.notes.extend(feedback.sentences(task))
    _warn_of_missing_dependencies(session.clone, session.notes, task, linked)
    session.notes.extend(folders.notes_on_left_behind(session.repo, linked))
    try:
        preparing.prepare(session, linked)
    except DecapodError:
        nameless.note_told(session.repo, owner)
        raise
    hooks.reinstate_in(session.repo, linked.path, session.notes)
    with closing(open_session(linked.path, owner)) as inside:
        heartbeat.commits_file(inside.caller)  # a first heartbeat shows that the owner works here
        ticket.issue(inside.caller)
    provisional = claims.is_provisional(session.clone, task)
    applying = capsule.fill(session, op="agent.init", task=task).fragments
    nameless.forget(session.repo, owner)

    heading = f"Started {task.id}"
    if provisional:
        heading += " (provisional)"
    lines = [f"{heading}: {one_line(task.title)}", *fragments.pointers(applying)]
    if task.stacked_on:
        lines.append(f"Stacked on {task.stacked_on.task} at {task.stacked_on.commit[:12]}.")
    lines += [f"Work on {task.branch}, in", str(linked.path)]
    steps = stacked_start.steps_before_work(session, task, linked)
    steps += steps_in(session.caller, linked, task)
    if footing.choice is None:
        steps += continuing.offer(session.clone, task, linked)
    return Reply(
        Start(task, linked.described(), owner, provisional),
        "\n".join(lines),
        steps,
        report=Report(touched=[str(linked.path)], fragments=applying),
    )


def _warn_of_missing_dependencies(
    clone: Clone, notes: Notes, task: Task, linked: LinkedWorktree
) -> None:
    head = linked.worktree.head or ""
    for other in lookup.all_dependencies(clone.ledger, task):
        if other.landed_commit and not history.is_ancestor(clone.repo, other.landed_commit, head):
            notes.add(
                f"{other.id} has landed, but this workspace lacks it. "
                "Once whoever landed it has pushed, run `git decapod workspace update`."
            )
