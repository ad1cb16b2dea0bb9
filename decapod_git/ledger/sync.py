"""Exchanging streams with the home remote, a peer or a bundle."""

import random
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from decapod_git import files
from decapod_git.errors import Fault
from decapod_git.git import refs, transport
from decapod_git.ledger.combine import Conflict, combine, conflicts
from decapod_git.ledger.store import HOME, KEPT, NOTES, Ledger, last_written_ref
from decapod_git.ledger.stream import PREFIX, Stream
from decapod_git.ledger.verify import verify

# Each running fetch has its own namespace, so that nothing unchecked is taken for home's word.
INCOMING = "refs/decapod-fetch/"
_RACING_SECONDS = 120
_TRIES_WHEN_REFUSED = 3
_TRIES_WHEN_LOCKED = 8
_FIRST_PAUSE_SECONDS = 0.03
_LONGEST_PAUSE_SECONDS = 1.0

# Ref -> (the new tip, where the remote is expected to have it).
Updates = dict[str, tuple[str, str | None]]


def _is_worth_retrying(error: Fault, tries_in_vain: int) -> bool:
    if error.code == "remote_silent":
        return False
    if isinstance(error, transport.PushRefused) and error.raced:
        return tries_in_vain < _TRIES_WHEN_LOCKED
    return tries_in_vain < _TRIES_WHEN_REFUSED


def _as_refusal(remote: str, error: Fault, *, has_fetched: bool) -> Fault:
    """A proxy that refuses a push just hangs up. The fetch before it shows that it is there."""
    if error.code != "remote_unreachable" or not has_fetched:
        return error
    reason = error.message.removeprefix(f"Cannot reach {remote}: ")
    return transport.PushRefused(remote, reason, False, [])


def _pause(failures: int) -> None:
    """Wait for a random time, so that racing clones fall out of step."""
    longest = min(_LONGEST_PAUSE_SECONDS, _FIRST_PAUSE_SECONDS * 2**failures)
    time.sleep(random.uniform(0, longest))


