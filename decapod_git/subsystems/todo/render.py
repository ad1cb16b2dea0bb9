"""Tasks as text for people, and the results that carry them."""

from collections.abc import Sequence

from msgspec import Struct

from decapod_git import clock
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import indented, listing, one_line


class OneTask(Struct):
    task: Task


class Tasks(Struct):
    tasks: list[Task]
    total: int


def standing(task: Task) -> str:
    if task.landed:
        return "landed"
    return task.state + (
        ", escalated" if task.escalation else ", lapsed" if task.lapsed(clock.now()) else ""
    )


def row(task: Task) -> str:
    holder = f"  ({one_line(task.holder, 40)})" if task.holder and not task.landed else ""
    return f"{task.id}  {task.priority:<8}  {standing(task):<9}  {one_line(task.title)}{holder}"


def table(tasks: Sequence[Task], total: int, nothing: str) -> str:
    return listing(list(map(row, tasks)), total, nothing)


def detail(task: Task, not_ready: Sequence[str] | None) -> str:
    facts = {
        "state": f"{task.state}, landed in {task.landed_commit[:12]}"
        if task.landed_commit
        else standing(task),
        "priority": task.priority,
        "ready": f"no: {'; '.join(not_ready)}"
        if not_ready
        else None
        if not_ready is None
        else "yes",
        "holder": task.holder,
        "branch": task.branch,
        "tags": ", ".join(task.tags),
        "depends on": ", ".join(task.depends_on),
        "parent": task.parent,
        "children": ", ".join(task.children),
        "cites": ", ".join([*task.specs, *task.nodes]),
        "ref": task.ref,
        "also": ", ".join(task.aliases),
        "imported": ", ".join(f"{name} {value}" for name, value in task.imported.items()),
        "closed": task.close_reason,
        "proven by": ", ".join(proof.gate for proof in task.proofs),
        "created": f"{clock.brief(task.created_at)} by {task.created_by}".removesuffix(" by "),
    }
    lines = [f"{task.id}  {one_line(task.title, 1000)}"]
    lines += [
        f"  {name + ':':<12}{one_line(value, 2000)}" for name, value in facts.items() if value
    ]
    lines += [
        f"  gate {g.name}{' (fails first)' * g.fails_first}: {one_line(g.run, 2000)}"
        for g in task.gates
    ]
    if task.description:
        lines += ["", indented(task.description)]
    for comment in task.comments:
        lines += [
            "",
            f"  {comment.kind} by {one_line(comment.author)}, {clock.brief(comment.at)}",
            indented(comment.text),
        ]
    return "\n".join(lines)
