"""The commits of a chain that a recorded override let through."""

import re

from decapod_git.commands.provenance.chain import Chain
from decapod_git.git.commit_log import Commit
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.audit.stream import AUDIT, Override

# The subjects that the hooks write. Release 0.1 names no old tip, and no tree.
_MOVE = r"refs/heads/(\S+) to ([0-9a-f]{40,64})(?: from ([0-9a-f]{40,64}))?"
_COMMIT = r"commit on (\S+), of tree ([0-9a-f]{40,64})"


def _every_override(ledger: Ledger) -> list[Override]:
    state = ledger.state(AUDIT)
    paths = []
    for folder in state.names("overrides"):
        paths += [f"overrides/{folder}/{name}" for name in state.names(f"overrides/{folder}")]
    state.preload(paths)
    found = [state.get(path, Override) for path in paths]
    return sorted(filter(None, found), key=lambda override: override.at)


def _let_through(chain: Chain, override: Override) -> list[Commit]:
    """One for a work branch does not count: nobody agreed there to what reaches the trunk."""
    trunk = chain.clone.trunk
    if move := re.fullmatch(_MOVE, override.subject):
        branch, new, old = move.groups()
        if trunk.protects(branch) and new in chain.position:
            return chain.since(old, chain.commits[chain.position[new]])
    if made := re.fullmatch(_COMMIT, override.subject):
        branch, tree = made.groups()
        if trunk.protects(branch):
            return [commit for commit in chain.commits if commit.tree == tree][-1:]
    return []


def of(chain: Chain) -> dict[str, Override]:
    found = {}
    for override in _every_override(chain.clone.ledger):
        for commit in _let_through(chain, override):
            found[commit.id] = override
    return found
