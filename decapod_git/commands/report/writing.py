"""Gathering what the page shows, and filling its templates."""

from functools import partial
from typing import Any

from decapod_git import clock
from decapod_git.commands.provenance import ranges
from decapod_git.commands.provenance.standings import Audited
from decapod_git.commands.report import board, details, graphs, limits, templates, trails
from decapod_git.commands.review import desk
from decapod_git.commands.status import gathering
from decapod_git.errors import DecapodError
from decapod_git.git import no_fetching
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.health import standing
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.text import printable


def _trunk(clone: Clone) -> dict[str, Any]:
    """An audit that fails leaves the rest of the page."""
    try:
        commits = ranges.newest_of_trunk(clone, limits.COMMITS)
    except DecapodError as error:
        return {"commits": [], "audit_failure": error.message}
    return {"commits": commits, "audit_failure": None}


def _notes(notes: list[str], unproven: list[str], strip: list[Audited]) -> list[str]:
    """Without the warnings about unproven commits, if the strip shows all of those."""
    shown = {one.commit for one in strip if one.standing == "unproven"}
    if not shown.issuperset(unproven):
        return notes
    return [note for note in notes if "unproven commit" not in note]


def _decisions(ledger: Ledger) -> dict[str, Any]:
    every_node = Store(ledger).where("1")
    nodes = graphs.most_telling(every_node)[: limits.DECISIONS]
    return {
        "nodes": {node.id: node for node in nodes},
        "total_nodes": len(every_node),
        "decisions": graphs.decisions(nodes),
    }


def page(session: Session) -> str:
    ledger = session.ledger
    # This also records the landings that nobody has noticed yet, so it comes first.
    now = gathering.gather(session, gathering.MOST_LISTED)
    session.notes.extend(now.notes)
    waiting = desk.waiting(session.caller, limits.WAITING)
    every_task = lookup.where(ledger, "1")
    whole_board = board.of(ledger, every_task)
    tasks = board.most_pressing(whole_board, [item.task for item in waiting.items])

    environment = templates.environment()
    body = vars(environment.get_template("task.html").module)["body"]
    render_body = partial(body, tasks, trails.of_every_task(ledger))
    with no_fetching.within(session.repo):
        trunk = _trunk(session.clone)
        bodies = details.of(session.caller, tasks.values(), render_body)

    html = environment.get_template("page.html").render(
        name=session.repo.base.name,
        at=clock.now(),
        now=now.status,
        notes=_notes(list(session.notes), now.status.unproven_trunk_commits, trunk["commits"]),
        desk=waiting,
        tasks=tasks,
        total=len(every_task),
        board=board.only(whole_board, tasks),
        details=bodies,
        claims=[episode.claim for episode in standing.episodes(session.clone)],
        dependencies=graphs.dependencies(list(tasks.values())),
        **trunk,
        **_decisions(ledger),
    )
    return printable(html)
