"""What a push would do, as a dry run of it tells."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.git import branches, transport
from decapod_git.git.repo import Repo

# The lines of --porcelain for a ref that moves, is forced, is new or is deleted.
_MOVED = r"^[ +*-]\t(.*):(\S+)\t(?:([0-9a-f]+)\.\.\.?([0-9a-f]+))?"


class Move(NamedTuple):
    """`repo.zero` stands for an absent ref."""

    ref: str
    old: str
    new: str


def default_remote(repo: Repo) -> str:
    """Where `git push` goes if it is not told."""
    branch = branches.current(repo)
    for key in (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote"):
        if remote := repo.config.get(key):
            return remote
    if len(repo.remotes) == 1:
        return repo.remotes[0]
    return "origin"


def moves(repo: Repo, remote: str, options: Sequence[str], refspecs: Sequence[str]) -> list[Move]:
    report = transport.rehearse_push(repo, remote, options, refspecs)
    found = []
    for source, ref, old, new in re.findall(_MOVED, report, re.MULTILINE):
        if not source:
            old = transport.advertised(repo, remote, ref).tips.get(ref)
        elif not new:
            new = repo.git("rev-parse", "--verify", "--end-of-options", source)
        found.append(Move(ref, old or repo.zero, new or repo.zero))
    return found
