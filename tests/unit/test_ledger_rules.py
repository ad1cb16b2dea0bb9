import json

import msgspec
import pytest

from decapod_git.ledger import cycles, events, fulltext
from decapod_git.ledger.events import Entry, Event, Rejected
from decapod_git.ledger.state import DamagedStream, State


class Named(Event, tag="named", frozen=True):
    name: str


class Part(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    title: str = ""
    main: Part | None = None
    parts: list[Part] = []


def state_with(path, content):
    """With no commit, a state reads no objects."""
    state = State(None, "things", None)
    state.committed(path, json.dumps(content).encode())
    return state


def test_the_canonical_form_is_sorted_compact_and_unescaped():
    assert events.canonical({"b": [1, 2], "a": "é"}) == '{"a":"é","b":[1,2]}'.encode()


def test_an_id_is_the_digest_of_the_event_without_its_defaults():
    entry = events.entry_for(Named(name="x"))
    assert entry.body == {"name": "x", "type": "named"}
    assert entry.id == events.digest({"type": "named", "name": "x"})


def test_a_log_keeps_verdicts_and_unknown_fields():
    entries = [
        Entry("1", {"type": "named", "from_the_future": [1]}),
        Entry("2", {"type": "named"}, rejected="Too late."),
        Entry("3", {"type": "named"}, replaced={"name": "old"}),
    ]
    assert events.decode_log(events.encode_log(entries)) == entries


@pytest.mark.parametrize("line", [b"{", b"[]", b"{}", b'{"id": 1}'])
def test_a_malformed_log_is_refused(line):
    with pytest.raises(msgspec.DecodeError):
        events.decode_log(line)


def test_a_rewritten_record_keeps_what_a_newer_release_added():
    stored = {
        "title": "to be cleared",
        "newer": 1,
        "main": {"name": "a", "newer": 2},
        "parts": [{"name": "gone", "newer": 3}, {"name": "stays", "newer": 4}],
    }
    changed = Record(main=Part("b"), parts=[Part("stays"), Part("added")])
    assert json.loads(state_with("r.json", stored).render("r.json", changed)) == {
        "newer": 1,
        "main": {"name": "b", "newer": 2},
        "parts": [{"name": "stays", "newer": 4}, {"name": "added"}],
    }


def test_an_unreadable_record_is_named():
    with pytest.raises(DamagedStream, match=r"r\.json is unreadable"):
        state_with("r.json", {"title": 1}).get("r.json", Record)


def test_ids_are_found_by_prefix_among_the_records_that_are_left():
    state = State(None, "things", None)
    for name in ("t-ab1", "t-ab2", "t-ab3"):
        state.put(f"tasks/ab/{name}.json", Record())
    state.put("tasks/ab/t-ab3.json", None)
    assert state.ids_from_prefix("tasks", "t-", " AB ") == ["t-ab1", "t-ab2"]
    assert state.ids_from_prefix("tasks", "t-", "t-ab2") == ["t-ab2"]
    assert state.ids_from_prefix("tasks", "t-", "../ab") == []


def add_edge(source, target):
    edges = [("a", "b"), ("a", "c"), ("b", "d"), ("c", "d")]
    cycles.refuse(source, [target], lambda ids: [e for e in edges if e[0] in ids], "cycle")


def test_only_an_edge_that_closes_a_cycle_is_refused():
    add_edge("a", "d")
    add_edge("b", "c")
    with pytest.raises(Rejected, match="d -> a -> b -> d"):
        add_edge("d", "a")
    with pytest.raises(Rejected, match="a -> a"):
        add_edge("a", "a")


def test_search_ignores_case_and_accents():
    assert fulltext.folded("Éclair STRAßE") == "eclair strasse"
