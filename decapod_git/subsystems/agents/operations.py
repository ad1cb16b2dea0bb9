"""Installing the MCP server and the hooks into an agent's project settings, and undoing that."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from msgspec import Struct

from decapod_git.errors import BadInput
from decapod_git.reports import Report
from decapod_git.subsystems.agents import diagnosis, known
from decapod_git.subsystems.agents.settings.on_disk import files_of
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
    outdated = []
    with _before_any_write():
        for file in files_of(agent, repo):
            file.require_inside()
            if file.with_us() != file.content():
                outdated.append(file)
    in_new_folders = [file for file in outdated if not file.path.parent.exists()]
    for file in outdated:
        file.install(folder_is_new=file in in_new_folders)
    agent.make_folders(repo)
    for problem in diagnosis.of_programs():
        session.notes.add(f"Warning: {problem.text}")
    changed = [file.name for file in outdated]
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
    candidates = [file for one in names for file in files_of(known.named(one), repo)]
    installed = []
    with _before_any_write():
        for file in candidates:
            if file.mentions_us():
                file.require_inside()
                if file.without_us() != file.content():
                    installed.append(file)
    for file in installed:
        file.uninstall()
    changed = [file.name for file in installed]
    if not changed:
        return _reply([], "Nothing was installed.")
    return _reply(changed, f"Restored {some(changed)}.")
