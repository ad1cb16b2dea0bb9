"""The runs that commits of a chain may reuse, because a gate's `inputs` are the same.

The judge lists a whole tree for that. Here a tree is listed once, and then kept up to date by each
commit's change, since listing a thousand trees would take many seconds.
"""

from bisect import bisect_left, insort

from decapod_git.commands.provenance.chain import Chain
from decapod_git.git import history
from decapod_git.git.commit_log import Commit
from decapod_git.git.history import FileChange
from decapod_git.ledger.events import digest
from decapod_git.subsystems.proof import linked_packages, plan
from decapod_git.subsystems.proof.checks import Check, as_digested, undoing
from decapod_git.subsystems.proof.model import Pointer
from decapod_git.subsystems.proof.stream import PROOFS, inputs_path

_Entry = tuple[str, str | None]


def _in_gits_order(entry: _Entry) -> bytes:
    return entry[0].encode()


class Inputs:
    """The files in one check's key, at one commit of the chain."""

    def __init__(self, chain: Chain, check: Check, commit: Commit) -> None:
        self._chain = chain
        self._check = check
        self._list_at(chain.position[commit.id])

    def _list_at(self, position: int) -> None:
        gate = self._check.gate
        repo = self._chain.repo
        every_file = history.changes(repo, None, self._chain.commits[position].id)
        self._position = position
        self._folders = plan.input_folders(repo, gate, every_file)
        self._named = {file.path for file in history.matching(every_file, gate.taken_in)}
        in_key = plan.in_inputs_key(gate, every_file, self._folders)
        self._entries = [as_digested(file) for file in in_key]
        # A name that is not UTF-8 is stored with escapes, which sort elsewhere than git has it.
        self._can_follow = all(file.path.isprintable() for file in in_key)

    def _apply(self, files: list[FileChange]) -> None:
        gate = self._check.gate
        for file in history.matching(files, gate.taken_in):
            if file.new is None:
                self._named.discard(file.path)
            else:
                self._named.add(file.path)
        for file in plan.in_inputs_key(gate, files, self._folders):
            entry = as_digested(file)
            if file.old:
                del self._entries[bisect_left(self._entries, entry[0].encode(), key=_in_gits_order)]
            if file.new:
                insort(self._entries, entry, key=_in_gits_order)

    def _needs_a_new_listing(self, file: FileChange) -> bool:
        if not file.path.isprintable() or history.is_submodule(file.old or file.new):
            return True
        return bool(self._check.gate.dir) and linked_packages.is_manifest(file.path)

    def _move_down_to(self, position: int) -> None:
        chain = self._chain
        steps = [chain.changes[one.id] for one in chain.commits[self._position : position]]
        is_upset = any(self._needs_a_new_listing(file) for files in steps for file in files)
        if position < self._position or is_upset or not self._can_follow:
            self._list_at(position)
            return
        for files in steps:
            self._apply(undoing(files))
        self._position = position

    def key_at(self, commit: Commit) -> str | None:
        """As `plan.inputs_key`. It is quick for commits that are asked about newest first."""
        position = self._chain.position[commit.id]
        if position != self._position:
            self._move_down_to(position)
        if not self._named:
            return None
        return plan.inputs_key_of(self._check, digest(self._entries))


class Reuse:
    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._state = chain.clone.ledger.state(PROOFS)
        self._inputs: dict[str, Inputs] = {}

    def tree_for(self, commit: Commit, check: Check) -> str | None:
        """The tree on which the check was last run with the inputs that this commit has."""
        if not check.gate.inputs or not self._state.names("inputs"):
            return None
        if check.definition not in self._inputs:
            self._inputs[check.definition] = Inputs(self._chain, check, commit)
        key = self._inputs[check.definition].key_at(commit)
        if key is None:
            return None
        pointer = self._state.get(inputs_path(key), Pointer)
        return pointer.tree if pointer else None
