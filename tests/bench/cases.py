"""What is timed: (work, store) -> a function that does it once and gives the milliseconds."""

import json
import shutil
import statistics
from functools import partial
from itertools import count
from pathlib import Path

import peers
import stores
from measure import Server, milliseconds
from stores import call, run

READ_FLOOR = "import click, msgspec, sqlite3, blake3"
WRITE_FLOOR = f"{READ_FLOOR}, subprocess, dulwich.object_store"
MIDDLE = "10,000"
SLOW = (
    "first query",
    "first search",
    "joining",
    "Backlog.md ready",
    "Backlog.md show",
    "Backlog.md add",
)
# It is timed from outside, like the servers, so the figure includes a pipe that the API has not.
_API_READER = """import sys
from decapod_git.api import Decapod
repo = Decapod()
for _ in sys.stdin:
    repo.todo.show(sys.argv[1])
    print('"success":true', flush=True)"""
_numbers = count()


def clone(bare, path, *, shared=False):
    run(path.parent, "git", "clone", "--quiet", "--no-local", bare, path)
    call(path, "init")
    if not shared:
        run(path, "git", "config", "--unset", "remote.origin.decapodhome")
    return path


def commands(task):
    """The reads, and the writes."""
    reads = {
        "todo show": ["todo", "show", task],
        "todo ready": ["todo", "ready"],
        "todo search": ["todo", "search", stores.NEEDLE],
        "status": ["status"],
        "agent.init": ["agent", "init"],
        "context": ["context", "src/app.py", "--query", "how do I retry a failed upload?"],
    }
    writes = {
        "todo add": ["todo", "add", "A new task", "--depends-on", task],
        "todo claim": ["todo", "claim", "--next", "--agent", "claimer"],
        "todo comment": ["todo", "comment", task, "A remark"],
        "federation add": ["federation", "add", "--type", "lesson", "--title", "A lesson"],
    }
    return reads, writes


def graph_commands(node):
    """The reads, and the writes, that meet the nodes."""
    reads, writes = commands("")
    own = {
        "federation show": ["federation", "show", node],
        "federation list": ["federation", "list"],
        "federation search": ["federation", "search", stores.NEEDLE],
    }
    own |= {work: reads[work] for work in ("agent.init", "context")}
    return own, {"federation add": writes["federation add"]}


def stage(path, call_of):
    """The file is in the scope of a decision which forbids `eval(`."""
    file = path / "lib/1/a.py"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"{call_of}({next(_numbers)})\n")
    run(path, "git", "add", ".")


def commit(path, call_of="print"):
    stage(path, call_of)
    return milliseconds(path, "git", "commit", "--quiet", "-m", "Change")


def _push(path, *flags):
    return milliseconds(
        path, "git", "push", "--quiet", *flags, "origin", f"HEAD:refs/heads/pushed-{next(_numbers)}"
    )


def _sync(ours, theirs):
    requests = "\n".join([json.dumps({"op": "todo.add", "params": {"title": "Synced"}})] * 10)
    call(theirs, "sync")
    for path in (ours, theirs):
        run(path, "git-decapod", "rpc", "--stdin", stdin=requests)
    call(theirs, "sync")
    return milliseconds(ours, "git-decapod", "sync")


def _first(path, *args):
    shutil.rmtree(path / ".git/decapod/cache", ignore_errors=True)
    return milliseconds(path, "git-decapod", *args)


def _join(bare, path):
    shutil.rmtree(path, ignore_errors=True)
    run(path.parent, "git", "clone", "--quiet", "--no-local", bare, path)
    return milliseconds(path, "git-decapod", "init")


def _under_way(server, message):
    """The middle of five in a row, as in a session that is under way."""
    return statistics.median(server.milliseconds(message) for _ in range(5))


def _done(workspace):
    commit(workspace)
    return milliseconds(workspace, "git-decapod", "done")


def done(path):
    """`done` on a new commit each time, so that the gate, which is `true`, has to run."""
    return partial(_done, Path(call(path, "start")["workspace"]["path"]))


