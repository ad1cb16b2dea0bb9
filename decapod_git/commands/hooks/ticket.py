"""What lets the pre-commit script pass an ordinary commit without starting Python. See hooks/only-if-needed.sh."""

import os
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from decapod_git import clock, files
from decapod_git.errors import DecapodError
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.model import POLICY_FILE
from decapod_git.subsystems.proof import secrets
from decapod_git.subsystems.todo import heartbeat, lookup
from decapod_git.subsystems.workspace import worktrees

_MOST_PATHSPECS = _MOST_RULES = 400
_GRAPH = "refs/decapod/federation"
_NAMES_ONLY = ("--name-only", "--text", "--no-ext-diff", "--no-textconv")
_STAGED = ("diff-index", "--cached", *_NAMES_ONLY)


def _pathspecs(scopes: Sequence[str]) -> list[str]:
    """They match at least every path in those scopes."""
    from decapod_git import globs

    # Git reads brackets, and `?` on a letter of several bytes, in its own way.
    exact = {
        globs.first_folder(glob) or "**" if set(glob) & set("[?\\") else globs.as_pathspec(glob)
        for glob in scopes
    }
    wide = (
        exact
        if len(exact) <= _MOST_PATHSPECS
        else {globs.first_folder(glob) or "**" for glob in scopes}
    )
    return [f":(top,glob){glob}{end}" for glob in sorted(wide) for end in ("", "/**")]


def _searches(ledger: Ledger) -> Iterator[list[str]]:
    """Git commands that find every commit which a full check could refuse for its content, and some others."""
    yield [*_STAGED, f"-G{secrets.ANY}", "HEAD", "--"]
    if not (tip := ledger.refs.get(_GRAPH)):
        return
    from decapod_git.subsystems.federation import patterns
    from decapod_git.subsystems.federation.stores import Store

    # A decision that is new since, or one that is reinstated.
    yield [
        "diff-tree",
        "-r",
        *_NAMES_ONLY,
        '-G"decision"|"retirement": *[{]',
        tip,
        _GRAPH,
        "--",
        ":(top)nodes",
    ]
    store, scopes = Store(ledger), dict[str, list[str]]()
    for node_id, glob in store.rows("SELECT id, glob FROM scopes WHERE rule = 1"):
        scopes.setdefault(node_id, []).append(glob)
    words: dict[str, list[str]] = {}
    for node in store.load(list(scopes)[:_MOST_RULES]):
        if all(found := [patterns.telltales(pattern) for pattern in node.forbid]):
            words[node.id] = [word for each in found for word in each]
    if words:
        anywhere = "|".join(sorted({word for each in words.values() for word in each}))
        yield [
            *_STAGED,
            f"-G{anywhere}",
            "HEAD",
            "--",
            *_pathspecs([g for key in words for g in scopes[key]]),
        ]
    if others := [glob for key in scopes.keys() - words.keys() for glob in scopes[key]]:
        yield [*_STAGED, "HEAD", "--", *_pathspecs(others)]


def _questions(clone: Clone) -> list[list[str]]:
    """Git commands whose answers stay the same while the trunk and its policy do, however often it moves."""
    trunk = clone.trunk
    refs = [f"refs/heads/{trunk.name}"] * bool(trunk.local)
    refs += [f"refs/remotes/{clone.repo.default_remote}/{trunk.name}"] * bool(trunk.remote)
    patterns = [
        _GRAPH,
        f"refs/heads/{trunk.name}",
        f"refs/remotes/**/{trunk.name}",
        "refs/remotes/**/HEAD",
    ]
    return [
        ["for-each-ref", "--format=%(refname) %(symref)", *patterns],
        *(["rev-parse", "--quiet", "--verify", f"{ref}:{POLICY_FILE}"] for ref in refs),
    ]


def issue(caller: Caller) -> None:
    """The questions are answered first, so that a change while it is being written voids it."""
    with suppress(DecapodError, OSError):
        repo, mark = caller.clone.repo, caller.marker
        answers = [
            (question, repo.git_or_none(*question) or "") for question in _questions(caller.clone)
        ]
        caller.clone.reread_trunk()
        caller.clone.ledger.refresh()
        owner, rules = mark.owner if mark else "", caller.clone.trunk.rules
        agent = caller.named_agent or owner
        if (
            not (caller.branch and rules.commit)
            or worktrees.commit_refusal(caller)
            or (mark and agent != owner)
        ):
            return
        # Python has to see the first commit after any lease of the agent's comes due for renewal.
        sql = "SELECT renew_at FROM tasks WHERE holder = ? AND NOT landed AND renew_at > ''"
        due = lookup.rows(caller.clone.ledger, sql, agent) if agent else []
        ends = [datetime.fromisoformat(at).timestamp() for (at,) in due]
        values = {
            "branch": caller.branch,
            "owner": owner,
            "agent": agent,
            "expires": str(int(min([time.time() + clock.seconds(rules.policy.lease) / 2, *ends]))),
            "hooks": str(repo.common_dir / "hooks"),
            "beats": str(heartbeat.commits_file(caller)) if agent else "",
        }
        checks = [
            f'[ "$(git {shlex.join(question)})" = {shlex.quote(answer)} ]'
            for question, answer in answers
        ]
        checks += [
            f"finds_nothing {shlex.join(search)}" for search in _searches(caller.clone.ledger)
        ]
        lines = [f"{key}={shlex.quote(value)}" for key, value in values.items()]
        lines += ["still_stands() {", " &&\n".join(checks), "}", ""]
        files.replace_file(repo.git_dir / marker.TICKET, os.fsencode("\n".join(lines)))
