"""A repository's CI files, and the globs that guard them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from decapod_git import globs
from decapod_git.git import history
from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.ci_services import SERVICES, Service
from decapod_git.subsystems.policy.model import is_inside_repository
from decapod_git.subsystems.setup import ci_includes

_MOST_BYTES = 1 << 20


class Found(NamedTuple):
    """`globs` cover a service's `files`, and any file that it would prefer to them."""

    service: str
    files: list[str]
    globs: list[str]


def _of_service(service: Service, paths: Sequence[str], read: Callable[[str], bytes]) -> Found:
    found = Found(service.name, [], [])
    if globs.select(service.looked_for, paths):
        found.globs.extend(service.looked_for)
    found.globs.extend(glob for glob in service.usual if globs.select([glob], paths))
    found.files.extend(globs.select(found.globs, paths))
    for path in found.files:  # which grows, as an included file may include others
        if not path.endswith((".yml", ".yaml")):
            continue
        text = read(path).decode(errors="replace")
        for glob in ci_includes.named_in(service.name, path, text):
            if not is_inside_repository(glob):
                continue
            if new := [one for one in globs.select([glob], paths) if one not in found.files]:
                found.globs.append(glob)
                found.files.extend(new)
    return found


def among(paths: Sequence[str], read: Callable[[str], bytes]) -> list[Found]:
    candidates = [_of_service(service, paths, read) for service in SERVICES]
    return [found for found in candidates if found.files]


def in_checkout(repo: Repo) -> list[Found]:
    """Those not yet committed too, as in a project that is being started."""

    def read(name: str) -> bytes:
        path = repo.path / name
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _MOST_BYTES:
            return b""
        return path.read_bytes()

    return among(
        repo.git_fields("ls-files", "--cached", "--others", "--exclude-standard", "-z"), read
    )


def in_commit(repo: Repo, commit: str) -> list[Found]:
    blobs = {file.path: file.blob for file in history.changes(repo, None, commit)}

    def read(name: str) -> bytes:
        blob = blobs[name]
        info = repo.objects.info(blob) if blob else None
        if blob is None or info is None or info.size > _MOST_BYTES:
            return b""
        return repo.objects.read(blob) or b""

    return among(list(blobs), read)


def guarding(guarded: Sequence[str], found: Sequence[Found]) -> list[str]:
    """`guarded`, and after it what those services need."""
    return list(dict.fromkeys([*guarded, *(glob for one in found for glob in one.globs)]))
