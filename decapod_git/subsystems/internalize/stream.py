"""The stream of artifacts, and of who has which attached."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from decapod_git.ledger.events import Digest, Event, Rejected, Timestamp, digest
from decapod_git.ledger.state import State
from decapod_git.ledger.stream import Grammar, Stream
from decapod_git.text import one_line

_README = """\
# Artifacts

This ref is written by `git decapod`. Each file under `artifacts/` is an extract of a long \
document, and `mounts/`
says which agent has which attached, and until when.

    git log --first-parent refs/decapod/internalize
    git grep -h '"source"' refs/decapod/internalize -- artifacts
"""

Id = Annotated[str, Meta(pattern=r"^a-[0-9a-f]{12}\Z")]


class Part(Struct, frozen=True):
    """A slice of the artifact's content, and the lines of the source that it is from."""

    start: int
    end: int
    title: str
    lines: str


class Extract(Struct, frozen=True, kw_only=True):
    """All that an artifact's id is the hash of."""

    profile: str
    profile_version: int
    determinism_class: Literal["deterministic", "best_effort"]
    source_hash: Digest
    source_characters: int
    budget: int
    query: str
    content: str
    parts: list[Part]
    runtime_fingerprint: dict[str, str] | None = None


class Artifact(Extract, frozen=True, kw_only=True):
    id: str
    source: str
    created_by: str
    created_at: str


class Mounts(Struct, frozen=True):
    agent: str
    expires_at: dict[str, str] = {}


def id_of(extract: Extract) -> str:
    return f"a-{digest(extract)[:12]}"


def path_of(artifact_id: str) -> str:
    return f"artifacts/{artifact_id[2:4]}/{artifact_id}.json"


def mounts_path(agent: str) -> str:
    return f"mounts/{digest(agent)[:16]}.json"


class Created(Event, tag="created", frozen=True):
    """For an artifact that exists, it only says where the source is now."""

    extract: Extract
    source: str

    def sentence(self, event_id: str) -> str:
        return f"Distil {one_line(self.source)} into {id_of(self.extract)}"


class Attached(Event, tag="attached", frozen=True):
    artifact: Id
    expires_at: Timestamp

    def sentence(self, event_id: str) -> str:
        return f"Attach {self.artifact} for {one_line(self.actor)}"


class Detached(Event, tag="detached", frozen=True):
    artifact: Id

    def sentence(self, event_id: str) -> str:
        return f"Detach {self.artifact} for {one_line(self.actor)}"


def _apply(state: State, _event_id: str, event: Created | Attached | Detached) -> None:
    if isinstance(event, Created):
        _create(state, event)
    else:
        _attach_or_detach(state, event)


def _create(state: State, event: Created) -> None:
    artifact_id = id_of(event.extract)
    path = path_of(artifact_id)
    known = state.get(path, Artifact)
    if known:
        state.put(path, replace(known, source=event.source))
        return
    fields = {name: getattr(event.extract, name) for name in Extract.__struct_fields__}
    artifact = Artifact(
        **fields, id=artifact_id, source=event.source, created_by=event.actor, created_at=event.at
    )
    state.put(path, artifact)


def _attach_or_detach(state: State, event: Attached | Detached) -> None:
    """Change the actor's mounts, and drop those that have expired."""
    if state.get(path_of(event.artifact), Artifact) is None:
        raise Rejected(f"There is no artifact {event.artifact}.", "unknown_id")
    path = mounts_path(event.actor)
    before = state.get(path, Mounts) or Mounts(event.actor)
    leases = {artifact: end for artifact, end in before.expires_at.items() if end > event.at}
    leases.pop(event.artifact, None)
    if isinstance(event, Attached):
        leases[event.artifact] = event.expires_at
    if leases:
        state.put(path, Mounts(event.actor, leases))
    else:
        state.put(path, None)


INTERNALIZE = Stream("internalize", _README, lambda: Grammar((Created, Attached, Detached), _apply))
