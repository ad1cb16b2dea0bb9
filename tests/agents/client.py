"""A real coding agent, driven by a test that stands where its model would.

To add one, put a subclass of `Client` in `clients/NAME.py`, where NAME is what `agents install`
calls it; `clients/claude.py` is an example. It is found there, and gives:

- `package`, `version` and `program`: what npm installs;
- `prepare` and `command`: its private home, and how it is run without a terminal;
- `is_turn`, `aside`, `encode` and `result`: its model's wire protocol;
- `shell`, `write`, `edit` and `mcp`: its tools, each made of one or more `self.call`.

`make agents ARGS='-k NAME'` plays it. Its output, and every request that it sent, are left in
`client.log` and `requests.jsonl` in the test's folder.
"""

import fcntl
import json
import os
import subprocess
from abc import ABC, abstractmethod
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from agents import isolation
from agents.model import Model, Response, text_of
from support import programs

# Nothing else is inherited, so no client sees the user's own keys or settings.
_INHERITED = ("PATH", "HOME", "LANG", "GIT_CONFIG_NOSYSTEM", "PYTEST_DISABLE_PLUGIN_AUTOLOAD")
_EXIT_SECONDS = 60


class Call(NamedTuple):
    id: str
    tool: str
    arguments: object


class Client(ABC):
    package: str
    version: str
    program: str
    # Whether a hook can send it back to work when it is about to stop.
    can_be_reminded = True
    # Whether a process can outlive the shell command that started it.
    shell_can_detach = True

    def __init__(self, project, home):
        self.project = project
        self.home = home
        self.url = isolation.URL
        self.request = None  # the one that waits for an answer
        self._ids = count(1)

    @classmethod
    def name(cls):
        return cls.__module__.rpartition(".")[2]

    @classmethod
    def folder(cls):
        return programs.TOOLS / "agents" / cls.name()

    @classmethod
    def executable(cls):
        return cls.folder() / "node_modules/.bin" / cls.program

    @classmethod
    def installed_version(cls):
        manifest = cls.folder() / "node_modules" / cls.package / "package.json"
        if not manifest.exists() or not cls.executable().exists():
            return None
        return json.loads(manifest.read_text())["version"]

    @classmethod
    def install(cls):
        cls.folder().mkdir(parents=True, exist_ok=True)
        with cls.folder().with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if cls.installed_version() == cls.version:
                return
            # A package's install script may start the client, outside its namespace.
            npm = [programs.need("npm"), "install", "--ignore-scripts", "--no-audit", "--no-fund"]
            wanted = f"{cls.package}@{cls.version}"
            subprocess.run([*npm, "--save-exact", "--prefix", cls.folder(), wanted], check=True)

    @abstractmethod
    def prepare(self):
        """Fill `self.home`, after `agents install`, and give the variables to run with.

        It does what a user would do once, such as trusting the project, and names `self.url` as
        the model's address.
        """

    @abstractmethod
    def command(self, prompt):
        """The arguments that follow the program's name."""

    @abstractmethod
    def is_turn(self, request):
        """Whether the request asks for the conversation's next turn."""

    def aside(self, request):
        """The response to any other request, such as one for a title or a list of models."""
        return Response(404, "application/json", b"{}")

    @abstractmethod
    def encode(self, turn):
        """The response to `self.request`, for a `Call` or for the text that ends a turn."""

    @abstractmethod
    def result(self, call):
        """The text that `self.request` gives as that call's result."""

    @abstractmethod
    def shell(self, command, folder):
        """Run a command in a folder until it ends. Each tool gives what the model was told."""

    @abstractmethod
    def write(self, path, text):
        """Make a new file."""

    @abstractmethod
    def edit(self, path, old, new):
        """Replace a whole line of a file, reading it first if the client wants that."""

    @abstractmethod
    def mcp(self, tool, arguments):
        """Call one of our MCP tools, such as `todo_add`."""

    @contextmanager
    def running(self, prompt, **variables):
        """Start it in the project, and wait for its first request."""
        env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        env |= variables | self.prepare()
        argv = [self.executable(), *self.command(prompt)]
        log = self.home.parent / "client.log"
        with (
            isolation.started(argv, self.project.path, env, log) as (process, listener),
            Model(listener, self, process, log) as model,
        ):
            self._process = process
            self._model = model
            self.request = model.next_request()
            yield self

    @property
    def heard(self):
        """All the text in the request that waits."""
        return text_of(self.request.body)

    def call(self, tool, arguments):
        """Have the model call a tool, and give the result that it is then sent."""
        call = Call(f"call_{next(self._ids)}", tool, arguments)
        self._model.respond(self.encode(call))
        self.request = self._model.next_request()
        return self.result(call)

    def try_to_stop(self, text):
        """End the turn, where the client is expected to come back. Gives all that it then sends."""
        self._model.respond(self.encode(text))
        self.request = self._model.next_request()
        return self.heard

    def stop(self, text):
        """End the turn, where the client is expected to exit. Gives its exit status."""
        self._model.respond(self.encode(text))
        self._model.expect_no_request()
        return self._process.wait(_EXIT_SECONDS)
