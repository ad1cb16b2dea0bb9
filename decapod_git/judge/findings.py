"""A finding: one thing that stands in a change's way, and the steps that lead past it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from decapod_git.errors import Refusal, Step


class Finding(NamedTuple):
    """`code`, `kind` and `evidence` are those of the envelope's interlock.

    `to_prove` is set if a run of the gates could clear it, and says how to have them run.
    """

    code: str
    message: str
    hint: str
    steps: Sequence[Step]
    kind: str | None = None
    evidence: Mapping[str, Any] = {}
    result: object = None
    to_prove: Sequence[Step] | None = None

    def refusal(self, retry: Sequence[Step] | None = None) -> Refusal:
        """For the caller to raise. `retry` is the caller's own way to have the gates run again."""
        steps = list(self.steps)
        if self.to_prove is not None:
            steps[:0] = self.to_prove if retry is None else retry
        return Refusal(
            self.code,
            self.message,
            self.hint,
            steps,
            kind=self.kind,
            evidence=self.evidence,
            result=self.result,
        )
