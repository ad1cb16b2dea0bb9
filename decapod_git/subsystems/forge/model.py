"""What we ask of a forge, and what it answers, whichever forge it is."""

from typing import NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace

from decapod_git.subsystems.forge.site import Site
from decapod_git.subsystems.todo.model import LineComment, PullRequestState


class Proposal(NamedTuple):
    """`head` is a branch of the site's fork, and `base` one of its project."""

    title: str
    body: str
    head: str
    base: str
    is_draft: bool


class Request(Struct, frozen=True, kw_only=True):
    """A pull request as the forge has it now.

    `merged_as` is the newest commit that the merge put on `base`. `ended_at` is a timestamp in our
    form, which must be the same whoever asks, and whenever.
    """

    number: int
    url: str
    state: PullRequestState
    body: str
    head: str
    base: str
    merged_as: str | None = None
    ended_at: str | None = None
    ended_by: str | None = None


def newest(requests: list[Request]) -> Request | None:
    """Of one branch's pull requests: the first that is open, or else the last that ended."""
    for request in requests:
        if request.state == "open":
            return request
    return max(requests, key=lambda request: request.ended_at or "", default=None)


class Review(Struct, frozen=True, kw_only=True):
    """A request for changes. `commit` is what its author saw, if the forge says.

    `afterthoughts` are the comments on lines that they have made since, oldest first.
    """

    author: str
    at: str
    text: str
    commit: str | None
    comments: list[LineComment]
    afterthoughts: list["Review"] = []


def with_remarks(request: Review, remarks: list[Review]) -> Review:
    """Add the comments on lines that its author made one by one, since their verdict before."""
    comments = []
    later: dict[str, Review] = {}
    for remark in sorted(remarks, key=lambda remark: remark.at):
        if remark.at <= request.at:
            comments += remark.comments
        elif known := later.get(remark.at):  # the ledger tells them apart by author and time
            later[remark.at] = replace(known, comments=known.comments + remark.comments)
        elif remark.comments:
            later[remark.at] = remark
    return replace(
        request, comments=comments + request.comments, afterthoughts=list(later.values())
    )


class Forge(Protocol):
    site: Site

    def find(self, branch: str) -> Request | None:
        """The open pull request from that branch of the fork, or else the last one that ended."""

    def open(self, proposal: Proposal) -> Request: ...

    def update(self, request: Request, body: str, base: str) -> Request: ...

    def state(self, number: int) -> Request: ...

    def reviews(self, number: int) -> list[Review]:
        """The requests for changes that still stand, oldest first, by those who have a say."""

    def head_ref(self, number: int) -> str:
        """The ref of the project that keeps the pull request's commits when its branch is gone."""
