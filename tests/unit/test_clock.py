"""Durations and times."""

import pytest

from decapod_git import clock

NOON = "2026-01-02T12:00:00.000000Z"


@pytest.mark.parametrize(
    ("duration", "seconds"),
    [("90s", 90), ("10m", 600), (" 2 H ", 7200), ("01d", 86400), ("9999d", 9999 * 86400)],
)
def test_a_duration_is_a_number_and_a_unit(duration, seconds):
    assert clock.seconds(duration) == seconds


@pytest.mark.parametrize("duration", ["", "5", "h", "0s", "-1s", "1.5h", "1h30m", "1w", "10000s"])
def test_anything_else_is_not_a_duration(duration):
    with pytest.raises(ValueError, match="is not a duration"):
        clock.seconds(duration)


@pytest.mark.parametrize(
    "written",
    ["2026-01-02T12:00:00Z", " 2026-01-02t12:00z", "2026-01-02 14:00+02:00", "1767355200Z"],
)
def test_a_time_is_brought_to_utc_and_a_fixed_width(written):
    assert clock.parsed(written) == NOON


def test_a_date_is_midnight_in_utc():
    assert clock.moment("2026-01-02") == clock.later(NOON, -12 * 3600)


def test_a_duration_is_a_moment_that_long_ago():
    assert clock.later(clock.now(), -3600) <= clock.moment("1h") < clock.later(clock.now(), -3599)


def test_a_word_is_not_a_moment():
    with pytest.raises(ValueError):
        clock.moment("yesterday")


def test_a_brief_time_has_whole_seconds():
    assert clock.brief(NOON) == "2026-01-02T12:00:00Z"
