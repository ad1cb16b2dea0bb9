"""Running jobs side by side until no task is left, and leaving nothing behind when stopped."""

import fcntl
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

from decapod_git import clock
from decapod_git.commands.sessions import open_session
from decapod_git.commands.worker import job
from decapod_git.commands.worker.job import Orders, Worked
from decapod_git.errors import DecapodError
from decapod_git.progress import Progress
from decapod_git.subsystems.caller.identity import Identity
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, holding, lookup
from decapod_git.subsystems.todo.model import HELD


class Crew:
    """Jobs run in threads even when there is one, so that Ctrl-C never falls between a claim and the note of it."""

    def __init__(
        self, session: Session, agent: str, orders: Orders, most: int = 0, only: str | None = None
    ) -> None:
        self._session, self._agent, self._orders = session, agent, orders
        self._most, self._only = 1 if only else most, only
        self._home = session.repo.base
        self._written = session.ledger.written
        self._turn = threading.Condition()
        self._stopping = threading.Event()
        self._taken: list[str] = []
        self.worked: list[Worked] = []

    def _sessions(self, label: str, path: Path | None) -> closing[Session]:
        progress = Progress(
            say=lambda text: self._session.progress.say(f"{label}{text}"),
            is_stopped=self._stopping.is_set,
        )
        session = open_session(path or self._home, self._agent, progress)
        session.ledger.written = self._written
        return closing(session)

    def _reserve(self, session: Session, task_id: str, stack: ExitStack) -> bool:
        """Another `work` may run here under the same name, and so hold the same tasks."""
        folder = session.repo.private_dir / "working"
        folder.mkdir(parents=True, exist_ok=True)
        try:
            fcntl.flock(
                stack.enter_context((folder / task_id).open("wb")), fcntl.LOCK_EX | fcntl.LOCK_NB
            )
        except BlockingIOError:
            return False
        stack.callback((folder / task_id).unlink, missing_ok=True)
        return True

    def _pick(self, stack: ExitStack) -> str | None:
        """One that the agent has been given, or else the next that is ready."""
        with self._sessions("", None) as session:
            claims.catch_up(session)
            for task in lookup.held_by(session.ledger, self._agent):
                waits = task.state in HELD and not task.escalation and not task.lapsed(clock.now())
                if (
                    waits
                    and self._only in (None, task.id)
                    and task.id not in self._taken
                    and self._reserve(session, task.id, stack)
                ):
                    return task.id
            while not self._only and (
                won := claims.take(session, None, Identity(self._agent, False), passing=self._taken)
            ):
                if self._reserve(session, won.task.id, stack):
                    return won.task.id
        return None

    def _next(self, stack: ExitStack) -> str | None:
        with self._turn:
            while not self._stopping.is_set() and (not self._most or len(self._taken) < self._most):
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
            holding.release(session, task_id)
        return Worked(task_id, "released")

    def _keep_working(self) -> None:
        while True:
            with ExitStack() as stack:
                if (task_id := self._next(stack)) is None:
                    return
                worked = None
                try:
                    worked = job.work_on(
                        partial(self._sessions, f"{task_id}: "), task_id, self._orders
                    )
                    self._session.progress.say(f"{task_id}: {worked.outcome}")
                except BaseException:
                    self._stopping.set()
                    raise
                finally:
                    worked = worked or self._release(task_id)
                    with self._turn:
                        self.worked.append(worked)
                        self._turn.notify_all()

    def run(self, jobs: int) -> list[Worked]:
        interrupted: list[int] = []

        def stop(number: int, _frame: object) -> None:
            interrupted.append(number)
            self._stopping.set()

        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                    if (
                        signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT
                    ):  # as under nohup
                        stack.callback(signal.signal, number, signal.signal(number, stop))
            with ThreadPoolExecutor(jobs) as pool:
                futures = [pool.submit(self._keep_working) for _ in range(jobs)]
                while wait(futures, timeout=0.2).not_done:
                    if self._session.progress.is_stopped():
                        stop(signal.SIGINT, None)
        self._session.ledger.refresh()
        errors = [error for future in futures if (error := future.exception())]
        if interrupted:
            raise KeyboardInterrupt
        for error in sorted(errors, key=lambda error: isinstance(error, KeyboardInterrupt)):
            raise error
        return self.worked


def new_name() -> str:
    return f"worker-{os.urandom(4).hex()}"
