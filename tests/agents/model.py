"""A model server that holds each turn's request until the test says what to answer."""

import json
import queue
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest

_PATIENCE_SECONDS = 300
_POLL_SECONDS = 0.1
_SHOWN = 3000


class Request(NamedTuple):
    method: str
    path: str
    body: object  # parsed, or {} if it is not JSON


class Response(NamedTuple):
    status: int
    content_type: str
    body: bytes


def as_json(value):
    return Response(200, "application/json", json.dumps(value).encode())


def as_events(events):
    """Server-sent events. One that has a `type` is named by it, and a string is sent as it is."""
    text = ""
    for event in events:
        if isinstance(event, str):
            text += f"data: {event}\n\n"
            continue
        if "type" in event:
            text += f"event: {event['type']}\n"
        text += f"data: {json.dumps(event)}\n\n"
    return Response(200, "text/event-stream", text.encode())


def text_of(value):
    """Every string in a JSON value, one after another."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(text_of(item) for item in value)
    if isinstance(value, str):
        return value
    return ""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = {}
        if content and "json" in self.headers.get("Content-Type", ""):
            body = json.loads(content)
        response = self.server.response_to(Request(self.command, self.path, body))
        with suppress(ConnectionError):  # the client has gone
            self.send_response(response.status)
            self.send_header("Content-Type", response.content_type)
            self.send_header("Content-Length", str(len(response.body)))
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(response.body)

    do_GET = do_HEAD = do_POST

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    def __init__(self, listener, client, process, log):
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self._client = client
        self._process = process
        self._log = log
        self._requests = queue.Queue()
        self._responses = queue.Queue()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()

    def response_to(self, request):
        with self._log.with_name("requests.jsonl").open("a") as record:
            record.write(json.dumps(request._asdict()) + "\n")
        if not self._client.is_turn(request):
            return self._client.aside(request)
        self._requests.put(request)
        return self._responses.get()

    def respond(self, response):
        self._responses.put(response)

    def next_request(self):
        return self._request_or_exit() or self._fail("The client exited before its task was over.")

    def expect_no_request(self):
        if request := self._request_or_exit():
            self._fail(f"The client went on, with: {text_of(request.body)[-_SHOWN:]}")

    def _request_or_exit(self):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._process.poll() is None:
            with suppress(queue.Empty):
                return self._requests.get(timeout=_POLL_SECONDS)
            if time.monotonic() > deadline:
                self._fail(f"The client sent nothing for {_PATIENCE_SECONDS} seconds.")
        return None

    def _fail(self, why):
        pytest.fail(f"{why}\n{self._log} ends:\n{self._log.read_text(errors='replace')[-_SHOWN:]}")
