"""The RPC front end: JSON in, one envelope per line out."""

import codecs
import os
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import click
import msgspec

from decapod_git.errors import BadInput
from decapod_git.frontends import commands, jsonrpc
from decapod_git.frontends.terminal import emit, write_json
from decapod_git.git.pool import Pool
from decapod_git.operations import dispatch

MOST_REQUEST_BYTES = 4 << 20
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
        return (
            value
            if jsonrpc.is_request(value) and what != "--params"
            else msgspec.convert(value, dict)
        )
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadInput("bad_json", f"{what} is not a JSON object: {error}.") from None


def _one(op: str, params: str, client: dispatch.Client) -> int:
    try:
        return emit(dispatch.call(op, _decoded(os.fsencode(params), "--params"), client))
    except BadInput as error:
        return emit(dispatch.reject(op, error))


def _lines() -> Iterator[bytes | None]:
    """None stands for a line that is too long. It is passed over without being held."""
    while line := sys.stdin.buffer.readline(MOST_REQUEST_BYTES + 1):
        if len(line) <= MOST_REQUEST_BYTES:
            yield line
            continue
        yield None
        while line and not line.endswith(b"\n"):
            line = sys.stdin.buffer.readline(1 << 16)


def _reply(line: bytes | None, number: int, client: dispatch.Client) -> tuple[object, int]:
    """In the form that it was asked in, and with its exit status."""
    request: Any = {}
    try:
        if line is None:
            raise BadInput("too_large", _TOO_LARGE)
        if jsonrpc.is_request(request := _decoded(line, f"Line {number}")):
            return jsonrpc.answer(request, client)
        op, params = request.get("op"), request.get("params")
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
    """Answer until stdin ends. Gives the highest exit status of the answers."""
    worst = 0
    for number, line in enumerate(_lines(), 1):
        if line is None or line.removeprefix(codecs.BOM_UTF8).strip():
            reply, status = _reply(line, number, client)
            worst = max(worst, status)
            if reply is not None:
                write_json(reply)
        if worst == 130:  # Ctrl-C
            break
    return worst


def run(given: Mapping[str, Any]) -> int:
    if ("op" in given) == ("stdin" in given) or ("params" in given and "stdin" in given):
        raise click.UsageError("Give --op, with or without --params; or --stdin.")
    client = dispatch.Client(given.get("agent"), given.get("cwd"))
    return (
        _serve(client._replace(pool=Pool()))
        if "stdin" in given
        else _one(given["op"], given.get("params", "{}"), client)
    )
