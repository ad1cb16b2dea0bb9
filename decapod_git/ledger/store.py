"""The ledger of one repository: reading its streams and appending to them."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from decapod_git import clock, files
from decapod_git.errors import Fault
from decapod_git.git import history, refs
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import Entry, Event, entry_for
from decapod_git.ledger.state import State
from decapod_git.ledger.stream import PREFIX, Indexer, Stream, require_writable, write_commit

if TYPE_CHECKING:
    from decapod_git.ledger.index import Index

NOTES = "refs/notes/decapod"
# The home remote's refs as last fetched and checked.
HOME = "refs/decapod-home/"
# The streams on the branch that carries them where home refuses our refs.
CARRIED = f"{HOME}carried/"
# The last tip that we wrote, and any that plain git then moved a stream away from.
KEPT = "refs/decapod-kept/"
OUR_REFS = (PREFIX, HOME, KEPT, NOTES)
_ATTEMPTS = 5
# A write whose commit id sorts before this, which is one in 32, lets git pack loose objects.
_TIDY_BELOW = "08"

T = TypeVar("T")


def last_written_ref(stream: Stream) -> str:
    """The ref that remembers the last tip which we wrote."""
    return f"{KEPT}{stream.name}/last"


class Transaction:
    """Events that will be one commit."""

    def __init__(self, stream: Stream, state: State, actor: str) -> None:
        self._stream = stream
        self._actor = actor
        self.state = state
        self.entries: list[Entry] = []

    def emit(self, event: Event, *, repeatable: bool = False) -> str:
        """Apply the event and give its id, or raise Rejected.

        A `repeatable` one gets no actor, time or nonce, so it has the same id in every clone.
        """
        if not repeatable:
            nonce = os.urandom(8).hex()
            event = msgspec.structs.replace(event, actor=self._actor, at=clock.now(), nonce=nonce)
        entry = entry_for(event)
        # Read back, so that what applies now is exactly what any clone will replay.
        self._stream.grammar().apply(self.state, entry.id, self._stream.event(entry))
        self.entries.append(entry)
        return entry.id


class Ledger:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.touched: list[str] = []
        self.written: list[tuple[Stream, Entry]] = []
        self._refs: dict[str, str] | None = None
        self._states: dict[str, State] = {}
        self._indexes: dict[str, Index] = {}
        self._guard: int | None = None

    @property
    def refs(self) -> dict[str, str]:
        """Our refs, read once until `refresh` or a write."""
        if self._refs is None:
            self._refs = self.repo.refs(*OUR_REFS)
        return self._refs

    def refresh(self) -> None:
        self.repo.drop_answers()
        self._refs = None

    def assume(self, tips: Mapping[str, str]) -> None:
        """Read as if these refs had moved already, as pre-receive must for those in a push."""
        self._refs = {**self.refs, **tips}

    def published(self, stream: Stream) -> State:
        """The state on the home remote, as last seen."""
        return self.state_at(stream, self.refs.get(HOME + stream.name))

    def tip(self, stream: Stream) -> str | None:
        return self.refs.get(stream.ref)

    def has(self, name: str) -> bool:
        """Whether that stream exists. Asking by name saves importing an unused subsystem."""
        return PREFIX + name in self.refs

    def displaced(self, name: str) -> list[str]:
        """Tips of ours that plain git moved the stream away from."""
        tip = self.refs.get(PREFIX + name)
        folder = f"{KEPT}{name}/"
        return [oid for ref, oid in self.refs.items() if ref.startswith(folder) and oid != tip]

    def cut_short(self) -> list[str]:
        """The refs that no longer reach all that was written to them here."""
        lasts = [ref for ref in self.refs if ref.startswith(KEPT) and ref.endswith("/last")]
        names = {ref.removeprefix(KEPT).partition("/")[0] for ref in lasts}
        return [PREFIX + name for name in sorted(names) if not self._reaches_all(name)]

    def _reaches_all(self, name: str) -> bool:
        ref = PREFIX + name
        return all(history.is_ancestor(self.repo, kept, ref) for kept in self.displaced(name))

    def state_at(self, stream: Stream, commit: str | None) -> State:
        return State(self.repo.objects, stream.name, commit)

    def state(self, stream: Stream) -> State:
        tip = self.tip(stream)
        if stream.name not in self._states or self._states[stream.name].commit != tip:
            self._states[stream.name] = self.state_at(stream, tip)
        return self._states[stream.name]

    def index(self, stream: Stream, indexer: Indexer) -> "Index":
        if indexer.name not in self._indexes:
            self._indexes[indexer.name] = self._open_index(stream, indexer)
        return self._indexes[indexer.name]

    def _open_index(self, stream: Stream, indexer: Indexer) -> "Index":
        from decapod_git.ledger.index import Index

        kept = self.repo.take_kept(indexer.name)
        if isinstance(kept, Index):
            kept.close_if_outdated()
            return kept
        return Index(self.repo, stream, indexer)

    def rows(
        self, stream: Stream, indexer: Indexer, sql: str, params: Sequence[object] = ()
    ) -> list[Any]:
        return self.index(stream, indexer).rows(self.state(stream), sql, params)

    def log(self, stream: Stream, mentioning: str | None = None) -> Iterator[Entry]:
        from decapod_git.ledger import log

        return log.whole(self.repo, stream, self.tip(stream), mentioning)

    def newest_first(self, stream: Stream) -> Iterator[Entry]:
        """The log backwards, read only as far as it is used."""
        from decapod_git.ledger import log

        commit = self.tip(stream)
        while commit:
            yield from reversed(list(log.entries(self.repo, stream, [commit])))
            commit = self.repo.objects.first_parent(commit)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Queue behind other writers. Never hold this while a gate runs or the network is used."""
        if self._guard is not None:
            yield
            return
        try:
            with files.locked(self.repo.private_dir / "write.lock") as self._guard:
                self.refresh()
                yield
        finally:
            self._guard = None

    def exclusively(self, work: Callable[[], T]) -> T:
        """Run `work` under the lock, and again if plain git moved one of our refs under it."""
        with self.lock():
            for _ in range(_ATTEMPTS):
                try:
                    return work()
                except refs.RefMoved as moved:
                    reason = str(moved)
                    self.refresh()
        raise Fault("git_failed", f"A ref of the ledger cannot be moved: {reason}")

    def write(self, stream: Stream, actor: str, decide: Callable[[Transaction], T]) -> T:
        """Call `decide` on the newest state and commit what it emits. On return that is on disk."""
        # Before taking the lock: dulwich is slow to import, and others should not queue for that.
        import decapod_git.git.writer  # noqa: F401
        from decapod_git.ledger.screening import require_no_secret

        def attempt() -> tuple[T, str | None]:
            transaction = Transaction(stream, self.state(stream).draft(), actor)
            require_writable(transaction.state)
            outcome = decide(transaction)
            if not transaction.entries:
                return outcome, None
            bodies = [entry.body for entry in transaction.entries]
            require_no_secret(bodies, transaction.state.files_read())
            commit = write_commit(self.repo, stream, transaction.state, transaction.entries, actor)
            self.move(stream, commit)
            self._states[stream.name] = transaction.state.after(commit)
            self.written += [(stream, entry) for entry in transaction.entries]
            return outcome, commit

        outcome, commit = self.exclusively(attempt)
        if commit and commit < _TIDY_BELOW:
            refs.tidy(self.repo)
        return outcome

    def append(self, stream: Stream, actor: str, event: Event) -> str:
        return self.write(stream, actor, lambda transaction: transaction.emit(event))

    def move(self, stream: Stream, commit: str) -> None:
        """Point the stream at `commit`. Call under the lock."""
        last_ref = last_written_ref(stream)
        targets = {stream.ref: commit, last_ref: commit}
        last = self.refs.get(last_ref)
        if last and last != self.tip(stream):
            targets[f"{KEPT}{stream.name}/{last}"] = last
        moved = commit != self.tip(stream)
        self.set_refs(targets | self.notes_for(stream, commit))
        if moved and stream.ref not in self.touched:
            self.touched.append(stream.ref)

    def notes_for(self, stream: Stream, commit: str | None) -> dict[str, str]:
        """Where the notes ref has to move for this tip, if anywhere.

        It continues home's, so that pushing it only ever adds.
        """
        tree = self._notes_tree(stream, commit)
        if tree is None:
            return {}
        home = self.refs.get(HOME + "notes")
        if home and self.repo.tree_of(home) == tree:
            return {NOTES: home}
        parents = [home] if home else []
        if NOTES in self.refs and self.repo.objects.commit(self.refs[NOTES]) == (tree, parents):
            return {}
        from decapod_git.git.writer import ObjectWriter

        writer = ObjectWriter(self.repo)
        notes = writer.commit(tree, parents, f"Summaries from {stream.ref}", "git-decapod", 0)
        writer.flush()
        return {NOTES: notes}

    def _notes_tree(self, stream: Stream, commit: str | None) -> str | None:
        if not stream.notes:
            return None
        if commit:
            folder = self.repo.objects.info(f"{commit}:{stream.notes}")
            if folder:
                return folder.oid
        if NOTES in self.refs:
            return self.repo.empty_tree
        return None

    def set_refs(self, targets: Mapping[str, str | None]) -> None:
        """Move refs of ours from where `refs` last saw them. Call under the lock."""
        assert self._guard is not None
        known = self.refs
        moves = []
        for ref, new in targets.items():
            if new != known.get(ref):
                moves.append(refs.Move(ref, new, known.get(ref)))
        if moves:
            refs.move(self.repo, moves, "git decapod", guard=self._guard)
            self._refs = {ref: oid for ref, oid in {**known, **targets}.items() if oid}

    def close(self) -> None:
        while self._indexes:
            name, index = self._indexes.popitem()
            self.repo.keep(name, index)
