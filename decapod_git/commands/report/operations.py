"""The report operation."""

import base64
import hashlib
from pathlib import Path
from typing import Annotated, Any

from msgspec import Struct

from decapod_git import clock, files
from decapod_git.commands.report import layout, trails
from decapod_git.commands.report.layout import Edge, Picture
from decapod_git.commands.status import gathering
from decapod_git.ledger.store import Ledger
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

_FOLDER = Path(__file__).parent
_MOST_DRAWN = 200
_MOST_IN_STATUS = 1000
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


def _ends(edges: list[Edge]) -> set[str]:
    return {edge.source for edge in edges} | {edge.target for edge in edges}


def _dependencies(tasks: list[Task]) -> Picture:
    """Draw unfinished work, with the finished tasks that it touches, then the rest that fits."""
    edges = [Edge(needed, task.id, "needed") for task in tasks for needed in task.depends_on]
    edges += [Edge(child, task.id, "part") for task in tasks for child in task.children]
    linked = _ends(edges)
    wanted = [task for task in tasks if task.id in linked]
    wanted.sort(key=lambda task: (task.settled, not task.holder))
    return layout.draw([task.id for task in wanted], edges, _MOST_DRAWN)


def _decisions(nodes: list[Node]) -> Picture:
    """Draw the decisions, the commitments and every node with an edge, active ones first."""
    edges = [Edge(node.id, edge.target, edge.type) for node in nodes for edge in node.edges]
    linked = _ends(edges)
    always_drawn = ("decision", "commitment")
    wanted = [node for node in nodes if node.id in linked or node.node_type in always_drawn]
    wanted.sort(key=lambda node: node.status != "active")
    return layout.draw([node.id for node in wanted], edges, _MOST_DRAWN, UNDIRECTED)


def _board(ledger: Ledger, tasks: list[Task]) -> dict[str, list[Task]]:
    """Sort the tasks into the board's columns."""
    ready_tasks, _ = lookup.ready(ledger, limit=0)
    ready = {task.id for task in ready_tasks}
    board: dict[str, list[Task]] = {key: [] for key in _COLUMNS}
    for task in tasks:
        if task.landed:
            board["landed"].append(task)
        elif task.id in ready:
            board["ready"].append(task)
        else:
            board[task.state].append(task)
    for key in ("landed", "closed"):
        board[key].sort(key=lambda task: task.updated_at, reverse=True)
    return board


def _render_page(**values: Any) -> str:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"brief": clock.brief, "short": one_line, "sentence": notices.sentence}
    script = (_FOLDER / "page.js").read_text()
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return templates.get_template("page.html").render(
        columns=_COLUMNS,
        box=(layout.WIDTH, layout.HEIGHT),
        script=script,
        script_hash=script_hash,
        **values,
    )


def report(
    session: Session, *, output: Annotated[str, about("The HTML file to write.", most=4096)]
) -> Reply[Written]:
    """Write one self-contained HTML page: what waits for a person, the board, proof trails and the
    graphs."""
    now = gathering.gather(session, _MOST_IN_STATUS)
    session.notes.extend(now.notes)
    tasks = lookup.where(session.ledger, "1")
    nodes = Store(session.ledger).where("1")
    page = _render_page(
        name=session.repo.base.name,
        at=clock.now(),
        now=now.status,
        notes=session.notes,
        claims=[episode.claim for episode in standing.episodes(session.clone)],
        board=_board(session.ledger, tasks),
        tasks={task.id: task for task in tasks},
        nodes={node.id: node for node in nodes},
        trails=trails.of_every_task(session.ledger),
        dependencies=_dependencies(tasks),
        decisions=_decisions(nodes),
    )
    path = session.caller.path(output)
    files.write_output(path, printable(page).encode())
    text = f"Wrote {count(len(tasks), 'task')} to {path}"
    return Reply(Written(str(path), len(tasks)), text, report=Report(touched=[str(path)]))
