"""Running the command line."""

import gc
import json
import os
import sys
import tempfile
import traceback
from dataclasses import dataclass
from functools import cached_property

from decapod_git.frontends import cli
from decapod_git.operations import catalog, registry
from decapod_git.subsystems.streams import STREAMS

ENVELOPE_KEYS = {
    "id",
    "success",
    "result",
    "receipt",
    "context_capsule",
    "allowed_next_ops",
    "blocked_by",
    "interlock",
    "advisory",
    "attestation",
    "error",
}


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    @cached_property
    def envelope(self):
        """Every envelope that any test sees is held to the interface here."""
        envelope = json.loads(self.stdout)
        assert envelope.keys() == ENVELOPE_KEYS
        assert envelope["success"] == (self.status == 0)
        assert all(
            step["op"] in catalog.NAMES and step["op"] != "approve"
            for step in envelope["allowed_next_ops"]
        )
        if self.status == 1:
            assert envelope["interlock"] and envelope["blocked_by"] and envelope["allowed_next_ops"]
            assert envelope["blocked_by"][0]["resolve_hint"]
        elif self.status:
            assert envelope["error"]["code"] != "bug", envelope["error"]
        return envelope

    def __getitem__(self, key):
        return self.envelope["result"][key]

    @property
    def code(self):
        return (self.envelope["interlock"] or self.envelope["error"])["code"]

    @property
    def message(self):
        return (self.envelope["interlock"] or self.envelope["error"])["message"]

    @property
    def evidence(self):
        return self.envelope["interlock"]["evidence"]

    @property
    def gate(self):
        """The gate that refused, by the clause in the capsule."""
        (clause,) = self.envelope["context_capsule"]["fragments"]
        assert (
            f"{clause['ref']}@{clause['hash'][:16]}"
            in self.envelope["receipt"]["governing_anchors"]
        )
        return clause["excerpt"].rpartition("Enforced by: ")[2]

    @property
    def notes(self):
        return "\n".join(self.envelope["advisory"]["notes"])

    @property
    def steps(self):
        return self.envelope["allowed_next_ops"]

    @property
    def ops(self):
        return [step["op"] for step in self.steps]

    @property
    def outcomes(self):
        return {gate["name"]: gate["outcome"] for gate in self["gates"]}


def preload():
    """Import once what each forked call would otherwise import again."""
    import decapod_git.frontends.commands
    import decapod_git.frontends.quick
    import decapod_git.frontends.terminal
    import decapod_git.git.writer
    import decapod_git.ledger.index
    import decapod_git.ledger.sync
    import decapod_git.operations.dispatch
    import decapod_git.subsystems.proof.runner  # noqa: F401

    for name in catalog.NAMES:
        registry.find(name)
    for stream in STREAMS:
        stream.grammar()


def forked(args, cwd, env, stdin=b"", before=lambda: None):
    """The real command in a process of its own, without the cost of starting Python.

    `before` runs in that process.
    """
    with (
        tempfile.TemporaryFile() as source,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        source.write(stdin)
        source.seek(0)
        pid = os.fork()
        if pid == 0:
            status = 70
            try:
                gc.disable()  # As `cli.main` does. A collection would copy all of pytest's memory.
                for number, file in enumerate((source, out, err)):
                    os.dup2(file.fileno(), number)
                sys.stdin = os.fdopen(0)
                sys.stdout = os.fdopen(1, "w")
                sys.stderr = os.fdopen(2, "w")
                os.chdir(cwd)
                os.environ.update(env)
                before()
                status = cli.run(list(args))
                sys.stdout.flush()
            except BaseException:
                traceback.print_exc()
                sys.stderr.flush()
            finally:
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        out.seek(0)
        err.seek(0)
        return Result(status, out.read().decode(), err.read().decode())
