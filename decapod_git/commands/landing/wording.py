"""The messages of the commits that `land` makes.

`git commit-tree` runs no hook, so the project's commit-msg hook is asked here.
"""

import re
from collections.abc import Sequence

from decapod_git.commands.landing.work import Work, with_a_message
from decapod_git.errors import Refusal
from decapod_git.git.picking import Original
from decapod_git.git.repo import Repo
from decapod_git.subsystems.setup import commit_messages
from decapod_git.subsystems.setup.commit_messages import Squash, Wording
from decapod_git.text import one_line

_CO_AUTHOR = "Co-authored-by:"
_CREDIT = re.compile(r"^(?:Co-authored-by|Signed-off-by): .*<.*>$", re.IGNORECASE | re.MULTILINE)


def _taken(work: Work, wording: Wording, what: str) -> str:
    if wording.objection is not None:
        raise Refusal(
            "verification_required",
            f"The commit-msg hook refuses the {what}'s message, "
            f"`{one_line(wording.message)}`:\n{wording.objection}",
            "Give a message that it takes. Nothing was moved.",
            [with_a_message(work)],
            kind="validation_failed",
        )
    return wording.edited


def of_merge(repo: Repo, work: Work, subject: str, parents: Sequence[str]) -> str:
    wording = commit_messages.for_merge(repo, subject, parents[0], parents[1], work.message)
    return _taken(work, wording, "merge")


def _address(person: str) -> str:
    return person.rpartition("<")[2].lower()


def _credits(author: str, commits: Sequence[Original]) -> list[str]:
    """The other authors, and whomever the commits credit themselves."""
    others = {_address(one.person): one.person for one in commits}
    trailers = [f"{_CO_AUTHOR} {person}" for person in others.values()]
    for commit in commits:
        trailers += _CREDIT.findall(commit.message)
    each_once = {(line.partition(":")[0].lower(), _address(line)): line for line in trailers}
    each_once.pop((_CO_AUTHOR.rstrip(":").lower(), _address(author)), None)
    return list(each_once.values())


def of_squash(
    repo: Repo, work: Work, tip: str, listed: Sequence[Original], credited: Sequence[Original]
) -> str:
    """The first of `listed` is its author's."""
    messages = [one.message for one in listed]
    if len(messages) > 1:
        messages = [_CREDIT.sub("", message).strip() for message in messages]
    squash = Squash(messages, _credits(listed[0].person, credited))
    if work.task:
        squash = squash._replace(title=one_line(work.task.title), kind=work.task.kind)
    return _taken(work, commit_messages.for_squash(repo, squash, tip, work.message), "squash")
