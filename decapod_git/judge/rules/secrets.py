"""No commit of a change may add a credential."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from decapod_git.errors import Step
from decapod_git.git.repo import Repo
from decapod_git.judge.findings import Finding
from decapod_git.reports import Notes
from decapod_git.subsystems.proof import secrets
from decapod_git.subsystems.proof.secrets import Secret
from decapod_git.text import some

if TYPE_CHECKING:
    from decapod_git.judge.case import Case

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
        f"put `{secrets.MARKER}` in a comment on that line or the one before.",
        steps,
        kind="validation_failed",
        evidence={"secrets": [one._asdict() for one in found[:_MOST_LISTED]]},
    )


def committed_secret(case: "Case") -> Finding | None:
    change = case.change
    if change.base == change.commit:
        return None
    found = unmarked(change.repo, change.base, change.commit, case.notes)
    steps = [Step("validate.run", "Check again once it is out.")]
    steps += case.ask_a_person("A secret was committed.")
    return finding(found, "every commit that has it", steps)
