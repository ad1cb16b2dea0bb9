"""The ledger as git objects, and the index as no more than a cache."""

import json
import os
import sqlite3

import pytest
from blake3 import blake3

from support.forging import rewrite_stream


def test_stock_git_answers_what_the_tool_answers(any_kind):
    project = any_kind
    task = project.add("Größe prüfen")
    project.by("ann").ok("todo", "claim", task)
    assert json.loads(
        project.git("show", f"refs/decapod/todo:tasks/{task[2:4]}/{task}.json")
    ) == project.task(task)
    assert task in project.git("grep", "-l", "Größe", "refs/decapod/todo", "--", "tasks")
    subjects = project.git("log", "--first-parent", "--format=%s", "refs/decapod/todo").splitlines()
    assert subjects == [f"Claim {task} for ann", f"Add {task}: Größe prüfen"]
    assert project.git("show", "refs/decapod/todo:FORMAT") == "1"
    assert "git show" in project.git("show", "refs/decapod/todo:README.md")


def test_an_id_is_the_blake3_of_the_canonical_event(local):
    task = local.add("Größe")
    event = json.loads(local.git("show", "refs/decapod/todo:events.jsonl"))
    stated = event.pop("id")
    canonical = json.dumps(event, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    assert blake3(canonical.encode()).hexdigest() == stated
    assert task == f"t-{stated[:12]}"


def test_bookkeeping_touches_neither_head_nor_index_nor_files(local):
    local.write({"staged.txt": "a\n", "src/app.txt": "edited\n"})
    local.git("add", "staged.txt")

    def snapshot():
        return (
            local.rev(),
            (local / ".git/index").read_bytes(),
            local.git("--no-optional-locks", "status", "--porcelain"),
        )

    before, task = snapshot(), local.add()
    for args in (
        ["todo", "claim", task],
        ["todo", "comment", task, "Hi"],
        ["status"],
        ["fsck"],
        ["cache", "rebuild"],
    ):
        local.ok(*args)
    assert snapshot() == before


def test_every_folder_of_every_worktree_sees_one_ledger(local):
    workspace = local.start(local.add())
    deep = type(local)(workspace / "src")
    assert local.task(deep.add("From below"))["title"] == "From below"
    assert type(local)(local / ".git").ok("todo", "list")["total"] == 2


def _from_another_release(path):
    with sqlite3.connect(path) as db:
        db.execute("UPDATE reflects SET release = 'other'")
        db.execute("DELETE FROM tasks")


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "truncated": lambda path: os.truncate(path, 5000),
    "garbled": lambda path: path.write_bytes(b"\xa5" * 40000),
    "garbled within": lambda path: path.write_bytes(
        path.read_bytes()[:8192].ljust(path.stat().st_size, b"\xa5")
    ),
    "garbled in one cell": lambda path: path.write_bytes(path.read_bytes().replace(b"t-", b"x-")),
    "from another release": _from_another_release,
    "a folder": lambda path: (path.unlink(), path.mkdir()),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_changes_no_answer(local, damage):
    local.add("Second", "--depends-on", local.add("First"))
    before = local.ok("todo", "ready")["tasks"]
    DAMAGE[damage](local / ".git/decapod/cache/todo.sqlite")
    assert local.ok("todo", "ready")["tasks"] == before
    local.add("Third")
    assert local.ok("todo", "list")["total"] == 3


def test_the_index_follows_a_ref_that_plain_git_moves_either_way(local):
    local.add("First")
    early = local.rev("refs/decapod/todo")
    local.add("Second")
    late = local.rev("refs/decapod/todo")
    for tip, total in ((early, 1), (late, 2)):
        local.git("update-ref", "refs/decapod/todo", tip)
        assert local.ok("todo", "list")["total"] == total


def test_doctor_brings_back_what_a_moved_ref_lost(local):
    local.add("First")
    local.add("Second")
    local.git("update-ref", "refs/decapod/todo", "refs/decapod/todo~")
    assert "moved by hand" in local.ok("todo", "add", "Third").notes
    local.git("gc", "--quiet", "--prune=now")
    assert "moved by hand" in local.refused("store_boundary_violation", "fsck").message
    local.ok("doctor")
    assert {task["title"] for task in local.ok("todo", "list")["tasks"]} == {
        "First",
        "Second",
        "Third",
    }
    local.ok("fsck")


def test_a_newer_format_is_read_but_not_written(local):
    task = local.add()
    rewrite_stream(local, "todo", {"FORMAT": "2\n"})
    assert local.task(task)["id"] == task
    refused = local.call("todo", "add", "More")
    assert (refused.status, refused.code) == (3, "newer_format")
    assert "Upgrade" in refused.message


def test_fields_of_a_newer_release_survive_a_rewrite(local):
    task = local.add("T", "--gate", "true")
    path = f"tasks/{task[2:4]}/{task}.json"
    record = json.loads(local.git("show", f"refs/decapod/todo:{path}"))
    record["estimate"] = record["gates"][0]["owner"] = "kept"
    rewrite_stream(local, "todo", {path: json.dumps(record)})
    local.ok("todo", "edit", task, "--title", "New", "--gate", "false")
    after = json.loads(local.git("show", f"refs/decapod/todo:{path}"))
    assert (after["title"], after["estimate"], after["gates"][0]["owner"]) == (
        "New",
        "kept",
        "kept",
    )


def test_fsck_finds_a_state_that_does_not_follow_from_its_events(local):
    task = local.add()
    path = f"tasks/{task[2:4]}/{task}.json"
    forged = rewrite_stream(
        local, "todo", {path: json.dumps(local.task(task) | {"state": "verified"})}, amend=True
    )
    assert forged in local.refused("store_boundary_violation", "fsck").message


def test_fsck_finds_a_verified_task_whose_attestation_is_gone(local):
    workspace = local.verified({"src/new.txt": "x\n"})
    for ref in ("refs/decapod/proofs", "refs/decapod-kept/proofs/last"):
        local.git("update-ref", "-d", ref)
    message = local.refused("store_boundary_violation", "fsck").message
    assert workspace.id in message and "does not exist" in message


def test_fsck_finds_an_object_whose_content_was_swapped(local):
    task = local.add()
    objects = [local.rev(f"refs/decapod/todo:{name}") for name in ("README.md", "FORMAT")]
    readme, other = (local / f".git/objects/{oid[:2]}/{oid[2:]}" for oid in objects)
    readme.unlink()
    readme.write_bytes(other.read_bytes())
    assert local.task(task)
    assert objects[0] in local.refused("store_boundary_violation", "fsck").message


def test_a_replace_ref_cannot_change_what_is_read(local):
    task = local.add("Real")
    blob = local.rev(f"refs/decapod/todo:tasks/{task[2:4]}/{task}.json")
    fake = local.run(
        "git",
        "hash-object",
        "-w",
        "--stdin",
        stdin=json.dumps(local.task(task) | {"title": "Fake"}),
    )
    local.git("replace", blob, fake.stdout.strip())
    assert local.task(task)["title"] == "Real"
