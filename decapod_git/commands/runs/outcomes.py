"""A detached run's answer, kept in a file and given again as the command would have given it."""

import json
from typing import Any

import msgspec
from msgspec import Struct

from decapod_git import files
from decapod_git.commands.runs import steps
from decapod_git.commands.runs.records import Record
from decapod_git.errors import DecapodError, Fault, Refusal, Step
from decapod_git.reports import Report
from decapod_git.secret_formats import mask
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.session import Session
from decapod_git.text import one_line


class _Failure(Struct):
    """Only a refusal has a `kind`."""

    code: str
    message: str
    exit_status: int
    kind: str | None = None
    hint: str = ""
    evidence: dict[str, Any] = {}


class _Kept(Struct):
    result: Any
    result_type: str
    text: str
    steps: list[Step]
    report: Report
    failure: _Failure | None


def _failure(error: DecapodError) -> _Failure:
    failure = _Failure(error.code, error.message, error.exit_status)
    if isinstance(error, Refusal):
        failure.kind = error.kind
        failure.hint = error.hint
        failure.evidence = error.evidence
    return failure


def keep(record: Record, session: Session, outcome: Reply[Any] | DecapodError) -> None:
    report = outcome.report or Report()
    report.notes = [*session.notes, *report.notes]
    report.touched = [*report.touched, *session.clone.refs_written()]
    kept = _Kept(outcome.result, type(outcome.result).__name__, "", outcome.steps, report, None)
    if isinstance(outcome, Reply | Refusal):
        kept.text = outcome.text
    if isinstance(outcome, DecapodError):
        kept.failure = _failure(outcome)
    # msgspec's own JSON cannot hold a file name that is not UTF-8.
    files.replace_file(record.outcome, json.dumps(msgspec.to_builtins(kept)).encode(), 0o600)


def exists(record: Record) -> bool:
    return record.outcome.exists()


def _lost(record: Record) -> Fault:
    run = record.run
    message = (
        f"{run.id} ended without an answer, at: {record.doing}. Its process was killed, "
        "as by a restart, or by a sandbox that ends all that a command starts."
    )
    last_words = record.log.read_text(errors="replace").strip().splitlines()
    if last_words:
        message += f" It last said: {one_line(mask(last_words[-1]), 300)}"
    return Fault("run_lost", message, steps.again(record))


def _read(record: Record) -> _Kept:
    try:
        return msgspec.convert(json.loads(record.outcome.read_bytes()), _Kept)
    except (FileNotFoundError, ValueError):  # a power cut can leave the file empty
        raise _lost(record) from None


def was_interrupted(record: Record) -> bool:
    if not exists(record):
        return True
    failure = _read(record).failure
    return failure is not None and failure.code == "interrupted"


def where_it_ran(session: Session, record: Record, offered: list[Step]) -> list[Step]:
    """Its steps are meant for its own worktree, wherever the caller stands now."""
    if not record.folder.is_dir():
        return offered
    cwd = session.caller.elsewhere(record.folder)
    return [step._replace(cwd=step.cwd or cwd) for step in offered]


def _error(record: Record, kept: _Kept, failure: _Failure) -> DecapodError:
    if failure.kind:
        return Refusal(
            failure.code,
            failure.message,
            failure.hint,
            kept.steps,
            kind=failure.kind,
            evidence=failure.evidence,
            result=kept.result,
            text=kept.text,
        )
    error = DecapodError(failure.code, failure.message, kept.steps, result=kept.result)
    if failure.code == "interrupted":
        error = DecapodError(failure.code, f"{record.run.id} was cancelled.", steps.again(record))
    elif record.run.op == "done" and not record.folder.is_dir():
        message = f"{record.run.id} failed, and its workspace has been removed. {failure.message}"
        again = Step("start", "Make the workspace again.", {"id": record.run.subject})
        error = DecapodError(failure.code, message, [again])
    error.exit_status = failure.exit_status
    return error


def replay(session: Session, record: Record, *result_types: type) -> Reply[Any]:
    """Return or raise what the run, which has ended, did."""
    if record.run.agent == session.actor:
        record.mark_seen()
    kept = _read(record)
    for kind in result_types:
        if kind.__name__ == kept.result_type:
            kept.result = msgspec.convert(kept.result, kind)
    kept.steps = where_it_ran(session, record, kept.steps)
    if kept.failure is None:
        return Reply(kept.result, kept.text, kept.steps, report=kept.report)
    error = _error(record, kept, kept.failure)
    error.report = kept.report
    raise error
