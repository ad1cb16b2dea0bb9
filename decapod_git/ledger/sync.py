"""Exchanging streams with the home remote, a peer or a bundle."""

import random
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from decapod_git import files
from decapod_git.errors import Fault
from decapod_git.git import history, refs, transport
from decapod_git.ledger import log
from decapod_git.ledger.combine import Conflict, combine, conflicts
from decapod_git.ledger.store import HOME, KEPT, NOTES, Ledger
from decapod_git.ledger.stream import PREFIX, Stream
from decapod_git.ledger.verify import verify

# Each running fetch has a namespace of its own, so that nothing unchecked is ever taken for home's word.
_INCOMING = "refs/decapod-fetch/"
_RACING_SECONDS = 120
_TRIES_WHEN_REFUSED, _TRIES_WHEN_LOCKED = 3, 8

Updates = dict[str, tuple[str, str | None]]


class Exchange:
    """`streams` lists the cited before the citing. `report` is given conflicts before the ref that shows them moves."""

    def __init__(
        self, ledger: Ledger, streams: Sequence[Stream], report: Callable[[list[Conflict]], None]
    ) -> None:
        self._ledger = ledger
        self._repo = ledger.repo
        self._streams = streams
        self._report = report
        self._refused: dict[str, Fault] = {}
        self.pushed: list[str] = []
        self.unknown: list[str] = []

    def with_home(
        self,
        remote: str,
        *,
        fetch: bool = True,
        push: bool = True,
        skip: Collection[str] = (),
        moot: Callable[[], bool] = lambda: False,
    ) -> None:
        """Without `fetch`, the first push bets that home has not moved. `moot` can call off the pushing."""
        self.recover()

        def plan(first: bool) -> Updates:
            if fetch or not first:
                fetched = self._fetch(remote)
                self._ledger.exclusively(lambda: self._follow_home(fetched))
            with self._ledger.lock():  # so that no task is sent without the proof that it cites
                known = self._ledger.refs
                pairs = {
                    ref: (known.get(ref), known.get(HOME + name))
                    for name, ref in self._sendable().items()
                }
            if not push or moot():
                return {}
            return {
                ref: (new, old)
                for ref, (new, old) in pairs.items()
                if new and new != old and ref not in skip
            }

        self._push_until_done(remote, plan, home=True)

    def with_peer(self, remote: str) -> None:
        """Each side keeps its own order, so a peer that is someone's home has none of its verdicts overturned."""

        def offer(fetched: Mapping[str, str]) -> Updates:
            self._take_from_peer(fetched)
            updates: Updates = {}
            for stream in self._streams:
                theirs = fetched.get(stream.name)
                if stream.name in self._sendable():
                    joined = combine(self._ledger, stream, theirs, self._ledger.tip(stream))
                    if joined and joined != theirs:
                        updates[stream.ref] = (joined, theirs)
            return updates

        def plan(_first: bool) -> Updates:
            fetched = self._fetch(remote)
            return self._ledger.exclusively(lambda: offer(fetched))

        self.recover()
        self._push_until_done(remote, plan, home=False)

    def with_bundle(self, path: Path) -> bool:
        """Take in the bundle's events, then write all of ours to it. False if it holds other refs and so is kept."""
        self.recover()
        held = transport.bundle_refs(self._repo, path) if path.exists() else []
        if held:
            fetched = self._fetch(str(path))
            self._ledger.exclusively(lambda: self._take_from_peer(fetched))
            self._raise_refusal()
        ours = [ref for ref in self._sendable().values() if ref in self._ledger.refs]
        if not ours or set(held) - set(self._sendable().values()):
            return False
        transport.write_bundle(self._repo, path, ours)
        self.pushed += ours
        return True

    def recover(self) -> None:
        """Bring back whatever a ref that was deleted, rewound or replaced by hand no longer reaches."""
        ledger = self._ledger

        def mend(stream: Stream) -> None:
            tip, last = ledger.tip(stream), ledger.refs.get(f"{KEPT}{stream.name}/last")
            if tip and tip != last:
                try:
                    verify(self._repo, stream, tip, last)
                except Fault as fault:
                    if fault.code != "damaged_stream" or last is None:
                        raise
                    ledger.set_refs({f"{KEPT}damaged/{tip}": tip})
                    tip = None
            for kept in ledger.displaced(stream.name):
                tip = combine(ledger, stream, kept, tip)
            self._settle(stream, combine(ledger, stream, ledger.refs.get(HOME + stream.name), tip))
            folder = f"{KEPT}{stream.name}/"
            ledger.set_refs(
                {
                    ref: None
                    for ref in ledger.refs
                    if ref.startswith(folder) and ref != folder + "last"
                }
            )

        with ledger.lock():  # once, since taking it reads the refs anew
            for stream in self._streams:
                ledger.exclusively(partial(mend, stream))

    def _sendable(self) -> dict[str, str]:
        """Name -> ref, stopping at a stream that was refused, since the later ones may cite it."""
        found = {}
        for stream in self._streams:
            if stream.name in self._refused:
                break
            found[stream.name] = stream.ref
            if stream.notes:
                found["notes"] = NOTES
        return found

    def _fetch(self, remote: str) -> dict[str, str]:
        """Name -> tip of what the remote has. A stream that fails its check is left out, and noted."""
        repo = self._repo
        with files.free_slot(repo.private_dir / "fetches") as (slot, guard):
            incoming = f"{_INCOMING}{slot}/"
            refspecs = [f"+{PREFIX}*:{incoming}streams/*", f"+{NOTES}*:{incoming}derived/notes*"]
            refs.past_locks(
                repo, lambda: transport.fetch(repo, remote, refspecs), guard, [incoming]
            )
            arrived = repo.refs(incoming)
        fetched = {}
        self._refused = {}
        self._ledger.refresh()
        for stream in self._streams:
            if tip := arrived.pop(f"{incoming}streams/{stream.name}", None):
                try:
                    verify(
                        repo,
                        stream,
                        tip,
                        self._ledger.refs.get(HOME + stream.name) or self._ledger.tip(stream),
                    )
                    fetched[stream.name] = tip
                except Fault as fault:
                    fault.message = f"From {remote}: {fault.message}"
                    self._refused[stream.name] = fault
        if (notes := arrived.get(f"{incoming}derived/notes")) and repo.objects.has_commit(notes):
            fetched["notes"] = notes
        self.unknown = [
            ref.split("/", 4)[4] for ref in arrived if ref.startswith(f"{incoming}streams/")
        ]
        return fetched

    def _follow_home(self, fetched: Mapping[str, str]) -> None:
        ledger = self._ledger
        names = [
            "notes",
            *(stream.name for stream in self._streams if stream.name not in self._refused),
        ]
        ledger.set_refs({HOME + name: fetched.get(name) for name in names})
        for stream in self._streams:
            if stream.name not in self._refused:
                self._settle(
                    stream, combine(ledger, stream, fetched.get(stream.name), ledger.tip(stream))
                )

    def _take_from_peer(self, fetched: Mapping[str, str]) -> None:
        for stream in self._streams:
            self._settle(
                stream,
                combine(self._ledger, stream, self._ledger.tip(stream), fetched.get(stream.name)),
            )

    def _settle(self, stream: Stream, tip: str | None) -> None:
        if tip is None:
            return
        before = self._ledger.refs.get(f"{KEPT}{stream.name}/last")
        if found := list(conflicts(self._ledger, stream, before, tip)):
            self._report(found)
        self._ledger.move(stream, tip)

    def _push_until_done(self, remote: str, plan: Callable[[bool], Updates], *, home: bool) -> None:
        deadline = time.monotonic() + _RACING_SECONDS
        failures = in_vain = 0
        tried: dict[str, str | None] = {}
        while updates := plan(failures == 0):
            leases = {ref: old for ref, (_, old) in updates.items()}
            in_vain, tried = in_vain if leases == tried else 0, leases
            try:
                self._push(remote, updates, home)
                break
            except (transport.PushRefused, transport.Unreachable) as error:
                # Even a push that seemed to fail may have landed, so look again before giving up.
                # If the remote stays where it was, it is no race, whatever it says.
                failures, in_vain = failures + 1, in_vain + 1
                raced = isinstance(error, transport.PushRefused) and error.raced
                patient = in_vain < (_TRIES_WHEN_LOCKED if raced else _TRIES_WHEN_REFUSED)
                if not patient or time.monotonic() > deadline or error.code == "remote_silent":
                    raise
                time.sleep(random.uniform(0, min(1.0, 0.03 * 2**failures)))
        self._raise_refusal()

    def _push(self, remote: str, updates: Updates, home: bool) -> None:
        # Not every host pushes atomically, so the last stream, which cites the others, travels after them.
        citing = self._streams[-1].ref
        for batch in (
            [ref for ref in updates if ref != citing],
            [ref for ref in updates if ref == citing],
        ):
            if not batch:
                continue
            try:
                transport.push_leased(self._repo, remote, {ref: updates[ref] for ref in batch})
            except transport.PushRefused as error:
                if (
                    error.refs != [NOTES] or error.raced
                ):  # notes are derived; a host may do without them
                    raise
                batch.remove(NOTES)
            self.pushed += [ref for ref in batch if ref not in self.pushed]
            if home:
                self._ledger.exclusively(partial(self._note_pushed, updates, batch))

    def _note_pushed(self, updates: Updates, batch: Sequence[str]) -> None:
        tracking = {
            HOME + name: updates[ref] for name, ref in self._sendable().items() if ref in batch
        }
        # Another process may have fetched something newer meanwhile.
        self._ledger.set_refs(
            {ref: new for ref, (new, old) in tracking.items() if self._ledger.refs.get(ref) == old}
        )

    def _raise_refusal(self) -> None:
        for fault in self._refused.values():
            raise fault


def check_update(
    ledger: Ledger, streams: Sequence[Stream], ref: str, old: str | None, new: str | None
) -> str | None:
    """For a server: why a push may not move one of our refs so, or None."""
    repo = ledger.repo
    if new is None:
        return "it may not be deleted"
    if not repo.objects.has_commit(new):
        return "it must name a commit"
    if old and (not history.is_ancestor(repo, old, new) or log.fork(repo, old, new)[0]):
        return "it may not be rewound or reordered"
    for stream in streams:
        if stream.ref == ref:
            try:
                verify(repo, stream, new, old)
            except Fault as fault:
                return fault.message.removesuffix(".")
    return None
