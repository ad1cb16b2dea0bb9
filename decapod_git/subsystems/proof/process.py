"""Running a command into a log file, so that nothing it starts outlives the run."""

import marshal
import os
import re
import selectors
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from decapod_git.git import restrictions
from decapod_git.git.process import CONFIG_VARIABLES, LOCATION_VARIABLES, environment_without
from decapod_git.git.repo import Repo
from decapod_git.secret_formats import REDACTED, mask
from decapod_git.text import without_colour

MOST_LOG_BYTES = 1 << 30
# What a shell exits with when it cannot start, or cannot find, the command.
NOT_RUNNABLE = (126, 127)
_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_TICK_SECONDS = 0.5
_LOGS_KEPT = 200
_TAIL_BYTES = 4000
_TAIL_LINES = 40
_END_BYTES = 256 << 10
_SEARCHED_BYTES = 4 << 20
_MOST_FAILURES = 8
# TAP, go and jest name a failure where it happens, and not again at the end.
_FAILURE = r"(?m)^[ \t]{0,20}(?:not ok |--- FAIL|FAIL |FAILED ).{0,150}"
_SECRET_NAME = "TOKEN|SECRET|PASS|KEY|CREDENTIAL"
_PASSWORD_IN_URL = r"://[^/:@\s]*:([^/\s]+)@"
_SHORTEST_SECRET = 6
# These let the caller's shell choose which code or tests run, without a trace in the commit.
_STEERING = {
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONOPTIMIZE",
    "PYTEST_ADDOPTS",
    "PYTEST_PLUGINS",
    "NODE_OPTIONS",
    "NODE_PATH",
    "MAKEFLAGS",
    "GNUMAKEFLAGS",
    "MAKEFILES",
    "GOFLAGS",
    "SPEC_OPTS",
    "TESTOPTS",
    "BASH_ENV",
    "ENV",
    "PWD",
    "OLDPWD",
}


class Command(NamedTuple):
    """`afterwards` removes what killing processes does not, such as a container."""

    argv: Sequence[str]
    env: Mapping[str, str]
    afterwards: Sequence[str] = ()
    stdin: Path | None = None


class Ended(NamedTuple):
    """`status` is None if it had to be stopped."""

    status: int | None
    seconds: float
    flooded: bool = False


def on_host(repo: Repo, script: str, env: Mapping[str, str]) -> Command:
    inherited = environment_without(LOCATION_VARIABLES | CONFIG_VARIABLES | _STEERING)
    # An agent's shell must not change what tests find, nor a gate get accounts that it is denied.
    inherited = restrictions.with_settings(inherited, restrictions.on_remotes())
    clean = {name: value for name, value in inherited.items() if not name.startswith("DECAPOD_")}
    return Command(["/bin/sh", "-c", script], {**clean, "DECAPOD_PRIMARY": str(repo.base), **env})


def new_log(repo: Repo) -> Path:
    folder = repo.private_dir / "logs"
    folder.mkdir(parents=True, exist_ok=True)
    if len(os.listdir(folder)) > 2 * _LOGS_KEPT:
        dated = [(path.stat().st_mtime, path) for path in folder.iterdir() if path.exists()]
        for _, path in sorted(dated)[:-_LOGS_KEPT]:
            path.unlink(missing_ok=True)
    return folder / f"run-{os.urandom(6).hex()}.log"


def run(
    command: Command,
    cwd: Path,
    log: Path,
    seconds: float,
    tick: Callable[[], None],
    hold: Sequence[int] = (),
) -> Ended:
    """Run the command for at most `seconds`, and return once all that it started is dead.

    `hold` are lock descriptors that stay locked until then, even if this process is killed.
    """
    began = time.monotonic()
    with (
        open(log, "ab", buffering=0, opener=_open_privately) as output,
        _supervised(command, cwd, output, hold) as report,
        selectors.DefaultSelector() as selector,
    ):
        selector.register(report, selectors.EVENT_READ)
        deadline = began + seconds
        while time.monotonic() < deadline:
            if selector.select(min(deadline - time.monotonic(), _TICK_SECONDS)):
                return Ended(_exit_status(report, output), time.monotonic() - began)
            if os.fstat(output.fileno()).st_size > MOST_LOG_BYTES:
                return Ended(None, time.monotonic() - began, flooded=True)
            tick()
        return Ended(None, time.monotonic() - began)


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


@contextmanager
def _supervised(
    command: Command, cwd: Path, output: IO[bytes], hold: Sequence[int]
) -> Iterator[int]:
    """Start the command under supervisor.py, and give the pipe on which its exit status comes.

    Leaving the block stops the command, and waits until all that it started is dead.
    """
    with open(command.stdin or os.devnull, "rb") as source:
        # Not on the command line or in the supervisor's environment: Python would change the
        # locale's variables, and everyone could read the others.
        orders = marshal.dumps(
            (
                list(command.argv),
                dict(command.env),
                list(command.afterwards),
                source.fileno(),
                list(hold),
            )
        )
        supervisor = subprocess.Popen(
            [sys.executable, "-I", "-S", _SUPERVISOR],
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=output,
            pass_fds=[source.fileno(), *hold],
            start_new_session=True,
        )
    assert supervisor.stdin and supervisor.stdout
    try:
        with suppress(BrokenPipeError):
            supervisor.stdin.write(orders)
            supervisor.stdin.flush()
        yield supervisor.stdout.fileno()
    finally:
        supervisor.communicate()  # closes its stdin, and waits for the end of its stdout


def _exit_status(report: int, output: IO[bytes]) -> int:
    status = os.read(report, 16)
    if not status:
        output.write(b"The process that supervised this command ended before it did.\n")
        return NOT_RUNNABLE[0]
    return int(status)


def end_of(log: Path, most_bytes: int = _END_BYTES) -> str:
    """The end of a log as plain text. It may hold secrets, so it is not for showing."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - most_bytes))
        return without_colour(file.read(most_bytes).decode(errors="replace"))


def tail(log: Path) -> str:
    """The end of a log, after any failures that scrolled by, with secrets taken out."""
    text = end_of(log, _SEARCHED_BYTES)
    for secret in _secrets_in_environment():
        text = text.replace(secret, REDACTED)
    text = mask(text)
    lines = text[-_TAIL_BYTES:].splitlines()[-_TAIL_LINES:]
    end = "\n".join(lines)
    if re.search(_FAILURE, end):
        return end
    failures = re.findall(_FAILURE, text)[:_MOST_FAILURES]
    if not failures:
        return end
    heading = [*failures, "..."]
    return "\n".join([*heading, *lines[len(heading) :]])


def _secrets_in_environment() -> list[str]:
    """The values that look like secrets, longest first, since one may contain another."""
    secrets = []
    for name, value in os.environ.items():
        if re.search(_SECRET_NAME, name.upper()):
            secrets.append(value)
        secrets += re.findall(_PASSWORD_IN_URL, value)
    long_enough = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]
    return sorted(long_enough, key=len, reverse=True)
