"""The context operation."""

from typing import Annotated

from msgspec import Meta, Struct

from decapod_git.errors import BadInput, Step
from decapod_git.reports import Report
from decapod_git.subsystems import fragments
from decapod_git.subsystems.constitution import gates
from decapod_git.subsystems.context import capsule
from decapod_git.subsystems.declare import Reply, TaskId, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.workspace import worktrees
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
    op: Annotated[str, about("An operation that you are about to call, such as done.", most=200)]
    | None = None,
    task: TaskId | None = None,
    budget: Annotated[
        int, Meta(description="The most characters of titles and excerpts.", ge=0, le=10**7)
    ] = 4000,
) -> Reply[Resolved]:
    """Give the rules, decisions and specs that bear on a question, paths, an operation or a task."""
    names = {text: session.caller.name_in_repository(text) for text in paths or ()}
    if outside := [text for text, name in names.items() if name is None]:
        raise BadInput(
            "bad_params", f"Not inside the repository: {some(outside)}. A question goes in --query."
        )
    query, subject = query.strip(), lookup.find(session.ledger, task) if task else None
    if not (names or query or op or task):
        subject, op = worktrees.task_here(session.caller), "agent.init"
    if op and not (op := gates.operation_named(op)):
        raise BadInput(
            "bad_params",
            "--op takes an operation, such as done, land or todo.claim; or commit or push.",
        )
    filled = capsule.fill(
        session,
        query=query,
        paths=list(filter(None, names.values())),
        op=op,
        task=subject,
        budget=budget,
    )
    used = sum(map(capsule.size_of, filled.fragments))
    footer = f"{count(len(filled.fragments), 'fragment')}, {used:,} of {budget:,} characters; {filled.left_out} left out."
    steps = [] if filled.fragments else [Step("docs.list", "See what the constitution covers.")]
    result = Resolved([one.ref for one in filled.fragments], budget, used, filled.left_out)
    return Reply(
        result,
        "\n\n".join([*map(fragments.whole, filled.fragments), footer]),
        steps,
        report=Report(fragments=filled.fragments),
    )
