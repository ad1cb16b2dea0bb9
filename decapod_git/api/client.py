"""The object that a program holds."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from decapod_git.api.connection import Connection
from decapod_git.api.methods import Operations
from decapod_git.operations.envelope import Envelope, NextOp


class Decapod(Operations):
    """A repository as one agent sees it from one folder. It has a method for each operation.

    `path` is any folder of the repository or of a workspace. Without `agent`, the caller is
    DECAPOD_AGENT_ID, the workspace's owner, or user.email. Threads may share an object.
    """

    def __init__(self, path: str | os.PathLike[str] = ".", agent: str | None = None) -> None:
        super().__init__(Connection(Path(path).absolute(), agent))

    def call(self, op: str | NextOp, params: Mapping[str, object] | None = None) -> Envelope:
        """Call an operation by name, as RPC does, or take one of an answer's next steps.

        A refusal or an error is in the envelope.
        """
        if isinstance(op, NextOp):
            return self.call(op.op, {**op.params, **(params or {})})
        return self._connection.answer(op, params or {}).envelope

    def close(self) -> None:
        """End the git processes that wait for the next call. A later call starts new ones."""
        self._connection.pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Decapod({str(self._connection.folder)!r}, agent={self._connection.agent!r})"
