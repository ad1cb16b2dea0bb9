"""Carrying a method's call to its operation, and the answer back."""

import logging
import os
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from decapod_git import errors
from decapod_git.api import forking
from decapod_git.api.errors import BadInput, Fault, Refused
from decapod_git.git.serving.pool import Pool
from decapod_git.operations import dispatch
from decapod_git.progress import Progress

_LOG = logging.getLogger("decapod_git")
# Without a handler, logging would print warnings.
_LOG.addHandler(logging.NullHandler())


def _say(text: str) -> None:
    _LOG.info("%s", text)


def _pass_interrupt_on() -> None:
    raise KeyboardInterrupt


def _as_json(name: str, value: object) -> object:
    """Paths become text. Bytes stay, to be refused, where msgspec would make base64 of them."""
    try:
        plain = msgspec.to_builtins(value, builtin_types=(bytes, bytearray), enc_hook=os.fspath)
    except (TypeError, RecursionError):
        message = f"`{name}` cannot be made from this {type(value).__name__}."
        raise errors.BadInput("bad_params", message) from None
    if isinstance(plain, tuple):
        return list(plain)
    return plain


class Connection:
    """One agent's calls from one folder."""

    def __init__(self, folder: Path, agent: str | None) -> None:
        self.folder = folder
        self.agent = agent
        self.pool = Pool()
        self._client = dispatch.Client(
            agent,
            str(folder),
            progress=Progress(_say),
            pool=self.pool,
            on_interrupt=_pass_interrupt_on,
        )
        weakref.finalize(self, self.pool.close)

    def _given(self, params: Mapping[str, object]) -> dict[str, object]:
        given = {name: _as_json(name, value) for name, value in params.items() if value is not None}
        cwd = given.get("cwd")
        if isinstance(cwd, str):
            given["cwd"] = str(self.folder / cwd)
        return given

    def answer(self, op: str, params: Mapping[str, object]) -> dispatch.Answer:
        try:
            with forking.held_off():
                answer = dispatch.call(op, self._given(params), self._client)
        except errors.BadInput as error:
            answer = dispatch.reject(op, error)
        for note in answer.envelope.advisory.notes:
            _LOG.warning("%s", note)
        return answer

    def result(self, op: str, arguments: Mapping[str, object]) -> Any:
        """`arguments` are a method's `locals()`."""
        params = {name: value for name, value in arguments.items() if name != "self"}
        answer = self.answer(op, params)
        if answer.envelope.success:
            return answer.envelope.result
        if answer.exit_status == errors.Refusal.exit_status:
            raise Refused(answer.envelope)
        if answer.exit_status == errors.BadInput.exit_status:
            raise BadInput(answer.envelope)
        raise Fault(answer.envelope)

    def __reduce__(self) -> tuple[Any, ...]:
        """For `multiprocessing`: the other process opens the repository for itself."""
        return Connection, (self.folder, self.agent)
