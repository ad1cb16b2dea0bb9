"""The MCP server, through the SDK's own client; and JSON-RPC."""

import json
import os

import anyio
from mcp import Client, StdioServerParameters

from decapod_git.operations import catalog

from support import Place, waiting


def with_client(place, script):
    async def main():
        server = StdioServerParameters(
            command="git-decapod", args=["mcp"], cwd=place.path, env=dict(os.environ)
        )
        with anyio.fail_after(120):
            async with Client(server) as client:
                await script(client)

    anyio.run(main)


def test_a_task_is_done_over_mcp_in_the_worktree_that_the_call_names(local):
    async def script(client):
        async def call(name, progress=None, **arguments):
            result = await client.call_tool(name, arguments, progress_callback=progress)
            assert json.loads(result.content[0].text) == result.structured_content
            assert result.is_error != result.structured_content["success"]
            return result.structured_content

        assert len((await client.list_tools()).model_dump_json(by_alias=True)) < 8000
        assert (await call("todo_ready"))["result"]["total"] == 0
        task = local.add("From another process", "--gate", "sleep 2.5")
        workspace = Place((await call("start"))["result"]["workspace"]["path"])
        workspace.commit({"a": "a"})
        assert (await call("done", id=task))["interlock"]["code"] == "workspace_required"
        heard = []

        async def hear(progress, _total, message):
            heard.append((progress, message))

        assert (await call("done", hear, cwd=str(workspace.path)))["result"]["task"][
            "state"
        ] == "verified"
        assert (
            len(heard) >= 2
            and heard == sorted(heard)
            and any("Running task-" in text for _, text in heard)
        )
        assert (await call("call", op="todo.list", params={"all": True}))["result"]["total"] == 1
        assert (await call("call", op="approve", params={"id": task, "reason": "Me"}))["error"][
            "code"
        ] == "unknown_op"
        assert (await call("call", op="uninstall"))["error"]["code"] == "unknown_op"
        assert (await call("todo_add"))["error"]["code"] == "bad_params"

    with_client(local, script)


def test_a_read_starts_no_process_until_another_process_writes(local, tmp_path, monkeypatch):
    trace = tmp_path / "trace"
    monkeypatch.setenv("GIT_TRACE2_EVENT", str(trace))
    local.add("One")

    async def script(client):
        async def ready():
            trace.write_text("")
            answer = (await client.call_tool("todo_ready", {})).structured_content
            return answer["result"]["total"], trace.read_text().count('"event":"start"')

        await ready()
        assert await ready() == (1, 0)
        local.add("From elsewhere")
        assert await ready() == (2, 1)

    with_client(local, script)


def test_the_tools_that_say_they_only_read_change_nothing(shared, tmp_path):
    workspace = shared.work({"a": "a"})
    node = shared.ok("federation", "add", "--title", "Use tabs", "--type", "lesson")["node"]["id"]
    needed = {
        "todo.show": {"id": workspace.id},
        "todo.log": {"id": workspace.id},
        "todo.search": {"text": "a"},
        "proof.check": {"rev": "HEAD"},
        "federation.show": {"id": node},
        "federation.search": {"text": "tabs"},
        "docs.search": {"query": "proof"},
    }
    # These are asked about something that is not there.
    lookups = ("internalize.inspect", "health.get", "reflex.get", "docs.show")
    absent = {name: {"id": "x"} for name in lookups}
    contacted = tmp_path / "contacted"
    for program in ("uploadpack", "receivepack"):
        shared.git("config", f"remote.origin.{program}", f"touch {contacted}; false")

    def state():
        refs = [place.git("for-each-ref") for place in (shared, shared.remote)]
        return refs, workspace.git("status", "--porcelain", "--ignored")

    async def script(client):
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        reading = {name for name, hint in hints.items() if hint.read_only_hint}
        assert reading == {"status", "context_resolve", "todo_ready", "todo_show", "read"}
        harmless = {name for name, hint in hints.items() if not hint.destructive_hint}
        assert harmless == reading | {"todo_add", "todo_comment"}
        assert harmless == {name for name, hint in hints.items() if not hint.open_world_hint}

        async def error_of(op, params):
            arguments = {"op": op, "params": params, "cwd": str(workspace.path)}
            return (await client.call_tool("read", arguments)).structured_content["error"]

        before = state()
        for op in catalog.READS:
            error = await error_of(op, (needed | absent).get(op, {}))
            assert error is None or (op in absent and error["code"] != "bad_params"), (op, error)
        for op in ("done", "Todo Done", "agent.init", "audit"):
            assert "does more than read" in (await error_of(op, {}))["message"]
        assert state() == before
        assert not contacted.exists()
        await client.call_tool("call", {"op": "sync"})
        assert contacted.exists()

    with_client(shared, script)


def test_a_cancelled_call_stops_its_gate(local, tmp_path):
    workspace, pid = (
        local.work({"a": "a"}, "--gate", f"echo $$ > {tmp_path}/pid; sleep 300"),
        tmp_path / "pid",
    )

    async def script(client):
        async with anyio.create_task_group() as group:
            group.start_soon(client.call_tool, "done", {"cwd": str(workspace.path)})
            await anyio.to_thread.run_sync(waiting.until, lambda: pid.exists() and pid.read_text())
            assert not (await client.call_tool("todo_add", {"title": "Meanwhile"})).is_error
            group.cancel_scope.cancel()
        await anyio.to_thread.run_sync(
            waiting.until, lambda: not waiting.is_running(pid.read_text()), 20
        )

    with_client(local, script)


def test_json_rpc_is_answered_in_kind(local):
    def request(method, **more):
        return {"jsonrpc": "2.0", "method": method, **more}

    sent = [
        request("todo.add", params={"title": "A notification"}),
        request("todo.list", id=0),
        [request("nope", id="a"), request("todo.add", id="b"), 7, request("validate", id="c")],
        {"op": "todo.list"},
    ]
    served = local.text(
        "rpc", "--stdin", stdin="\n".join([*map(json.dumps, sent), '{"jsonrpc": "2.0", ']).encode()
    )
    listed, batch, plain, broken = map(json.loads, served.stdout.splitlines())
    assert (listed["jsonrpc"], listed["id"], listed["result"]["result"]["total"]) == (
        "2.0",
        0,
        1,
    ) and plain["success"]
    assert [(one["id"], one["error"]["code"]) for one in [*batch[:3], broken]] == [
        ("a", -32601),
        ("b", -32602),
        (None, -32600),
        (None, -32700),
    ]
    assert batch[3]["result"]["interlock"]["code"] == "workspace_required"