class Exchange:
    """One sync of these streams.

    `streams` lists the cited before the citing. `report` is given conflicts before the ref that
    shows them moves.
    """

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
        """Take in home's events, put ours after them, and push.

        Without `fetch`, the first push bets that home has not moved. `moot` can call off the push.
        """
        self.recover()

        def plan(first: bool) -> Updates:
            if fetch or not first:
                fetched = self._fetch(remote)
                self._ledger.exclusively(lambda: self._follow_home(fetched))
            unpushed = self._unpushed()
            if not push or moot():
                return {}
            return {ref: update for ref, update in unpushed.items() if ref not in skip}

        self._push_until_done(remote, plan, home=True)

    def _unpushed(self) -> Updates:
        # Read under the lock, so that no task is sent without the proof that it cites.
        with self._ledger.lock():
            known = self._ledger.refs
        updates: Updates = {}
        for name, ref in self._sendable().items():
            ours = known.get(ref)
            theirs = known.get(HOME + name)
            if ours and ours != theirs:
                updates[ref] = (ours, theirs)
        return updates

    def with_peer(self, remote: str) -> None:
        """Exchange events with a remote that is not home.

        Each side keeps its own order, so a peer that is someone's home has no verdict overturned.
        """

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
        """Take in the bundle's events, then write all of ours to it.

        False if it is left as it was, as when it holds other refs.
        """
        self.recover()
        held = []
        if path.exists():
            held = transport.bundle_refs(self._repo, path)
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
        """Bring back what a ref no longer reaches, after plain git deleted, rewound or moved it."""
        with self._ledger.lock():  # once, since taking it reads the refs anew
            for stream in self._streams:
                self._ledger.exclusively(partial(self._recover_stream, stream))

    def _recover_stream(self, stream: Stream) -> None:
        ledger = self._ledger
        tip = self._tip_unless_damaged(stream)
        for kept in ledger.displaced(stream.name):
            tip = combine(ledger, stream, kept, tip)
        home = ledger.refs.get(HOME + stream.name)
        self._settle(stream, combine(ledger, stream, home, tip))
        kept_refs = [ref for ref in ledger.refs if ref.startswith(f"{KEPT}{stream.name}/")]
        ledger.set_refs({ref: None for ref in kept_refs if ref != last_written_ref(stream)})

    def _tip_unless_damaged(self, stream: Stream) -> str | None:
        """The stream's tip. One that we did not write is checked, and set aside if it fails."""
        tip = self._ledger.tip(stream)
        last = self._ledger.refs.get(last_written_ref(stream))
        if not tip or tip == last:
            return tip
        try:
            verify(self._repo, stream, tip, last)
        except Fault as fault:
            if fault.code != "damaged_stream" or last is None:
                raise
            self._ledger.set_refs({f"{KEPT}damaged/{tip}": tip})
            return None
        return tip

    def _sendable(self) -> dict[str, str]:
        """Name -> ref, up to a stream that was refused, since the later ones may cite it."""
        found = {}
        for stream in self._streams:
            if stream.name in self._refused:
                break
            found[stream.name] = stream.ref
            if stream.notes:
                found["notes"] = NOTES
        return found

    def _fetch(self, remote: str) -> dict[str, str]:
        """Name -> tip on the remote. A stream that fails its check is left out, and noted."""
        arrived = self._download(remote)
        self._refused = {}
        self._ledger.refresh()
        fetched = {}
        for stream in self._streams:
            tip = arrived.pop(f"streams/{stream.name}", None)
            if tip is None:
                continue
            trusted = self._ledger.refs.get(HOME + stream.name, self._ledger.tip(stream))
            try:
                verify(self._repo, stream, tip, trusted)
                fetched[stream.name] = tip
            except Fault as fault:
                fault.message = f"From {remote}: {fault.message}"
                self._refused[stream.name] = fault
        notes = arrived.get("derived/notes")
        if notes and self._repo.objects.has_commit(notes):
            fetched["notes"] = notes
        others = [name for name in arrived if name.startswith("streams/")]
        self.unknown = [name.removeprefix("streams/") for name in others]
        return fetched

    def _download(self, remote: str) -> dict[str, str]:
        """The remote's tips, unchecked, as `streams/NAME` and `derived/notes`."""
        return self._fetch_apart(remote, {f"{PREFIX}*": "streams/*", f"{NOTES}*": "derived/notes*"})

    def _fetch_apart(self, remote: str, names: Mapping[str, str]) -> dict[str, str]:
        """Fetch each pattern of refs under the name given for it, and give name -> tip."""
        repo = self._repo
        with files.free_slot(repo.private_dir / "fetches") as (slot, guard):
            incoming = f"{INCOMING}{slot}/"
            refspecs = [f"+{pattern}:{incoming}{name}" for pattern, name in names.items()]
            fetch = partial(transport.fetch, repo, remote, refspecs)
            refs.past_locks(repo, fetch, guard, [incoming])
            # Only these were pruned: the slot may hold what another kind of fetch left.
            folders = {incoming + name.partition("/")[0] for name in names.values()}
            return {ref.removeprefix(incoming): oid for ref, oid in repo.refs(*folders).items()}

    def _follow_home(self, fetched: Mapping[str, str]) -> None:
        ledger = self._ledger
        accepted = [stream for stream in self._streams if stream.name not in self._refused]
        names = ["notes", *(stream.name for stream in accepted)]
        ledger.set_refs({HOME + name: fetched.get(name) for name in names})
        for stream in accepted:
            joined = combine(ledger, stream, fetched.get(stream.name), ledger.tip(stream))
            self._settle(stream, joined)

    def _take_from_peer(self, fetched: Mapping[str, str]) -> None:
        ledger = self._ledger
        for stream in self._streams:
            joined = combine(ledger, stream, ledger.tip(stream), fetched.get(stream.name))
            self._settle(stream, joined)

    def _settle(self, stream: Stream, tip: str | None) -> None:
        """Report the conflicts that `tip` brings, and move the stream there."""
        if tip is None:
            return
        before = self._ledger.refs.get(last_written_ref(stream))
        if found := list(conflicts(self._ledger, stream, before, tip)):
            self._report(found)
        self._ledger.move(stream, tip)

    def _push_until_done(self, remote: str, plan: Callable[[bool], Updates], *, home: bool) -> None:
        deadline = time.monotonic() + _RACING_SECONDS
        failures = 0
        tries_in_vain = 0
        last_leases: dict[str, str | None] = {}
        # Even a push that seemed to fail may have arrived, so each try begins with a new plan.
        while updates := plan(failures == 0):
            leases = {ref: old for ref, (_, old) in updates.items()}
            if leases != last_leases:
                # Only a remote that has moved shows a real race, whatever its error says.
                tries_in_vain = 0
            last_leases = leases
            try:
                self._push(remote, updates, home)
                break
            except (transport.PushRefused, transport.Unreachable) as error:
                failures += 1
                tries_in_vain += 1
                if not _is_worth_retrying(error, tries_in_vain) or time.monotonic() > deadline:
                    raise _as_refusal(remote, error, has_fetched=failures > 1) from None
                _pause(failures)
        self._raise_refusal()

    def _push(self, remote: str, updates: Updates, home: bool) -> None:
        # Not every host pushes atomically, so the last stream, which cites the others, goes last.
        citing = self._streams[-1].ref
        cited = {ref: update for ref, update in updates.items() if ref != citing}
        if cited:
            self._push_batch(remote, cited, home)
        if citing in updates:
            self._push_batch(remote, {citing: updates[citing]}, home)

    def _push_batch(self, remote: str, batch: Updates, home: bool) -> None:
        try:
            transport.push_leased(self._repo, remote, batch)
        except transport.PushRefused as error:
            # Notes are derived, so a host may do without them.
            if error.refs != [NOTES] or error.raced:
                raise
            del batch[NOTES]
        self.pushed += [ref for ref in batch if ref not in self.pushed]
        if home:
            self._ledger.exclusively(partial(self._note_pushed, batch))

    def _note_pushed(self, pushed: Updates) -> None:
        targets = {}
        for name, ref in self._sendable().items():
            if ref not in pushed:
                continue
            new, old = pushed[ref]
            # Another process may have fetched something newer meanwhile.
            if self._ledger.refs.get(HOME + name) == old:
                targets[HOME + name] = new
        self._ledger.set_refs(targets)

    def _raise_refusal(self) -> None:
        for fault in self._refused.values():
            raise fault
