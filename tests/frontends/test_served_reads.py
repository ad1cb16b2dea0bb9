"""A server starts no git process while nothing has changed, and sees any change at once."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from decapod_git.api import Decapod
from decapod_git.git.serving import questions
from decapod_git.git.serving.pool import Pool

from support import Project

CONFIG = ("config", "--list", "-z")
OURS = ("for-each-ref", "--format=%(refname) %(objectname)", "refs/decapod/", "refs/notes/decapod")
BRANCHES = ("for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads/")
QUESTIONS = [
    CONFIG,
    OURS,
    BRANCHES,
    ("for-each-ref", "--format=%(refname) %(symref)", "refs/remotes/origin/"),
    ("symbolic-ref", "--quiet", "HEAD"),
    ("rev-parse", "--quiet", "--verify", "--end-of-options", "HEAD^{commit}"),
    ("rev-parse", "--git-path", "hooks"),
    ("worktree", "list", "--porcelain", "-z"),
]
# In order. Each alters the answer to at least one of the questions.
CHANGES = [
    "git commit -q --no-verify --allow-empty -m Next",
    "git branch deep/in/a/folder",
    "git pack-refs --all && git branch -q -D deep/in/a/folder",
    "git update-ref refs/decapod/todo HEAD",
    "git update-ref refs/notes/decapod HEAD",
    "git pack-refs --all && git update-ref refs/decapod/todo HEAD~",
    "git update-ref refs/other/tip HEAD && git symbolic-ref refs/heads/link refs/other/tip",
    "git update-ref refs/other/tip HEAD~",
    "git remote set-head origin main",
    "git switch -q -c side",
    "git switch -q --detach HEAD~",
    "git worktree add -q ../second main",
    "git -C ../second commit -q --no-verify --allow-empty -m There",
    "git -C ../second switch -q --detach",
    "git worktree lock ../second",
    "git worktree unlock ../second",
    "git worktree move ../second ../third",
    "rm -r ../third",
    "git worktree prune",
    "git config core.hooksPath elsewhere",
    "git config --global a.global 1",
    "mkdir -p ~/.config/git && git config --file ~/.config/git/config a.xdg 1",
    "git config include.path first",
    "git config --file .git/first include.path '~/second'",
    "git config --file ~/second a.included 1",
    "git config --file .git/sided a.sided 1 && git config includeIf.onbranch:side.path sided",
    "git switch -q side",
    "git config extensions.worktreeConfig true",
    "git config --worktree a.worktree 1",
]


@pytest.fixture
def pool():
    pool = Pool()
    yield pool
    pool.close()


def served(pool, folder, asked):
    repo = pool.take(folder)
    repo.objects.start()
    try:
        return [repo.git_or_none(*args) for args in asked]
    finally:
        pool.give_back(folder, repo)


def direct(place, asked):
    results = [place.try_git(*args) for args in asked]
    return [None if one.status else one.stdout.removesuffix("\n") for one in results]


def test_what_is_kept_is_what_git_would_say_after_any_change(any_kind, pool):
    assert all(map(questions.sources_of, QUESTIONS))
    before = served(pool, any_kind.path, QUESTIONS)
    for change in CHANGES:
        assert (done := any_kind.sh(change)).status == 0, done.output
        now = served(pool, any_kind.path, QUESTIONS)
        assert now == direct(any_kind, QUESTIONS), change
        assert now != before, change
        before = now


def test_a_file_that_is_edited_in_place_within_one_tick_is_seen(local, pool):
    branch = local / ".git/refs/heads/main"
    earlier = local.rev("HEAD~")
    served(pool, local.path, [BRANCHES])
    stat = branch.stat()
    branch.write_text(f"{earlier}\n")
    os.utime(branch, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert earlier in served(pool, local.path, [BRANCHES])[0]


def test_history_is_asked_again_once_a_shallow_clone_is_deepened(project, pool):
    clone = project.clone("shallow", "--depth=1", init=False)
    chain = [("rev-list", "--first-parent", clone.rev(), "--")]
    assert served(pool, clone.path, chain) == [clone.rev()]
    clone.git("fetch", "--quiet", "--unshallow")
    assert served(pool, clone.path, chain) == [project.git("rev-list", "HEAD")]


@pytest.mark.parametrize(
    "args",
    [
        ("rev-list", "--first-parent", "main", "--"),
        ("rev-list", "--all"),
        ("merge-base", "a" * 40, "HEAD"),
        ("for-each-ref", "--format=%(refname) %(upstream)", "refs/heads/"),
        ("for-each-ref", "--format=%(refname)", "refs/heads/*"),
        ("for-each-ref", "--format=%(refname)", "refs/bisect/"),
        ("for-each-ref", "--format=%(refname)"),
        ("status", "--porcelain"),
    ],
)
def test_an_answer_that_depends_on_other_files_is_not_kept(args):
    assert questions.sources_of(args) is None


def test_a_repository_that_appears_in_a_subfolder_takes_its_calls(local, pool):
    assert "refs/heads/main" in served(pool, local / "src", [BRANCHES])[0]
    local.git("init", "--quiet", "src")
    assert served(pool, local / "src", [BRANCHES]) == [""]


def test_a_change_of_the_environment_reaches_git(local, pool, monkeypatch):
    served(pool, local.path, [CONFIG])
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'a.b=c'")
    assert "a.b\nc" in served(pool, local.path, [CONFIG])[0]


@pytest.fixture
def server(tmp_path):
    """Gives an operation's result, and how many git processes the call started."""
    trace = Path.home() / "trace"
    pipe = subprocess.PIPE
    env = {**os.environ, "GIT_TRACE2_EVENT": str(trace)}
    argv = ["git-decapod", "rpc", "--stdin"]
    with subprocess.Popen(argv, cwd=tmp_path, env=env, stdin=pipe, stdout=pipe, text=True) as rpc:

        def call(op, folder, **params):
            trace.write_text("")
            request = {"op": op, "params": {"cwd": str(folder), **params}}
            print(json.dumps(request), file=rpc.stdin, flush=True)
            result = json.loads(rpc.stdout.readline())["result"]
            return result, trace.read_text().count('"event":"start"')

        yield call


