"""How much work a write, a first query and a large graph take. It is counted, and not timed."""

from contextlib import closing

import msgspec

from decapod_git import globs
from decapod_git.git import folders
from decapod_git.git.reader import ObjectReader
from decapod_git.git.repo import Repo
from decapod_git.ledger import records, screening
from decapod_git.ledger.store import Ledger
from decapod_git.operations import dispatch
from decapod_git.subsystems.federation import events as node_events
from decapod_git.subsystems.federation import rules
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.federation.stream import FEDERATION
from decapod_git.subsystems.todo import events
from decapod_git.subsystems.todo.stream import TODO

HAS_COMMENTS = '"comments": ['


def write_all(place, stream, batch):
    with closing(Repo(place.path)) as repo:
        Ledger(repo).write(stream, "ann", lambda writing: [writing.emit(one) for one in batch])


def spy(monkeypatch, owner, name):
    """The function works as before. Gives the list of its calls' arguments and results."""
    calls = []
    real = getattr(owner, name)

    def noting(*args, **flags):
        result = real(*args, **flags)
        calls.append((args, result))
        return result

    monkeypatch.setattr(owner, name, noting)
    return calls


def call(place, op, **params):
    answer = dispatch.call(op, params, dispatch.Client("ann", str(place.path)))
    assert answer.exit_status == 0, answer
    return answer.envelope.result


def test_a_write_reads_and_decodes_a_long_task_once(local, monkeypatch):
    task = local.add()
    write_all(local, TODO, [events.Commented(task, "A remark")] * 20)
    call(local, "todo.list")
    reads = spy(monkeypatch, ObjectReader, "_read_answer")
    decodings = spy(monkeypatch, msgspec.json, "decode")
    processes = spy(monkeypatch, Repo, "spawn")
    for op, params in [
        ("todo.comment", {"text": "Rotate the password: see the token's page"}),
        ("todo.edit", {"title": "Another"}),
        ("todo.claim", {}),
        ("todo.release", {}),
    ]:
        for calls in (reads, decodings, processes):
            calls.clear()
        assert len(call(local, op, id=task, **params).task.comments) >= 21
        assert sum(HAS_COMMENTS in str(answer) for _, answer in reads) == 1, op
        assert sum(HAS_COMMENTS in str(args) for args, _ in decodings) == 1, op
        assert not any("diff-tree" in args for args, _ in processes), op
    local.ok("fsck")


def test_stored_records_are_searched_only_once_a_secret_is_found():
    marked = {"text": "AKIA" + "QWERTYUIOPASDFGH " + screening.MARKER}
    stored = iter([b"{}"])
    assert screening.secret_formats.possible_kinds(repr(marked))
    assert screening.secrets_in(marked, stored) == []
    assert list(stored) == [b"{}"]


def test_a_first_search_reads_in_small_batches_and_finds_only_whole_words(any_kind, monkeypatch):
    titles = [f"Task {number} abc bcd" for number in range(120)] + ["The abcd one"]
    write_all(any_kind, TODO, map(events.Added, titles))
    batches = spy(monkeypatch, folders, "_read")
    assert [task.title for task in call(any_kind, "todo.search", text="abcd").tasks] == titles[-1:]
    assert max(len(files) for _, files in batches) < 100
    assert sum(len(files) for _, files in batches) == len(titles)  # though it builds two indexes
    assert call(any_kind, "todo.search", text="bcd k").total == 120
    assert call(any_kind, "todo.ready").total == 121


def test_a_folder_past_the_limit_is_not_held_in_memory(local, monkeypatch):
    write_all(local, TODO, [events.Added("A task")] * 120)
    monkeypatch.setattr(records, "_MOST_KEPT_BYTES", 100_000)
    batches = spy(monkeypatch, folders, "_read")
    assert call(local, "todo.search", text="task").total == 120
    assert sum(len(files) for _, files in batches) == 240


def test_a_first_query_names_a_record_that_git_cannot_read(local):
    task = local.add()
    path = f"tasks/{task[2:4]}/{task}.json"
    blob = local.rev(f"refs/decapod/todo:{path}")
    loose = local / f".git/objects/{blob[:2]}/{blob[2:]}"
    loose.chmod(0o644)
    loose.write_bytes(loose.read_bytes()[:-100])
    failed = local.call("todo", "search", "task")
    assert failed.code == "git_failed"
    assert path in failed.message


def test_only_the_scopes_that_may_match_are_read_and_compiled(local, monkeypatch):
    scopes = []
    for number in range(30):
        scopes += [f"src/part{number}/**", f"file{number}.py", f"src/*/test_{number}_*.py"]
    decisions = [
        node_events.Added("decision", scope, sources=["cmd:true"], scope=[scope])
        for scope in scopes
    ]
    write_all(local, FEDERATION, decisions)
    looked_at = spy(monkeypatch, globs, "may_match_any")
    compiled = spy(monkeypatch, globs, "matches")
    with closing(Repo(local.path)) as repo, closing(Ledger(repo)) as ledger:
        store = Store(ledger)
        found = rules.in_scope(store, ["src/part7/test_9_a.py", "docs/file8.py"])
        titles = {node.title for node in store.load(list(found))}
    assert titles == {"src/part7/**", "file8.py", "src/*/test_9_*.py"}
    assert {glob for (glob, _), _ in compiled} == titles
    assert len(looked_at) == 32
