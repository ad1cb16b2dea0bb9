"""Reading an artifact's source, and noticing when it has changed."""

from contextlib import suppress
from pathlib import Path

from blake3 import blake3

from decapod_git import prose
from decapod_git.errors import BadInput
from decapod_git.git.repo import Repo
from decapod_git.subsystems.internalize.stream import Artifact
from decapod_git.text import one_line

MOST_BYTES = 8 << 20


def read(path: Path) -> str:
    name = one_line(str(path), 500)
    if not path.is_file():
        raise BadInput("bad_source", f"{name} is not a file.")
    if path.stat().st_size > MOST_BYTES:
        message = f"{name} is too large: the limit is {MOST_BYTES >> 20} MiB. Split it."
        raise BadInput("too_large", message)
    text = prose.decoded(path.read_bytes(), name)
    if not text.strip():
        raise BadInput("bad_source", f"{name} is empty, so there is nothing to distil.")
    return text


def hash_of(text: str) -> str:
    return blake3(text.encode()).hexdigest()


def _path_of(repo: Repo, source: str) -> Path:
    """A source that is not tracked is in the primary checkout."""
    here = repo.path / source
    if not here.exists() and repo.primary:
        return repo.primary / source
    return here


def unchanged(repo: Repo, artifact: Artifact) -> str | None:
    """The source's text, if the artifact was made from it."""
    with suppress(BadInput, OSError, ValueError):
        text = read(_path_of(repo, artifact.source))
        if hash_of(text) == artifact.source_hash:
            return text
    return None
