"""Moving in from other trackers. The records are invented, in the forms that those write."""

import json

import pytest

from support import Project


def issue(name, **fields):
    return {
        "id": name,
        "title": f"Title of {name}",
        "created_at": "2025-03-01T10:00:00.123456789-07:00",
        **fields,
    }


def edges(**kinds):
    return [
        {"depends_on_id": target, "type": kind.replace("_", "-")} for kind, target in kinds.items()
    ]


BEADS = [
    issue(
        "s-1.1",
        status="closed",
        priority=0,
        labels=["db"],
        design="Rows",
        notes=None,
        dependencies=edges(parent_child="s-1"),
    ),
    issue(
        "s-1", status="review", issue_type="saga", dependencies=edges(blocks="s-1.1", related="s-2")
    ),
    issue(
        "s-2",
        priority=4,
        external_ref="gh-7",
        comments=[{"author": "x", "text": "Hi"}],
        dependencies=edges(blocks="s-3"),
    ),
    issue("s-3", updated_at="soon", dependencies=edges(blocks="s-2", parent_child="s-gone")),
    issue("s-gone", status="tombstone"),
    {"_type": "memory", "key": "k", "value": "v"},
]


def test_a_trackers_types_become_kinds(local):
    types = {"Bug": "fix", "feature": "feature", "chore": "chore", "epic": None, "task": None}
    bring(local, lines(issue(name, issue_type=name) for name in types))
    assert {name: local.task(name)["kind"] for name in types} == types


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def bring(place, text):
    (place / "../in.jsonl").write_bytes(text.encode())
    return place.call("import", "../in.jsonl")


