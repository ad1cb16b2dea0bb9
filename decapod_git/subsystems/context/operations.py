"""The context operation."""

from typing import Annotated

from msgspec import Meta, Struct

from decapod_git.errors import BadInput, Step
from decapod_git.reports import Report
from decapod_git.subsystems import fragments
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.context import capsule
from decapod_git.subsystems.declare import Reply, TaskId, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.text import count, some


class Resolved(Struct):
    """The fragments themselves are in the envelope's `context_capsule`."""

    refs: list[str]
    budget: int
    used: int
    left_out: int


def resolve(
    session: Session,
    paths: Annotated[
        list[Annotated[str, about("A path.", most=4096)]],
        about("Files that you will touch.", most=1000),
    ]
    | None = None,
    *,
    query: Annotated[str, about("A question, or what you mean to do.", most=10_000)] = "",
    op: Annotated[
        str,
        about(
            "An operation that you are about to call, such as done.", most=200, names_operation=True
        ),
    ]
    | None = None,
    task: TaskId | None = None,
    budget: Annotated[
        int, Meta(description="The most characters of titles and excerpts.", ge=0, le=10**7)
    ] = 4000,
) -> Reply[Resolved]:
    """Give the rules, decisions and specs that bear on a question, paths, an operation or a
    task.
    """
    names = _names_in_repository(session.caller, paths or [])
    query = query.strip()
    subject = None
    if task:
        subject = lookup.find(session.ledger, task)
    elif not (names or query or op):
        from decapod_git.subsystems.workspace import worktrees

        subject = worktrees.task_here(session.caller)
        op = "agent.init"
    filled = capsule.fill(session, query=query, paths=names, op=op, task=subject, budget=budget)
    used = sum(map(capsule.size_of, filled.fragments))
    result = Resolved([one.ref for one in filled.fragments], budget, used, filled.left_out)
    text = "\n\n".join([*map(fragments.whole, filled.fragments), _footer(result)])
    steps = []
    if not filled.fragments:
        steps.append(Step("docs.list", "See what the constitution covers."))
    return Reply(result, text, steps, report=Report(fragments=filled.fragments))


def _names_in_repository(caller: Caller, paths: list[str]) -> list[str]:
    names = []
    outside = []
    for path in dict.fromkeys(paths):
        name = caller.name_in_repository(path)
        if name is None:
            outside.append(path)
        else:
            names.append(name)
    if outside:
        message = f"Not inside the repository: {some(outside)}. A question goes in --query."
        raise BadInput("bad_params", message)
    return names


def _footer(result: Resolved) -> str:
    size = f"{result.used:,} of {result.budget:,} characters"
    return f"{count(len(result.refs), 'fragment')}, {size}; {result.left_out} left out."
