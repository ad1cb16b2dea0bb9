"""The steps that lead on from a detached run."""

from decapod_git.commands.runs.records import Record, Run
from decapod_git.errors import Step

# Under the two minutes that the least patient shell tools allow.
_PATIENCE = "90s"


def wait(run: Run) -> Step:
    reason = f"Get the answer of the detached `{run.op}`."
    return Step("wait", reason, {"run": run.id, "timeout": _PATIENCE})


def cancel(run: Run) -> Step:
    return Step("wait", "Stop it.", {"run": run.id, "cancel": True})


def again(record: Record) -> list[Step]:
    run = record.run
    cwd = str(record.folder) if record.folder.is_dir() else None
    params = record.order.params
    return [
        Step(run.op, "Run it again, and stay with it.", params, cwd=cwd),
        Step(run.op, "Run it again, detached.", params | {"detach": True}, cwd=cwd),
    ]
