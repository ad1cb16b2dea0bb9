"""What each task of a tasks.md waits for: what the text states, then what its layout implies."""

import re
from collections import defaultdict
from collections.abc import Iterator

from decapod_git.commands.transfer.trackers.spec_kit_outline import (
    TASK_ID,
    Item,
    Outline,
    Phase,
    normal,
    stories_in,
)

_WAITS = (
    r"depends? (?:up)?on|depending on|dependent on|depends|deps?(?=:)|dependenc(?:y|ies)(?=:)|"
    r"blocked by|after|requires?|needs?|waits? (?:on|for)|builds? on"
)
_BLOCKS = r"blocks?|before"
_VERB = rf"(?i)\b(?:({_WAITS})|{_BLOCKS})\b"
_RANGE = rf"(?i)\b({TASK_ID})(?: ?(?:[-\u2013\u2014]|\.\.|to|through) ?({TASK_ID}))?"
_LIST_OF_IDS = rf"(?i)(?:[\s:*`,&+/.\u2013\u2014-]{{0,4}}(?:and |to |through )?{TASK_ID})+"
_DOUBT = r"(?i)\b(?:no|not|never|without|may|might|optional\w*|independent\w*|parallel)\b|n't"
_END_OF_A_CLAUSE = r";|\.\s|\s[-\u2013\u2014]\s(?![Tt]\d)"
_MOST_STATEMENT = 2000
# One short line, such as "T001-T500 before T501-T999", can state a great many.
_MOST_EDGES = 100_000


def dependencies(outline: Outline) -> dict[str, list[str]]:
    """The ids that each task waits for. A stated one may not be in the file. Raises ValueError."""
    order = _Order(outline)
    for item in outline.items:
        order.read_task(item)
    for statement in outline.statements:
        order.read_statement(statement[:_MOST_STATEMENT])
    order.imply()
    return {name: list(needs) for name, needs in order.needs.items()}


def _steps(phase: Phase) -> Iterator[list[Item]]:
    """Each task is a step, but neighbours with [P] under one heading are one together."""
    step: list[Item] = []
    for item in phase.items:
        joins = step and item.is_parallel and step[-1].is_parallel
        if step and not (joins and item.section == step[-1].section):
            yield step
            step = []
        step.append(item)
    yield step


