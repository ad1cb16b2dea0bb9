"""A web server on the loopback interface that remembers what it was asked."""

import json
import threading
import traceback
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl


class Call(NamedTuple):
    """`path` is as it was sent, with its escapes."""

    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def fields(self):
        return json.loads(self.body)


class Answer(NamedTuple):
    """A `body` that is not bytes is sent as JSON."""

    status: int
    body: object = b""
    headers: dict = {}


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        owner = self.server.owner
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = Call(self.command, path, dict(parse_qsl(query)), self.headers, body)
        owner.calls.append(call)
        try:
            answer = owner.answer(call)
        except Exception:
            owner.faults.append(traceback.format_exc())
            answer = Answer(500, {"message": owner.faults[-1][-250:]})
        with suppress(OSError):  # the client may have given up
            if isinstance(answer, Iterator):
                for piece in answer:
                    self.wfile.write(piece)
            else:
                self._send(answer)

    do_GET = do_POST = do_PUT = do_PATCH = answer

    def _send(self, answer):
        body = answer.body
        if not isinstance(body, bytes):
            body = json.dumps(body).encode()
        self.send_response(answer.status)
        for name, value in {**answer.headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class Server:
    """`answer` takes a Call. It gives an Answer, or yields the raw bytes of one."""

    def __init__(self, answer, tls=None):
        self.answer = answer
        self.calls = []
        self.faults = []
        self.stopped = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.origin = f"http://127.0.0.1:{self._http.server_port}"
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
            self.origin = self.origin.replace("http:", "https:")
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self.stopped.set()
        self._http.shutdown()
        self._http.server_close()
        assert not self.faults, "\n".join(self.faults)
