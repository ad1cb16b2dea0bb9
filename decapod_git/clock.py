"""Times and durations. A timestamp has a fixed width, so comparing two as text compares them as times."""

import re
from datetime import UTC, datetime, timedelta

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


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


def seconds(duration: str) -> int:
    found = re.fullmatch(r"\s*(\d{1,4})\s*([smhd])\s*", duration.lower())
    if not found or not int(found[1]):
        raise ValueError(f"{duration!r} is not a duration such as 90s, 10m or 2h")
    return int(found[1]) * _SECONDS[found[2]]


def moment(given: str) -> str:
    """A time or a date, in UTC unless it says otherwise, or a duration ago. Raises ValueError."""
    if re.fullmatch(r"(?i)\s*\d+\s*[smhd]\s*", given):
        return later(now(), -seconds(given))
    return parsed(given)


def parsed(written: str) -> str:
    """ISO 8601, or the seconds since 1970 that Rust decapod writes. Raises ValueError."""
    if epoch := re.fullmatch(r"(\d{9,11})Z?", written):
        return of(int(epoch[1]))
    time = datetime.fromisoformat(written.strip().upper())
    return stamp(time if time.tzinfo else time.replace(tzinfo=UTC))
