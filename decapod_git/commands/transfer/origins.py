"""Knowing a task again when its id, such as 1 or T001, is in every project of its tracker.

Nothing in such a source says for certain which project it is, and its path must not matter. So each
task is stored with a mark, and two sources are the same if their tasks mostly agree.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple
from unicodedata import normalize

from decapod_git.commands.transfer.incoming import Batch, Incoming, key_of
from decapod_git.commands.transfer.trackers import github, task_master
from decapod_git.ledger.events import digest
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import some

_DIGEST_LENGTH = 8
_LIKE_ENOUGH = 0.75
_MOST_COMPARED = 300
# Two projects may well begin with the same one or two tasks.
_FEWEST_TELLING_TITLES = 3


class Mark(NamedTuple):
    """The last four are digests, empty for what is not known. `source` is of the first import."""

    tracker: str
    project: str
    id: str
    source: str
    title: str
    summary: str
    created: str


class _Marked(NamedTuple):
    """`key` is our id for a task that is here, and the batch's for one that is coming."""

    key: str
    title: str
    mark: Mark


def mark_in(facts: Mapping[str, str]) -> Mark | None:
    digests = facts.get("tracker_mark", "").split("-")
    if len(digests) != 4 or "tracker" not in facts or "tracker_id" not in facts:
        return None
    return Mark(facts["tracker"], facts.get("tracker_project", ""), facts["tracker_id"], *digests)


def _as_facts(mark: Mark) -> dict[str, str]:
    facts = {
        "tracker": mark.tracker,
        "tracker_id": mark.id,
        "tracker_mark": "-".join([mark.source, mark.title, mark.summary, mark.created]),
    }
    if mark.project:
        facts["tracker_project"] = mark.project
    return facts


def _digest(text: str) -> str:
    words = normalize("NFKC", text).casefold().split()
    if not words:
        return ""
    return digest(words)[:_DIGEST_LENGTH]


def _marked(tasks: Sequence[Incoming]) -> list[_Marked]:
    """The tasks of one project. A summary that several of them have tells none from another."""
    summaries = Counter(task.origin.summary for task in tasks if task.origin)
    source = digest(sorted([task.id, _digest(task.title)] for task in tasks))[:_DIGEST_LENGTH]
    marked = []
    for task in tasks:
        origin = task.origin
        assert origin
        summary = ""
        if summaries[origin.summary] == 1:
            summary = origin.summary
        digests = map(_digest, (task.title, summary, origin.created))
        mark = Mark(origin.tracker, origin.project, origin.id, source, *digests)
        marked.append(_Marked(task.id, task.title, mark))
    return marked


def recognise(batch: Batch, here: Sequence[Task]) -> dict[str, str]:
    """Give our id for each key that is known here, and mark the batch's tasks."""
    sources: dict[tuple[str, str, str], list[_Marked]] = defaultdict(list)
    for task in here:
        if mark := mark_in(task.imported):
            sources[mark.tracker, mark.project, mark.source].append(
                _Marked(task.id, task.title, mark)
            )
    projects: dict[str, list[Incoming]] = defaultdict(list)
    for incoming in batch.tasks.values():
        assert incoming.origin
        projects[incoming.origin.project].append(incoming)

    ids: dict[str, str] = {}
    # An issue may name one of another repository, which an earlier file brought.
    for (tracker, project, _), stored in sources.items():
        if tracker == github.NAME and project:
            ids |= {key_of(project, one.mark.id): one.key for one in stored}
    for tasks in projects.values():
        coming = _marked(tasks)
        earlier = []
        for stored in sources.values():
            if _is_same_source(coming, stored):
                earlier += stored
        ids |= _join(batch, coming, earlier)
    return ids


def _join(batch: Batch, coming: list[_Marked], earlier: list[_Marked]) -> dict[str, str]:
    """Join a project's tasks to those that it brought earlier."""
    first = coming[0].mark
    source = min((one.mark.source for one in earlier), default=first.source)
    pairs = _pairs(coming, earlier)
    # A file may have only some tasks, and depend on others that an earlier one brought.
    ids = {key_of(first.project, one.mark.id): one.key for one in earlier}
    retitled = []
    reused = []
    for one in coming:
        task = batch.tasks[one.key]
        task.facts |= _as_facts(one.mark._replace(source=source))
        if old := pairs.get(one.key):
            ids[one.key] = old.key
            if old.mark.title != one.mark.title:
                retitled.append(task.name)
        elif ids.pop(one.key, None):
            reused.append(task.name)
    if retitled:
        batch.notes.append(f"Here already under another title, and left so: {some(retitled)}.")
    if reused:
        batch.notes.append(f"New, although an earlier task had the same id: {some(reused)}.")
    return ids


