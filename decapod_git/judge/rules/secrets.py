"""No commit of a change may add a credential."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from decapod_git.errors import Step
from decapod_git.git import history
from decapod_git.git.repo import Repo
from decapod_git.judge.findings import Finding
from decapod_git.reports import Notes
from decapod_git.secret_formats import MARKER
from decapod_git.subsystems.policy.model import POLICY_FILE
from decapod_git.subsystems.proof import secrets
from decapod_git.subsystems.proof.secrets import Secret
from decapod_git.text import some

if TYPE_CHECKING:
    from decapod_git.judge.case import Case
    from decapod_git.subsystems.proof.change import Change

_MOST_LISTED = 100


def unmarked(repo: Repo, old: str | None, new: str | None, notes: Notes) -> list[Secret]:
    """The secrets that were added. Each false alarm that was declared is pointed out."""
    found = secrets.in_commits(repo, old, new)
    if found.marked:
        notes.add(f"Marked as not a secret: {some([str(one) for one in found.marked])}.")
    return found.secrets


def finding(found: Sequence[Secret], held_by: str, steps: Sequence[Step]) -> Finding | None:
    """`held_by` says what they have to be taken out of."""
    if not found:
        return None
    return Finding(
        "verification_required",
        f"The change adds what looks like a secret: {some([str(one) for one in found])}.",
        f"Take it out of {held_by}, and revoke it if it was real. If it is a false alarm, "
        f"put `{MARKER}` in a comment on that line or the one before.",
        steps,
        kind="validation_failed",
        evidence={"secrets": [one._asdict() for one in found[:_MOST_LISTED]]},
    )


def _since_the_first_policy(change: "Change", notes: Notes) -> list[Secret]:
    """The history up to the commit that adopted the policy was made under no rule."""
    repo = change.repo
    edits = history.commits(repo, change.commit, [change.base], paths=[POLICY_FILE])
    if not edits:
        return []
    found = unmarked(repo, edits[-1], change.commit, notes)
    if not found or change.base is None:
        return found
    # A merge may have brought in what the remote has already.
    new_to_the_remote = set(secrets.in_commits(repo, change.base, change.commit).secrets)
    return [secret for secret in found if secret in new_to_the_remote]


def committed_secret(case: "Case") -> Finding | None:
    from decapod_git.judge.case import Destination  # pre-commit can do without

    change = case.change
    if change.base == change.commit:
        return None
    if case.destination is Destination.FIRST_POLICY:
        found = _since_the_first_policy(change, case.notes)
    else:
        found = unmarked(change.repo, change.base, change.commit, case.notes)
    steps = [Step("validate.run", "Check again once it is out.")]
    steps += case.ask_a_person("A secret was committed.")
    return finding(found, "every commit that has it", steps)
