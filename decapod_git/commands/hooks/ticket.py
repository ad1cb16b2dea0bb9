"""The ticket, which lets the pre-commit script pass an ordinary commit without starting Python.

hooks/only-if-needed.sh reads it.
"""

import os
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from decapod_git import clock, files, secret_formats
from decapod_git.errors import DecapodError
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.model import POLICY_FILE
from decapod_git.subsystems.todo import heartbeat, lookup
from decapod_git.subsystems.workspace import worktrees

_MOST_PATHSPECS = 400
_MOST_RULES = 400
# This status tells the script that the ticket is not at fault, so no new one is needed.
_FOUND_IN_STAGED = 3
_GRAPH = "refs/decapod/federation"
_NAMES_ONLY = ("--name-only", "--text", "--no-ext-diff", "--no-textconv")
_STAGED = ("diff-index", "--cached", *_NAMES_ONLY)


def _pathspecs(scopes: Sequence[str]) -> list[str]:
    """Pathspecs that match at least every path in those scopes."""
    from decapod_git import globs

    folders = set()
    closest = set()
    for glob in scopes:
        folder = globs.first_folder(glob) or "**"
        folders.add(folder)
        # Git reads brackets, and `?` on a letter of several bytes, in its own way.
        if set(glob) & set("[?\\"):
            closest.add(folder)
        else:
            closest.add(globs.as_pathspec(glob))
    if len(closest) > _MOST_PATHSPECS:
        closest = folders
    return [f":(top,glob){glob}{end}" for glob in sorted(closest) for end in ("", "/**")]


def _search_for_new_decisions(tip: str) -> list[str]:
    new_or_reinstated = '-G"decision"|"retirement": *[{]'
    return ["diff-tree", "-r", *_NAMES_ONLY, new_or_reinstated, tip, _GRAPH, "--", ":(top)nodes"]


def _searches(ledger: Ledger) -> Iterator[list[str]]:
    """Git commands that find every commit whose content a full check could refuse, and others."""
    yield [*_STAGED, f"-G{secret_formats.ANY}", "HEAD", "--"]
    if _GRAPH in ledger.refs:
        yield from _searches_for_decisions(ledger)


def _searches_for_decisions(ledger: Ledger) -> Iterator[list[str]]:
    """One for the words that betray a forbidden pattern, and one for the rules that have none."""
    from decapod_git.subsystems.federation import patterns
    from decapod_git.subsystems.federation.stores import Store

    store = Store(ledger)
    scopes: dict[str, list[str]] = {}
    for node_id, glob in store.rows("SELECT id, glob FROM scopes WHERE rule = 1"):
        scopes.setdefault(node_id, []).append(glob)
    words: set[str] = set()
    scopes_with_words = []
    for node in store.load(list(scopes)[:_MOST_RULES]):
        telltales = [patterns.telltales(pattern) for pattern in node.forbid]
        if all(telltales):
            words.update(*telltales)
            scopes_with_words += scopes.pop(node.id)
    if scopes_with_words:
        any_word = "|".join(sorted(words))
        yield [*_STAGED, f"-G{any_word}", "HEAD", "--", *_pathspecs(scopes_with_words)]
    if other_scopes := [glob for scope in scopes.values() for glob in scope]:
        yield [*_STAGED, "HEAD", "--", *_pathspecs(other_scopes)]


def _questions(clone: Clone) -> list[list[str]]:
    """Git commands whose answers change with the trunk's name or policy, but not with its tip."""
    trunk = clone.trunk
    local = f"refs/heads/{trunk.name}"
    patterns = [_GRAPH, local, f"refs/remotes/**/{trunk.name}", "refs/remotes/**/HEAD"]
    questions = [["for-each-ref", "--format=%(refname) %(symref)", *patterns]]
    refs = list(trunk.copies_of(trunk.name))
    if trunk.lender:
        refs += trunk.copies_of(trunk.lender)
    for ref in refs:
        questions.append(["rev-parse", "--quiet", "--verify", f"{ref}:{POLICY_FILE}"])
    return questions


def _same_answer_checks(clone: Clone) -> list[str]:
    checks = []
    for question in _questions(clone):
        answer = clone.repo.git_or_none(*question) or ""
        checks.append(f'[ "$(git {shlex.join(question)})" = {shlex.quote(answer)} ]')
    return checks


def _still_stands(ledger: Ledger, same_answers: list[str]) -> list[str]:
    """A shell function, which succeeds if the commit needs no full check."""
    lines = ["still_stands() {"]
    if tip := ledger.refs.get(_GRAPH):
        lines.append(f"finds_nothing {shlex.join(_search_for_new_decisions(tip))} || return 1")
    for search in _searches(ledger):
        lines.append(f"finds_nothing {shlex.join(search)} || return {_FOUND_IN_STAGED}")
    lines += [f"{check} || return 1" for check in same_answers]
    return [*lines, "}", ""]


def _expiry(clone: Clone, agent: str) -> int:
    """Python has to see the first commit after any lease of the agent's comes due for renewal."""
    half_a_lease = clock.seconds(clone.trunk.rules.policy.lease) / 2
    moments = [time.time() + half_a_lease]
    if agent:
        sql = "SELECT renew_at FROM tasks WHERE holder = ? AND NOT landed AND renew_at > ''"
        for (renew_at,) in lookup.rows(clone.ledger, sql, agent):
            moments.append(datetime.fromisoformat(renew_at).timestamp())
    return int(min(moments))


def _variables(caller: Caller) -> dict[str, str] | None:
    """None where every commit needs the full check."""
    clone = caller.clone
    if not caller.branch or not clone.trunk.rules.commit or worktrees.commit_refusal(caller):
        return None
    owner = caller.marker.owner if caller.marker else ""
    agent = caller.named_agent or owner
    if caller.marker and agent != owner:
        return None
    return {
        "branch": caller.branch,
        "owner": owner,
        "agent": agent,
        "expires": str(_expiry(clone, agent)),
        "hooks": str(clone.repo.common_dir / "hooks"),
        "beats": str(heartbeat.commits_file(caller)) if agent else "",
    }


def issue(caller: Caller) -> None:
    """Write the ticket of the caller's worktree, if it may have one. It never fails."""
    clone = caller.clone
    with suppress(DecapodError, OSError):
        # These are answered first, so that a change while the ticket is being written voids it.
        same_answers = _same_answer_checks(clone)
        clone.reread_trunk()
        clone.ledger.refresh()
        variables = _variables(caller)
        if variables is None:
            return
        lines = [f"{name}={shlex.quote(value)}" for name, value in variables.items()]
        lines += _still_stands(clone.ledger, same_answers)
        files.replace_file(clone.repo.git_dir / marker.TICKET, os.fsencode("\n".join(lines)))
