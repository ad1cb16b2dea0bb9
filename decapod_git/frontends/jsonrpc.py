"""Answering a JSON-RPC 2.0 request. The result is the envelope, for a refusal too."""

from typing import Any

from decapod_git.errors import BadInput
from decapod_git.operations import dispatch

PARSE_ERROR = -32700
_INVALID_REQUEST = -32600
_NO_METHOD = -32601
_INVALID_PARAMS = -32602
_SERVER_ERROR = -32000
_FORM = 'A request is {"jsonrpc": "2.0", "method": "name", "params": {...}, "id": ...}.'


def is_request(value: object) -> bool:
    """Whether it is meant as JSON-RPC: one request, or a batch."""
    batch = value if isinstance(value, list) else [value]
    return any(isinstance(one, dict) and "jsonrpc" in one for one in batch)


def failure(
    code: int, message: str, request_id: object = None, **more: object
) -> dict[str, object]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message, **more}}


def _is_well_formed(request: dict[str, Any]) -> bool:
    if request.get("jsonrpc") != "2.0" or not isinstance(request.get("method"), str):
        return False
    return not isinstance(request.get("id"), bool | list | dict)


def _call(request: dict[str, Any], client: dispatch.Client) -> tuple[object, int]:
    request_id = request.get("id")
    params = request.get("params") or {}
    if not isinstance(params, dict):
        message = "Parameters go by name, in an object."
        return failure(_INVALID_PARAMS, message, request_id), BadInput.exit_status
    answer = dispatch.call(request["method"], params, client, request_id)
    error = answer.envelope.error
    if error is None:
        return {"jsonrpc": "2.0", "id": request_id, "result": answer.envelope}, answer.exit_status
    if error.code == "unknown_op":
        code = _NO_METHOD
    elif answer.exit_status == BadInput.exit_status:
        code = _INVALID_PARAMS
    else:
        code = _SERVER_ERROR
    return failure(code, error.message, request_id, data=answer.envelope), answer.exit_status


def _one(request: Any, client: dispatch.Client) -> tuple[object, int]:
    if not isinstance(request, dict):
        request = {}
    if not _is_well_formed(request):
        request_id = request.get("id")
        if type(request_id) not in (str, int):
            request_id = None
        return failure(_INVALID_REQUEST, _FORM, request_id), BadInput.exit_status
    reply, status = _call(request, client)
    if "id" not in request:  # a notification
        return None, status
    return reply, status


def answer(request: object, client: dispatch.Client) -> tuple[object, int]:
    """The reply, which is None for notifications, and the exit status."""
    if not isinstance(request, list):
        return _one(request, client)
    answers = [_one(one, client) for one in request]
    replies = [reply for reply, _ in answers if reply]
    worst = max(status for _, status in answers)
    return replies or None, worst