def _agreement(one: str, other: str) -> int:
    """1 if they are the same, -1 if they differ, and 0 if either is not known."""
    if not one or not other:
        return 0
    if one == other:
        return 1
    return -1


def _is_same_source(coming: list[_Marked], stored: list[_Marked]) -> bool:
    new, old = coming[0].mark, stored[0].mark
    names = _agreement(_digest(new.project), _digest(old.project))
    if new.tracker != old.tracker or names < 0:
        return False
    if new.tracker == github.NAME and names > 0:
        return True
    compared = list(_counterparts(coming, stored))
    if not any(one.title == other.title for one, other in compared):
        return False
    votes = 0
    same_titles = 0
    for one, other in compared:
        # Two projects can begin in the same minute, so only a difference counts.
        times = min(0, _agreement(one.created, other.created))
        votes += _agreement(one.title, other.title) + _agreement(one.summary, other.summary) + times
        if one.title == other.title and times == 0:
            same_titles += 1
    # One command of Task Master's rewrites the text of every open task, and keeps its title.
    if same_titles >= _FEWEST_TELLING_TITLES and same_titles > len(compared) / 2:
        return True
    # A name settles a tie, but a tag is no name: every project has `master`.
    if names > 0 and new.tracker != task_master.NAME:
        votes += 1
    return votes > 0


def _counterparts(coming: list[_Marked], stored: list[_Marked]) -> Iterator[tuple[Mark, Mark]]:
    """Each coming task, with a stored one that has its title or its id."""
    by_both = {(one.mark.id, one.mark.title): one.mark for one in stored}
    by_title = {one.mark.title: one.mark for one in stored}
    by_id = {one.mark.id: one.mark for one in stored}
    for _, _, mark in coming:
        other = by_both.get((mark.id, mark.title)) or by_title.get(mark.title) or by_id.get(mark.id)
        if other:
            yield mark, other


def _is_reworded(new: _Marked, old: _Marked) -> bool:
    """Whether they are one task. All but GitHub give a removed task's id to the next."""
    if new.mark.tracker == github.NAME:
        return True
    if times := _agreement(new.mark.created, old.mark.created):
        return times > 0
    if _agreement(new.mark.summary, old.mark.summary) > 0:
        return True
    one, other = (task.title.casefold()[:_MOST_COMPARED] for task in (new, old))
    if one.startswith(other) or other.startswith(one):
        return True
    return SequenceMatcher(None, one.split(), other.split()).ratio() >= _LIKE_ENOUGH


def _is_renumbered(new: _Marked, old: _Marked) -> bool:
    if new.mark.tracker == github.NAME:
        return github.lacks_a_number(new.mark.id) or github.lacks_a_number(old.mark.id)
    summaries = _agreement(new.mark.summary, old.mark.summary)
    return summaries >= 0 and _agreement(new.mark.created, old.mark.created) >= 0


def _pairs(coming: list[_Marked], earlier: list[_Marked]) -> dict[str, _Marked]:
    """The earlier task that each coming one is, by its key. The surest kind of match goes first."""
    pairs: dict[str, _Marked] = {}
    taken: set[str] = set()

    def pair(alike: Callable[[Mark], object], fits: Callable[[_Marked, _Marked], bool]) -> None:
        free = defaultdict(list)
        for old in earlier:
            if old.key not in taken:
                free[alike(old.mark)].append(old)
        for new in coming:
            if new.key in pairs:
                continue
            candidates = free[alike(new.mark)]
            if match := next((old for old in candidates if fits(new, old)), None):
                candidates.remove(match)
                taken.add(match.key)
                pairs[new.key] = match

    pair(lambda mark: (mark.id, mark.title), lambda new, old: True)
    pair(lambda mark: mark.title, _is_renumbered)
    pair(lambda mark: mark.id, _is_reworded)
    return pairs
