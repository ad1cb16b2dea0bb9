"""The changes that install and uninstall make. All are worked out before any is made."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from decapod_git.git.repo import Repo
from decapod_git.subsystems.agents import known
from decapod_git.subsystems.agents.agent import Agent
from decapod_git.subsystems.agents.entries import Entry, Server
from decapod_git.subsystems.agents.settings import originals
from decapod_git.subsystems.agents.settings.on_disk import SettingsFile, files_of
from decapod_git.subsystems.agents.settings.originals import Record


class Change(NamedTuple):
    """`record` is None once the file holds nothing of ours."""

    file: SettingsFile
    content: bytes | None
    record: Record | None


def _is_installed(agent: Agent, shared: SettingsFile) -> bool:
    """A server in the shared file does not show it, since it may be the other agent's."""
    for file in files_of(agent, shared.repo):
        if file.path == shared.path:
            own = [entry for entry in file.entries if not isinstance(entry, Server)]
            file = file._replace(entries=own)
        if file.mentions_us() and file.is_signed(file.content()):
            return True
    return False


def _entries_of_others(file: SettingsFile, agents: Sequence[Agent]) -> list[Entry]:
    """What other installed agents need in this file, which they may reach by a link."""
    entries = []
    for other in map(known.named, known.NAMES):
        if other in agents:
            continue
        for theirs in files_of(other, file.repo):
            if theirs.path == file.path and _is_installed(other, file):
                entries += theirs.entries
    return entries


def _files(repo: Repo, agents: Sequence[Agent]) -> list[SettingsFile]:
    """Each real file once."""
    found: dict[Path, SettingsFile] = {}
    for agent in agents:
        for file in files_of(agent, repo):
            found.setdefault(file.path, file._replace(entries=[])).entries.extend(file.entries)
    return list(found.values())


def _folders(file: SettingsFile) -> list[Path]:
    """Those between the file and the top of the worktree, nearest first."""
    return [folder for folder in file.path.parents if file.repo.path in folder.parents]


def _folders_made_for(file: SettingsFile) -> list[Path]:
    folders = _folders(file)
    missing = sum(not folder.exists() for folder in folders)
    if record := originals.record_of(file):
        return folders[: max(missing, record.made_folders, record.made_folder)]
    if file.mentions_us():  # git made them, and keeps no empty one
        return folders
    return folders[:missing]


def _recorded(file: SettingsFile, before: bytes | None, after: bytes) -> Change:
    made = len(_folders_made_for(file))
    return Change(file, after, Record(before, after, made > 0, made))


def to_install(repo: Repo, agent: Agent) -> list[Change]:
    changes = []
    for file in _files(repo, [agent]):
        file.require_readable_by(agent)
        content = file.with_us(file.content())
        if content == file.content():
            continue
        file.require_writable()
        everyones = file._replace(entries=file.entries + _entries_of_others(file, [agent]))
        changes.append(_recorded(file, originals.without_us(everyones), content))
    return changes


def to_uninstall(repo: Repo, agents: Sequence[Agent]) -> list[Change]:
    changes = []
    for file in _files(repo, agents):
        if not file.mentions_us() and not originals.record_of(file):
            continue
        staying = file._replace(entries=_entries_of_others(file, agents))
        before = originals.without_us(file._replace(entries=file.entries + staying.entries))
        change = Change(file, before, None)
        if staying.entries:
            if before == file.content():
                continue
            change = _recorded(file, before, staying.with_us(before))
        if change.content != file.content():
            file.require_writable()
        changes.append(change)
    return changes


def make(changes: Sequence[Change]) -> list[str]:
    """Gives the names of the files that now differ."""
    changed = []
    emptied = []
    for file, content, record in changes:
        if content is None:
            emptied += _folders_made_for(file)
        if record:
            originals.remember(file, record)
        if content != file.content():
            _write(file.path, content)
            changed.append(file.name)
        if not record:
            originals.forget(file)
    for folder in sorted(emptied, reverse=True):
        with suppress(OSError):  # it holds something else
            folder.rmdir()
    return changed


def _write(path: Path, content: bytes | None) -> None:
    """In place, so that its mode, its owner and its other names stay."""
    if content is None:
        path.unlink()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
