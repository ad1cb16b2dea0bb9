"""The text of an ADR, from the answers, the repository's files and the decisions.

A line is written only where one of those gives it something to say.
"""

from collections.abc import Iterable

from decapod_git.git import history
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.interview import drafts, merging, values
from decapod_git.subsystems.interview.adr import consequences, records
from decapod_git.subsystems.interview.adr.records import Adr
from decapod_git.subsystems.interview.adr.snapshot import Snapshot
from decapod_git.subsystems.interview.drafts import Draft, as_text, code, sentence
from decapod_git.subsystems.interview.project_facts import ProjectFacts
from decapod_git.subsystems.interview.questions import QUESTIONS
from decapod_git.text import one_line

# For each architectural question, the others whose answers are its context.
_BEARS_ON = {
    "kind": "purpose users requirements constraints",
    "language": "kind platforms constraints",
    "datastore": "deployment sensitive_data peak_load data_loss_hours retention entities",
    "authentication": "users interface sensitive_data authorization threats",
    "interface": "users kind authentication peak_load integrations",
    "deployment": "datastore peak_load availability constraints",
    "distribution": "users kind language platforms",
}
# What each of those is about, for when it has no answer yet.
_SUBJECTS = {
    "constraints": "which limits are fixed",
    "platforms": "which platforms it must run on",
    "deployment": "where it will run",
    "peak_load": "its peak load",
    "data_loss_hours": "how much data a disaster may cost",
    "retention": "how long sensitive data is kept",
    "entities": "what it stores",
    "interface": "how clients talk to it",
    "authorization": "who may do what",
    "threats": "the worst that an attacker could do",
    "integrations": "which outside systems it depends on",
    "availability": "how much of the time it must be up",
}
# The choices that one project can have side by side: a library may bring a command too.
_NOT_RIVALS = ("kind", "distribution")
_COMMIT_DIGITS = 12

_Traces = dict[str, list[str]]


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)


def _in_one_line(text: str) -> str:
    """For a list's item."""
    return sentence(" ".join(text.split()))


def _is_chosen(adr: Adr, choice: str) -> bool:
    if adr.question.id == "language":
        return choice.lower() in values.languages_in(adr.value)
    return choice == adr.value


def _choice(adr: Adr, choice: str) -> str:
    if values.is_nothing(choice) and adr.question.id == "authentication":
        return "no authentication"
    return as_text(choice)


def _not_weighed(adr: Adr, choices: list[str], *, alone: bool) -> str:
    """The interview's other choices, with their costs. Those that cost the same share a line."""
    by_cost: dict[str, list[str]] = {}
    for choice in choices:
        cost = consequences.cost(adr.question.id, choice)
        by_cost.setdefault(cost, []).append(_choice(adr, choice))
    lines = [f"*{' or '.join(names)}:* {cost}" for cost, names in by_cost.items()]
    lead = "No other option is recorded as weighed."
    if not alone:
        lead = "The rest are not recorded as weighed."
    lead += " These trade-offs are the tool's, not the author's."
    return _paragraphs(lead, _bullets(lines))


def _from_the_files(adr: Adr, snapshot: Snapshot, traces: _Traces) -> str:
    lead = f"At commit `{snapshot.commit[:_COMMIT_DIGITS]}` the repository had"
    if traces:
        lines = [f"{choice}: {'; '.join(found)}." for choice, found in traces.items()]
        return _paragraphs(f"{lead} signs of these.", _bullets(lines))
    if adr.question.id == "language" and not snapshot.has_source:
        return f"{lead} no source files in a language that the tool knows."
    return ""


