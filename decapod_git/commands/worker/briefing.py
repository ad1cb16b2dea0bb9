"""What a worker reads on its stdin."""

from decapod_git.subsystems import fragments
from decapod_git.subsystems.context import capsule
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import feedback
from decapod_git.subsystems.todo import render as tasks
from decapod_git.subsystems.todo.model import MUST_BE_SHOWN, Task

_ORDERS = """\
Do the task below in this folder, which is your own git worktree, and commit your work with git.
When you exit with status 0, `git decapod done` is run for you. \
It runs these gates on your last commit:
{gates}
If you cannot do it, run `git decapod todo escalate {id} --reason "why"` and exit."""
_SHOW_IT = """\
This task is a {kind}. Add a test that fails without your change and passes with it.
If no test can show it, commit, and run `git decapod done --untested "why"` yourself."""
_ANSWER_IT = "Those are the reviewer's words. The work has to change before it can pass."


def text(session: Session, task: Task, failure: str | None, tries_left: int) -> str:
    commands = [gate.command_line for gate in session.trunk.policy.required_gates]
    commands += [gate.run for gate in task.gates]
    gates = "\n".join(f"    {command}" for command in dict.fromkeys(commands))
    parts = [_ORDERS.format(gates=gates, id=task.id)]
    if task.kind in MUST_BE_SHOWN:
        parts.append(_SHOW_IT.format(kind=task.kind))
    parts.append(f"# The task\n\n{tasks.detail(task, None)}")
    if asked := feedback.sentences(task):
        parts.append("\n\n".join(["# What a reviewer wants", *asked, _ANSWER_IT]))
    if failure:
        parts.append(f"# Your last try failed ({tries_left} left, with this one)\n\n{failure}")
    parts.append("# What applies here")
    for fragment in capsule.fill(session, op="agent.init", task=task).fragments:
        parts.append(fragments.whole(fragment))
    return "\n\n".join(parts) + "\n"
