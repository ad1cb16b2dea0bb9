"""Tasks as text for people, and the results that carry them."""

from collections.abc import Sequence

from msgspec import Struct

from decapod_git import clock
from decapod_git.subsystems.todo import feedback
from decapod_git.subsystems.todo.model import Comment, Evidence, Task
from decapod_git.text import count, indented, listing, one_line, some

_HOLDER_WIDTH = 40
_TITLE_WIDTH = 1000
_VALUE_WIDTH = 2000
_TEST_WIDTH = 200
_MOST_TESTS_SHOWN = 10
_MOST_AWAITED_SHOWN = 2
# A longer one, such as a link, is no easier to type than the id.
_MOST_REF_SHOWN = 20


class OneTask(Struct):
    task: Task


class Tasks(Struct):
    tasks: list[Task]
    total: int


def standing(task: Task) -> str:
    """The task's state, and whether it is escalated or its lease has lapsed."""
    if task.is_reverted:
        return "reverted"
    if task.landed:
        return "landed"
    if task.escalation:
        return f"{task.state}, escalated"
    if task.lapsed(clock.now()):
        return f"{task.state}, lapsed"
    if task.open_request and task.done_event is None:
        return f"{task.state}, sent back"
    return task.state


def row(task: Task, awaited: Sequence[str] = ()) -> str:
    line = f"{task.id}  {task.priority:<8}  {standing(task):<9}  {one_line(task.title)}"
    if task.ref and len(task.ref) <= _MOST_REF_SHOWN:
        line += f"  [{one_line(task.ref)}]"
    if awaited:
        line += f"  (waits for {some(awaited, _MOST_AWAITED_SHOWN)})"
    if task.stacked_on and not task.settled:
        line += f"  (stacked on {task.stacked_on.task})"
    if task.holder and not task.landed:
        line += f"  ({one_line(task.holder, _HOLDER_WIDTH)})"
    return line


def table(tasks: Sequence[Task], total: int, nothing: str) -> str:
    return listing([row(task) for task in tasks], total, nothing)


def evidence_lines(evidence: Evidence) -> list[str]:
    """The grade and its reason, then the tests that show it."""
    lines = [f"Evidence: {evidence.grade}. {one_line(evidence.reason, _VALUE_WIDTH)}"]
    for test in evidence.tests[:_MOST_TESTS_SHOWN]:
        lines.append(f"  shown by {one_line(test, _TEST_WIDTH)}")
    if others := evidence.tests[_MOST_TESTS_SHOWN:]:
        lines.append(f"  and by {count(len(others), 'more test')}")
    return lines


def detail(task: Task, not_ready: Sequence[str] | None) -> str:
    """All about one task. `not_ready` has why it cannot begin, or is None to leave that out."""
    lines = [f"{task.id}  {one_line(task.title, _TITLE_WIDTH)}"]
    for name, value in _facts(task, not_ready).items():
        if value:
            label = f"{name}:"
            lines.append(f"  {label:<12}{one_line(value, _VALUE_WIDTH)}")
    for gate in task.gates:
        label = f"gate {gate.name}"
        if gate.fails_first:
            label += " (fails first)"
        lines.append(f"  {label}: {one_line(gate.run, _VALUE_WIDTH)}")
    if evidence := task.evidence_of_work:
        lines += [f"  {line}" for line in evidence_lines(evidence)]
    lines += [f"  {sentence}" for sentence in feedback.sentences(task)]
    if task.description:
        lines += ["", indented(task.description)]
    for comment in task.comments:
        lines += ["", f"  {_heading(comment)}", indented(comment.text)]
    return "\n".join(lines)


def _heading(comment: Comment) -> str:
    """An imported comment may have no author, and no time."""
    heading: str = comment.kind
    if comment.author:
        heading += f" by {one_line(comment.author)}"
    if clock.is_known(comment.at):
        heading += f", {clock.brief(comment.at)}"
    return heading


def _facts(task: Task, not_ready: Sequence[str] | None) -> dict[str, str | None]:
    state = standing(task)
    if task.landed_commit:
        state = f"{task.state}, landed in {task.landed_commit[:12]}"
    if task.reverted and task.is_reverted:
        state += f", reverted in {task.reverted.commit[:12]} by {task.reverted.by}"
    created = []
    if clock.is_known(task.created_at):
        created.append(clock.brief(task.created_at))
    if task.created_by:
        created.append(f"by {task.created_by}")
    return {
        "state": state,
        "kind": task.kind,
        "priority": task.priority,
        "ready": _readiness(not_ready),
        "holder": task.holder,
        "branch": task.branch,
        "stacked on": _stack(task),
        "forge": _pull_request(task),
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
        "untested": task.untested,
        "created": " ".join(created),
    }


def _pull_request(task: Task) -> str | None:
    if task.pull_request is None:
        return None
    return f"{task.pull_request.url} ({task.pull_request.state})"


def _stack(task: Task) -> str | None:
    if task.stacked_on is None:
        return None
    return f"{task.stacked_on.task} at {task.stacked_on.commit[:12]}"


def _readiness(not_ready: Sequence[str] | None) -> str | None:
    if not_ready is None:
        return None
    if not_ready:
        return f"no: {'; '.join(not_ready)}"
    return "yes"
