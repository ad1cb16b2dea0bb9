"""The `proof audit` operation."""

from collections import Counter
from typing import Annotated, get_args

from msgspec import Struct

from decapod_git.commands import catching_up
from decapod_git.commands.provenance import ranges
from decapod_git.commands.provenance.standings import Audited, Standing
from decapod_git.commands.review.steps import LOOKING_BACK
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import commit_log
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.proof.stream import PROOFS
from decapod_git.subsystems.session import Session
from decapod_git.text import count, one_line, some

_SUBJECT_WIDTH = 60
_AUTHOR_WIDTH = 60
_MOST_NAMED = 5


class TrunkAudit(Struct):
    """`commits` are newest first. `counts` has how many have each standing."""

    commits: list[Audited]
    counts: dict[str, int]


def _ends_of(clone: Clone, typed: str) -> tuple[str, list[str]]:
    """The tip of a range, and the commits that it leaves out."""
    revisions = commit_log.parse_range(clone.repo, typed.strip())
    if revisions is None:
        message = f"`{one_line(typed)}` is not a commit or a range of commits here."
        raise BadInput("unknown_revision", f"{message} Give one such as `v1.0..main`.")
    tips, exclude = revisions
    if len(tips) != 1:
        message = f"`{one_line(typed)}` has no single tip. Give a range such as `v1.0..main`."
        raise BadInput("bad_params", message)
    return clone.commit(tips[0]), [clone.commit(oid) for oid in exclude]


def _row(one: Audited) -> str:
    subject = one_line(one.subject, _SUBJECT_WIDTH)
    line = f"{one.commit[:12]}  {one.standing:<13}  {one.task or '':<14}  {subject}"
    if one.sent_back:
        line += "  (sent back)"
    if one.displaced_by:
        line += f"  (merged into the branch of {one.displaced_by[:12]})"
    if one.reverted_by:
        line += f"  (reverted by {one.reverted_by[:12]})"
    if one.reverts:
        line += f"  (reverts {some(one.reverts)})"
    if one.standing == "unproven":
        line += f"\n    {one.reason}; by {one_line(one.author, _AUTHOR_WIDTH)}"
    elif one.standing == "overridden":
        line += f"\n    {one.reason}"
    return line


def _text(result: TrunkAudit) -> str:
    if not result.commits:
        return "There is no commit to audit."
    tally = ", ".join(f"{number} {name}" for name, number in result.counts.items() if number)
    total = count(len(result.commits), "commit")
    return "\n".join([*map(_row, result.commits), f"{total}: {tally}."])


def _of_trunk(session: Session) -> list[Audited]:
    audit = ranges.of_trunk(session.clone)
    if any(one.standing == "unproven" for one in audit.earlier):
        adoption = audit.earlier[-1].parents[0]
        session.notes.add(
            f"This leaves out {count(len(audit.earlier), 'commit')} between the first policy and "
            f"the first proof: `git decapod proof audit {adoption[:12]}.."
            f"{audit.earlier[0].commit[:12]}`."
        )
    return audit.commits


def _warn_of_gaps(session: Session, *, has_unproven: bool) -> None:
    if commit_log.shallow_edge(session.repo):
        session.notes.add(
            "Warning: this clone is shallow, so older commits are left out. "
            "`git fetch --unshallow` brings them."
        )
    if not session.trunk.rules.exists:
        session.notes.add(
            f"Warning: {session.trunk.name} has no policy, so nothing was asked of it."
        )
    elif session.repo.remotes and not session.repo.home:
        if not session.ledger.tip(PROOFS):
            session.notes.add(
                "Warning: this clone has no proofs. If another has them, `git decapod sync` there "
                "shares them."
            )
        elif has_unproven:
            session.notes.add(
                "Warning: this clone has only its own proofs. If another has more, "
                "`git decapod sync` there and then here brings them."
            )


def _warn_of_sent_back(session: Session, commits: list[Audited]) -> None:
    """Its tree may well have passed, so its standing does not tell."""
    if tasks := sorted({one.task for one in commits if one.task and one.sent_back}):
        session.notes.add(f"Warning: work that was sent back has come in unchanged: {some(tasks)}.")


def _refusal(result: TrunkAudit, unproven: list[Audited]) -> Refusal:
    newest = unproven[0]
    steps = [
        Step("proof.run", "Run the gates on the newest of them.", {"rev": newest.commit}),
        Step("todo.add", "Add a task to mend or revert one.", required=["title"]),
    ]
    if newest.task:
        steps.append(Step("review", "Read the work of its task.", {"id": newest.task}))
    commits = [one.commit for one in unproven]
    named = some([commit[:12] for commit in commits], _MOST_NAMED)
    return Refusal(
        "verification_required",
        f"Found {count(len(commits), 'unproven commit')}: {named}.",
        "Read each with `git show`. A commit is proven once the gates pass on its tree.",
        steps,
        evidence={"unproven": commits},
        result=result,
        text=_text(result),
    )


def audit(
    session: Session,
    range: Annotated[
        str,
        about(
            "Commits as `git log` takes them, such as v1.0..main; "
            "by default the trunk from its first proven commit on.",
            most=2000,
        ),
    ]
    | None = None,
) -> Reply[TrunkAudit]:
    """Give the standing of each first-parent commit: proven, branch_proven, overridden or
    unproven. It fetches what it needs, and runs nothing. Exits 1 if any is unproven.
    """
    if not session.repo.home:
        session.home.refresh_trunk()
    catching_up.with_home(session)
    if range is None:
        commits = _of_trunk(session)
    else:
        commits = ranges.between(session.clone, *_ends_of(session.clone, range))
    unproven = [one for one in commits if one.standing == "unproven"]
    _warn_of_gaps(session, has_unproven=bool(unproven))
    _warn_of_sent_back(session, commits)

    found = Counter(one.standing for one in commits)
    result = TrunkAudit(commits, {standing: found[standing] for standing in get_args(Standing)})
    if unproven:
        raise _refusal(result, unproven)
    steps = [Step("review", "See what waits for a person."), *LOOKING_BACK]
    return Reply(result, _text(result), steps, is_paged=True)
