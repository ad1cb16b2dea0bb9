"""Installing the MCP server and the hooks into an agent's project settings, and undoing that."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from msgspec import Struct

from decapod_git.errors import BadInput
from decapod_git.reports import Report
from decapod_git.subsystems.agents import diagnosis, known
from decapod_git.subsystems.agents.settings import changes
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import some

Which = Annotated[known.Name, about("The coding agent.")]


class Changed(Struct):
    files: list[str]


def _reply(changed: list[str], text: str) -> Reply[Changed]:
    return Reply(Changed(changed), text, report=Report(touched=changed))


@contextmanager
def _before_any_write() -> Iterator[None]:
    """Every file is tried before any is written, so that a bad one changes nothing."""
    try:
        yield
    except BadInput as error:
        raise BadInput("bad_file", f"{error.message} Nothing was changed.") from None


def install(session: Session, name: Which) -> Reply[Changed]:
    """Add the MCP server and the hooks to an agent's project settings, keeping what else is
    there.
    """
    repo = session.repo
    worktrees.require_worktree(repo)
    agent = known.named(name)
    with _before_any_write():
        planned = changes.to_install(repo, agent)
    changed = changes.make(planned)
    agent.make_folders(repo)
    for problem in diagnosis.of_programs():
        session.notes.add(f"Warning: {problem.text}")
    if not changed:
        return _reply([], "Already installed.")
    return _reply(changed, f"Updated {some(changed)}. {agent.afterwards(repo)}")


def uninstall(session: Session, name: Which | None = None) -> Reply[Changed]:
    """Undo `agents install`, for one agent or for all. Settings that were changed since are
    kept.
    """
    repo = session.repo
    worktrees.require_worktree(repo)
    names = [name] if name else known.NAMES
    with _before_any_write():
        planned = changes.to_uninstall(repo, [known.named(one) for one in names])
    changed = changes.make(planned)
    for change in planned:
        if change.record is None and change.file.is_signed(change.content):
            session.notes.add(
                f"{change.file.name} still names our server, whose entry has been altered."
            )
    if not changed:
        return _reply([], "Nothing was installed.")
    return _reply(changed, f"Restored {some(changed)}.")
