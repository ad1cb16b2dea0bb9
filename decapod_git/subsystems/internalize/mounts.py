"""The artifacts that the caller has attached."""

from typing import TYPE_CHECKING

from decapod_git import clock
from decapod_git.reports import Fragment, Notes, fragment
from decapod_git.subsystems.caller.identity import Caller

if TYPE_CHECKING:
    from decapod_git.subsystems.internalize.stream import Artifact


def leases(caller: Caller) -> dict[str, str]:
    """Artifact -> when the caller's lease on it ends, for those that are live."""
    from decapod_git.subsystems.internalize.stream import INTERNALIZE, Mounts, mounts_path

    names = [caller.name]
    if caller.marker and caller.name.startswith("agent-"):
        # `start` mints a name for a caller who had none, and who attached under the e-mail address.
        names.insert(0, caller.email)
    state = caller.clone.ledger.state(INTERNALIZE)
    now = clock.now()
    live = {}
    for name in names:
        if mounts := state.get(mounts_path(name), Mounts):
            live.update({key: end for key, end in mounts.expires_at.items() if end > now})
    return live


def _fragments_of(artifact: "Artifact") -> list[Fragment]:
    found = []
    for part in artifact.parts:
        ref = f"{artifact.id}:{artifact.source}#{part.lines}".rstrip("#")
        excerpt = artifact.content[part.start : part.end]
        found.append(fragment("artifact", ref, part.title, excerpt))
    return found


def fragments(caller: Caller, notes: Notes) -> list[list[Fragment]]:
    """The fragments of each attached artifact, its outline first."""
    clone = caller.clone
    if not clone.ledger.has("internalize"):
        return []
    from decapod_git.subsystems.internalize import sources
    from decapod_git.subsystems.internalize.stream import INTERNALIZE, Artifact, path_of

    found = []
    for artifact_id in leases(caller):
        artifact = clone.ledger.state(INTERNALIZE).get(path_of(artifact_id), Artifact)
        if artifact is None:
            continue
        if sources.unchanged(clone.repo, artifact) is None:
            notes.add(
                f"{artifact.id} is stale and left out: {artifact.source} has changed. "
                "Create it again."
            )
        elif artifact.parts:
            found.append(_fragments_of(artifact))
    return found
