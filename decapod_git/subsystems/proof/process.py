"""Running a command into a log file, so that neither it nor anything it started outlives its time or this process."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from decapod_git.git.process import CONFIG_VARIABLES, LOCATION_VARIABLES, environment_without
from decapod_git.git.repo import Repo

MOST_LOG_BYTES = 1 << 30
# What a shell exits with when it cannot find or start the command.
NOT_RUNNABLE = (126, 127)
_LOGS_KEPT = 200
_TAIL_BYTES = 4000
_TAIL_LINES = 40
_SEARCHED_BYTES, _MOST_FAILURES = 4 << 20, 8
# TAP, go and jest name a failure where it happens, and not again at the end.
_FAILURE = r"(?m)^[ \t]{0,20}(?:not ok |--- FAIL|FAIL |FAILED ).{0,150}"
_TICK_SECONDS = 0.5
# These let the caller's shell choose which code or which tests run, without a trace in the commit.
_STEERING = {
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONOPTIMIZE",
    "PYTEST_ADDOPTS",
    "PYTEST_PLUGINS",
    "NODE_OPTIONS",
    "NODE_PATH",
}
_STEERING |= {
    "MAKEFLAGS",
    "GNUMAKEFLAGS",
    "MAKEFILES",
    "GOFLAGS",
    "BASH_ENV",
    "ENV",
    "PWD",
    "OLDPWD",
}
# Its stdin closes when we are done, and also when we are killed.
_WATCHDOG = 'read -r _; kill -s KILL -- "-$1"; shift; "$@"'


class Command(NamedTuple):
    """`afterwards` removes whatever killing the process group does not."""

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
    """`hold` are lock descriptors that must stay locked until the command is dead."""
    began = time.monotonic()
    output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    quiet = subprocess.DEVNULL
    try:
        with open(command.stdin or os.devnull, "rb") as source:
            child = subprocess.Popen(
                command.argv,
                cwd=cwd,
                env=command.env,
                stdin=source,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        watchdog = ["/bin/sh", "-c", _WATCHDOG, "watchdog", str(child.pid), *command.afterwards]
        with (
            child,
            subprocess.Popen(
                watchdog,
                stdin=subprocess.PIPE,
                stdout=quiet,
                stderr=quiet,
                start_new_session=True,
                pass_fds=hold,
            ),
        ):
            while (left := began + seconds - time.monotonic()) > 0:
                try:
                    return Ended(child.wait(min(left, _TICK_SECONDS)), time.monotonic() - began)
                except subprocess.TimeoutExpired:
                    if os.fstat(output).st_size > MOST_LOG_BYTES:
                        return Ended(None, time.monotonic() - began, flooded=True)
                    tick()
            return Ended(None, time.monotonic() - began)
    finally:
        os.close(output)


def tail(log: Path) -> str:
    """The end of a log, after any failures that scrolled by, without the values of variables that look like secrets."""
    secrets = [
        value
        for name, value in os.environ.items()
        if re.search("TOKEN|SECRET|PASS|KEY|CREDENTIAL", name.upper())
    ]
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _SEARCHED_BYTES))
        text = file.read(_SEARCHED_BYTES).decode(errors="replace")
    secrets += [
        found
        for value in os.environ.values()
        for found in re.findall(r"://[^/:@\s]*:([^/\s]+)@", value)
    ]
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= 6:
            text = text.replace(secret, "[redacted]")
    end = text[-_TAIL_BYTES:].splitlines()[-_TAIL_LINES:]
    failures = (
        [] if re.search(_FAILURE, "\n".join(end)) else re.findall(_FAILURE, text)[:_MOST_FAILURES]
    )
    return "\n".join([*failures, "...", *end[len(failures) + 1 :]] if failures else end)
