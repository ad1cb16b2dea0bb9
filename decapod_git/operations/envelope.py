"""The one shape that every answer has."""

import shlex
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct, field

from decapod_git.errors import Step
from decapod_git.operations.catalog import words_of
from decapod_git.reports import Fragment, Obligation
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.text import json_line, printable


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
    """JSON. A byte of a file name that is not UTF-8 comes out as an escape, where msgspec would fail."""
    try:
        encoded = msgspec.json.encode(value, order="sorted" if sort_keys else None)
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


def _command(op: str, params: Mapping[str, Any], required: list[str]) -> str:
    words = ["git", *(["-C", _quoted(params["cwd"])] if "cwd" in params else []), "decapod"]
    words.append(words_of(op))
    for name, value in params.items():
        flag = "--" + name.replace("_", "-")
        if name in ("id", "rev", "question_id") and not value.startswith("-"):
            words.append(_quoted(value))
        elif name != "cwd":
            values = value if isinstance(value, list) else [value]
            words += [flag if one is True else f"{flag}={_quoted(str(one))}" for one in values]
    return " ".join(words + [f"--{name.replace('_', '-')} {name.upper()}" for name in required])


def next_op(caller: Caller, step: Step) -> NextOp:
    """The step as this caller would have to ask for it."""
    params = dict(step.params)
    if caller.agent_flag and not step.op.startswith(
        ("audit", "reflex.add-")
    ):  # where it names someone else
        params["agent"] = caller.agent_flag
    if cwd := step.cwd or caller.clone.cwd:
        params["cwd"] = str(cwd)
    return NextOp(
        step.op,
        step.reason,
        params,
        list(step.required),
        _command(step.op, params, list(step.required)),
    )
