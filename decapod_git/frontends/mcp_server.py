"""The MCP server: the daily operations as tools, and two tools that call the others."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from msgspec import json

from decapod_git import __version__
from decapod_git.errors import BadInput
from decapod_git.operations import catalog, dispatch, envelope, params, registry
from decapod_git.progress import Progress

# Every tool's text is in an agent's context all the time, so each offers only the parameters that
# are in daily use.
_DAILY = {
    "agent.init": "",
    "status": "",
    "context.resolve": "query paths",
    "todo.add": "title kind description priority depends_on gate",
    "todo.ready": "",
    "todo.show": "id",
    "todo.comment": "id text",
    "todo.escalate": "id reason",
    "start": "id title kind",
    "done": "id lesson untested detach",
    "land": "id push detach",
}
_OP_OF = {op.replace(".", "_"): op for op in _DAILY}
# A client asks leave by the tool, not by its arguments, so reads have one of their own.
_GENERAL = {
    "read": (
        "Call an operation that only reads, such as todo.list. op=capabilities lists all; "
        "op=schema with params.subsystem gives their parameters."
    ),
    "call": "Call any operation.",
}
_INSTRUCTIONS = (
    "Begin with agent_init. start claims a task and gives its workspace: "
    "edit and commit there, and pass that path as cwd from then on. "
    "done runs the tests, and only a pass verifies. "
    "Every answer has allowed_next_ops, which call runs."
)
# Every tool has these, so descriptions would take the list past its limit.
_WHERE = {"cwd": {"type": "string"}, "agent": {"type": "string"}}
_PROGRESS_SECONDS = 1
_MOST_AT_ONCE = 40
_THREADS = ThreadPoolExecutor(_MOST_AT_ONCE)


def _schema(parameter: params.Parameter) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": "string"}
    if parameter.is_list:
        schema = {"type": "array", "items": {"type": "string"}}
    elif parameter.is_boolean:
        schema = {"type": "boolean"}
    elif parameter.choices:
        schema["enum"] = parameter.choices
    schema["description"] = parameter.description
    return schema


def _annotations(*, only_reads: bool = False, only_adds: bool = False) -> types.ToolAnnotations:
    """Any other tool may reach the remote, or run the project's commands, which can do anything."""
    is_contained = only_reads or only_adds
    return types.ToolAnnotations(
        read_only_hint=only_reads,
        destructive_hint=not is_contained,
        idempotent_hint=only_reads,
        open_world_hint=not is_contained,
    )


def _daily_tool(name: str, op: str) -> types.Tool:
    operation = registry.find(op)
    offered = [params.of(operation)[key] for key in _DAILY[op].split()]
    properties = {parameter.name: _schema(parameter) for parameter in offered}
    schema: dict[str, Any] = {"type": "object", "properties": properties | _WHERE}
    if required := [parameter.name for parameter in offered if parameter.required]:
        schema["required"] = required
    hints = _annotations(only_reads=op in catalog.READS, only_adds=op in catalog.ADDITIONS)
    return types.Tool(
        name=name, description=operation.description, input_schema=schema, annotations=hints
    )


def _general_tool(name: str) -> types.Tool:
    properties = {"op": {"type": "string"}, "params": {"type": "object"}, **_WHERE}
    schema = {"type": "object", "properties": properties, "required": ["op"]}
    hints = _annotations(only_reads=name == "read")
    return types.Tool(name=name, description=_GENERAL[name], input_schema=schema, annotations=hints)


def _tools() -> list[types.Tool]:
    daily = [_daily_tool(name, op) for name, op in _OP_OF.items()]
    return daily + [_general_tool(name) for name in _GENERAL]


def _answer(client: dispatch.Client, name: str, arguments: dict[str, Any]) -> dispatch.Answer:
    if name not in _GENERAL:
        return dispatch.call(_OP_OF.get(name, name), arguments, client)
    common = dict(arguments)
    op = common.pop("op", None)
    given = common.pop("params", None) or {}
    if not isinstance(op, str) or not isinstance(given, dict):
        error = BadInput("bad_request", f"`{name}` takes `op`, a name, and `params`, an object.")
        return dispatch.reject("", error)
    known = catalog.named(op)
    if name == "read" and known and known not in (*catalog.READS, *client.withheld):
        error = BadInput("bad_request", f"`{known}` does more than read. Use the tool `call`.")
        return dispatch.reject(known, error)
    return dispatch.call(op, common | given, client)


async def _call(
    client: dispatch.Client,
    context: ServerRequestContext[Any],
    request: types.CallToolRequestParams,
) -> types.CallToolResult:
    began = time.monotonic()
    doing = ["Working"]
    stopped = threading.Event()
    client = client._replace(progress=Progress(say=doing.append, is_stopped=stopped.is_set))
    work = partial(_answer, client, request.name, request.arguments or {})
    running = asyncio.wrap_future(_THREADS.submit(work))
    try:
        while True:
            await asyncio.wait([running], timeout=_PROGRESS_SECONDS)
            if running.done():
                return _tool_result(running.result())
            await context.session.report_progress(time.monotonic() - began, message=doing[-1])
    finally:
        # A call that the client cancels does not begin, or stops its gate.
        running.cancel()
        stopped.set()


def _tool_result(answer: dispatch.Answer) -> types.CallToolResult:
    text = envelope.encode(answer.envelope).decode()
    structured = None
    if "\\ud" not in text:  # the SDK cannot send half a surrogate pair
        structured = json.decode(text)
    return types.CallToolResult(
        content=[types.TextContent(text=text)],
        structured_content=structured,
        is_error=not answer.envelope.success,
    )


def serve(client: dispatch.Client) -> None:
    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=_tools())

    async def main() -> None:
        server: Server[Any] = Server(
            "git-decapod",
            version=__version__,
            instructions=_INSTRUCTIONS,
            on_list_tools=list_tools,
            on_call_tool=partial(_call, client),
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    try:
        asyncio.run(main())
    except* BrokenPipeError:
        pass  # the client has gone, which ends the server as the end of stdin does