def _served(path, task):
    rpc = Server(path, "git-decapod", "rpc", "--stdin")
    mcp = Server(path, "git-decapod", "mcp")
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "bench", "version": "1"},
    }
    mcp.milliseconds({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})
    mcp.tell({"jsonrpc": "2.0", "method": "notifications/initialized"})
    yield "MCP ping", partial(_under_way, mcp, {"jsonrpc": "2.0", "id": 1, "method": "ping"})
    for kind, op, params in (
        ("read", "todo.show", {"id": task}),
        ("write", "todo.add", {"title": "Served"}),
    ):
        tool = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": op.replace(".", "_"), "arguments": params},
        }
        for name, server, message in (
            ("rpc", rpc, {"op": op, "params": params}),
            ("MCP", mcp, tool),
        ):
            yield f"{name} {kind}", partial(_under_way, server, message)


def _api_read(path, task):
    python = Path(shutil.which("git-decapod")).with_name("python")
    return partial(_under_way, Server(path, python, "-c", _API_READER, task), {})


def of_store(folder, name, bare, *, with_slow=True, with_api=True):
    folder.mkdir()
    home = shutil.copytree(bare, folder / "home.git")
    path = clone(home, folder / "clone")
    task = call(path, "todo", "search", stores.NEEDLE)["tasks"][-1]["id"]
    reads, writes = commands(task)
    cases = {
        work: partial(milliseconds, path, "git-decapod", *args)
        for work, args in (reads | writes).items()
    }
    if with_slow and name in (MIDDLE, "100,000"):
        fresh = shutil.copytree(path, folder / "fresh")
        cases |= {
            "first query": partial(_first, fresh, "todo", "ready"),
            "first search": partial(_first, fresh, *reads["todo search"]),
        }
    if name in ("1,000", "100,000"):
        pair = [shutil.copytree(path, folder / side) for side in ("ours", "theirs")]
        cases["sync"] = partial(_sync, *pair)
    if name == MIDDLE:
        busy, scoped, proven = (Path(call(path, "start")["workspace"]["path"]) for _ in range(3))
        commit(proven)
        call(proven, "done")
        cases |= {
            "commit": partial(commit, busy),
            "commit, checked in full": partial(commit, scoped, call_of="evaluate"),
        }
        cases |= {
            "push": partial(_push, proven),
            "push, no hook": partial(_push, proven, "--no-verify"),
        }
        cases |= {
            "validate": partial(milliseconds, proven, "git-decapod", "validate"),
            **dict(_served(path, task)),
        }
    if with_api and name == MIDDLE:
        cases["API read"] = _api_read(path, task)
    if with_slow and name == MIDDLE:
        cases["joining"] = partial(_join, bare, folder / "joined")
    return {(work, name): case for work, case in cases.items()}, path, reads | writes


def of_graph(folder, bare):
    folder.mkdir()
    path = clone(bare, folder / "clone")
    reads, writes = graph_commands(
        call(path, "federation", "search", stores.NEEDLE)["nodes"][-1]["id"]
    )
    cases = {
        work: partial(milliseconds, path, "git-decapod", *args)
        for work, args in (reads | writes).items()
    }
    cases["commit"] = partial(commit, Path(call(path, "start")["workspace"]["path"]))
    return {(work, stores.GRAPH): case for work, case in cases.items()}


def of_peers(folder, programs, python):
    backlog, lefthook = programs
    cases = {
        name: partial(milliseconds, folder, python, "-c", code)
        for name, code in (("read floor", READ_FLOOR), ("write floor", WRITE_FLOOR))
    }
    cases |= {
        f"commit, {name}": partial(commit, path)
        for name, path in peers.hook_projects(folder, lefthook).items()
    }
    path = peers.backlog_project(folder / "backlog", backlog, stores.SIZES[MIDDLE])
    work = {
        "ready": ["list", "--status", "To Do"],
        "show": ["view", "5000"],
        "add": ["create", "A new task"],
    }
    cases |= {
        f"Backlog.md {name}": partial(milliseconds, path, backlog, "task", *args, "--plain")
        for name, args in work.items()
    }
    return {(work, ""): case for work, case in cases.items()}
