"""OpenAI's Chat Completions protocol, which clients that take any provider speak."""

import json

from agents.client import Call, Client
from agents.model import as_events, text_of

_USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


class ChatClient(Client):
    def is_turn(self, request):
        return request.path.endswith("/chat/completions") and bool(request.body.get("tools"))

    def encode(self, turn):
        if isinstance(turn, Call):
            function = {"name": turn.tool, "arguments": json.dumps(turn.arguments)}
            call = {"index": 0, "id": turn.id, "type": "function", "function": function}
            delta = {"role": "assistant", "tool_calls": [call]}
            reason = "tool_calls"
        else:
            delta = {"role": "assistant", "content": turn}
            reason = "stop"
        chunk = {"id": "chat", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
        last = {"index": 0, "delta": {}, "finish_reason": reason}
        return as_events(
            [
                chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
                chunk | {"choices": [last], "usage": _USAGE},
                "[DONE]",
            ]
        )

    def result(self, call):
        for message in self.request.body["messages"]:
            if message.get("tool_call_id") == call.id:
                return text_of(message["content"])
        raise AssertionError(f"{call} has no result")
