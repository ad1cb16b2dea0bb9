"""Naming what a refused change clashes with: the work that has landed since it left the trunk."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from decapod_git.commands.landing.work import Work
from decapod_git.errors import Refusal
from decapod_git.git import history
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.proof import lookup as proofs
from decapod_git.subsystems.todo import lookup, works
from decapod_git.text import one_line, some

_MOST_COMMITS = 200
_MOST_NAMED = 10
_TITLE_WIDTH = 50


class Landing(NamedTuple):
    """`name` is a task's id, or else a commit's."""

    name: str
    label: str
    paths: set[str]


def _landings_since(clone: Clone, work: Work) -> list[Landing]:
    """Newest first."""
    repo = clone.repo
    tip = clone.trunk.newest()
    commits = history.commits(repo, tip, [work.commit], first_parent=True, most=_MOST_COMMITS)
    pairs = [(one, next(iter(repo.objects.commit(one).parents), None)) for one in commits]
    changes = history.changes_by_commit(repo, pairs)
    by_commit = works.tasks_by(clone.ledger, commits)
    found: dict[str, Landing] = {}
    for commit in commits:
        tasks = by_commit.get(commit, [])
        if not tasks and (proven := proofs.proven_commit(clone.ledger, commit)):
            tasks = lookup.load(clone.ledger, proven.tasks)
        landing = Landing(commit, commit[:12], set())
        for task in tasks[:1]:
            landing = Landing(task.id, f"{task.id} ({one_line(task.title, _TITLE_WIDTH)})", set())
            if task.work and repo.objects.has_commit(task.work.commit):
                own = history.changes(repo, task.work.base, task.work.commit)
                landing.paths.update(file.path for file in own)
        landing = found.setdefault(landing.name, landing)
        landing.paths.update(file.path for file in changes.get(commit, []))
    return list(found.values())


def _name(refusal: Refusal, landings: list[Landing], lead: str) -> None:
    labels = [landing.label for landing in landings]
    refusal.message += f" {lead} {some(labels, _MOST_NAMED)}."
    refusal.evidence["clashes_with"] = [landing.name for landing in landings]


def of_a_conflict(clone: Clone, work: Work, refusal: Refusal) -> None:
    conflicted = set(refusal.evidence["files"])
    rivals = [landing for landing in _landings_since(clone, work) if landing.paths & conflicted]
    if rivals:
        _name(refusal, rivals, "It clashes with")


def of_a_failure(clone: Clone, work: Work, refusal: Refusal) -> None:
    """Only more runs could tell which one it is, so the likelier come first."""
    if refusal.evidence.get("fails_on_trunk") and not refusal.evidence.get("new_failures"):
        return
    landings = _landings_since(clone, work)
    if not landings:
        return
    base = clone.trunk.base_of(work.commit)
    own_paths = {file.path for file in history.changes(clone.repo, base, work.commit)}
    said = f"{refusal.evidence.get('new_failures')} {refusal.evidence.get('log_tail')}"
    words = set(re.findall(r"[\w-]+", said))

    def unlikelihood(landing: Landing) -> tuple[bool, bool]:
        is_in_the_log = any(PurePosixPath(path).stem in words for path in landing.paths)
        return not is_in_the_log, landing.paths.isdisjoint(own_paths)

    lead = "It clashes with"
    if len(landings) > 1:
        lead = "It clashes with something that has landed since, the likeliest first:"
    _name(refusal, sorted(landings, key=unlikelihood), lead)
