"""What the readers share: size limits, naming a broken record, and taking a sound one."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from unicodedata import normalize

import msgspec

from decapod_git import clock
from decapod_git.commands.transfer.incoming import Batch, Incoming
from decapod_git.errors import BadInput
from decapod_git.ledger.stream import MIB
from decapod_git.secret_formats import mask
from decapod_git.subsystems.todo.model import PRIORITIES, Priority
from decapod_git.text import one_line

_MOST_BYTES = 100 * MIB
_MOST_RECORD_BYTES = 2 * MIB
MOST_ID = 200


def content_of(path: Path) -> bytes:
    require_within_limit(path, path.stat().st_size)
    with path.open("rb") as file:
        content = file.read(_MOST_BYTES + 1)
    require_within_limit(path, len(content))  # a pipe has no size until it is read
    return content


def require_within_limit(path: Path, size: int) -> None:
    if size > _MOST_BYTES:
        message = f"{path.name} is over the limit of {_MOST_BYTES // MIB} MiB. Split it."
        raise BadInput("too_large", message)


def require_small_record(size: int) -> None:
    if size > _MOST_RECORD_BYTES:
        raise ValueError(f"it is over the limit of {_MOST_RECORD_BYTES // MIB} MiB")


def broken(place: str, problem: str) -> BadInput:
    problem = one_line(mask(problem).replace("`$.", "`"), 300)
    return BadInput("bad_file", f"{one_line(mask(place), 500)}: {problem}. Nothing was imported.")


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Refuse the whole import for what goes wrong inside, and say where."""
    try:
        yield
    except (ValueError, msgspec.DecodeError) as error:
        raise broken(place, str(error)) from None
    except RecursionError:
        raise broken(place, "it is nested too deeply") from None


def add(batch: Batch, task: Incoming) -> None:
    """Take a task that has an origin. Raises ValueError."""
    assert task.origin
    task.title = task.title.strip()
    if not task.origin.id:
        raise ValueError("it has no id")
    if not task.title:
        raise ValueError("it has no title")
    if max(len(task.origin.id), len(task.origin.project)) > MOST_ID:
        raise ValueError(f"its id, or its project's name, is over {MOST_ID} characters")
    earlier = batch.tasks.get(task.id)
    if earlier and earlier.origin:
        raise ValueError(f"it has the same id as an earlier task ({earlier.origin.place})")
    size = len(msgspec.json.encode(task))
    require_small_record(size)
    # This can be far more than the source, where many tasks repeat one text.
    batch.size += size
    if batch.size > _MOST_BYTES:
        raise ValueError(f"the tasks up to here are over the limit of {_MOST_BYTES // MIB} MiB")
    batch.tasks[task.id] = task


def time_by_position(position: int, start: str = "") -> str:
    """For a task with no time of its own. Tasks are listed by age, so this keeps their order."""
    # Not the time of the import, which would give the task another id in each clone.
    return (start or clock.UNKNOWN)[:19] + f".{min(position, 999_999):06}Z"


def id_text(written: object) -> str:
    """The same for 7, 7.0 and "7"."""
    return str(written).strip().removesuffix(".0")


def short_name(project: str) -> str:
    """A project's name as one word that is easy to type, in any script."""
    return "-".join(re.findall(r"[\w.]+", normalize("NFC", project).lower()))


def priority_called(batch: Batch, name: str, default: Priority = "medium") -> Priority:
    for priority in PRIORITIES:
        if priority == name.strip().lower():
            return priority
    if name.strip():
        batch.dropped["unknown priority"] += 1
    return default


def described(lead: str, sections: Mapping[str, str]) -> str:
    """A description: the lead, then each section that has text, under its heading."""
    parts = [lead.strip()]
    for heading, text in sections.items():
        if text.strip():
            parts.append(f"## {heading}\n\n{text.strip()}")
    return "\n\n".join(filter(None, parts)).replace("\r\n", "\n")
