"""The MCP server, through the SDK's own client; and JSON-RPC."""

import json
import os

import anyio
from mcp import Client, StdioServerParameters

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
