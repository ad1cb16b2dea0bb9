"""The test results of this clone's latest runs. It is only a cache, and may be lost at any time."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from decapod_git import files
from decapod_git.git.repo import Repo
from decapod_git.subsystems.proof.results.model import TestCase

MOST_RUNS = 200
MOST_BYTES = 64 << 20


def _path(repo: Repo, attestation_id: str) -> Path:
    return repo.private_dir / "results" / f"{attestation_id}.json"


def _drop_the_oldest(folder: Path) -> None:
    stats = {path: path.stat() for path in folder.glob("[!.]*.json")}
    newest_first = sorted(stats, key=lambda path: stats[path].st_mtime_ns, reverse=True)
    size = 0
    for number, path in enumerate(newest_first):
        size += stats[path].st_size
        if number >= MOST_RUNS or size > MOST_BYTES:
            path.unlink(missing_ok=True)


def keep(repo: Repo, attestation_id: str, cases: Sequence[TestCase]) -> None:
    content = msgspec.json.encode(cases)
    if len(content) > MOST_BYTES:
        return
    path = _path(repo, attestation_id)
    with suppress(OSError):
        # As private as the log, since a failure may quote a secret.
        files.replace_file(path, content, 0o600)
        _drop_the_oldest(path.parent)


def kept(repo: Repo, attestation_id: str) -> list[TestCase] | None:
    """None if the run had no report, was made elsewhere, or is too long ago."""
    try:
        return msgspec.json.decode(_path(repo, attestation_id).read_bytes(), type=list[TestCase])
    except (OSError, ValueError, msgspec.DecodeError):
        return None