@pytest.mark.parametrize(
    "saved",
    [str, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")],
    ids=["clean", "as saved"],
)
def test_beads_arrive_whole_and_what_is_left_is_counted(local, saved):
    result = bring(local, saved(lines(BEADS)))
    assert (result["imported"], result["skipped_by_reason"]) == (
        4,
        {"deleted": 1, "not an issue": 1},
    )
    dropped = {
        "edge of type related": 1,
        "unreadable time": 1,
        "dangling edge": 1,
        "edge that closes a cycle": 1,
    }
    assert result["dropped_by_reason"] == dropped
    child, parent, other = (local.task(ref) for ref in ("s-1.1", "s-1", "gh-7"))
    assert (child["state"], child["priority"], child["tags"], child["parent"]) == (
        "closed",
        "critical",
        ["db"],
        parent["id"],
    )
    assert child["created_at"] == "2025-03-01T17:00:00.123456Z" and "Rows" in child["description"]
    assert (
        parent["depends_on"] == parent["children"] == [child["id"]]
        and parent["imported"]["status"] == "review"
    )
    assert (other["ref"], other["priority"], other["comments"][0]["text"]) == ("s-2", "low", "Hi")
    assert bring(local, lines(BEADS))["imported"] == 0
    assert local.git("log", "--format=%s", "refs/decapod/todo") == "Import 4 tasks from in.jsonl"
    local.ok("fsck")


def test_the_status_decides_and_not_a_date_that_was_left_over(local):
    may, june = "2025-05-01T00:00:00Z", "2025-06-01T00:00:00Z"
    records = [
        issue("closed", status="closed", deleted_at=may, closed_at=june),
        issue("open", status="open", deleted_at=may, closed_at=may),
        issue("blocked", status="blocked", closed_at=may),
        issue("restored", status="tombstone", deleted_at=may),
        issue("restored", updated_at=june),
        issue("gone", updated_at=may),
        issue("gone", status="tombstone", deleted_at=june),
        issue("gone", updated_at=may),
    ]
    assert bring(local, lines(records))["skipped_by_reason"]["deleted"] == 2
    states = {task["ref"]: task["state"] for task in local.ok("todo", "list", "--all")["tasks"]}
    assert states == {"closed": "closed", "open": "draft", "blocked": "draft", "restored": "draft"}


def test_a_later_file_links_to_what_is_here(local):
    bring(local, lines([issue("a"), issue("b")]))
    more = [
        issue("c", dependencies=edges(parent_child="a", blocks="b")),
        issue("d", dependencies=edges(parent_child="a", blocks="a")),
    ]
    assert bring(local, lines(more))["dropped_by_reason"] == {"edge that closes a cycle": 1}
    assert local.task("a")["children"] == [local.task("c")["id"]] and local.task("c")[
        "depends_on"
    ] == [local.task("b")["id"]]


def test_rust_decapods_events_are_played(local):
    def event(kind, task, **payload):
        return {
            "ts": "1798218956Z",
            "event_type": kind,
            "status": "success",
            "task_id": task,
            "payload": payload,
            "actor": "a",
        }

    events = [
        event("agent.heartbeat", None),
        event("task.add", "c_1", title="One", tags="a,b", priority="high", blocks="c_2"),
    ]
    events += [
        event("task.add", "c_2", title="Two", parent_task_id=None),
        event("task.edit", "c_2", title="Second"),
    ]
    events += [event("task.comment", "c_1", comment="Half"), event("task.done", "c_1")]
    assert bring(local, lines(events))["skipped_by_reason"] == {"event of type agent.heartbeat": 1}
    one, two = local.task("c_1"), local.task("c_2")
    assert (one["state"], one["tags"], one["created_at"][:19]) == (
        "closed",
        ["a", "b"],
        "2026-12-25T17:15:56",
    )
    assert (two["title"], two["depends_on"], one["comments"][0]["text"]) == (
        "Second",
        [one["id"]],
        "Half",
    )


def test_an_export_comes_back_without_its_proofs(project):
    proven = project.verified({"a": "a"}, "--gate", "true", title="Line\u2028\x1b").id
    bring(project, lines(BEADS))
    exported, other = project.text("export").stdout, project.clone("other")
    assert bring(project, exported)["imported"] == 0 and bring(other, exported)["imported"] == 5
    kept = ("title", "description", "priority", "tags", "comments", "gates", "created_at")
    for name in (proven, "s-1.1", "s-2"):
        assert [other.task(name)[key] for key in kept] == [project.task(name)[key] for key in kept]
    assert (other.task(proven)["state"], other.task(proven)["proofs"]) == ("closed", [])


def test_two_clones_that_import_one_file_have_each_task_once(shared):
    clones = [shared, shared.clone("other")]
    for clone in clones:
        bring(clone, lines(BEADS))
    for clone in clones:
        clone.ok("sync")
    assert clones[1].ok("todo", "list", "--all")["total"] == 4


@pytest.mark.parametrize(
    "broken", ['{"id": "x", "title":', "[1]", '{"id": "x", "title": 5}', "<<<<<<< HEAD"]
)
def test_a_broken_line_is_named_and_nothing_is_written(local, broken):
    refused = bring(local, lines(BEADS) + "\n" + broken)
    assert (
        refused.status == 2
        and "line 8" in refused.message
        and not local.git("for-each-ref", "refs/decapod/")
    )


def test_a_long_chain_is_no_trouble(local):
    chain = [issue(f"c-{n}", dependencies=edges(blocks=f"c-{n + 1}")) for n in range(3000)]
    assert bring(local, lines(chain))["imported"] == 3000
    assert [task["ref"] for task in local.ok("todo", "ready")["tasks"]] == ["c-2999"]


def test_key_order_and_a_priority_saved_as_a_float_make_the_same_task(tmp_path):
    ids = []
    for number, fields in enumerate(
        ['1, "metadata": {"a": 1, "b": 2}', '1.0, "metadata": {"b": 2, "a": 1}']
    ):
        project = Project.create(tmp_path / str(number))
        project.write(
            {
                "in": (
                    f'{{"id": "b-1", "title": "T", "created_at": "2025-01-01", '
                    f'"priority": {fields}}}'
                )
            }
        )
        project.ok("import", "in")
        assert project.task("b-1")["priority"] == "high"
        ids.append(project.task("b-1")["id"])
    assert ids[0] == ids[1]
