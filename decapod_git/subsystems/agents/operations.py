"""Installing the MCP server and the hooks into an agent's project settings, and undoing that."""

import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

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


def _undo_path(repo: Repo, file: str) -> Path:
    return repo.git_dir / "decapod" / "agent-settings" / file.replace("/", "_")


def _contents(repo: Repo, name: str) -> dict[str, bytes | None]:
    worktrees.require_worktree(repo)
    paths = {
        file: repo.path / file for file in (AGENTS[name].hooks_file, AGENTS[name].servers_file)
    }
    for file, path in paths.items():
        if not Path(os.path.realpath(path)).is_relative_to(repo.path):
            raise BadInput(
                "bad_file", f"{file} is a link that leaves the repository, so nothing was changed."
            )
    return {file: path.read_bytes() if path.exists() else None for file, path in paths.items()}


def install(session: Session, name: Which) -> Reply[Changed]:
    """Add the MCP server and the hooks to an agent's project settings, keeping what else is there."""
    before, top = _contents(session.repo, name), session.repo.path
    after = {
        file: settings.edited(content or b"", name, file, present=True)
        for file, content in before.items()
    }
    changed = [file for file in after if after[file] != before[file]]
    undoing = {
        file: _Undo(before[file], after[file], not (top / file).parent.exists()) for file in changed
    }
    for file, undo in undoing.items():
        files.replace_file(_undo_path(session.repo, file), msgspec.json.encode(undo), 0o600)
        (top / file).parent.mkdir(exist_ok=True)
        (top / file).write_bytes(after[file])
    if not find_spec("mcp"):
        session.notes.add(
            "Warning: the MCP server needs the `mcp` extra, which is not installed. The hooks work without it."
        )
    return Reply(
        Changed(changed),
        f"Updated {some(changed)}. {AGENTS[name].afterwards}" if changed else "Already installed.",
        report=Report(touched=changed),
    )


def uninstall(session: Session, name: Which | None = None) -> Reply[Changed]:
    """Undo `agents install`, for one agent or for all. Settings that were changed since are kept."""
    restored: dict[str, tuple[bytes | None, bool]] = {}
    for one in [name] if name else AGENTS:
        for file, content in _contents(session.repo, one).items():
            undo = None
            with suppress(OSError, msgspec.DecodeError):
                undo = msgspec.json.decode(_undo_path(session.repo, file).read_bytes(), type=_Undo)
            if content is None or b"decapod" not in content:
                continue
            original = undo.before if undo and undo.after == content else content
            # What was there before may itself have had part of an earlier install.
            bare = settings.edited(original, one, file, present=False) if original else original
            if bare != content:
                restored[file] = (
                    (bare if bare or original == b"" else None),
                    undo is None or undo.made_folder,
                )
    for file, (content, made_folder) in restored.items():
        path = session.repo.path / file
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content)
        _undo_path(session.repo, file).unlink(missing_ok=True)
        if made_folder:
            with suppress(OSError):
                path.parent.rmdir()
    return Reply(
        Changed(list(restored)),
        f"Restored {some(list(restored))}." if restored else "Nothing was installed.",
        report=Report(touched=list(restored)),
    )
