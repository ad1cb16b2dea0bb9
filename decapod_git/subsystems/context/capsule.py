"""Choosing a capsule's fragments: what binds, then what is most relevant, within a budget."""

import os
import re
from collections.abc import Sequence

from msgspec import Struct

from decapod_git import globs, prose, ranking
from decapod_git.errors import BadInput
from decapod_git.reports import MOST_FRAGMENT, Fragment, Notes, fragment
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.constitution import documents, gates
from decapod_git.subsystems.context import nodes, specs
from decapod_git.subsystems.internalize import mounts
from decapod_git.subsystems.policy.model import POLICY_FILE
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.standards import overrides
from decapod_git.subsystems.todo.model import Task

BUDGET = 4000
# A binding fragment goes to the front, so one that merely shares a word must not get in.
_BINDING_RANK = 3
_LEAST_SHARE_OF_BEST = 0.3
_LEAST_EXCERPT = 20
_MOST_PATHS_AS_WORDS = 20
_MOST_GENERAL_ADVICE = 2
# Most questions about tests are not about their command.
_ASKING_FOR_A_COMMAND = frozenset(["run", "runs", "running", "execute", "command", "commands"])


class Filled(Struct, frozen=True):
    fragments: list[Fragment]
    left_out: int


def _clauses_for(clone: Clone, op: str | None, paths: Sequence[str]) -> list[str]:
    """The refs of the clauses whose gates the operation or the paths will meet."""
    names = []
    if op:
        names += gates.checked_by(op)
    if paths:
        policy = clone.trunk.rules.policy
        pinned = [glob for gate in policy.required_gates for glob in gate.pinned]
        if globs.select_typed(policy.guarded, paths):
            names.append("Guarded Paths Gate")
        if globs.select_typed(pinned, paths):
            names.append("Pinned Files Gate")
    return [gates.clause_of(name) for name in names]


def _project_rules(clone: Clone, notes: Notes) -> list[Fragment]:
    try:
        return overrides.read(clone).fragments
    except BadInput as error:
        notes.add(error.message)
        return []


def _gate_commands(clone: Clone) -> list[Fragment]:
    found = []
    for gate in clone.trunk.rules.policy.required_gates:
        command = prose.shortened(gate.command_line, MOST_FRAGMENT)
        title = f"Command to run: {gate.name}"
        found.append(fragment("policy", f"{POLICY_FILE}#{gate.name}", title, command))
    return found


def _telling_parts(paths: Sequence[str], documented: Sequence[Fragment]) -> list[str]:
    """Of `src/shop/cart.py` only `cart`, since the rest could be said of any file of `shop`."""
    if not paths:
        return []
    common = {"src", "lib", *specs.words_of_the_name(documented)}
    telling = []
    for path in paths[:_MOST_PATHS_AS_WORDS]:
        parts = re.findall(r"[^\W_]+", os.path.splitext(path)[0].lower())
        telling += [part for part in parts if part not in common]
    return telling


def _words(query: str, of_paths: Sequence[str], task: Task | None, op: str | None) -> list[str]:
    texts = [query, *of_paths]
    if task:
        texts += [task.title, *task.tags, task.description[: nodes.MOST_OF_DESCRIPTION]]
    if op:
        texts.append(op)
    return ranking.words_of(" ".join(texts))


def _relevant(pool: Sequence[Fragment], scores: dict[int, float]) -> list[Fragment]:
    """The matches that are near enough to the best, in order."""
    least = max(scores.values(), default=0) * _LEAST_SHARE_OF_BEST
    ranked = [pool[index] for index, score in scores.items() if score >= least]
    return [one for rank, one in enumerate(ranked) if rank < _BINDING_RANK or not one.binding]


def _best_of(artifact: list[Fragment], matches: Sequence[Fragment]) -> Fragment:
    """An attached artifact always has a say: its best passage, or else its outline."""
    for one in matches:
        if one in artifact:
            return one
    return artifact[0]


def fill(
    session: Session,
    *,
    query: str = "",
    paths: Sequence[str] = (),
    op: str | None = None,
    task: Task | None = None,
    budget: int = BUDGET,
) -> Filled:
    """Choose the fragments that bear on a query, paths, an operation or a task.

    A query outranks all else. Without one, what applies outright comes before what only shares
    words with the task.
    """
    task_specs = task.specs if task else []
    documented = specs.fragments(session.repo, task_specs, session.notes)
    words = _words(query, _telling_parts(paths, documented), task, op)
    applying, alike = nodes.fragments(session.caller, task, paths, words, critical=not query)
    constitution = documents.sections()
    rules = _project_rules(session.clone, session.notes)
    artifacts = mounts.fragments(session.caller, session.notes)
    attached = [one for artifact in artifacts for one in artifact]
    pool = [*applying, *alike, *rules, *documented, *attached, *constitution]
    if not _ASKING_FOR_A_COMMAND.isdisjoint(ranking.words_of(query)):
        pool += _gate_commands(session.clone)

    scores = documents.scores(pool, words)
    matches = [pool[index] for index in scores]
    ranked = specs.by_their_decisions(_relevant(pool, scores), documented, with_best=bool(query))

    clauses = {one.ref: one for one in constitution}
    outright = list(applying)
    outright += [clauses[ref] for ref in _clauses_for(session.clone, op, paths) if ref in clauses]
    outright += [_best_of(artifact, matches) for artifact in artifacts]
    if query:
        wanted = [*ranked[:_BINDING_RANK], *outright, *ranked]
    else:
        # A task's words find the project's own texts, and the constitution's mostly by chance.
        own = [one for one in ranked if one.kind != "constitution"]
        advice = [one for one in ranked if one.kind == "constitution"]
        cited = [one for one in documented if one.ref.rpartition("#")[0] in task_specs]
        wanted = [*outright, *own, *rules, *cited, *advice[:_MOST_GENERAL_ADVICE]]

    unique = {(one.ref, one.hash): one for one in wanted}
    binding_first = sorted(unique.values(), key=lambda one: not one.binding)
    chosen = within(binding_first, budget)
    considered = {(one.ref, one.hash) for one in [*wanted, *matches]}
    return Filled(chosen, len(considered) - len(chosen))


def size_of(one: Fragment) -> int:
    return len(one.title) + len(one.excerpt)


def within(wanted: Sequence[Fragment], budget: int) -> list[Fragment]:
    """Those that fit in the budget, in order."""
    chosen: list[Fragment] = []
    for one in wanted:
        room = budget - len(one.title)
        if len(one.excerpt) <= room:
            chosen.append(one)
            budget -= size_of(one)
        elif not chosen and room >= _LEAST_EXCERPT:
            # Better the start of the best than the whole of a lesser one.
            start = prose.shortened(one.excerpt, room)
            return [fragment(one.kind, one.ref, one.title, start, one.binding)]
    return chosen
