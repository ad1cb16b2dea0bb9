"""The one shape that every answer has."""

import shlex
from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from decapod_git.errors import Step
from decapod_git.operations.catalog import flag_of, words_of
from decapod_git.reports import Fragment, Obligation
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.text import json_line, printable

# The parameters that a next step's command gives by position.
_POSITIONAL = ("id", "rev", "run", "question_id")
# In these operations `agent` names someone other than the caller.
_ABOUT_AN_AGENT = ("audit", "reflex.add-")


class Receipt(Struct):
    op: str
    timestamp: str
    hash: str
    inputs_hash: str
    outputs_hash: str
    touched_paths: list[str]
    governing_anchors: list[str]


class Capsule(Struct):
    fragments: list[Fragment] = []
    standards: dict[str, Any] | None = None


class NextOp(Struct):
    op: str
    reason: str
    params: dict[str, Any]
    required_params: list[str]
    command: str


class Blocker(Struct):
    kind: str
    message: str
    resolve_hint: str


class Interlock(Struct):
    code: str
    message: str
    unblock_ops: list[str]
    evidence: dict[str, Any]


class Reconciliations(Struct):
    must: list[Obligation] = []
    recommended: list[Obligation] = []


class VerificationPlan(Struct):
    required: list[str] = []
    checklist: list[str] = []


class Advisory(Struct):
    reconciliations: Reconciliations = field(default_factory=Reconciliations)
    verification_plan: VerificationPlan = field(default_factory=VerificationPlan)
    notes: list[str] = []


class Attestation(Struct):
    """`evidence` lists the ids of the runs, in the proofs stream, that the answer rests on."""

    id: str
    op: str
    timestamp: str
    outcome: str
    evidence: list[str]


class Error(Struct):
    code: str
    message: str


class Envelope(Struct, kw_only=True):
    id: Any
    success: bool
    result: Any
    receipt: Receipt
    context_capsule: Capsule = field(default_factory=Capsule)
    allowed_next_ops: list[NextOp]
    blocked_by: list[Blocker] = []
    interlock: Interlock | None = None
    advisory: Advisory
    attestation: Attestation | None = None
    error: Error | None = None


def encode(value: object, *, sort_keys: bool = False) -> bytes:
    """The value as JSON. A byte of a file name that is not UTF-8 comes out as an escape."""
    order: Literal["sorted"] | None = "sorted" if sort_keys else None
    try:
        encoded = msgspec.json.encode(value, order=order)
    except UnicodeEncodeError:
        import json

        text = json.dumps(
            msgspec.to_builtins(value),
            ensure_ascii=False,
            separators=(",", ":"),
            sort_keys=sort_keys,
        )
        encoded = text.encode(errors="backslashreplace")
    return json_line(encoded)


def _quoted(value: str) -> str:
    """One word for any POSIX shell, on one line, with nothing in it that a terminal would obey."""
    if printable(value) == value and "\n" not in value:
        return shlex.quote(value)
    octal = "".join(f"\\{byte:03o}" for byte in value.encode(errors="surrogateescape"))
    return f"\"$(printf '{octal}')\""


def _words_for(name: str, value: Any) -> list[str]:
    """One parameter, as words of a command."""
    if name in _POSITIONAL and not value.startswith("-"):
        return [_quoted(value)]
    if value is True:
        return [flag_of(name)]
    items = value if isinstance(value, list) else [value]
    return [f"{flag_of(name)}={_quoted(str(item))}" for item in items]


def command_line(op: str, params: Mapping[str, Any], required: list[str]) -> str:
    """The shell command that calls an operation, with a placeholder for each of `required`."""
    words = ["git"]
    if "cwd" in params:
        words += ["-C", _quoted(params["cwd"])]
    words += ["decapod", words_of(op)]
    for name, value in params.items():
        if name != "cwd":
            words += _words_for(name, value)
    for name in required:
        words += [flag_of(name), name.upper()]
    return " ".join(words)


def next_op(caller: Caller, step: Step) -> NextOp:
    """The step as this caller would have to ask for it."""
    params = dict(step.params)
    if caller.agent_flag and not step.op.startswith(_ABOUT_AN_AGENT):
        params["agent"] = caller.agent_flag
    if cwd := step.cwd or caller.clone.cwd:
        params["cwd"] = str(cwd)
    required = list(step.required)
    return NextOp(step.op, step.reason, params, required, command_line(step.op, params, required))
