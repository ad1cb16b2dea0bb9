"""Cursor's SDK, which `cursor.mjs` runs against a stand-in for Cursor's service.

A call is a protobuf message of that service, keyed by field number.
"""

import os
import shlex
import subprocess
from pathlib import Path

from agents.client import Call, Client
from agents.model import as_json
from support import programs

_SHELL = 2
_WRITE = 3
_READ = 7
_MCP = 11
_SHELL_MILLISECONDS = 120_000


def _shell_arguments(command, folder):
    parsing_failed = {1: True}  # the service parses commands, and the stand-in does not
    return {1: command, 2: str(folder), 3: _SHELL_MILLISECONDS, 8: parsing_failed}


def _value(value):
    """As a `google.protobuf.Value`."""
    if isinstance(value, dict):
        return {5: {1: _map(value)}}
    if isinstance(value, bool):
        return {4: value}
    assert isinstance(value, str), value
    return {3: value}


def _map(values):
    return [{1: key, 2: _value(value)} for key, value in values.items()]


class CursorSdk(Client):
    package = "@cursor/sdk"
    version = "1.5.3"
    program = "node"

    @classmethod
    def executable(cls):
        return cls.folder() / "node/bin" / cls.program

    @classmethod
    def install(cls):
        """The SDK needs a newer Node than many systems have."""
        if not cls.executable().exists():
            create = [programs.need("micromamba"), "create", "--quiet", "--yes"]
            prefix = cls.folder() / "node"
            subprocess.run([*create, "-p", prefix, "-c", "conda-forge", "nodejs=22"], check=True)
        super().install()

    def prepare(self):
        # Its commands and hooks get a login shell's PATH, which /etc/profile may set afresh.
        (self.home / ".profile").write_text(f"export PATH={shlex.quote(os.environ['PATH'])}\n")
        return {}

    def command(self, prompt):
        sdk = self.folder() / "node_modules" / self.package
        return [Path(__file__).with_suffix(".mjs"), sdk, self.url, prompt]

    def is_turn(self, request):
        return request.path == "/turn"

    def encode(self, turn):
        if isinstance(turn, Call):
            number = int(turn.id.removeprefix("call_"))
            return as_json({1: number, 15: turn.id, turn.tool: turn.arguments})
        return as_json(turn)

    def result(self, call):
        return self.heard

    def shell(self, command, folder):
        return self.call(_SHELL, _shell_arguments(command, folder))

    def write(self, path, text):
        return self.call(_WRITE, {1: str(path), 2: text})

    def edit(self, path, old, new):
        assert old in self.call(_READ, {1: str(path)})
        return self.write(path, path.read_text().replace(old, new))

    def mcp(self, tool, arguments):
        return self.call(_MCP, {1: f"decapod-{tool}", 2: _map(arguments), 4: "decapod", 5: tool})
