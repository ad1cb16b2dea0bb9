"""The files that a Python environment is made from. `setup` runs again when they change."""

import posixpath
import re
from collections.abc import Sequence

from decapod_git import globs
from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo

_NAMES = (
    *("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "tox.ini", "tox.toml", "hatch.toml"),
    *("*requirements*.txt", "*requirements*.in", "requirements/**", "*constraints*.txt"),
    *("uv.toml", "poetry.toml", "pdm.toml", ".python-version"),
    # An installed package's version is read from these once.
    *("__about__.py", "__version__.py", "_version.py", "version.py", "VERSION"),
)
_INSTALLER = re.compile(r"\b(pip3?|uv|poetry|pdm|pipenv|hatch|tox)\b")
# An include, or a list that a manifest reads, may have any name.
_NAMED_FILE = re.compile(
    r"(?:^|[\s=])(?:-[rc]\s*|--(?:requirement|constraint)[\s=]+)(?:\{\w+\}/)?([\w./-]+)"
    r"|([\w./-]{1,200}\.(?:txt|in|pip))\b"
)


def entries(repo: Repo, commit: str, setup: str) -> list[str]:
    """Each one's path and content id. None at all if `setup` names no Python installer."""
    if not _INSTALLER.search(setup):
        return []
    found: dict[str, str] = {}
    wanted = [f"**/{name}" for name in _NAMES] + _named_in(setup, "")
    while wanted:
        files = history.changes(repo, None, commit, wanted)
        wanted = []
        for file in files:
            if file.path not in found:
                found[file.path] = str(file.new)
                text = (repo.objects.read(str(file.blob)) or b"").decode(errors="replace")
                wanted += _named_in(text, posixpath.dirname(file.path))
    return [f"{entry} {path!a}" for path, entry in sorted(found.items())]


def _named_in(text: str, folder: str) -> list[str]:
    names = {included or listed for included, listed in _NAMED_FILE.findall(text)}
    paths = [posixpath.normpath(posixpath.join(folder, name)) for name in sorted(names)]
    return [
        globs.escape(path) for path in paths if not path.startswith(("..", "/")) and path != "."
    ]


def undoing_plugins(repo: Repo, overlay: Sequence[FileChange]) -> list[FileChange]:
    """The overlay's manifests that take back a pytest plugin which the commit registers.

    Installing is what registers one, so `setup` has to see these, though it sees no other.
    """
    found = []
    for file in overlay:
        is_a_manifest = posixpath.basename(file.path) in ("pyproject.toml", "setup.cfg")
        if is_a_manifest and file.old and file.new:
            own, laid = (_plugins(repo, entry) for entry in (file.old, file.new))
            if own - laid:
                found.append(file)
    return found


def _plugins(repo: Repo, entry: str) -> set[bytes]:
    """The words from each mention of pytest's entry point to the next table."""
    content = repo.objects.read(entry.partition(" ")[2]) or b""
    mentions = re.findall(rb"pytest11.*?(?=^\[|\Z)", content, re.DOTALL | re.MULTILINE)
    return set(b"\n".join(mentions).split())
