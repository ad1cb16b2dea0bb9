"""The refs of a scratch checkout: copies, so that nothing done to them reaches the real ones."""

import os
from pathlib import Path
from typing import NamedTuple

from decapod_git.git.branches import HEADS
from decapod_git.git.repo import Repo

_USUAL_REMOTE = "origin"


class TrunkAt(NamedTuple):
    """The trunk's name, and the commit that the checkout is to see it at."""

    name: str
    commit: str


def _remotes(source: Repo) -> list[str]:
    """`origin` is there even in a clone without one, since a gate is written for every clone."""
    return list(dict.fromkeys([_USUAL_REMOTE, *source.remotes]))


def write(source: Repo, git_dir: Path, trunk: TrunkAt | None) -> None:
    """Give a new git folder the tags, and the trunk under each name that a script may use."""
    refs = source.refs("refs/tags/")
    if trunk:
        refs[HEADS + trunk.name] = trunk.commit
        for remote in _remotes(source):
            tracking = f"refs/remotes/{remote}/{trunk.name}"
            refs[tracking] = trunk.commit
            default = git_dir / "refs/remotes" / remote / "HEAD"
            default.parent.mkdir(parents=True, exist_ok=True)
            default.write_bytes(os.fsencode(f"ref: {tracking}\n"))
    lines = "".join(f"{oid} {ref}\n" for ref, oid in refs.items())
    (git_dir / "packed-refs").write_bytes(os.fsencode(lines))


def remote_settings(source: Repo) -> dict[str, str]:
    """Each remote is the checkout itself: a script's `git fetch` works, and a push goes nowhere."""
    settings = {}
    for remote in _remotes(source):
        settings[f"remote.{remote}.url"] = "."
        settings[f"remote.{remote}.fetch"] = f"+{HEADS}*:refs/remotes/{remote}/*"
    return settings
