"""Reading a reflex's trigger and action as they were typed, and working out when it is due."""

import pytest

from decapod_git.errors import BadInput
from decapod_git.subsystems.reflex import configs
from decapod_git.subsystems.reflex.configs import Autoclaim, Cron, HealthState, Human, Loop
from decapod_git.subsystems.reflex.stream import Rule

FRIDAY_NOON = "2030-03-29T12:00:00+00:00"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"Schedule": "@daily"}, Cron("@daily")),
        ({"cron": "0 * * * *", "timezone": "Asia/Tokyo"}, Cron("0 * * * *", "Asia/Tokyo")),
        ({}, HealthState(["STALE", "CONTRADICTED"])),
        ({"states": "contradicted, Stale"}, HealthState(["CONTRADICTED", "STALE"])),
        ({"watch-states": ["stale"]}, HealthState(["STALE"])),
        ({"MAX-CLAIMS": 3}, Autoclaim(max_claims=3)),
        ({"title": "Tidy"}, Loop("Tidy")),
    ],
)
def test_a_config_is_read_as_people_type_it(given, expected):
    assert configs.read(given, type(expected), "trigger") == expected


@pytest.mark.parametrize(
    ("kind", "given", "cause"),
    [
        (Cron, {}, "`expression`"),
        (Cron, {"expresion": "@daily"}, "`expression`"),
        (Human, {"first": 1, "second": 2}, "`first`. It takes: nothing."),
        (HealthState, {"states": "fine"}, "FINE"),
        (HealthState, {"states": []}, "`watch_states`"),
        (Autoclaim, {"max_claims": 0}, "`max_claims`"),
        (Autoclaim, {"agent": " ann"}, "`agent`"),
        (Loop, {"title": " "}, "`task_title`"),
    ],
)
def test_a_bad_config_is_refused_with_its_cause(kind, given, cause):
    with pytest.raises(BadInput) as refused:
        configs.read(given, kind, "action")
    assert refused.value.code == "bad_config"
    assert cause in refused.value.message


def test_a_trigger_from_a_newer_release_is_refused():
    rule = Rule(name="new", trigger_type="webhook", action_type="todo.health.remediate")
    with pytest.raises(BadInput, match="newer release"):
        configs.parts(rule)


def test_only_a_cron_rule_has_a_due_time():
    rule = Rule(name="by hand", trigger_type="human", action_type="todo.health.remediate")
    assert configs.next_due(rule) is None


@pytest.mark.parametrize(
    ("cron", "due"),
    [
        (Cron("*/15 * * * *"), "2030-03-29T12:15"),
        (Cron("0 12 * * *", "utc"), "2030-03-30T12:00"),
        (Cron(" @Weekly "), "2030-03-31T00:00"),
        (Cron("0 9 * * SAT", "Europe/Paris"), "2030-03-30T08:00"),
        (Cron("0 9 * * SUN", "Europe/Paris"), "2030-03-31T07:00"),  # summer time has begun
    ],
)
def test_a_schedule_is_next_due_strictly_later_and_in_utc(cron, due):
    assert configs.first_after(cron, FRIDAY_NOON).startswith(due)


@pytest.mark.parametrize(
    ("cron", "cause"),
    [
        (Cron("daily"), "not a cron expression"),
        (Cron("61 * * * *"), "not a cron expression"),
        (Cron("² * * * *"), "not a cron expression"),
        (Cron("0 0 30 2 *"), "not a cron expression"),
        (Cron("@daily", "Mars/Olympus"), "not a time zone"),
        (Cron("@daily", "../UTC"), "not a time zone"),
        (Cron("@daily", ""), "not a time zone"),
    ],
)
def test_a_bad_schedule_is_refused_with_its_cause(cron, cause):
    with pytest.raises(BadInput, match=cause):
        configs.first_after(cron, FRIDAY_NOON)
