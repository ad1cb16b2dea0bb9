"""Which of a change's files a gate pins, and what its pinned run puts in their place."""

from collections.abc import Sequence

from decapod_git import globs
from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof import gate_folder, runner_settings
from decapod_git.subsystems.proof.build_files import kinds
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import Check, undoing
from decapod_git.subsystems.proof.versions import before_and_after

MOST_SETTINGS_BYTES = 1 << 20


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _command(gate: Gate, path: str) -> str:
    """Another package's scripts are called by name from places that the gate does not show."""
    is_the_gates_own = gate_folder.holds(gate, path) and "/" not in gate_folder.relative(gate, path)
    if _name(path) == "package.json" and not is_the_gates_own:
        return runner_settings.ANY_SCRIPT
    return gate.run


def _settings_texts(repo: Repo, gate: Gate, file: FileChange) -> tuple[str, str] | None:
    """Both versions of a file in which only the runner's settings are pinned."""
    name = _name(file.path)
    if name not in runner_settings.FILE_NAMES and kinds.of(name) is None:
        return None
    # One that lies among the tests is their data, and all of it is pinned.
    by_name = [name, *(f"*{suffix}" for suffix in kinds.SUFFIXES)]
    others = [glob for glob in gate.pinned if _name(glob) not in by_name]
    if globs.matches_any(others, file.path):
        return None
    return before_and_after(repo, file, MOST_SETTINGS_BYTES)


def _differ(gate: Gate, path: str, before: str, after: str) -> bool:
    if kind := kinds.of(_name(path)):
        return kind.differ(before, after)
    return runner_settings.differ(_name(path), before, after, _command(gate, path))


def _restored(gate: Gate, path: str, before: str, after: str) -> str | None:
    if kind := kinds.of(_name(path)):
        return kind.restored(before, after)
    return runner_settings.restored(_name(path), before, after, _command(gate, path))


def altered(change: Change, gate: Gate) -> list[FileChange]:
    """The changed files in which something that the gate pins is changed."""
    files = []
    pinned = change.matching(gate.pinned)
    if pinned and gate_folder.is_new(change, gate):  # it has promised nothing yet
        pinned = [file for file in pinned if not gate_folder.holds(gate, file.path)]
    for file in pinned:
        texts = _settings_texts(change.repo, gate, file)
        if texts is None or _differ(gate, file.path, *texts):
            files.append(file)
    return files


def _with_old_settings(repo: Repo, gate: Gate, file: FileChange) -> str | None:
    """The mode and id of the change's own file, with the runner's settings as they were."""
    texts = _settings_texts(repo, gate, file)
    if texts is None or file.new is None:
        return None
    text = _restored(gate, file.path, *texts)
    if text is None:
        return None
    mode = file.new.partition(" ")[0]
    blob = repo.git("hash-object", "-w", "--stdin", stdin=text.encode())
    return f"{mode} {blob}"


def files_to_lay(repo: Repo, check: Check) -> Sequence[FileChange]:
    """The check's overlay as the runner applies it. This may write blobs.

    The check itself names the whole old file, so its digest does not depend on how a library
    writes TOML.
    """
    if check.kind != "pinned":
        return check.overlay
    files = []
    for undone, file in zip(check.overlay, undoing(check.overlay), strict=True):
        entry = _with_old_settings(repo, check.gate, file)
        files.append(undone._replace(new=entry or undone.new))
    return files
