"""The list of what `uninstall --purge` removes and keeps, for a person."""

import shlex

from decapod_git.commands.setup.purging import Purged
from decapod_git.text import count, some


def lines(purged: Purged, *, dry_run: bool) -> list[str]:
    removed, kept = "Removed", "Kept"
    if dry_run:
        removed, kept = "Would remove", "Would keep"
    workspaces = [workspace.path for workspace in purged.workspaces]
    found = [
        *_section(f"{removed} the refs:", purged.refs),
        *_section(f"{removed} the caches, logs and gate checkouts:", purged.caches),
        *_section(f"{removed} the clean workspaces, but not their branches:", workspaces),
    ]
    if not found:
        found.append("There are no refs, caches or clean workspaces to remove.")
    reasons = [f"{one.workspace.path} {one.reason}" for one in purged.kept_workspaces]
    found += _section(f"{kept} the workspaces:", reasons)
    found += _section(f"{kept} the files that may exist nowhere else:", purged.kept_files)
    heading = f"{kept} the branches with commits that no remote has:"
    found += _section(heading, purged.unpushed_branches)
    found += _about_the_ledger(purged, dry_run=dry_run)
    if purged.claimed_tasks:
        found.append(
            f"Other clones see these as claimed until their leases lapse: "
            f"{some(purged.claimed_tasks)}."
        )
    return found


def _section(heading: str, items: list[str]) -> list[str]:
    if not items:
        return []
    return [heading, *(f"  {item}" for item in items)]


def _about_the_ledger(purged: Purged, *, dry_run: bool) -> list[str]:
    if purged.bundle is None:
        return []
    standing = "The remote had every event when it was last asked."
    if purged.unsent:
        standing = f"The ledger has {count(purged.unsent, 'event')} that no remote has."
    if dry_run:
        return [standing, f"The whole ledger would be saved in {purged.bundle}"]
    restore = shlex.join(["git", "decapod", "sync", "--remote", purged.bundle])
    return [standing, f"The whole ledger is saved in a bundle. To bring it back: {restore}"]
