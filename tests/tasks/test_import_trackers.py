"""Importing what Task Master, Backlog.md, spec-kit and gh write, and then working on it."""

import json
import shutil
from pathlib import Path

import pytest

from support import Project

SAMPLES = Path(__file__).parents[1] / "fixtures/trackers"
# How many tasks each has, and one that is ready.
SOURCES = {
    "task-master-tagged.json": (13, "1.2"),
    "backlog": (11, "task-1.2"),
    "spec-kit-tasks.md": (10, "T002"),
    "gh-issues.json": (6, "example/seeds#4"),
}
TOKEN = "ghp_" + "a1B2" * 9


def tasks_of(place):
    return place.ok("export")["tasks"]


def bring(place, content, name="in.json"):
    if not isinstance(content, str):
        content = json.dumps(content)
    (place / ".." / name).write_text(content)
    return place.call("import", f"../{name}")


def plan(*titles, **fields):
    tasks = [{"id": number, "title": title} for number, title in enumerate(titles, 1)]
    return {"master": {"tasks": [task | fields for task in tasks]}}


@pytest.mark.parametrize("name", SOURCES)
def test_a_source_arrives_once_from_any_path_and_clone_and_can_be_started(shared, tmp_path, name):
    total, ready = SOURCES[name]
    copy = tmp_path / "renamed"
    if name == "backlog":
        shutil.copytree(SAMPLES / name, copy)
    else:
        shutil.copy(SAMPLES / name, copy)
    other = shared.clone("other", init=False)
    assert shared.ok("import", str(SAMPLES / name))["imported"] == total
    assert shared.git("log", "-1", "--format=%s", "refs/decapod/todo") == (
        f"Import {total} tasks from {name}"
    )
    assert shared.ok("import", str(copy))["skipped"] == total
    assert other.ok("import", str(copy))["imported"] == total
    assert tasks_of(other) == tasks_of(shared)
    assert {task["state"] for task in tasks_of(shared)} == {"draft", "closed"}
    task = shared.task(ready)["id"]
    assert task in [one["id"] for one in shared.ok("todo", "ready")["tasks"]]
    assert shared.start(ready).id == task


def test_the_release_reads_and_works_on_what_was_imported(shared, released):
    for name in SOURCES:
        shared.ok("import", str(SAMPLES / name))
    shared.ok("sync")
    old = released(shared.clone("old", init=False))
    old.ok("sync")
    assert old.ok("todo", "list", "--all")["total"] == sum(total for total, _ in SOURCES.values())
    assert "Counts are never negative" in old.task("TASK-1")["description"]
    old.ok("todo", "comment", "TASK-2", "Seen")
    old.ok("sync")
    shared.ok("sync")
    assert shared.task("TASK-2")["kind"] == "fix"
    shared.ok("fsck")
    assert shared.ok("import", str(SAMPLES / "backlog"))["imported"] == 0


def test_an_imported_fix_must_be_demonstrated_and_a_chore_need_not(local):
    labels = {1: ["bug"], 2: ["documentation"]}
    issues = [{"number": n, "title": f"Issue {n}", "labels": labels[n]} for n in labels]
    assert "#1." in bring(local, issues).output
    for number in labels:
        workspace = local.start(str(number))
        workspace.commit({f"notes-{number}.md": "Words"})
        if number == 1:
            workspace.refused("evidence_required", "done")
        else:
            assert workspace.ok("done")["task"]["state"] == "verified"


def test_sources_with_the_same_ids_are_kept_apart(local):
    assert bring(local, plan("Set up", "Lend", "Return"))["imported"] == 3
    assert bring(local, plan("Set up", "Bake", "Sell"))["imported"] == 3
    assert bring(local, [{"number": 1, "title": "Set up"}])["imported"] == 1
    assert bring(local, {"id": "1", "title": "From beads"})["imported"] == 1
    for feature in ("Loans", "Search"):
        assert bring(local, f"# Tasks: {feature}\n- [ ] T001 Set up", "t.md")["imported"] == 1
    assert "ambiguous" in local.bad("todo", "show", "T001").message
    assert local.task("search:T001")["tags"] == ["search"]
    assert bring(local, plan("Set up", "Bake", "Sell"))["imported"] == 0


def test_a_source_that_has_moved_on_adds_only_its_new_tasks(local):
    bring(local, plan("Set up", "Lend", "Return"))
    local.ok("todo", "edit", "2", "--title", "Changed here", "--ref", "")
    later = plan("Set up", "Lend", "Return seeds by post", status="done")
    later["master"]["tasks"].append({"id": "4", "title": "Remind", "dependencies": ["2"]})
    result = bring(local, later)
    assert result["imported"] == 1 and "under another title, and left so: 3." in result.output
    assert local.task("4")["depends_on"] == [local.task("master:2")["id"]]
    assert bring(local, later)["imported"] == 0


def test_other_fields_of_the_same_issues_add_nothing_and_later_ones_link_to_them(local):
    issues = json.loads((SAMPLES / "gh-issues.json").read_text())
    bring(local, issues[1:])
    for fields in (["number", "title"], ["title"], ["url", "title"]):
        some = [{field: issue[field] for field in fields} for issue in issues[1:]]
        assert bring(local, some)["imported"] == 0
    assert bring(local, issues[:1])["imported"] == 1
    assert local.task("#6")["depends_on"] == [local.task("#2")["id"]]
    elsewhere = json.dumps(issues).replace("example/seeds", "example/tools")
    assert bring(local, elsewhere)["imported"] == 6


def test_an_export_still_knows_where_its_tasks_came_from(local, tmp_path):
    other = Project.create(tmp_path / "elsewhere/other")
    bring(local, plan("Set up", "Lend"))
    bring(other, plan("Bake"))
    assert bring(other, local.text("export").stdout)["imported"] == 2
    assert bring(other, plan("Set up", "Lend"))["imported"] == 0


def test_a_secret_is_named_by_its_record_and_nothing_is_written(local):
    refused = bring(local, plan("Fine", f"Use {TOKEN}"))
    assert "in.json, tag master, task 2, in `title`" in refused.message
    assert TOKEN not in refused.output and not local.git("for-each-ref", "refs/decapod/")


def test_the_released_formats_give_the_ids_that_the_release_gives(local, released, tmp_path):
    issue = {"id": "b-1", "title": "T", "created_at": "2025-01-01", "labels": ["bug"]}
    event = {"event_type": "task.add", "task_id": "c", "ts": "1798218956Z"}
    records = [{"metadata": {"tasks": []}, **issue}, event | {"payload": {"title": "U"}}]
    old = released(Project.create(tmp_path / "elsewhere/old"))
    for place in (local, old):
        bring(place, "\n".join(map(json.dumps, records)))
    assert [local.task(ref)["id"] for ref in ("b-1", "c")] == [
        old.task(ref)["id"] for ref in ("b-1", "c")
    ]


def test_a_time_or_an_author_that_the_source_lacks_is_not_shown(local):
    local.write({"../issues.json": '[{"number": 1, "title": "A", "comments": [{"body": "Hi"}]}]'})
    local.ok("import", "../issues.json")
    shown = local.text("todo", "show", "1").stdout
    assert "\n  comment\n" in shown and "1970-" not in shown and "created" not in shown