class Drafter:
    def __init__(self, clone: Clone, known: ProjectFacts, every: list[Adr]) -> None:
        self._clone = clone
        self._known = known
        self._every = every
        self._head = clone.repo.commit_of("HEAD")
        self._snapshots: dict[str, Snapshot] = {}

    def _commit_of(self, adr: Adr) -> str | None:
        """The commit that the ADR describes: the one that it was first drafted on.

        So what is built later does not become its context. After a squash that commit is not in
        every clone, and HEAD takes its place.
        """
        repo = self._clone.repo
        noted = merging.noted(adr.text, "commit")
        first = repo.commit_of(noted) if noted else None
        if first and self._head and history.is_ancestor(repo, first, self._head):
            return first
        return self._head

    def _snapshot_for(self, adr: Adr) -> Snapshot | None:
        commit = self._commit_of(adr)
        if commit is None:
            return None
        if commit not in self._snapshots:
            self._snapshots[commit] = Snapshot(self._clone.repo, commit)
        return self._snapshots[commit]

    def _link_to(self, question_id: str) -> str | None:
        for adr in self._every:
            if adr.question.id == question_id and records.holds(self._known, adr):
                return adr.link
        return None

    def _said(self, key: str) -> str:
        """Another answer, with a link to its ADR if it has one."""
        text = drafts.said(QUESTIONS[key], self._known.values[key])
        if key == "purpose":
            return f"The purpose of {drafts.project_name(self._known)}: {text}"
        if key == "users":
            return f"Its users:\n\n{text}" if "\n" in text else f"Its users: {text}"
        if key == "datastore":
            text = text.replace("That data", "Its data", 1)
        if link := self._link_to(key):
            return f"{text.removesuffix('.')} ({link})."
        return text

    def _from_the_answers(self, adr: Adr) -> str:
        known = self._known
        sentences = []
        lists = []
        for key in _BEARS_ON[adr.question.id].split():
            if key not in known.values or values.is_nothing(known.values[key]):
                continue
            text = self._said(key)
            if "\n" in text:
                lists.append(text)
            else:
                sentences.append(text)
        return _paragraphs(" ".join(sentences), *lists)

    def _context(self, adr: Adr, snapshot: Snapshot | None, traces: _Traces) -> str:
        text = self._from_the_answers(adr)
        if snapshot:
            text = _paragraphs(text, _from_the_files(adr, snapshot, traces))
        bearing = _BEARS_ON[adr.question.id].split()
        if unknown := [_SUBJECTS[one.id] for one in self._known.open if one.id in bearing]:
            text = _paragraphs(text, f"Not yet known: {'; '.join(unknown)}.")
        return text

    def _given_before(self, adr: Adr) -> dict[str, str]:
        """Each earlier answer to the question -> what is on record about it."""
        links = {other.answer.event: other.link for other in self._every}
        found = {}
        for answer in self._known.history[adr.question.id]:
            if answer.value is None or values.is_same(answer.value, adr.value):
                continue
            text = f"It was the answer on {answer.at[:10]}"
            if answer.event in links:
                text += f" ({links[answer.event]})"
            text += "."
            if answer.reason:
                text += f" The reason then: {_in_one_line(answer.reason)}"
            found[str(answer.value)] = text
        return found

    def _turned_down(self, adr: Adr) -> dict[str, str]:
        """Each option that the person says they turned down -> why."""
        last = self._known.last_answer(adr.question.rejected_id)
        if last is None or not isinstance(last.value, list):
            return {}
        found = {}
        for line in last.value:
            option, why = values.rejection(adr.question, line)
            if not values.is_same(option, adr.value):
                found[option] = f"Turned down: {sentence(why)}" if why else "Turned down."
        return found

    def _options(self, adr: Adr) -> str:
        """Only what the person said or once answered counts as weighed."""
        weighed = self._turned_down(adr)
        for option, text in self._given_before(adr).items():
            name = next((one for one in weighed if values.is_same(one, option)), option)
            weighed[name] = f"{weighed.get(name, '')} {text}".lstrip()
        lines = [f"**{_choice(adr, option)}.** {text}" for option, text in weighed.items()]
        others = [one for one in adr.question.options if one != adr.value and one not in weighed]
        if not others:
            return _bullets(lines)
        return _paragraphs(_bullets(lines), _not_weighed(adr, others, alone=not lines))

    def _decision(self, adr: Adr) -> str:
        text = values.special_sentence(adr.question, adr.value) or f"{adr.title}."
        if adr.answer.reason:
            return f"{text} The reason: {sentence(adr.answer.reason)}"
        return f"{text} No reason was given."

    def _against_the_files(self, adr: Adr, traces: _Traces) -> list[str]:
        rivals = [choice for choice in traces if not _is_chosen(adr, choice)]
        # `other: MongoDB` may be the very thing that the signs of a document store point to.
        is_other = adr.question.options and adr.value not in adr.question.options
        if not rivals or is_other or adr.question.id in _NOT_RIVALS:
            return []
        return [
            f"What the repository has of {values.in_words(rivals)} must be replaced, "
            "or kept beside this."
        ]

    def _enforcing(self, node: Node) -> list[Node]:
        """The active decisions that forbid something, and cite this one as their source."""
        ruling = "status = 'active' AND id IN (SELECT id FROM scopes WHERE rule = 1)"
        rules = Store(self._clone.ledger).where(ruling)
        return [rule for rule in rules if f"event:{node.event}" in rule.sources]

    def _enforcement(self, node: Node) -> str:
        parts = []
        for rule in self._enforcing(node):
            patterns = " or ".join(code(one_line(one, 200)) for one in rule.forbid)
            scope = values.in_words([code(one_line(glob, 200)) for glob in rule.scope])
            where = f" in {scope}" if scope else ""
            parts.append(f"`{rule.id}` refuses a new line{where} that matches {patterns}.")
        return " ".join(parts)

    def _consequences(self, adr: Adr, traces: _Traces) -> str:
        if adr.node is None or not records.holds(self._known, adr):
            return ""
        lines = consequences.of(adr.question.id, self._known.values)
        lines += self._against_the_files(adr, traces)
        inferred = ""
        if lines:
            inferred = _paragraphs("The tool infers these; nobody stated them.", _bullets(lines))
        return _paragraphs(inferred, self._enforcement(adr.node))

    def draft(self, adr: Adr) -> Draft:
        snapshot = self._snapshot_for(adr)
        traces = snapshot.traces(adr.question.id) if snapshot else {}
        sections = {
            "": f"# {adr.label}: {adr.title}",
            "Status": records.status(self._known, adr, self._every),
            "Context": self._context(adr, snapshot, traces),
            "Options": self._options(adr),
            "Decision": self._decision(adr),
            "Consequences": self._consequences(adr, traces),
        }
        return {heading: text for heading, text in sections.items() if text}

    def label(self, adr: Adr) -> str:
        """For the closing comment: which answer the file records, and which commit it describes."""
        label = records.mark_of(adr.answer)
        if commit := self._commit_of(adr):
            label += f" commit={commit[:_COMMIT_DIGITS]}"
        return label
