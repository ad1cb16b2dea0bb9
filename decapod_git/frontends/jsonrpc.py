"""Answering a JSON-RPC 2.0 request. The result is the envelope, for a refusal too."""

from typing import Any

from decapod_git.operations import dispatch

PARSE_ERROR, _INVALID_REQUEST, _NO_METHOD, _INVALID_PARAMS, _SERVER_ERROR = (
    -32700,
    -32600,
    -32601,
    -32602,
    -32000,
)


def is_request(value: object) -> bool:
    return any(
        isinstance(one, dict) and "jsonrpc" in one
        for one in (value if isinstance(value, list) else [value])
    )


def failure(
    code: int, message: str, request_id: object = None, **more: object
) -> dict[str, object]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message, **more}}


def _one(request: Any, client: dispatch.Client) -> tuple[object, int]:
    request = request if isinstance(request, dict) else {}
    method, params, request_id = request.get("method"), request.get("params"), request.get("id")
    if (
        request.get("jsonrpc") != "2.0"
        or not isinstance(method, str)
        or isinstance(request_id, bool | list | dict)
    ):
        message = 'A request is {"jsonrpc": "2.0", "method": "name", "params": {...}, "id": ...}.'
        return failure(
            _INVALID_REQUEST, message, request_id if type(request_id) in (str, int) else None
        ), 2
    if params and not isinstance(params, dict):
        return failure(
            _INVALID_PARAMS, "Parameters go by name, in an object.", request_id
        ) if "id" in request else None, 2
    answer = dispatch.call(method, params or {}, client, request_id)
    reply: object = {"jsonrpc": "2.0", "id": request_id, "result": answer.envelope}
    if error := answer.envelope.error:
        code = (
            _NO_METHOD
            if error.code == "unknown_op"
            else _INVALID_PARAMS
            if answer.exit_status == 2
            else _SERVER_ERROR
        )
        reply = failure(code, error.message, request_id, data=answer.envelope)
    return reply if "id" in request else None, answer.exit_status


def answer(request: object, client: dispatch.Client) -> tuple[object, int]:
    """The reply, which is None for notifications, and the exit status."""
    if not isinstance(request, list):
        return _one(request, client)
    answers = [_one(one, client) for one in request]
    return [reply for reply, _ in answers if reply] or None, max(status for _, status in answers)
