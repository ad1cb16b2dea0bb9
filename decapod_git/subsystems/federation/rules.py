"""Which nodes apply to a set of paths, and which lines of a change break a decision."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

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
from decapod_git.subsystems.federation.stores import Store
from decapod_git.text import one_line


class Breach(NamedTuple):
    decision: Node
    pattern: str
    path: str
    line: int

    def __str__(self) -> str:
        return f"{one_line(self.path, 300)}:{self.line} breaks {self.decision.id} ({one_line(self.decision.title)})"


def has_rules(store: Store) -> bool:
    return bool(store.rows("SELECT 1 FROM scopes WHERE rule = 1 LIMIT 1"))


def in_scope(
    store: Store, paths: Sequence[str], *, only_rules: bool = False
) -> dict[str, list[str]]:
    """Node id -> those of the paths that it applies to. Those with a scope first, then by priority and age."""
    if not paths:
        return {}
    by_folder: dict[str, list[str]] = {"": list(paths)}
    for path in paths:
        by_folder.setdefault(path.partition("/")[0], []).append(path)
    sql = """SELECT id, glob, first FROM scopes JOIN nodes USING (id)
        WHERE rule IN (1, ?) AND first IN (SELECT value FROM json_each(?))
        ORDER BY glob = '**', rank, created_at DESC, id"""
    matched: dict[str, list[str]] = {}
    found: dict[str, list[str]] = {}
    folders = msgspec.json.encode(
        [os.fsencode(name).decode(errors="replace") for name in by_folder]
    ).decode()
    for node_id, glob, first in store.rows(sql, only_rules, folders):
        if glob not in matched:
            matched[glob] = [path for path in by_folder.get(first, ()) if globs.matches(glob, path)]
        if matched[glob]:
            found[node_id] = (
                list(dict.fromkeys([*found[node_id], *matched[glob]]))
                if node_id in found
                else matched[glob]
            )
    return found


def _lines(repo: Repo, entry: str | None) -> list[bytes]:
    """Of a text file, numbered as git numbers them. As for git, a NUL near the start means that it is not one."""
    content = (
        repo.objects.read(entry.partition(" ")[2]) if entry and entry.startswith("100") else None
    )
    if not content or b"\0" in content[:8000]:
        return []
    return [
        line.removesuffix(b"\r")
        for line in content.decode("utf-8-sig", "replace").encode().split(b"\n")
    ]


def _with_neighbours(lines: Sequence[bytes], index: int) -> tuple[bytes, ...]:
    return tuple(lines[max(0, index - 1) : index + 2])


class _Side(NamedTuple):
    path: str
    old: list[bytes]
    new: list[bytes]


def _new_lines(sides: Sequence[_Side]) -> Iterator[tuple[str, int, bytes]]:
    """A line that was already there is not new for having been moved or indented, within these files."""
    surplus = Counter(line.strip() for side in sides for line in side.new)
    surplus.subtract(line.strip() for side in sides for line in side.old)
    candidates = []
    for path, old, new in sides:
        settled = {
            _with_neighbours(old, index)
            for index, line in enumerate(old)
            if surplus[line.strip()] > 0
        }
        had = set(old)
        candidates += [
            (_with_neighbours(new, index) in settled, line in had, path, index + 1, line)
            for index, line in enumerate(new)
            if surplus[line.strip()] > 0
        ]
    # Of several equal lines, the new ones are those in new surroundings.
    for _, _, path, number, line in sorted(candidates):
        if surplus[line.strip()] > 0:
            surplus[line.strip()] -= 1
            yield path, number, line


def matching(
    decision: Node, lines: Sequence[tuple[str, int, bytes]], notes: Notes
) -> Iterator[Breach]:
    for pattern in decision.forbid:
        try:
            search = patterns.compiled(pattern)
        except (
            BadInput
        ) as error:  # it came from elsewhere; refusing every commit over it would trap everyone
            notes.add(f"Warning: a pattern of {decision.id} is ignored. {error.message}")
            continue
        yield from (
            Breach(decision, pattern, path, number) for path, number, line in lines if search(line)
        )


def _is_prose(path: str) -> bool:
    return path.lower().endswith((".md", ".rst", ".adoc"))


def breaches(repo: Repo, store: Store, files: Sequence[FileChange], notes: Notes) -> list[Breach]:
    """Of the active decisions, and of those that an agent has retired."""
    applying = in_scope(store, [file.path for file in files], only_rules=True)
    by_path = {file.path: file for file in files}
    added: dict[tuple[str, ...], list[tuple[str, int, bytes]]] = {}
    found: list[Breach] = []
    for decision in store.load(list(applying)):
        # The document that states a decision may name what it forbids.
        paths = tuple(
            path
            for path in applying[decision.id]
            if not any(_is_prose(pin.path) and pin.path == path for pin in decision.pins)
        )
        if paths not in added:
            sides = [
                _Side(
                    path,
                    _lines(repo, by_path[path].old),
                    _lines(repo, by_path[path].new),
                )
                for path in paths
            ]
            added[paths] = sorted(_new_lines(sides))
        found += matching(decision, added[paths], notes)
    return found


def in_staged(clone: Clone, notes: Notes) -> list[Breach]:
    """New since the last commit, and also since the branch began: putting back a line of the trunk's is no breach."""
    store, repo = Store(clone.ledger), clone.repo
    if not has_rules(store):
        return []
    head = repo.commit_of("HEAD")
    found = breaches(repo, store, history.staged(repo, head), notes)
    base = clone.trunk.base_of(head) if found and head else None
    if base in (None, head):
        return found
    since_base = {
        (one.decision.id, one.path)
        for one in breaches(repo, store, history.staged(repo, base), notes)
    }
    return [one for one in found if (one.decision.id, one.path) in since_base]
