"""The artifacts that the caller has attached."""

from decapod_git import clock
from decapod_git.subsystems.declare import Fragment, fragment
from decapod_git.subsystems.session import Session


def leases(session: Session) -> dict[str, str]:
    """Artifact -> when the caller's lease on it ends, for those that are live."""
    from decapod_git.subsystems.internalize.stream import INTERNALIZE, Mounts, mounts_path

    # `start` mints a name for a caller who had none, and who attached under the e-mail address.
    names = [session.email] * bool(session.marker and session.actor.startswith("agent-")) + [
        session.actor
    ]
    found = filter(
        None, (session.ledger.state(INTERNALIZE).get(mounts_path(name), Mounts) for name in names)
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
        (session.ledger.state(INTERNALIZE).get(path_of(key), Artifact) for key in leases(session)),
    ):
        if sources.unchanged(session, artifact) is None:
            session.note(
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
