"""Carrying the ledger on an ordinary branch, for a remote that takes nothing but branches.

A commit of that branch has the streams' tips as parents, and says in one file which is which.
"""

import time
from collections.abc import Mapping

import msgspec

from decapod_git.errors import BadInput
from decapod_git.git import transport
from decapod_git.git.branches import HEADS
from decapod_git.ledger.combine import combine
from decapod_git.ledger.store import CARRIED, HOME
from decapod_git.ledger.sync import Exchange, Updates

_LIST = "decapod-streams.json"
_README = b"""\
# The ledger of git decapod

This branch carries tasks and proofs, and no code. Do not merge it.
`git decapod sync --branch NAME`, with its name, takes them in.
"""


class Carrier(Exchange):
    """One sync through a branch. Its events go after home's, and before those that are only here.

    So clones that have nothing but the branch still agree on who claimed first.
    """

    _branch = ""
    _branch_tip: str | None = None

    def with_branch(self, remote: str, branch: str, *, push: bool = True) -> None:
        """Take in the branch's events, and put on it those that neither it nor home has."""
        self._branch = branch
        self.recover()

        def plan(_first: bool) -> Updates:
            fetched = self._fetch(remote)
            self._ledger.exclusively(lambda: self._follow_branch(fetched))
            if not push or self._refused:
                return {}
            return self._next_commit(fetched)

        self._push_until_done(remote, plan, home=False)

    def _download(self, remote: str) -> dict[str, str]:
        # As a pattern, so that a branch which does not exist yet is no error.
        arrived = self._fetch_apart(remote, {f"{HEADS}{self._branch}*": "carrier/tip*"})
        self._branch_tip = arrived.get("carrier/tip")
        if self._branch_tip is None:
            return {}
        try:
            tips = self._listed(self._branch_tip)
        except msgspec.DecodeError:
            raise self._not_ours(remote) from None
        if not set(tips.values()) <= set(self._repo.objects.commit(self._branch_tip).parents):
            raise self._not_ours(remote)
        return {f"streams/{name}": tip for name, tip in tips.items()}

    def _not_ours(self, remote: str) -> BadInput:
        return BadInput(
            "bad_params",
            f"{self._branch} on {remote} holds something other than a ledger, and was left alone. "
            "Give --branch a name that is not in use.",
        )

    def _follow_branch(self, fetched: Mapping[str, str]) -> None:
        ledger = self._ledger
        for stream in self._streams:
            carried = fetched.get(stream.name)
            settled = combine(ledger, stream, ledger.refs.get(HOME + stream.name), carried)
            self._settle(stream, combine(ledger, stream, settled, ledger.tip(stream)))
            ledger.set_refs({CARRIED + stream.name: carried})

    def _next_commit(self, fetched: Mapping[str, str]) -> Updates:
        from decapod_git.git.writer import ObjectWriter

        with self._ledger.lock():
            known = self._ledger.refs
        ours = {one.name: known[one.ref] for one in self._streams if one.ref in known}
        if all(tip in (fetched.get(name), known.get(HOME + name)) for name, tip in ours.items()):
            return {}
        tips = self._listed(self._branch_tip) | ours  # a newer release's streams stay
        writer = ObjectWriter(self._repo)
        listing = msgspec.json.format(msgspec.json.encode(tips)) + b"\n"
        tree = writer.tree(None, {_LIST: listing, "README.md": _README})
        assert tree
        parents = list(filter(None, [self._branch_tip, *tips.values()]))
        commit = writer.commit(tree, parents, "Carry the ledger", "git-decapod", int(time.time()))
        writer.flush()
        return {HEADS + self._branch: (commit, self._branch_tip)}

    def _listed(self, commit: str | None) -> dict[str, str]:
        if commit is None:
            return {}
        listing = self._repo.objects.read(f"{commit}:{_LIST}") or b""
        return msgspec.json.decode(listing, type=dict[str, str])

    def _push(self, remote: str, updates: Updates, home: bool) -> None:
        transport.push_leased(self._repo, remote, updates)
        self.pushed += updates
        commit, _ = updates[HEADS + self._branch]
        tips = self._listed(commit)
        targets = {CARRIED + stream.name: tips.get(stream.name) for stream in self._streams}
        self._ledger.exclusively(lambda: self._ledger.set_refs(targets))
