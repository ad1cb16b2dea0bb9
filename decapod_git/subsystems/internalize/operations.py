"""The internalize operations."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict

from decapod_git import clock
from decapod_git.errors import BadInput, Refusal, Step, reporting
from decapod_git.ledger.screening import SecretRefused
from decapod_git.ledger.store import Ledger
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.internalize import mounts, sources
from decapod_git.subsystems.internalize.stream import (
    INTERNALIZE,
    Artifact,
    Attached,
    Created,
    Detached,
    id_of,
    path_of,
)
from decapod_git.subsystems.session import Session
from decapod_git.text import one_line, the_one

ArtifactId = Annotated[str, about("The artifact's id, or a unique prefix of it.", most=2000)]


class SeenArtifact(Artifact, frozen=True, kw_only=True):
    """With what is true of it only here and now. `attached_until` is the caller's lease."""

    status: Literal["fresh", "stale"]
    attached_until: str | None


class OneArtifact(Struct):
    artifact: SeenArtifact


class Replayed(Struct):
    artifact: SeenArtifact
    identical: bool


class Artifacts(Struct):
    artifacts: list[SeenArtifact]
    total: int


def _load(ledger: Ledger, given: str) -> list[Artifact]:
    """The artifacts whose ids begin with what was given."""
    state = ledger.state(INTERNALIZE)
    ids = state.ids_from_prefix("artifacts", "a-", given)
    stored = [state.get(path_of(artifact_id), Artifact) for artifact_id in ids]
    return [artifact for artifact in stored if artifact]


def _find(ledger: Ledger, given: str) -> Artifact:
    found = _load(ledger, given)
    the_one([one.id for one in found], given, "artifact", [Step("internalize.list", "See them.")])
    return found[0]


def _seen(caller: Caller, artifact: Artifact) -> SeenArtifact:
    status: Literal["fresh", "stale"] = "stale"
    if sources.unchanged(caller.clone.repo, artifact):
        status = "fresh"
    attached_until = mounts.leases(caller).get(artifact.id)
    return SeenArtifact(**asdict(artifact), status=status, attached_until=attached_until)


def _row(one: SeenArtifact) -> str:
    state = f"{one.status}, {one.determinism_class}"
    if one.attached_until:
        state += f", attached until {clock.brief(one.attached_until)}"
    sizes = f"{len(one.content):,} of {one.source_characters:,} characters"
    return f"{one.id}  {state}  {sizes} of {one_line(one.source, 300)}"


def _source_of(caller: Caller, artifact: Artifact) -> str:
    """The text that the artifact was made from. Refuses a stale artifact."""
    if text := sources.unchanged(caller.clone.repo, artifact):
        return text
    made_with = {name: getattr(artifact, name) for name in ("source", "budget", "query", "profile")}
    again = {name: value for name, value in made_with.items() if value}
    raise Refusal(
        "verification_required",
        f"{artifact.id} is stale: {one_line(artifact.source, 300)} has changed or is not here.",
        "Create it again from the present file.",
        [Step("internalize.create", "Distil the source as it is now.", again)],
        kind="validation_failed",
        evidence={"artifact": artifact.id},
        result=OneArtifact(_seen(caller, artifact)),
    )


def _record(session: Session, event: Created) -> None:
    try:
        session.ledger.append(INTERNALIZE, session.actor, event)
    except SecretRefused as refusal:  # programs know it by this code
        raise BadInput("bad_source", f"{refusal.message} {refusal.hint}") from None


def create(
    session: Session,
    *,
    source: Annotated[str, about("A text file of at most 8 MiB.", most=4096)],
    budget: Annotated[
        int, Meta(description="The most characters to keep.", ge=100, le=500_000)
    ] = 8000,
    query: Annotated[
        str, about("What you need from it. Without this, its rules are kept.", most=10_000)
    ] = "",
    profile: Annotated[
        str, about("builtin, or a NAME with git config decapod.profile.NAME.command.", most=200)
    ] = "builtin",
) -> Reply[OneArtifact]:
    """Distil a long document into a small artifact: its outline, and the passages that matter."""
    from decapod_git.subsystems.internalize import profiles

    name = session.caller.name_in_repository(source)
    if name is None:
        name = str(session.caller.path(source).resolve())
    text = sources.read(session.repo.path / name)
    extract, notes = profiles.extract(session, profile, text, budget, query.strip())
    report = Report(notes=notes)
    artifact_id = id_of(extract)
    recorded_sources = [one.source for one in _load(session.ledger, artifact_id)]
    if recorded_sources != [name]:
        with reporting(report):
            _record(session, Created(extract, name))
    seen = _seen(session.caller, _find(session.ledger, artifact_id))
    step = Step("internalize.attach", "Mount it in your capsules.", {"id": seen.id})
    return Reply(OneArtifact(seen), _row(seen), [step], report=report)


