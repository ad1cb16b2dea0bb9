"""A status as lines of text."""

from decapod_git import clock
from decapod_git.commands.runs.records import Run
from decapod_git.commands.status.model import Agent, Brief, Lander, Status
from decapod_git.subsystems.sharing import notices
from decapod_git.text import count, one_line, some

_NAME_WIDTH = 60
_LISTED_NAME_WIDTH = 40
_BRANCH_WIDTH = 80
_DETAIL_WIDTH = 120
_CONFLICT_WIDTH = 200


def _whereabouts(status: Status) -> str:
    where = one_line(status.branch or "a detached HEAD", _BRANCH_WIDTH)
    if not status.can_work:
        where += ", where you cannot commit"
    agent = one_line(status.agent, _NAME_WIDTH)
    return f"You are {agent}, on {where}. The trunk is {one_line(status.trunk, _NAME_WIDTH)}."


def _tally(counts: dict[str, int]) -> str:
    listed = ", ".join(f"{number} {name}" for name, number in counts.items() if number)
    return f"Tasks: {listed or 'none'}."


def _unsent(status: Status) -> list[str]:
    if not status.home or not status.unsent:
        return []
    home = one_line(status.home, _NAME_WIDTH)
    line = f"Not sent to {home}: {count(status.unsent, 'event')}."
    if status.home_refuses:
        line += " It refuses our refs; carry them out on a branch or in a file, with `sync`."
    return [line]


def _line(brief: Brief, *, is_provisional: bool, show_detail: bool) -> str:
    state = brief.state
    if is_provisional:
        state += ", provisional"
    line = f"  {brief.id}  {state}  {brief.title}"
    if brief.stacked_on:
        line += f"  (stacked on {brief.stacked_on})"
    if show_detail and brief.detail:
        line += f"  ({one_line(brief.detail, _DETAIL_WIDTH)})"
    return line


def _queue(landers: list[Lander], most: int) -> list[str]:
    if not landers:
        return []
    found = [f"In the queue to land ({len(landers)}):"]
    for place, lander in enumerate(landers[:most], 1):
        agent = one_line(lander.agent, _LISTED_NAME_WIDTH)
        found.append(f"  {place}. {one_line(lander.name, _BRANCH_WIDTH)}  ({agent})")
    return found


def _runs(runs: list[Run], most: int) -> list[str]:
    if not runs:
        return []
    found = ["Running in the background:"]
    for run in runs[:most]:
        subject = one_line(run.subject, _BRANCH_WIDTH)
        agent = one_line(run.agent, _LISTED_NAME_WIDTH)
        found.append(f"  {run.id}  {run.op} {subject}  ({agent}, {clock.ago(run.since)})")
    return found


def lines(status: Status, most: int, *, for_a_person: bool = False) -> list[str]:
    to_approve = {brief.id for brief in status.approvals}
    sections = {
        "Waiting for a person": [one for one in status.escalated if one.id not in to_approve],
        "Waiting for an approval (`git decapod approve ID --reason WHY`)": status.approvals,
        "Workspace missing (`git decapod start ID` brings it back)": status.missing_workspaces,
        "Unhealthy": status.unhealthy,
    }
    if for_a_person:
        sections["Proven, not landed"] = status.unlanded
    sections["Yours"] = status.held
    sections["Ready"] = status.ready

    found = [_whereabouts(status), _tally(status.counts), *_unsent(status)]
    for heading, briefs in sections.items():
        if briefs:
            found.append(f"{heading}:")
        show_detail = for_a_person and heading != "Yours"
        for brief in briefs[:most]:
            is_provisional = brief.id in status.provisional
            found.append(_line(brief, is_provisional=is_provisional, show_detail=show_detail))
        if len(briefs) > most:
            found.append("  and more")
    found += _runs(status.runs, most)
    found += _queue(status.queue, most)
    for conflict in status.conflicts[:most]:
        found.append(one_line(notices.sentence(conflict), _CONFLICT_WIDTH))
    return found


def agents(listed: list[Agent]) -> list[str]:
    if not listed:
        return []
    found = ["Agents:"]
    for agent in listed:
        name = one_line(agent.agent, _LISTED_NAME_WIDTH)
        state = "alive" if agent.alive else "silent"
        seen = clock.ago(agent.last_seen)
        found.append(f"  {name}  {state}, last seen {seen}  {some(agent.tasks)}".rstrip())
    return found
