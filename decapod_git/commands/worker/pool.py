"""Running jobs side by side until no task is left, and leaving nothing behind when stopped."""

import fcntl
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from decapod_git import clock
from decapod_git.commands.sessions import open_session
from decapod_git.commands.tasks import passing
from decapod_git.commands.worker import job
from decapod_git.commands.worker.job import Orders, Worked
from decapod_git.errors import DecapodError
from decapod_git.git.repo import Repo
from decapod_git.progress import Progress
from decapod_git.subsystems.caller.identity import Identity
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, lookup
from decapod_git.subsystems.todo.model import HELD, Task

_POLL_SECONDS = 0.2
NAME_PREFIX = "worker-"


class WorkerPool:
    """Works through tasks as one agent: at most `most` of them, or `only` that one.

    Even a single job runs in a thread, so that Ctrl-C never falls between a claim and the note
    of it.
    """

    def __init__(
        self, session: Session, agent: str, orders: Orders, most: int = 0, only: str | None = None
    ) -> None:
        self._session = session
        self._agent = agent
        self._orders = orders
        self._most = 1 if only else most
        self._only = only
        self._main_worktree = session.repo.base
        self._written = session.ledger.written
        self._turn = threading.Condition()
        self._stopping = threading.Event()
        self._is_interrupted = False
        self._taken: list[str] = []
        self.worked: list[Worked] = []

    def _sessions(self, label: str, path: Path | None) -> closing[Session]:
        progress = Progress(
            say=lambda text: self._session.progress.say(f"{label}{text}"),
            is_stopped=self._stopping.is_set,
        )
        session = open_session(path or self._main_worktree, self._agent, progress)
        session.ledger.written = self._written
        return closing(session)

    def _is_assigned(self, task: Task) -> bool:
        """Whether a task that the agent holds is one for this pool to do."""
        if task.state not in HELD or task.escalation or task.lapsed(clock.now()):
            return False
        return self._only in (None, task.id) and task.id not in self._taken

    def _pick(self, stack: ExitStack) -> str | None:
        """Reserve a task that the agent has been given, or else the next that is ready."""
        with self._sessions("", None) as session:
            claims.catch_up(session.caller, session.home)
            for task in lookup.held_by(session.ledger, self._agent):
                if self._is_assigned(task) and _reserve(session.repo, task.id, stack):
                    return task.id
            if self._only:
                return None
            who = Identity(self._agent, anonymous=False)
            while won := claims.take(session, None, who, passing=self._taken):
                if _reserve(session.repo, won.task.id, stack):
                    return won.task.id
        return None

    def _may_take_more(self) -> bool:
        if self._stopping.is_set():
            return False
        return not self._most or len(self._taken) < self._most

    def _next(self, stack: ExitStack) -> str | None:
        with self._turn:
            while self._may_take_more():
                if task_id := self._pick(stack):
                    self._taken.append(task_id)
                    return task_id
                if len(self.worked) == len(self._taken):
                    break
                self._turn.wait()  # what another job lands may make more ready
        return None

    def _release(self, task_id: str) -> Worked:
        with suppress(DecapodError), self._sessions("", None) as session:
            if lookup.find(session.ledger, task_id).state == "verified":
                return Worked(task_id, "verified")
            passing.release(session, task_id)
        return Worked(task_id, "released")

    def _work_on(self, task_id: str) -> None:
        """Do one task. If that raises, stop the whole pool and give the task up."""
        worked = None
        try:
            sessions = partial(self._sessions, f"{task_id}: ")
            worked = job.work_on(sessions, task_id, self._orders)
            self._session.progress.say(f"{task_id}: {worked.outcome}")
        except BaseException:
            self._stopping.set()
            raise
        finally:
            if worked is None:
                worked = self._release(task_id)
            with self._turn:
                self.worked.append(worked)
                self._turn.notify_all()

    def _keep_working(self) -> None:
        while True:
            with ExitStack() as stack:
                task_id = self._next(stack)
                if task_id is None:
                    return
                self._work_on(task_id)

    def _interrupt(self) -> None:
        self._is_interrupted = True
        self._stopping.set()

    def run(self, jobs: int) -> list[Worked]:
        with _on_signals(self._interrupt), ThreadPoolExecutor(jobs) as threads:
            futures = [threads.submit(self._keep_working) for _ in range(jobs)]
            try:
                while wait(futures, timeout=_POLL_SECONDS).not_done:
                    if self._session.progress.is_stopped():
                        self._interrupt()
            finally:
                self._stopping.set()  # in case a signal handler of the API's caller has raised
        self._session.ledger.refresh()
        if self._is_interrupted:
            raise KeyboardInterrupt
        for future in futures:
            error = future.exception()
            # One job's error interrupts the others, so it is the one to report.
            if error and not isinstance(error, KeyboardInterrupt):
                raise error
        for future in futures:
            future.result()
        return self.worked


def _reserve(repo: Repo, task_id: str, stack: ExitStack) -> bool:
    """Lock a task until the stack closes. False if it is locked already.

    Another `work` may run here under the same name, and so hold the same tasks.
    """
    path = repo.private_dir / "working" / task_id
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = stack.enter_context(path.open("wb"))
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    stack.callback(path.unlink, missing_ok=True)
    return True


@contextmanager
def _on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Call `stop` on the signals that would end the process. Only the main thread gets them."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if _is_ours_to_handle(number):
                    previous = signal.signal(number, lambda *_: stop())
                    stack.callback(signal.signal, number, previous)
        yield


def _is_ours_to_handle(number: signal.Signals) -> bool:
    """A program that uses the API keeps its own handlers."""
    handler = signal.getsignal(number)
    if handler == signal.SIG_IGN:
        return number == signal.SIGINT  # the others stay ignored, as under nohup
    return handler in (signal.SIG_DFL, signal.default_int_handler)


def new_name() -> str:
    return f"{NAME_PREFIX}{os.urandom(4).hex()}"