def inspect(session: Session, id: ArtifactId) -> Reply[OneArtifact]:
    """Show an artifact, and whether its source is unchanged."""
    seen = _seen(session.caller, _find(session.ledger, id))
    return Reply(OneArtifact(seen), f"{_row(seen)}\n\n{seen.content}")


def list_artifacts(session: Session) -> Reply[Artifacts]:
    """List the artifacts, newest first."""
    artifacts = _load(session.ledger, "a-")
    artifacts.sort(key=lambda one: one.created_at, reverse=True)
    found = [_seen(session.caller, one) for one in artifacts]
    text = "\n".join(map(_row, found)) or "No artifacts."
    return Reply(Artifacts(found, len(found)), text)


def attach(
    session: Session,
    id: ArtifactId,
    *,
    lease: Annotated[
        str, about("For how long, such as 2h; by default the policy's lease.", most=20)
    ]
    | None = None,
) -> Reply[OneArtifact]:
    """Mount an artifact into your capsules until its lease ends. Attaching again renews it."""
    try:
        seconds = clock.seconds(lease or session.trunk.policy.lease)
    except ValueError as error:
        raise BadInput("bad_params", f"--lease: {error}.") from None
    artifact = _find(session.ledger, id)
    _source_of(session.caller, artifact)  # refuses a stale one
    until = clock.later(clock.now(), seconds)
    session.ledger.append(INTERNALIZE, session.actor, Attached(artifact.id, until))
    seen = _seen(session.caller, artifact)
    step = Step("context.resolve", "Ask it something.", required=["query"])
    return Reply(OneArtifact(seen), _row(seen), [step])


def detach(session: Session, id: ArtifactId) -> Reply[OneArtifact]:
    """Take an artifact out of your capsules."""
    artifact = _find(session.ledger, id)
    was_attached = artifact.id in mounts.leases(session.caller)
    for name in dict.fromkeys([session.actor, session.caller.email]):
        if artifact.id in mounts.leases(session.caller):
            session.ledger.append(INTERNALIZE, name, Detached(artifact.id))
    if was_attached:
        text = f"Detached {artifact.id}."
    else:
        text = f"{artifact.id} was not attached for {one_line(session.actor)}."
    return Reply(OneArtifact(_seen(session.caller, artifact)), text)


def replay(session: Session, id: ArtifactId) -> Reply[Replayed]:
    """Make an artifact again from its source, and say whether that gives the same bytes."""
    from decapod_git.subsystems.internalize import profiles

    artifact = _find(session.ledger, id)
    text = _source_of(session.caller, artifact)
    again, notes = profiles.extract(
        session, artifact.profile, text, artifact.budget, artifact.query
    )
    identical = again.content == artifact.content and again.parts == artifact.parts
    result = Replayed(_seen(session.caller, artifact), identical)
    report = Report(notes=notes)
    is_reproduced = identical and not again.runtime_fingerprint
    if artifact.determinism_class == "deterministic" and not is_reproduced:
        with reporting(report):
            raise _not_deterministic(result)
    if again.runtime_fingerprint != artifact.runtime_fingerprint:
        report.notes.append("The command, its program or the platform is not the one that made it.")
    verdict = "the same bytes" if identical else "other bytes, as a best-effort profile may"
    return Reply(result, f"Replaying {artifact.id} gave {verdict}.", report=report)


def _not_deterministic(result: Replayed) -> Refusal:
    artifact = result.artifact
    return Refusal(
        "verification_required",
        f"{artifact.id} is said to be deterministic, but its source does not give these bytes.",
        "Do not trust it. Create it again.",
        [Step("internalize.create", "Distil the source again.", {"source": artifact.source})],
        kind="validation_failed",
        evidence={"artifact": artifact.id},
        result=result,
    )
