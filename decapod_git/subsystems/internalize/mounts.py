"""The artifacts that the caller has attached."""

from decapod_git import clock
from decapod_git.reports import Fragment, fragment
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.session import Session


def leases(caller: Caller) -> dict[str, str]:
    """Artifact -> when the caller's lease on it ends, for those that are live."""
    from decapod_git.subsystems.internalize.stream import INTERNALIZE, Mounts, mounts_path

    # `start` mints a name for a caller who had none, and who attached under the e-mail address.
    names = [caller.email] * bool(caller.marker and caller.name.startswith("agent-")) + [
        caller.name
    ]
    found = filter(
        None,
        (caller.clone.ledger.state(INTERNALIZE).get(mounts_path(name), Mounts) for name in names),
    )
    return {
        key: end for mounts in found for key, end in mounts.expires_at.items() if end > clock.now()
    }


def fragments(session: Session) -> list[list[Fragment]]:
    """Those of each artifact, its outline first."""
    if not session.ledger.has("internalize"):
        return []
    from decapod_git.subsystems.internalize import sources
    from decapod_git.subsystems.internalize.stream import INTERNALIZE, Artifact, path_of

    found = []
    for artifact in filter(
        None,
        (
            session.ledger.state(INTERNALIZE).get(path_of(key), Artifact)
            for key in leases(session.caller)
        ),
    ):
        if sources.unchanged(session.repo, artifact) is None:
            session.notes.add(
                f"{artifact.id} is stale and left out: {artifact.source} has changed. Create it again."
            )
        elif artifact.parts:
            found.append(
                [
                    fragment(
                        "artifact",
                        f"{artifact.id}:{artifact.source}#{lines}".rstrip("#"),
                        title,
                        excerpt,
                    )
                    for title, lines, excerpt in (
                        (p.title, p.lines, artifact.content[p.start : p.end])
                        for p in artifact.parts
                    )
                ]
            )
    return found
