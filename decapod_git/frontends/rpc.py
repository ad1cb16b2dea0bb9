"""The RPC front end: JSON in, one envelope per line out."""

import codecs
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from typing import Any

import click
import msgspec

from decapod_git.errors import BadInput
from decapod_git.frontends import commands, jsonrpc, output
from decapod_git.frontends.terminal import emit, write_json
from decapod_git.git.serving.pool import Pool
from decapod_git.operations import dispatch

MOST_REQUEST_BYTES = 4 << 20
_SKIPPED_AT_ONCE = 1 << 16
_TOO_LARGE = f"The request is over the limit of {MOST_REQUEST_BYTES >> 20} MiB."


COMMAND = click.Command(
    "rpc",
    commands.SETTINGS,
    params=[
        click.Option(["--op"], help="The operation, such as todo.add."),
        click.Option(["--params"], metavar="JSON", help="Its parameters, as an object."),
        click.Option(
            ["--stdin"], is_flag=True, help="Read one request a line, and print one answer a line."
        ),
        *commands.common_options(),
        *commands.output_options(),
    ],
    help="Call operations with JSON, and get envelopes.",
)


def _decoded(content: bytes, what: str) -> Any:
    try:
        value = msgspec.json.decode(content.removeprefix(codecs.BOM_UTF8))
        if jsonrpc.is_request(value) and what != "--params":
            return value
        return msgspec.convert(value, dict)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadInput("bad_json", f"{what} is not a JSON object: {error}.") from None


def _one(op: str, params: str, client: dispatch.Client) -> int:
    try:
        given = _decoded(os.fsencode(params), "--params")
    except BadInput as error:
        return emit(dispatch.reject(op, error))
    return emit(dispatch.call(op, given, client))


def _lines() -> Iterator[bytes | None]:
    """The lines of stdin. None stands for one that is too long, which is never held whole."""
    while line := sys.stdin.buffer.readline(MOST_REQUEST_BYTES + 1):
        if len(line) <= MOST_REQUEST_BYTES:
            yield line
            continue
        yield None
        while line and not line.endswith(b"\n"):
            line = sys.stdin.buffer.readline(_SKIPPED_AT_ONCE)


def _reply(line: bytes | None, number: int, client: dispatch.Client) -> tuple[object, int]:
    """The reply to a line, in the form that it was asked in, and its exit status."""
    request: Any = {}
    try:
        if line is None:
            raise BadInput("too_large", _TOO_LARGE)
        request = _decoded(line, f"Line {number}")
        if jsonrpc.is_request(request):
            return jsonrpc.answer(request, client)
        op = request.get("op")
        params = request.get("params")
        if not isinstance(op, str) or not isinstance(params, dict | None):
            raise BadInput(
                "bad_request",
                f'Line {number} must be {{"op": "name", "params": {{...}}, "id": ...}}.',
            )
        answer = dispatch.call(op, params or {}, client, request.get("id"))
    except BadInput as error:
        if error.code == "bad_json" and b'"jsonrpc"' in (line or b""):
            return jsonrpc.failure(jsonrpc.PARSE_ERROR, error.message), error.exit_status
        answer = dispatch.reject("", error, request.get("id"))
    return answer.envelope, answer.exit_status


def _serve(client: dispatch.Client) -> int:
    """Answer until stdin ends or stdout is lost. Gives the highest exit status of the answers."""
    worst = 0
    interrupted = threading.Event()
    client = client._replace(on_interrupt=interrupted.set)
    for number, line in enumerate(_lines(), 1):
        if line is not None and not line.removeprefix(codecs.BOM_UTF8).strip():
            continue
        reply, status = _reply(line, number, client)
        worst = max(worst, status)
        if reply is not None:
            write_json(reply)
        if interrupted.is_set() or output.stdout_error():
            break
    return worst


def run(given: Mapping[str, Any]) -> int:
    client = dispatch.Client(given.get("agent"), given.get("cwd"))
    if "op" in given and "stdin" not in given:
        return _one(given["op"], given.get("params", "{}"), client)
    if "stdin" in given and "op" not in given and "params" not in given:
        return _serve(client._replace(pool=Pool()))
    raise click.UsageError("Give --op, with or without --params; or --stdin.")