class _Order:
    """Dicts with no values stand for sets here, so that every run gives the same order."""

    def __init__(self, outline: Outline) -> None:
        self._phases = outline.phases
        self._items = {item.id: item for item in outline.items}
        self._positions = {name: position for position, name in enumerate(self._items)}
        self.needs: dict[str, dict[str, None]] = {name: {} for name in self._items}
        self._waiters: dict[str, set[str]] = defaultdict(set)
        self._story_needs: dict[str, list[str]] = defaultdict(list)
        self._story_tasks: dict[str, list[str]] = defaultdict(list)
        for phase in self._phases:
            for story in phase.stories:
                self._story_tasks[story] += [item.id for item in phase.items]
        # The tasks whose own text says what they wait for.
        self._spoken_for: set[str] = set()
        self._edges = 0

    def _count(self, edges: int) -> None:
        self._edges += edges
        if self._edges > _MOST_EDGES:
            raise ValueError(f"it is over the limit of {_MOST_EDGES:,} dependencies")

    def _add(self, waiters: list[str], awaited: list[str]) -> None:
        self._count(len(waiters) * len(awaited))
        for waiter in waiters:
            for name in awaited:
                if waiter in self.needs and name != waiter:
                    self.needs[waiter][name] = None
                    self._waiters[name].add(waiter)

    def _ids(self, text: str) -> list[str]:
        """Those named, with every task of a range such as T004-T007."""
        ids = []
        for first, last in re.findall(_RANGE, text):
            ends = [normal(name) for name in (first, last) if name]
            if last and all(name in self._positions for name in ends):
                start, end = (self._positions[name] for name in ends)
                in_range = list(self._items)[start : end + 1]
                self._count(len(in_range))
                ids += in_range
            else:
                ids += ends
        return list(dict.fromkeys(ids))

    def read_task(self, item: Item) -> None:
        """Take "(depends on T012, T013)" or "Blocks T020"."""
        text = " ".join([item.title, *item.details])[:_MOST_STATEMENT]
        for verb in re.finditer(_VERB, text):
            named = re.match(_LIST_OF_IDS, text[verb.end() :])
            if named is None or re.search(r"(?i)(\bnot?|n't) $", text[: verb.start()]):
                continue
            if verb[1]:
                self._add([item.id], self._ids(named[0]))
                self._spoken_for.add(item.id)
            else:
                self._add(self._ids(named[0]), [item.id])

    def read_statement(self, line: str) -> None:
        """Take "T008 blocks T009" or "**US3**: Depends on US1". What is less plain is left."""
        label, colon, rest = line.partition(":")
        if not colon or (re.search(_VERB, label) and re.search(_RANGE, label)):
            label, rest = "", line
        for clause in re.split(_END_OF_A_CLAUSE, rest):
            parts = [clause]
            if len(re.findall(_VERB, clause)) > 1:
                parts = clause.split(",")
            for part in parts:
                self._read_clause(label, part)

    def _read_clause(self, label: str, clause: str) -> None:
        verbs = list(re.finditer(_VERB, clause))
        if len(verbs) != 1 or re.search(_DOUBT, clause):
            return
        verb = verbs[0]
        subject, others = clause[: verb.start()], clause[verb.end() :]
        if not self._ids(subject) and not stories_in(subject):
            subject = label
        waiting, awaited = (subject, others) if verb[1] else (others, subject)
        awaited_ids = self._ids(awaited) or self._tasks_of(stories_in(awaited))
        if waiters := self._ids(waiting):
            self._add(waiters, awaited_ids)
            return
        for story in stories_in(waiting):
            self._count(len(awaited_ids))
            self._story_needs[story] += awaited_ids

    def _tasks_of(self, stories: list[str]) -> list[str]:
        return [name for story in dict.fromkeys(stories) for name in self._story_tasks[story]]

    def imply(self) -> None:
        """A story waits for the last phase that is no story. Any other waits for all before it."""
        groundwork: list[str] = []
        stories: list[str] = []
        for phase in self._phases:
            if not phase.stories:
                groundwork = self._chain(phase, [*groundwork, *stories])
                stories = []
                continue
            own = {item.id for item in phase.items}
            stated = [name for story in phase.stories for name in self._story_needs[story]]
            stated = [name for name in stated if name in self._items and name not in own]
            stories += self._chain(phase, [*groundwork, *stated])

    def _chain(self, phase: Phase, entry: list[str]) -> list[str]:
        """Make each step wait for those before it. Gives what to wait for to have it all done."""
        entry = self._without_the_awaited(entry)
        own = {item.id for item in phase.items}
        ends = entry
        for step in _steps(phase):
            for item in step:
                implied = ends
                if item.id in self._spoken_for:
                    is_tied_in = any(self._is_open(name) for name in own & set(self.needs[item.id]))
                    implied = [] if is_tied_in else entry
                # What is stated outranks the layout, which must not close a cycle with it.
                waiting = self._waiting_for(item.id)
                self._add([item.id], [name for name in implied if name not in waiting])
            ends = self._without_the_awaited([*ends, *(item.id for item in step)])
        return ends

    def _is_open(self, name: str) -> bool:
        return not self._items[name].is_ticked

    def _without_the_awaited(self, names: list[str]) -> list[str]:
        """Without those that another of them waits for.

        A ticked task holds nothing back, so an open one before it must still be named.
        """
        covered = set()
        for name in names:
            for needed in self.needs[name]:
                if self._is_open(name) or (needed in self._items and not self._is_open(needed)):
                    covered.add(needed)
        return [name for name in dict.fromkeys(names) if name not in covered]

    def _waiting_for(self, name: str) -> set[str]:
        """The tasks that wait for it, directly or not."""
        found: set[str] = set()
        unseen = [name]
        while unseen:
            new = self._waiters[unseen.pop()] - found
            found |= new
            unseen += new
        return found
