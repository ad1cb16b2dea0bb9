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
        raise BadInput(
            "too_large", f"{name} is too large: the limit is {MOST_BYTES >> 20} MiB. Split it."
        )
    if not (text := prose.decoded(path.read_bytes(), name)).strip():
        raise BadInput("bad_source", f"{name} is empty, so there is nothing to distil.")
    return text


def hash_of(text: str) -> str:
    return blake3(text.encode()).hexdigest()


def unchanged(repo: Repo, artifact: Artifact) -> str | None:
    """The source's text, if the artifact was made from it. An untracked one is in the primary checkout."""
    with suppress(BadInput, OSError, ValueError):
        paths = [top / artifact.source for top in (repo.path, repo.primary) if top]
        text = read(next((path for path in paths if path.exists()), paths[0]))
        return text if hash_of(text) == artifact.source_hash else None
    return None
