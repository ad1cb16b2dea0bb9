"""Installing the MCP server and the hooks into an agent's project settings, and undoing that."""

import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Struct

from decapod_git import files
from decapod_git.errors import BadInput
from decapod_git.git.repo import Repo
from decapod_git.reports import Report
from decapod_git.subsystems.agents import settings
from decapod_git.subsystems.agents.formats import AGENTS, Name
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import some

Which = Annotated[Name, about("The coding agent.")]


class Changed(Struct):
    files: list[str]


class _Undo(Struct):
    """A file before and after, so that it can be put back byte for byte."""

    before: bytes | None
    after: bytes
    made_folder: bool


class _Restored(NamedTuple):
    """A file as it is to be without us. Its `content` is None if it is to be deleted."""

    content: bytes | None
    made_folder: bool


def _undo_path(repo: Repo, file: str) -> Path:
    return repo.git_dir / "decapod" / "agent-settings" / file.replace("/", "_")


def _read_undo(repo: Repo, file: str) -> _Undo | None:
    try:
        return msgspec.json.decode(_undo_path(repo, file).read_bytes(), type=_Undo)
    except (OSError, msgspec.DecodeError):
        return None


def _contents(repo: Repo, name: str) -> dict[str, bytes | None]:
    """The agent's settings files. One that does not exist has None."""
    worktrees.require_worktree(repo)
    contents: dict[str, bytes | None] = {}
    for file in (AGENTS[name].hooks_file, AGENTS[name].servers_file):
        path = repo.path / file
        if not Path(os.path.realpath(path)).is_relative_to(repo.path):
            message = f"{file} is a link that leaves the repository, so nothing was changed."
            raise BadInput("bad_file", message)
        contents[file] = path.read_bytes() if path.exists() else None
    return contents


def _reply(changed: list[str], text: str) -> Reply[Changed]:
    return Reply(Changed(changed), text, report=Report(touched=changed))


def install(session: Session, name: Which) -> Reply[Changed]:
    """Add the MCP server and the hooks to an agent's project settings, keeping what else is
    there.
    """
    repo = session.repo
    # Every file is edited before any is written, so that a bad one changes nothing.
    edits = {}
    for file, before in _contents(repo, name).items():
        after = settings.edited(before or b"", name, file, present=True)
        if after != before:
            folder = (repo.path / file).parent
            edits[file] = _Undo(before, after, made_folder=not folder.exists())
    for file, edit in edits.items():
        files.replace_file(_undo_path(repo, file), msgspec.json.encode(edit), 0o600)
        path = repo.path / file
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(edit.after)
    if not find_spec("mcp"):
        session.notes.add(
            "Warning: the MCP server needs the `mcp` extra, which is not installed. "
            "The hooks work without it."
        )
    changed = list(edits)
    if not changed:
        return _reply([], "Already installed.")
    return _reply(changed, f"Updated {some(changed)}. {AGENTS[name].afterwards}")


def uninstall(session: Session, name: Which | None = None) -> Reply[Changed]:
    """Undo `agents install`, for one agent or for all. Settings that were changed since are
    kept.
    """
    repo = session.repo
    names = [name] if name else list(AGENTS)
    edits = {}
    for one in names:
        for file, content in _contents(repo, one).items():
            if content is None or b"decapod" not in content:
                continue
            restored = _without_us(repo, one, file, content)
            if restored.content != content:
                edits[file] = restored
    for file, restored in edits.items():
        _restore(repo, file, restored)
    changed = list(edits)
    if not changed:
        return _reply([], "Nothing was installed.")
    return _reply(changed, f"Restored {some(changed)}.")


def _without_us(repo: Repo, name: str, file: str, content: bytes) -> _Restored:
    undo = _read_undo(repo, file)
    made_folder = undo is None or undo.made_folder
    if undo and undo.after == content:
        if not undo.before:  # it was absent, or empty
            return _Restored(undo.before, made_folder)
        content = undo.before  # this may itself hold part of an earlier install
    left = settings.edited(content, name, file, present=False)
    return _Restored(left or None, made_folder)


def _restore(repo: Repo, file: str, restored: _Restored) -> None:
    path = repo.path / file
    if restored.content is None:
        path.unlink()
    else:
        path.write_bytes(restored.content)
    _undo_path(repo, file).unlink(missing_ok=True)
    if restored.made_folder:
        with suppress(OSError):  # it holds something else by now
            path.parent.rmdir()
