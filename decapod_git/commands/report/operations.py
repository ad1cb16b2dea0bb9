"""The report operation."""

from typing import Annotated

from msgspec import Struct

from decapod_git import files
from decapod_git.commands.report import writing
from decapod_git.reports import Report
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.text import count


class Written(Struct):
    path: str
    tasks: int


def report(
    session: Session, *, output: Annotated[str, about("The HTML file to write.", most=4096)]
) -> Reply[Written]:
    """Write one self-contained HTML page: what waits for a person, the trunk's audit, and each
    task's evidence and diff."""
    path = session.caller.path(output)
    files.write_output(path, writing.page(session).encode())
    tasks = lookup.total(session.ledger, "1")
    text = f"Wrote {count(tasks, 'task')} to {path}"
    return Reply(Written(str(path), tasks), text, report=Report(touched=[str(path)]))
