"""The review operation."""

from collections.abc import Sequence
from importlib import import_module
from threading import Thread

from msgspec import UNSET, Struct, UnsetType

from decapod_git.commands import catching_up
from decapod_git.commands.provenance import watching
from decapod_git.commands.review import desk, locating, render, steps
from decapod_git.commands.review.desk import Wait
from decapod_git.commands.review.files import File
from decapod_git.commands.review.model import Obstacle, Reading
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Limit, Reply, TaskId
from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import landed, lookup
from decapod_git.subsystems.todo.model import HELD, Evidence, Task
from decapod_git.text import count

_MOST_AT_WORK = 5
_MOST_HELD = 200
_NEEDED_TO_READ = ("decapod_git.commands.review.reading", "tomllib", "re2")


class Review(Struct):
    """The first three fields are those of the list, and the rest those of one task.

    `waiting` says what each of `tasks` needs. `diff` is null if no commit of the task is here.
    """

    tasks: list[Task] | UnsetType = UNSET
    waiting: list[Wait] | UnsetType = UNSET
    total: int | UnsetType = UNSET
    task: Task | UnsetType = UNSET
    commit: str | UnsetType | None = UNSET
    base: str | UnsetType | None = UNSET
    evidence: Evidence | UnsetType | None = UNSET
    gates: list[GateResult] | UnsetType = UNSET
    obstacles: list[Obstacle] | UnsetType = UNSET
    doubts: list[str] | UnsetType = UNSET
    files: list[File] | UnsetType = UNSET
    decisions: list[Node] | UnsetType = UNSET
    diff: str | UnsetType | None = UNSET


def review(session: Session, id: TaskId | None = None, *, limit: Limit = 50) -> Reply[Review]:
    """List what waits for a person, most urgent first; or show one task's evidence, gates and
    diff. It fetches what it needs, and runs nothing.
    """
    if id is None:
        catching_up.with_home(session)
        return _list(session, limit)
    _import_meanwhile(_NEEDED_TO_READ)
    return _show(session, _fetched(session, id))


def _fetched(session: Session, typed: str) -> Task:
    """Where home has the trunk too, one question to it covers that and the task's branches."""
    repo = session.repo
    is_trunk_at_home = repo.home is not None and not repo.is_fork
    if repo.home:
        session.home.pull(trunk=not is_trunk_at_home)
    else:
        catching_up.join(session)
    task = lookup.find(session.ledger, typed)
    wanted = [task]
    if task.landed and _is_here(session.clone, task):
        wanted = []
    locating.fetch(session, wanted, trunk=is_trunk_at_home)
    landed.notice(session.caller)
    return lookup.find(session.ledger, task.id)


def _import_meanwhile(modules: Sequence[str]) -> None:
    """Loading the judge takes about as long as asking a near remote, so both are done at once."""

    def load() -> None:
        for module in modules:
            import_module(module)

    Thread(target=load).start()


def _is_here(clone: Clone, task: Task) -> bool:
    return task.work is not None and clone.repo.objects.has_commit(task.work.commit)


def _at_work(session: Session, shown: list[Task]) -> list[Task]:
    held = lookup.where(
        session.ledger, "state IN (?, ?) AND NOT escalated", *HELD, limit=_MOST_HELD
    )
    others = [task for task in held if task not in shown]
    return sorted(others, key=lambda task: task.updated_at)[:_MOST_AT_WORK]


def _list(session: Session, limit: int) -> Reply[Review]:
    # Only its commits show whether a task needs an approval.
    said_done = lookup.where(session.ledger, desk.SAID_DONE, limit=desk.MOST_JUDGED)
    locating.fetch(session, [task for task in said_done if not _is_here(session.clone, task)])
    found = desk.waiting(session.caller, limit)
    tasks = [item.task for item in found.items]
    at_work = _at_work(session, tasks)

    unproven = watching.unproven(session.clone)
    if unproven:
        session.notes.add(watching.warning(session, unproven))

    offered = steps.after_listing(found, at_work, has_unproven=bool(unproven))
    result = Review(tasks, [item.wait for item in found.items], found.total)
    return Reply(result, render.desk(found, at_work), offered, is_paged=True)


def _warnings(clone: Clone, found: Reading) -> list[str]:
    task = found.task
    if found.commit is None:
        if not task.attempts and task.work is None:
            return ["Note: nobody has begun it."]
        if task.state not in ("claimed", "verified"):
            return ["Note: no commit of it is in this clone, and it has not been called done."]
        return ["Warning: no commit of it is in this clone. Its holder has to publish the branch."]
    warnings = []
    is_said_done = task.state in ("claimed", "verified") and not task.landed
    if is_said_done and task.work and task.work.tree != clone.repo.tree_of(found.commit):
        warnings.append(
            f"Warning: this is not the work that was called done, which is {task.work.commit[:12]}."
        )
    if left_out := [file for file, _ in found.files if file.left_out]:
        old = found.base or clone.repo.empty_tree
        warnings.append(
            f"Note: the diff leaves out {count(len(left_out), 'file')}. "
            f"`git diff {old[:12]} {found.commit[:12]}` has them all."
        )
    return warnings


def _show(session: Session, task: Task) -> Reply[Review]:
    from decapod_git.commands.review import reading

    found = reading.read(session.caller, task)
    diff = None
    if found.commit:
        diff = "".join(patch for _, patch in found.files)
    warnings = _warnings(session.clone, found)
    session.notes.extend([text for text in warnings if text.startswith("Warning")])
    session.notes.extend(steps.how_to_approve(session.caller, found))
    result = Review(
        task=task,
        commit=found.commit,
        base=found.base,
        evidence=found.judgement.evidence,
        gates=found.judgement.gates,
        obstacles=found.judgement.obstacles,
        doubts=found.judgement.doubts,
        files=[file for file, _ in found.files],
        decisions=found.decisions,
        diff=diff,
    )
    text = render.review(found, diff, warnings)
    return Reply(result, text, steps.after_reading(session.caller, found), is_paged=True)
