"""The events of overrides, health claims, reflexes, the interview and artifacts."""

import pytest
from msgspec.structs import replace

from decapod_git import clock
from decapod_git.subsystems.audit import stream as audit
from decapod_git.subsystems.health import stream as health
from decapod_git.subsystems.internalize import stream as internalize
from decapod_git.subsystems.interview import stream as interview
from decapod_git.subsystems.reflex import stream as reflex

from support.replay import BEGINNING, Replay

SOON = clock.later(BEGINNING, 100)
LATER = clock.later(BEGINNING, 200)
RULE = reflex.Rule(name="nightly", trigger_type="cron", action_type="todo")
EXTRACT = internalize.Extract(
    profile="outline",
    profile_version=1,
    determinism_class="deterministic",
    source_hash="a" * 64,
    source_characters=100,
    budget=10,
    query="",
    content="Short",
    parts=[],
)
ARTIFACT = internalize.id_of(EXTRACT)


def test_each_override_is_a_record_of_its_own():
    log = Replay(audit.AUDIT)
    log.accept(audit.Overridden("pre-push", "main", "Outage"))
    log.accept(audit.Overridden("pre-push", "main", "Outage"), "bob")
    _, second = log.state.take_changes().values()
    assert second == audit.Override("bob", log.at, "pre-push", "main", "Outage")


def test_a_health_claim_is_replaced_and_removed_in_any_letter_case():
    log = Replay(health.HEALTH)
    log.accept(health.Claimed("ci:green", "It builds", "build"))
    log.accept(health.Claimed("CI:Green", "It passes", "tests"), "bob")
    claim = health.Claim("CI:Green", "It passes", "tests", "bob", log.at)
    assert log.state.take_changes() == {"claims/ci+green.json": claim}
    for _ in range(2):
        log.accept(health.Removed("ci:GREEN"))
        assert log.state.names("claims") == []


class Reflexes(Replay):
    """Begins with one reflex, `first`."""

    def __init__(self):
        super().__init__(reflex.REFLEX)
        self.first = reflex.id_from(self.accept(reflex.Added(RULE, SOON)))

    @property
    def record(self):
        return self.state.get(reflex.path_of(self.first), reflex.Reflex)


def test_reflexes_are_listed_oldest_first():
    log = Reflexes()
    assert (log.record.name, log.record.due_at, log.record.created_by) == ("nightly", SOON, "ann")
    later = [reflex.id_from(log.accept(reflex.Added(RULE))) for _ in range(5)]
    assert [one.id for one in reflex.every(log.state)] == [log.first, *later]


def test_an_update_takes_only_the_fields_that_it_names():
    log = Reflexes()
    rule = replace(RULE, name="weekly", status="paused")
    log.accept(reflex.Updated(log.first, rule, ["name", "id"], LATER))
    assert (log.record.name, log.record.status, log.record.due_at) == ("weekly", "active", SOON)
    assert (log.record.id, log.record.updated_at) == (log.first, log.at)


@pytest.mark.parametrize("field", ["trigger_type", "trigger_config", "status"])
def test_an_update_of_the_schedule_sets_when_it_is_due(field):
    log = Reflexes()
    log.accept(reflex.Updated(log.first, RULE, [field], LATER))
    assert log.record.due_at == LATER


def test_of_two_who_saw_the_same_firing_only_one_triggers():
    log = Reflexes()
    firing = log.accept(reflex.Triggered(log.first, None, SOON, {"a": "1"}))
    assert "meanwhile" in log.reject(reflex.Triggered(log.first, None), "bob").message
    log.accept(reflex.Triggered(log.first, firing, LATER, {"b": "2"}), "bob")
    assert (log.record.firing, log.record.due_at) == (log.id, LATER)
    assert log.record.seen == {"a": "1", "b": "2"}


def test_a_run_is_noted_on_its_reflex():
    log = Reflexes()
    log.accept(reflex.Ran(log.first, "todo", "failed", "No room"))
    assert (log.record.last_run_at, log.record.last_outcome) == (log.at, "failed")


def test_a_deleted_reflex_takes_no_event_but_the_end_of_a_run():
    log = Reflexes()
    log.accept(reflex.Deleted(log.first))
    log.accept(reflex.Ran(log.first, "todo", "ok", "Done"))
    assert reflex.every(log.state) == []
    for event in [
        reflex.Updated(log.first, RULE, ["name"]),
        reflex.Triggered(log.first),
        reflex.Deleted(log.first),
    ]:
        assert log.reject(event).code == "unknown_id"


@pytest.mark.parametrize(
    ("first", "seen", "overwritten"),
    [
        ("old", True, None),
        ("old", False, {"purpose": "old"}),
        (False, False, {"purpose": False}),
        ("new", False, None),
        (None, False, None),
    ],
)
def test_answers_are_kept_and_one_overwritten_unseen_is_reported(first, seen, overwritten):
    log = Replay(interview.INTERVIEW)
    earlier = log.accept(interview.Answered("purpose", first))
    assert log.overwritten is None
    follows = earlier if seen else None
    log.accept(interview.Answered("purpose", "new", follows=follows), "bob")
    answers = log.state.get(interview.path_of("purpose"), interview.Answers)
    assert [answer.value for answer in answers.history] == [first, "new"]
    assert log.overwritten == overwritten


@pytest.fixture
def artifacts():
    log = Replay(internalize.INTERNALIZE)
    log.accept(internalize.Created(EXTRACT, "old.md"))
    return log


def mounts(log, agent):
    record = log.state.get(internalize.mounts_path(agent), internalize.Mounts)
    return record.expires_at if record else None


def test_the_same_extract_again_only_moves_its_source(artifacts):
    artifacts.accept(internalize.Created(EXTRACT, "new.md"), "bob")
    artifact = artifacts.state.get(internalize.path_of(ARTIFACT), internalize.Artifact)
    assert (artifact.content, artifact.source, artifact.created_by) == ("Short", "new.md", "ann")


def test_each_agent_attaches_and_detaches_for_itself(artifacts):
    artifacts.accept(internalize.Attached(ARTIFACT, SOON))
    artifacts.accept(internalize.Attached(ARTIFACT, LATER), "bob")
    artifacts.accept(internalize.Detached(ARTIFACT))
    assert (mounts(artifacts, "ann"), mounts(artifacts, "bob")) == (None, {ARTIFACT: LATER})


def test_an_expired_mount_goes_with_the_next_change(artifacts):
    other = replace(EXTRACT, content="Other")
    artifacts.accept(internalize.Created(other, "other.md"))
    artifacts.accept(internalize.Attached(ARTIFACT, SOON))
    artifacts.at = SOON
    artifacts.accept(internalize.Attached(internalize.id_of(other), LATER))
    assert mounts(artifacts, "ann") == {internalize.id_of(other): LATER}


def test_an_unknown_artifact_is_neither_attached_nor_detached(artifacts):
    unknown = "a-000000000000"
    for event in (internalize.Attached(unknown, SOON), internalize.Detached(unknown)):
        assert artifacts.reject(event).code == "unknown_id"
