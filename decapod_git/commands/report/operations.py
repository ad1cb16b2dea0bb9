"""The report operation."""

import base64
import hashlib
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from decapod_git import clock, files
from decapod_git.commands.report import layout, trails
from decapod_git.commands.report.layout import Edge, Picture
from decapod_git.commands.status import status
from decapod_git.reports import Report
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.federation.model import UNDIRECTED, Node
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.health import standing
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing import notices
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import count, one_line, printable

_MOST_DRAWN = 200
_COLUMNS = {
    "ready": "Ready",
    "draft": "Waiting",
    "executing": "In progress",
    "claimed": "Said to be done",
    "verified": "Verified",
    "landed": "Landed",
    "closed": "Closed, unproven",
}


class Written(Struct):
    path: str
    tasks: int


def _dependencies(tasks: list[Task]) -> Picture:
    """Unfinished work first, with the finished tasks that it touches; then the rest, while there is room."""
    edges = [Edge(needed, task.id, "needed") for task in tasks for needed in task.depends_on]
    edges += [Edge(child, task.id, "part") for task in tasks for child in task.children]
    linked = {end for edge in edges for end in edge[:2]}
    in_order = sorted(
        (task for task in tasks if task.id in linked),
        key=lambda task: (task.settled, not task.holder),
    )
    return layout.draw([task.id for task in in_order], edges, _MOST_DRAWN)


def _decisions(nodes: list[Node]) -> Picture:
    edges = [Edge(node.id, edge.target, edge.type) for node in nodes for edge in node.edges]
    linked = {end for edge in edges for end in edge[:2]}
    wanted = [
        node for node in nodes if node.id in linked or node.node_type in ("decision", "commitment")
    ]
    return layout.draw(
        [node.id for node in sorted(wanted, key=lambda n: n.status != "active")],
        edges,
        _MOST_DRAWN,
        UNDIRECTED,
    )


def report(
    session: Session, *, output: Annotated[str, about("The HTML file to write.", most=4096)]
) -> Reply[Written]:
    """Write one self-contained HTML page: what waits for a person, the board, proof trails and the graphs."""
    import jinja2

    now, tasks, nodes = (
        status.gather(session, 1000),
        lookup.where(session.ledger, "1"),
        Store(session.ledger).where("1"),
    )
    ready = {task.id for task in lookup.ready(session.ledger, 0)[0]}
    board: dict[str, list[Task]] = {key: [] for key in _COLUMNS}
    for task in tasks:
        board["landed" if task.landed else "ready" if task.id in ready else task.state].append(task)
    for key in ("landed", "closed"):
        board[key].sort(key=lambda task: task.updated_at, reverse=True)
    folder = Path(__file__).parent
    script = (folder / "page.js").read_text()
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"brief": clock.brief, "short": one_line, "sentence": notices.sentence}
    page = templates.get_template("page.html").render(
        name=session.repo.base.name,
        at=clock.now(),
        now=now,
        notes=session.notes,
        claims=[episode.claim for episode in standing.episodes(session.clone)],
        columns=_COLUMNS,
        board=board,
        tasks={task.id: task for task in tasks},
        nodes={node.id: node for node in nodes},
        trails=trails.of_every_task(session.ledger),
        dependencies=_dependencies(tasks),
        decisions=_decisions(nodes),
        box=(layout.WIDTH, layout.HEIGHT),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    files.write_output(path := session.caller.path(output), printable(page).encode())
    return Reply(
        Written(str(path), len(tasks)),
        f"Wrote {count(len(tasks), 'task')} to {path}",
        report=Report(touched=[str(path)]),
    )
