"""Choosing the fragments for a capsule: what binds first, then what is most relevant, until the budget is spent."""

from collections.abc import Sequence
from typing import NamedTuple

from decapod_git import globs, prose, ranking
from decapod_git.errors import BadInput
from decapod_git.reports import Fragment, fragment
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.constitution import documents, gates
from decapod_git.subsystems.context import nodes, specs
from decapod_git.subsystems.internalize import mounts
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.standards import overrides
from decapod_git.subsystems.todo.model import Task

BUDGET = 4000
# A binding fragment goes to the front, so one that merely shares a word must not get in.
_BINDING_RANK = 3
_LEAST_SHARE_OF_BEST = 0.3
_LEAST_EXCERPT = 20


class Filled(NamedTuple):
    fragments: list[Fragment]
    left_out: int


def _clauses_for(clone: Clone, op: str | None, paths: Sequence[str]) -> list[str]:
    names = gates.checked_by(op) if op else []
    if paths:
        policy = clone.trunk.rules.policy
        pinned = [glob for gate in policy.required_gates for glob in gate.pinned]
        for name, patterns in (
            ("Guarded Paths Gate", policy.guarded),
            ("Pinned Files Gate", pinned),
        ):
            names += [name] * any(
                globs.matches(glob, path, anywhere=False) for glob in patterns for path in paths
            )
    return [gates.clause_of(name) for name in names]


def _project_rules(session: Session) -> list[Fragment]:
    try:
        return overrides.read(session.clone).fragments
    except BadInput as error:
        session.notes.add(error.message)
        return []


def fill(
    session: Session,
    *,
    query: str = "",
    paths: Sequence[str] = (),
    op: str | None = None,
    task: Task | None = None,
    budget: int = BUDGET,
) -> Filled:
    """A query outranks all else. Without one, what applies outright comes before what shares words with the task."""
    about_the_task = [task.title, *task.tags, task.description[:2000]] if task else []
    words = ranking.words_of(" ".join([query, *paths[:20], *about_the_task, op or ""]))
    applying, alike = nodes.fragments(session.caller, task, paths, words, critical=not query)
    constitution, rules, artifacts = (
        documents.sections(),
        _project_rules(session),
        mounts.fragments(session),
    )
    documented = list(specs.fragments(session, task.specs if task else ()))
    pool = [
        *applying,
        *alike,
        *rules,
        *documented,
        *(one for each in artifacts for one in each),
        *constitution,
    ]
    scored = documents.scores(pool, words)
    least = max(scored.values(), default=0) * _LEAST_SHARE_OF_BEST
    ranked = [pool[place] for place, score in scored.items() if score >= least]
    ranked = [one for rank, one in enumerate(ranked) if rank < _BINDING_RANK or not one.binding]

    clauses = {one.ref: one for one in constitution}
    outright = [
        *applying,
        *(clauses[ref] for ref in _clauses_for(session.clone, op, paths) if ref in clauses),
    ]
    # An attached artifact always has a say: its best passage, or else its outline.
    outright += [
        next((pool[place] for place in scored if pool[place] in each), each[0])
        for each in artifacts
    ]
    if query:
        wanted = [*ranked[:_BINDING_RANK], *outright, *ranked]
    else:
        # A task's words find the project's own texts. The constitution's advice they match mostly by chance.
        own = [one for one in ranked if one.kind != "constitution"]
        cited = [one for one in documented if task and one.ref.rpartition("#")[0] in task.specs]
        wanted = [
            *outright,
            *own,
            *rules,
            *cited,
            *[one for one in ranked if one.kind == "constitution"][:2],
        ]
    unique = {(one.ref, one.hash): one for one in wanted}
    filled = _within(sorted(unique.values(), key=lambda one: not one.binding), budget)
    return Filled(
        filled,
        len(unique.keys() | {(pool[place].ref, pool[place].hash) for place in scored})
        - len(filled),
    )


def size_of(one: Fragment) -> int:
    return len(one.title) + len(one.excerpt)


def _within(wanted: Sequence[Fragment], budget: int) -> list[Fragment]:
    chosen: list[Fragment] = []
    for one in wanted:
        room = budget - len(one.title)
        if not chosen and _LEAST_EXCERPT <= room < len(
            one.excerpt
        ):  # better the start of the best than a lesser one
            return [
                fragment(
                    one.kind, one.ref, one.title, prose.shortened(one.excerpt, room), one.binding
                )
            ]
        if len(one.excerpt) <= room:
            chosen.append(one)
            budget -= size_of(one)
    return chosen
