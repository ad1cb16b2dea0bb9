"""The packages in the repository that a gate's package.json depends on.

They are named and not reached by a path, so a dependency can be added after `inputs` was written
with no sign of it there.
"""

import json
import posixpath
from collections.abc import Sequence
from typing import Any

from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo

_MANIFEST = "package.json"


def is_manifest(path: str) -> bool:
    """Whether it is that of a package below the top."""
    return path.endswith(f"/{_MANIFEST}")


def _manifest(repo: Repo, file: FileChange) -> dict[str, Any]:
    try:
        manifest = json.loads(repo.objects.read(file.blob or "") or b"")
    except (ValueError, RecursionError):
        return {}
    if not isinstance(manifest, dict):
        return {}
    return manifest


def _dependencies(manifest: dict[str, Any]) -> set[str]:
    tables = [table for key, table in manifest.items() if key.lower().endswith("dependencies")]
    return {name for table in tables if isinstance(table, dict) for name in table}


def folders(repo: Repo, every_file: Sequence[FileChange], start: str) -> list[str]:
    """`start`, and the folders below the top of the packages that it depends on at any remove."""
    files = {posixpath.dirname(file.path): file for file in every_file if is_manifest(file.path)}
    found = [start]
    if start not in files or len(files) == 1:
        return found
    manifests = {folder: _manifest(repo, file) for folder, file in files.items()}
    for folder in found:  # it grows as each one's own dependencies are found
        names = _dependencies(manifests[folder])
        used = [one for one, manifest in manifests.items() if str(manifest.get("name")) in names]
        found += [one for one in used if one not in found]
    return found
