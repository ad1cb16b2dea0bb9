"""What each event does to the graph of decisions, and when it is rejected."""

import pytest

from decapod_git.ledger.events import Rejected
from decapod_git.subsystems.federation import events
from decapod_git.subsystems.federation.model import Edge, Node, Pin, Retirement, id_from, path_of
from decapod_git.subsystems.federation.stream import FEDERATION

from support.replay import Replay

NO_NODE = "n-000000000000"
SOURCES = ["url:https://example.test/why"]
FIXED = [("decision", "notable"), ("commitment", "notable"), ("lesson", "critical")]


class Graph(Replay):
    def __getitem__(self, node_id):
        return self.state.get(path_of(node_id), Node)

    def add(self, kind="lesson", **fields):
        return id_from(self.accept(events.Added(kind, "A node", **fields)))


@pytest.fixture
def graph():
    return Graph(FEDERATION)


def test_a_new_node_is_active_and_names_its_event(graph):
    node = graph[graph.add("decision", sources=SOURCES, forbid=["print"])]
    assert (node.status, node.forbid, node.event) == ("active", ["print"], graph.id)
    assert (node.created_by, node.created_at, node.updated_at) == ("ann", graph.at, graph.at)


def test_a_node_is_added_once(graph):
    graph.accept_as_is(events.Added("lesson", "A node"))
    with pytest.raises(Rejected, match="already a node"):
        graph.accept_as_is(events.Added("lesson", "A node"))


@pytest.mark.parametrize(("kind", "priority"), FIXED)
def test_a_fixed_node_needs_a_source_and_is_never_edited(graph, kind, priority):
    assert graph.reject(events.Added(kind, "A node", priority=priority)).code == "source_required"
    node = graph.add(kind, priority=priority, sources=SOURCES)
    assert "only be superseded" in graph.reject(events.Edited(node, title="New")).message


def test_only_a_decision_forbids(graph):
    assert graph.reject(events.Added("lesson", "A node", forbid=["print"])).code == "bad_params"


def test_an_event_that_names_no_node_is_rejected(graph):
    node = graph.add()
    for event in [
        events.Edited(NO_NODE, title="New"),
        events.Linked(node, "relates_to", NO_NODE),
        events.Superseded(node, NO_NODE, by_agent=False),
    ]:
        assert graph.reject(event).code == "unknown_id"


def test_an_edit_reports_what_it_overwrote_unseen(graph):
    node = graph.add()
    graph.accept(events.Edited(node, title="Ann's", was={"title": "A node"}))
    assert graph.overwritten is None
    graph.accept(events.Edited(node, title="Bob's", was={"title": "A node"}), "bob")
    assert (graph[node].title, graph.overwritten) == ("Bob's", {"title": "Ann's"})


def test_an_edit_cannot_make_a_critical_node_with_no_source(graph):
    assert graph.reject(events.Edited(graph.add(), priority="critical")).code == "source_required"


def test_pins_change_with_the_sources_only(graph):
    pins = [Pin("file:a", "a", "0" * 64)]
    node = graph.add(sources=["file:a"], pins=pins)
    graph.accept(events.Edited(node, title="New"))
    assert graph[node].pins == pins
    graph.accept(events.Edited(node, sources=SOURCES))
    assert graph[node].pins == []


def test_a_link_is_made_once_and_keeps_the_meaning(graph):
    node = graph.add()
    other = graph.add()
    meaning = graph[node].meaning
    for _ in range(2):
        graph.accept(events.Linked(node, "depends_on", other))
    assert (graph[node].edges, graph[node].meaning) == ([Edge("depends_on", other)], meaning)


def test_only_directed_edges_close_a_cycle(graph):
    first, second, third = (graph.add() for _ in range(3))
    graph.accept(events.Linked(first, "depends_on", second))
    graph.accept(events.Linked(second, "invalidated_by", third))
    graph.accept(events.Linked(third, "relates_to", first))
    graph.accept(events.Linked(first, "depends_on", third))
    for event in [
        events.Linked(third, "depends_on", first),
        events.Linked(first, "relates_to", first),
        events.Superseded(first, third, by_agent=False),
        events.Superseded(first, first, by_agent=False),
    ]:
        assert graph.reject(event).code == "graph_cycle"


def test_a_node_is_superseded_once_and_for_good(graph):
    old, new, other = (graph.add() for _ in range(3))
    event = graph.accept(events.Superseded(old, new, by_agent=False, reason="Better"))
    assert (graph[old].status, graph[old].superseded_by) == ("superseded", new)
    assert graph[old].retirement == Retirement(event, "ann", False, "Better")
    assert graph[new].edges == [Edge("supersedes", old)]
    graph.ignore(events.Superseded(old, new, by_agent=False), "bob")
    for event in (events.Superseded(old, other, False), events.StatusSet(old, "active", False)):
        assert graph.reject(event).code == "already_superseded"


def test_a_successor_must_be_active(graph):
    old = graph.add()
    new = graph.add()
    graph.accept(events.StatusSet(new, "disputed", by_agent=False))
    assert "is disputed" in graph.reject(events.Superseded(old, new, by_agent=False)).message


def test_a_node_that_is_active_again_has_no_retirement(graph):
    node = graph.add()
    graph.ignore(events.StatusSet(node, "active", by_agent=True))
    graph.accept(events.StatusSet(node, "deprecated", by_agent=True))
    assert (graph[node].status, graph[node].retirement.by_agent) == ("deprecated", True)
    graph.accept(events.StatusSet(node, "active", by_agent=True))
    assert (graph[node].status, graph[node].retirement) == ("active", None)


def test_a_person_can_confirm_an_agents_retirement_and_no_agent_undoes_that(graph):
    node = graph.add()
    graph.accept(events.StatusSet(node, "deprecated", by_agent=True), "agent")
    graph.accept(events.StatusSet(node, "deprecated", by_agent=False), "bob")
    graph.accept(events.Superseded(node, graph.add(), by_agent=True), "agent")
    assert (graph[node].retirement.actor, graph[node].retirement.by_agent) == ("bob", False)
