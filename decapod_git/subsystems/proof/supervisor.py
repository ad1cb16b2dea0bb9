"""The program that runs one command for `process.run`, and then kills all that the command started.

It is started as a script, with `python -I -S`, and imports little, because every gate waits for it.

- stdin brings the arguments of `supervise`. When it closes, the caller wants a stop, or has died.
- stdout gets the command's exit status, and closes when everything is dead.
- stderr is the log.

On Linux it is a child subreaper: a process whose parent dies becomes its child, whatever its
group, session or environment. It picks only its own children to kill, with their groups. A child's
id is not reused until it is reaped, so no process from elsewhere is ever hit.
"""

import _signal as signal  # type: ignore[import-not-found]  # `signal` imports the slow `enum`
import marshal
import os
import select
import sys
import time

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_CANNOT_START, _NOT_FOUND = 126, 127
_PR_SET_NAME, _PR_SET_CHILD_SUBREAPER = 15, 36
_NAME = b"run-supervisor"
# Time for a stray, such as git's gc, to remove its lock files.
_TERM_SECONDS = 0.25
# Time for the supervisor of a run inside this one to remove its container.
_NESTED_SECONDS = 30
_POLL_SECONDS = 0.002
# Its stdin closes when the run is over, and also if the supervisor is killed.
_WATCHDOG = 'read -r _; kill -s KILL -- "-$1"; shift; "$@" >/dev/null'


def supervise(
    argv: list[str], env: dict[str, str], afterwards: list[str], source: int, locks: list[int]
) -> None:
    """Run the command with `source` as its stdin. `locks` stay open until this process ends."""
    if sys.platform == "linux":
        _become_subreaper()
    child_ended = _pipe_of_child_signals()
    # A signal that is meant for the caller must not stop the cleaning up.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP, signal.SIGINT, signal.SIGTERM])
    try:
        command = _start_command(argv, env, source, locks, mask)
    except (OSError, ValueError) as error:
        print(f"Cannot start {argv[0]}: {error}", file=sys.stderr, flush=True)
        _report(_NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_START)
        return
    try:
        os.chdir("/")  # the command may remove its folder
        watchdog, trigger = _start_watchdog(command, afterwards, mask)
        status = _wait_for(command, child_ended)
        if status is not None:
            _report(status)
        # First, since a container engine needs its own helpers alive to remove a container.
        os.close(trigger)
        os.waitpid(watchdog, 0)
    finally:
        if sys.platform == "linux":
            _kill_strays()


def _become_subreaper() -> None:
    import ctypes

    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    prctl(_PR_SET_NAME, _NAME)


def _pipe_of_child_signals() -> int:
    """A descriptor that becomes readable when a child ends."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    return reading


def _start_command(
    argv: list[str], env: dict[str, str], source: int, locks: list[int], mask: set[int]
) -> int:
    redirections = [(os.POSIX_SPAWN_DUP2, source, _STDIN), (os.POSIX_SPAWN_DUP2, _STDERR, _STDOUT)]
    closings = [(os.POSIX_SPAWN_CLOSE, descriptor) for descriptor in {source, *locks}]
    return os.posix_spawnp(
        argv[0],
        argv,
        env,
        file_actions=[*redirections, *closings],
        setpgroup=0,
        setsigmask=mask,
        setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],  # Python ignores these
    )


def _start_watchdog(group: int, afterwards: list[str], mask: set[int]) -> tuple[int, int]:
    """Start a shell that kills the group and runs `afterwards` once a descriptor is closed.

    Gives its id and that descriptor. It shares the locks and stdout, so the caller waits for it.
    """
    reading, trigger = os.pipe()
    watchdog = os.posix_spawn(
        "/bin/sh",
        ["/bin/sh", "-c", _WATCHDOG, "watchdog", str(group), *afterwards],
        os.environ,
        file_actions=[
            (os.POSIX_SPAWN_DUP2, reading, _STDIN),
            (os.POSIX_SPAWN_OPEN, _STDERR, os.devnull, os.O_WRONLY, 0),
        ],
        setpgroup=0,
        setsigmask=mask,
    )
    os.close(reading)
    return watchdog, trigger


def _wait_for(command: int, child_ended: int) -> int | None:
    """The command's exit status, or None if stdin closed first. Orphans are reaped meanwhile."""
    while True:
        child, status = os.waitpid(-1, os.WNOHANG)
        if child == command:
            return os.waitstatus_to_exitcode(status)
        timeout = 0 if child else None  # more may have ended
        readable, _, _ = select.select([_STDIN, child_ended], [], [], timeout)
        if _STDIN in readable:
            return None
        if readable:
            os.read(child_ended, 4096)


def _report(status: int) -> None:
    try:
        os.write(_STDOUT, b"%d" % status)
    except BrokenPipeError:  # the caller has died
        return


def _kill_strays() -> None:
    """End every child, and so every descendant, since each orphan becomes a child in turn."""
    began = time.monotonic()
    asked: set[int] = set()
    while _has_children() and time.monotonic() < began + _TERM_SECONDS:
        for child in filter(_is_child, _process_ids()):
            if child not in asked:
                asked.add(child)
                _signal_with_group(child, signal.SIGTERM)
            os.waitpid(child, os.WNOHANG)
        time.sleep(_POLL_SECONDS)
    while _has_children():
        spare_nested = time.monotonic() < began + _NESTED_SECONDS
        if not _kill_children(spare_nested):
            return


def _kill_children(spare_nested: bool) -> bool:
    """Kill and reap the children. False if only those that we may not kill are left."""
    ids = _process_ids()
    # Newest first, to catch a process that keeps forking and exiting.
    for child in filter(_is_child, reversed(ids)):
        if not (spare_nested and _is_supervisor(child)):
            _signal_with_group(child, signal.SIGKILL)
    # Oldest first, so that the children of each are ours by the time that they are looked at.
    go_on = False
    for child in filter(_is_child, ids):
        if os.waitpid(child, os.WNOHANG)[0]:
            go_on = True
        elif spare_nested and _is_supervisor(child):
            time.sleep(_POLL_SECONDS)
            go_on = True
        elif _signal_with_group(child, signal.SIGKILL):
            os.waitpid(child, 0)
            go_on = True
    return go_on


def _signal_with_group(child: int, number: int) -> bool:
    """False if the child belongs to another user, as after sudo."""
    try:
        group = os.getpgid(child)
        os.kill(child, number)
    except PermissionError:
        return False
    try:
        # Only descendants are in this session, or in one that a descendant began.
        if group != os.getpgrp():
            os.killpg(group, number)
    except (PermissionError, ProcessLookupError):  # it has left the group meanwhile
        return True
    return True


def _process_ids() -> list[int]:
    return sorted(int(name) for name in os.listdir("/proc") if name.isdigit())


def _has_children() -> bool:
    return _can_wait_for(os.P_ALL, 0)


def _is_child(process: int) -> bool:
    return _can_wait_for(os.P_PID, process)


def _can_wait_for(kind: int, process: int) -> bool:
    try:
        os.waitid(kind, process, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _is_supervisor(child: int) -> bool:
    try:
        with open(f"/proc/{child}/comm", "rb") as name:
            return name.read().strip() == _NAME
    except OSError:
        return False


if __name__ == "__main__":
    supervise(*marshal.load(sys.stdin.buffer))
    os._exit(0)  # there is nothing to flush, and Python's own shutdown takes milliseconds