def test_reads_of_the_ledger_start_no_process_until_another_process_writes(shared, server):
    node = shared.decide()
    shared.ok("land", shared.verified({"a": "a"}).id)
    waiting = shared.verified({"b": "b"})
    reads = {
        "todo.show": {"id": waiting.id},
        "todo.log": {"id": waiting.id},
        "todo.list": {},
        "todo.ready": {},
        "todo.search": {"text": "task"},
        "federation.show": {"id": node},
        "federation.search": {"text": "decision"},
        "context.resolve": {"query": "tests"},
        "workspace.list": {},
        "status": {},
    }
    for folder in (shared.path, shared / "src"):
        for op, params in reads.items():
            server(op, folder, **params)
            result, started = server(op, folder, **params)
            assert result and started == 0, op

    added = shared.add("From elsewhere")
    result, started = server("todo.ready", shared.path)
    assert [task["id"] for task in result["tasks"]] == [added] and started == 1
    shared.git("merge", "--quiet", "--no-verify", waiting.branch)
    assert server("todo.show", shared.path, id=waiting.id)[0]["task"]["landed"]


def test_the_api_starts_no_process_until_another_process_writes(local, tmp_path, monkeypatch):
    trace = tmp_path / "trace"
    monkeypatch.setenv("GIT_TRACE2_EVENT", str(trace))
    local.add("One")
    with Decapod(local.path) as repo:

        def ready():
            trace.write_text("")
            return repo.todo.ready().total, trace.read_text().count('"event":"start"')

        ready()
        assert ready() == (1, 0)
        local.add("From elsewhere")
        assert ready() == (2, 1)


def test_a_server_sees_a_repack_new_settings_and_a_repository_that_was_replaced(local, server):
    def status():
        result, _ = server("status", local.path)
        return result and (result["agent"], [task["title"] for task in result["ready"]])

    assert status() == ("test@example.test", [])
    local.add("One")
    local.git("gc", "--quiet", "--prune=now")
    local.git("config", "user.email", "new@example.test")
    assert status() == ("new@example.test", ["One"])
    shutil.rmtree(local.path)
    Project.create(local.path, None, "--object-format=sha256").add("Two")
    assert status() == ("test@example.test", ["Two"])
    shutil.rmtree(local.path)
    assert status() is None


def test_a_server_notices_an_index_that_was_edited_or_removed(local, server):
    def ready():
        return [task["title"] for task in server("todo.ready", local.path)[0]["tasks"]]

    local.add("One")
    assert ready() == ready() == ["One"]
    (index,) = local.path.glob(".git/decapod/cache/todo*.sqlite")
    with closing(sqlite3.connect(index)) as db, db:
        db.execute("DELETE FROM tasks")
    assert ready() == ready() == ["One"]
    shutil.rmtree(index.parent)
    local.add("Two")
    assert sorted(ready()) == ["One", "Two"]


def test_a_servers_fsck_sees_damage_to_a_task_that_it_has_read(local, server):
    task = local.add()
    assert server("todo.show", local.path, id=task)[0]
    assert server("fsck", local.path)[0]["problems"] == []
    blob = local.rev(f"refs/decapod/todo:tasks/{task[2:4]}/{task}.json")
    (local / f".git/objects/{blob[:2]}/{blob[2:]}").unlink()
    assert server("fsck", local.path)[0]["problems"]


def test_every_call_of_a_burst_counts_as_a_heartbeat(local, server):
    for _ in range(11):
        server("todo.ready", local.path, agent="ann")
    (agent,) = [one for one in local.ok("status")["agents"] if one["agent"] == "ann"]
    assert agent["heartbeats"] == 11


def test_a_server_sees_what_was_staged_since_its_last_call(local):
    mark = "# decapod:allow-secret\n"
    token = "ghp_" + "a1B2" * 9
    workspace = local.work({"keys.py": mark})
    repo = Decapod(workspace.path)

    def objects_to(text):
        workspace.write({"keys.py": text})
        workspace.git("add", "keys.py")
        return repo.call("assurance.evaluate", {"op": "commit"}).interlock is not None

    assert not objects_to(mark + token)
    assert objects_to(token)
    assert not objects_to(mark + token)
