"""A repository that does not ask git the same question twice while the answer cannot differ."""

import os
from collections.abc import Mapping
from pathlib import Path
from subprocess import CompletedProcess
from typing import NamedTuple

from decapod_git.git.repo import Keepable, Repo
from decapod_git.git.serving import questions, settings, snapshots
from decapod_git.git.serving.kept_reader import KeptReader
from decapod_git.git.serving.snapshots import Snapshot

_MOST_ANSWERS = 256
_MOST_ANSWER_BYTES = 1 << 20
# With the second, git says "no". Any other is a failure, which may not happen again.
_ANSWERING_STATUSES = (0, 1)


class _Answer(NamedTuple):
    sources: Snapshot
    done: CompletedProcess[bytes]


class KeptRepo(Repo):
    """The files behind an answer are read each time that it is used, so a write shows at once."""

    def __init__(self, start: Path | None) -> None:
        self._environment = dict(os.environ)
        self._answers: dict[tuple[str, ...], _Answer] = {}
        self._kept: dict[str, Keepable] = {}
        super().__init__(start)
        self.objects = KeptReader(self)
        self._settings = settings.snapshot(self)
        self._identity = self._identify()

    def _identify(self) -> list[object] | None:
        """What tells the repository from a later one in its place, and its packs from later ones.

        No new folder can get the top's inode while `git cat-file` stands in it. That process also
        holds on to the packs that gc has deleted.
        """
        try:
            inodes = [os.stat(path).st_ino for path in (self.path, self.git_dir)]
        except OSError:
            return None
        return [*inodes, *snapshots.names_in(f"{self.objects_dir}/pack")]

    def _has_same_settings(self) -> bool:
        return snapshots.of_files(self._settings) == self._settings

    @property
    def is_as_opened(self) -> bool:
        if self._identity is None or self._identity != self._identify():
            return False
        return self._has_same_settings() and self._environment == dict(os.environ)

    def begin_again(self) -> None:
        """Forget what the last call worked out."""
        self.reread_config()
        for part in ("main_worktree", "trunk_worktree", "primary"):
            vars(self).pop(part, None)

    def ask_ahead(self, *commands: tuple[str, ...]) -> None:
        super().ask_ahead(*[args for args in commands if not questions.sources_of(args)])

    def attempt(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        detached: bool = False,
    ) -> CompletedProcess[bytes]:
        sources_in = questions.sources_of(args)
        if sources_in is None or stdin or env:
            return super().attempt(*args, stdin=stdin, env=env, detached=detached)
        # They were the same when this call began, but it may be a long one.
        if sources_in is questions.only_settings and not self._has_same_settings():
            return super().attempt(*args)
        sources = sources_in(self)
        answer = self._answers.get(args)
        if answer and answer.sources == sources:
            return answer.done
        done = super().attempt(*args)
        # If a file changed while git ran, there is no telling which version it read.
        if sources_in(self) == sources and self._has_same_settings():
            self._remember(args, _Answer(sources, done))
        return done

    def _remember(self, args: tuple[str, ...], answer: _Answer) -> None:
        done = answer.done
        if done.returncode not in _ANSWERING_STATUSES or done.stderr:
            return
        if len(done.stdout) > _MOST_ANSWER_BYTES:
            return
        if len(self._answers) >= _MOST_ANSWERS:
            self._answers.clear()
        self._answers[args] = answer

    def keep(self, name: str, thing: Keepable) -> None:
        if earlier := self._kept.get(name):
            earlier.close()
        self._kept[name] = thing

    def take_kept(self, name: str) -> Keepable | None:
        return self._kept.pop(name, None)

    def close(self) -> None:
        while self._kept:
            _, thing = self._kept.popitem()
            thing.close()
        super().close()
