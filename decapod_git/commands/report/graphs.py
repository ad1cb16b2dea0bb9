"""Choosing what the pictures of dependencies and decisions show."""

from decapod_git.commands.report import layout, limits
from decapod_git.commands.report.layout import Edge, Picture
from decapod_git.subsystems.federation.model import UNDIRECTED, Node
from decapod_git.subsystems.todo.model import Task

_BINDING = ("decision", "commitment")


def _ends(edges: list[Edge]) -> set[str]:
    return {edge.source for edge in edges} | {edge.target for edge in edges}


def dependencies(tasks: list[Task]) -> Picture:
    """Draw unfinished work, with the finished tasks that it touches, then the rest that fits."""
    edges = [Edge(needed, task.id, "needed") for task in tasks for needed in task.depends_on]
    edges += [Edge(child, task.id, "part") for task in tasks for child in task.children]
    linked = _ends(edges)
    wanted = [task for task in tasks if task.id in linked]
    wanted.sort(key=lambda task: (task.settled, not task.holder))
    return layout.draw([task.id for task in wanted], edges, limits.DRAWN)


def most_telling(nodes: list[Node]) -> list[Node]:
    """Those in force first, and of those the decisions and commitments."""
    return sorted(nodes, key=lambda node: (node.status != "active", node.node_type not in _BINDING))


def decisions(nodes: list[Node]) -> Picture:
    """Draw the decisions, the commitments and every node with an edge, in the order given."""
    edges = [Edge(node.id, edge.target, edge.type) for node in nodes for edge in node.edges]
    linked = _ends(edges)
    wanted = [node for node in nodes if node.id in linked or node.node_type in _BINDING]
    return layout.draw([node.id for node in wanted], edges, limits.DRAWN, UNDIRECTED)
