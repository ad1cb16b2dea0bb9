"""The test results of this clone's latest runs. It is only a cache, and may be lost at any time."""

import os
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
    _write(_path(repo, attestation_id), msgspec.json.encode(cases))


def keep_unopened(repo: Repo, attestation_id: str, names: Sequence[str]) -> None:
    """The changed files that the run did not open."""
    encoded = [os.fsencode(name) for name in names]
    _write(_path(repo, f"{attestation_id}-unopened"), msgspec.json.encode(encoded))


def unopened(repo: Repo, attestation_id: str) -> list[str]:
    """Empty also where that is not known."""
    try:
        content = _path(repo, f"{attestation_id}-unopened").read_bytes()
        return [os.fsdecode(name) for name in msgspec.json.decode(content, type=list[bytes])]
    except (OSError, msgspec.DecodeError):
        return []


def _write(path: Path, content: bytes) -> None:
    if len(content) > MOST_BYTES:
        return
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
