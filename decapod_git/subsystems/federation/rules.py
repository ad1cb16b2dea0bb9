"""Which nodes apply to a set of paths, and which lines of a change break a decision."""

import os
from collections.abc import Iterator, Sequence

import msgspec

from decapod_git import globs
from decapod_git.errors import BadInput
from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo
from decapod_git.reports import Notes
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.federation import patterns
from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.federation.new_lines import Line, Versions, new_lines, text_lines
from decapod_git.subsystems.federation.stores import Store
from decapod_git.text import one_line

_SCOPES = """SELECT id, glob, landmark FROM scopes JOIN nodes USING (id)
    WHERE rule IN (1, ?) AND landmark IN (SELECT value FROM json_each(?))
    ORDER BY glob = '**', rank, created_at DESC, id"""
# The modes of files, executable or not, begin with this. Those of links and submodules do not.
_FILE_MODE = "100"


class Breach(msgspec.Struct, frozen=True):
    decision: Node
    pattern: str
    path: str
    line: int

    def __str__(self) -> str:
        where = f"{one_line(self.path, 300)}:{self.line}"
        return f"{where} breaks {self.decision.id} ({one_line(self.decision.title)})"


def has_rules(store: Store) -> bool:
    return bool(store.rows("SELECT 1 FROM scopes WHERE rule = 1 LIMIT 1"))


def in_scope(
    store: Store, paths: Sequence[str], *, only_rules: bool = False
) -> dict[str, list[str]]:
    """Node id -> those of the paths that it applies to.

    Nodes with a scope come first, then by priority and age. Rules are asked about a change's
    files. Advice is asked about what someone named, so there a path may also be a folder.
    """
    if not paths:
        return {}
    by_landmark: dict[str, list[str]] = {}
    for path in paths:
        for landmark in globs.landmarks(os.fsencode(path).decode(errors="replace")):
            by_landmark.setdefault(landmark, []).append(path)
    landmarks = msgspec.json.encode(list(by_landmark)).decode()

    matched: dict[str, list[str]] = {}
    found: dict[str, list[str]] = {}
    for node_id, glob, landmark in store.rows(_SCOPES, only_rules, landmarks):
        if glob not in matched:
            candidates = by_landmark[landmark]
            matched[glob] = _covered(glob, candidates, may_be_folders=not only_rules)
        if not matched[glob]:
            continue
        if node_id in found:
            found[node_id] = list(dict.fromkeys([*found[node_id], *matched[glob]]))
        else:
            found[node_id] = matched[glob]
    return found


def _covered(glob: str, paths: Sequence[str], *, may_be_folders: bool) -> list[str]:
    if not globs.may_match_any(glob, paths):
        return []
    if may_be_folders:
        # Whatever matches a name as a file also matches it as a folder.
        return [path for path in paths if globs.matches(glob, f"{path}/")]
    return [path for path in paths if globs.matches(glob, path)]


def _lines(repo: Repo, entry: str | None) -> list[bytes]:
    """The lines of a tree's entry, given as its mode and its id."""
    if not entry or not entry.startswith(_FILE_MODE):
        return []
    oid = entry.partition(" ")[2]
    return text_lines(repo.objects.read(oid) or b"")


def _versions(repo: Repo, file: FileChange) -> Versions:
    return Versions(file.path, _lines(repo, file.old), _lines(repo, file.new))


def matching(decision: Node, lines: Sequence[Line], notes: Notes) -> Iterator[Breach]:
    """The lines that hold something which the decision forbids."""
    for pattern in decision.forbid:
        try:
            search = patterns.compiled(pattern)
        except BadInput as error:
            # It came from another clone. Refusing every commit over it would trap everyone.
            notes.add(f"Warning: a pattern of {decision.id} is ignored. {error.message}")
            continue
        for path, number, line in lines:
            if search(line):
                yield Breach(decision, pattern, path, number)


def _is_prose(path: str) -> bool:
    return path.lower().endswith((".md", ".rst", ".adoc"))


def breaches(repo: Repo, store: Store, files: Sequence[FileChange], notes: Notes) -> list[Breach]:
    """The new lines that break an active decision, or one that an agent has retired."""
    by_path = {file.path: file for file in files}
    applying = in_scope(store, list(by_path), only_rules=True)
    added: dict[tuple[str, ...], list[Line]] = {}
    found: list[Breach] = []
    for decision in store.load(list(applying)):
        # The document that states a decision may name what it forbids.
        stating = {pin.path for pin in decision.pins if _is_prose(pin.path)}
        paths = tuple(path for path in applying[decision.id] if path not in stating)
        if paths not in added:
            added[paths] = new_lines([_versions(repo, by_path[path]) for path in paths])
        found += matching(decision, added[paths], notes)
    return found


def in_staged(clone: Clone, notes: Notes) -> list[Breach]:
    """The staged breaches that are new since the last commit, and also since the branch began.

    So putting back a line of the trunk's is no breach.
    """
    store = Store(clone.ledger)
    if not has_rules(store):
        return []
    repo = clone.repo
    last_commit = repo.objects.info("HEAD")
    head = last_commit.oid if last_commit else None
    found = breaches(repo, store, history.staged(repo, head), notes)
    if not found or not head:
        return found
    base = clone.trunk.base_of(head)
    if base in (None, head):
        return found
    since_base = breaches(repo, store, history.staged(repo, base), notes)
    broken = {(one.decision.id, one.path) for one in since_base}
    return [one for one in found if (one.decision.id, one.path) in broken]
