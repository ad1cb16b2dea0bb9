"""Times and durations. Timestamps have a fixed width, so their order as text is that in time."""

import re
from datetime import UTC, datetime, timedelta

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_MOST_DIGITS = 4
_SHOWN_CHARACTERS = 40
# The time of an imported record whose source gives none.
UNKNOWN = "1970-01-01T00:00:00.000000Z"


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def now() -> str:
    return stamp(datetime.now(UTC))


def of(seconds: float) -> str:
    return stamp(datetime.fromtimestamp(seconds, UTC))


def later(timestamp: str, seconds: float) -> str:
    return stamp(datetime.fromisoformat(timestamp) + timedelta(seconds=seconds))


def brief(timestamp: str) -> str:
    return timestamp[:19] + "Z"


def is_known(timestamp: str) -> bool:
    return brief(timestamp) != brief(UNKNOWN)


def ago(timestamp: str) -> str:
    """As in "3 hours ago". Another clone's clock may be ahead, which also gives "just now"."""
    passed = (datetime.now(UTC) - datetime.fromisoformat(timestamp)).total_seconds()
    for unit in ("day", "hour", "minute"):
        number = int(passed // _SECONDS[unit[0]])
        if number == 1:
            return f"1 {unit} ago"
        if number > 1:
            return f"{number} {unit}s ago"
    return "just now"


def seconds(duration: str) -> int:
    """The length of a duration such as `90s` or `2h`. Raises ValueError."""
    shown = duration
    if len(shown) > _SHOWN_CHARACTERS:
        shown = shown[:_SHOWN_CHARACTERS] + "…"
    problem = f"{shown!r} is not a duration such as 90s, 10m or 2h"
    found = re.fullmatch(r"(\d+)\s*([smhd])", duration.strip().lower())
    if not found:
        raise ValueError(problem)
    digits, unit = found.groups()
    if len(digits) > _MOST_DIGITS:
        raise ValueError(f"{problem}: its number is over the limit of {_MOST_DIGITS} digits")
    if int(digits) == 0:
        raise ValueError(problem)
    return int(digits) * _SECONDS[unit]


def moment(given: str) -> str:
    """A time or a date, in UTC unless it says otherwise, or a duration ago. Raises ValueError."""
    if re.fullmatch(r"(?i)\s*\d+\s*[smhd]\s*", given):
        return later(now(), -seconds(given))
    return parsed(given)


def parsed(written: str) -> str:
    """ISO 8601, or the seconds since 1970 that Rust decapod writes. Raises ValueError."""
    epoch = re.fullmatch(r"(\d{9,11})Z?", written)
    if epoch:
        return of(int(epoch[1]))
    time = datetime.fromisoformat(written.strip().upper())
    if time.tzinfo is None:
        time = time.replace(tzinfo=UTC)
    return stamp(time)
