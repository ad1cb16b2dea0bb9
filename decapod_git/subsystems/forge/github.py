"""GitHub: github.com, Enterprise Cloud on ghe.com, and Enterprise Server."""

from datetime import datetime
from functools import cached_property
from typing import Any, Literal
from urllib.parse import quote, urlsplit

from msgspec import Struct

from decapod_git import clock
from decapod_git.git.repo import Repo
from decapod_git.subsystems.forge.client import Client, Refused
from decapod_git.subsystems.forge.model import Proposal, Request, Review, newest, with_remarks
from decapod_git.subsystems.forge.site import Site
from decapod_git.subsystems.forge.tokens import Token
from decapod_git.subsystems.todo.model import LineComment, PullRequestState

_PAGE = 100
# Version 2026-03-10 no longer says which commit a merge made.
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
# A dismissal takes the place of the review's own state.
_VERDICTS = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
_MAY_WRITE = ("admin", "write")
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")


class _User(Struct):
    login: str


class _Project(Struct):
    id: int
    full_name: str


class _Side(Struct):
    ref: str
    repo: _Project | None = None


class _Pull(Struct):
    """Until it is merged, `merge_commit_sha` is that of a trial. A list has no `merged_by`."""

    number: int
    html_url: str
    state: Literal["open", "closed"]
    base: _Side
    head: _Side
    body: str | None = None
    merge_commit_sha: str | None = None
    merged_at: datetime | None = None
    merged_by: _User | None = None
    closed_at: datetime | None = None


class _Review(Struct):
    id: int
    state: str
    author_association: str
    user: _User | None = None
    body: str | None = None
    commit_id: str | None = None
    submitted_at: datetime | None = None


class _Comment(Struct):
    """`original_line` stays as it was reviewed, where `line` moves with each push."""

    path: str
    body: str
    pull_request_review_id: int | None = None
    original_line: int | None = None
    side: str | None = None
    subject_type: str | None = None


class _Access(Struct):
    permission: str


def api_of(root: str) -> str:
    host = urlsplit(root).hostname or ""
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}"
    return f"{root}/api/v3"


def _request(pull: _Pull) -> Request:
    state: PullRequestState = pull.state
    ended = pull.closed_at
    merged_as = None
    if pull.merged_at:
        state = "merged"
        ended = pull.merged_at
        merged_as = pull.merge_commit_sha
    return Request(
        number=pull.number,
        url=pull.html_url,
        state=state,
        body=pull.body or "",
        head=pull.head.ref,
        base=pull.base.ref,
        merged_as=merged_as,
        ended_at=clock.stamp(ended) if ended else None,
        ended_by=pull.merged_by.login if pull.merged_by else None,
    )


def _line(comment: _Comment) -> int | None:
    """None for a whole file, and for a line that was removed."""
    if comment.side == "LEFT" or comment.subject_type == "file":
        return None
    return comment.original_line


def _review(author: str, review: _Review, everyones: list[_Comment]) -> Review:
    assert review.submitted_at
    theirs = [one for one in everyones if one.pull_request_review_id == review.id]
    return Review(
        author=author,
        at=clock.stamp(review.submitted_at),
        text=review.body or "",
        commit=review.commit_id,
        comments=[LineComment(one.path, _line(one), author, one.body) for one in theirs],
    )


def _remarks(submitted: list[_Review], request: _Review) -> list[_Review]:
    """A comment that is made by itself is a review too. Those since its author's verdict before."""
    remarks: list[_Review] = []
    for review in submitted:
        if review.user != request.user or review.id == request.id:
            continue
        if review.state in _VERDICTS:
            remarks = []
        else:
            remarks.append(review)
    return remarks


def _owner(project: str) -> str:
    return project.partition("/")[0]


class GitHub:
    def __init__(self, repo: Repo, site: Site, token: Token) -> None:
        self.site = site
        self.client = Client(repo, site, token, api_of(site.root), _HEADERS)
        self._project = f"/repos/{quote(site.project)}"
        self._pulls = f"{self._project}/pulls"

    @cached_property
    def _fork(self) -> _Project:
        """As it is named now. The remote's URL may be from before it was renamed or moved."""
        return self.client.get(f"/repos/{quote(self.site.fork)}", _Project)

    def _head(self, branch: str) -> str:
        return f"{_owner(self._fork.full_name)}:{branch}"

    def find(self, branch: str) -> Request | None:
        head = self._head(branch)
        ours = []
        for pull in self.client.pages(self._pulls, _Pull, head=head, state="all", per_page=_PAGE):
            if pull.head.ref == branch and pull.head.repo == self._fork:
                ours.append(_request(pull))
        found = newest(ours)
        if found and found.state == "merged":
            return self.state(found.number)  # to learn by whom
        return found

    def open(self, proposal: Proposal) -> Request:
        fields: dict[str, Any] = {
            "title": proposal.title,
            "body": proposal.body,
            "head": self._head(proposal.head),
            "base": proposal.base,
            "draft": proposal.is_draft,
        }
        if self.site.is_forked:  # its owner does not tell it from the project if they have the same
            fields["head_repo"] = self._fork.full_name
        return _request(self.client.send("POST", self._pulls, fields, _Pull))

    def update(self, request: Request, body: str, base: str) -> Request:
        fields = {"body": body}
        if base != request.base:
            fields["base"] = base
        return _request(self.client.send("PATCH", f"{self._pulls}/{request.number}", fields, _Pull))

    def state(self, number: int) -> Request:
        return _request(self.client.get(f"{self._pulls}/{number}", _Pull))

    def reviews(self, number: int) -> list[Review]:
        listed = self.client.pages(f"{self._pulls}/{number}/reviews", _Review, per_page=_PAGE)
        submitted = [review for review in listed if review.submitted_at]
        submitted.sort(key=lambda review: (review.submitted_at, review.id))
        standing = self._standing(submitted)
        if not standing:
            return []
        # The list of one review's comments gives places in the diff, and may lack their lines.
        path = f"{self._pulls}/{number}/comments"
        everyones = list(self.client.pages(path, _Comment, per_page=_PAGE))
        reviews = []
        for author, request in standing.items():
            remarks = [_review(author, one, everyones) for one in _remarks(submitted, request)]
            reviews.append(with_remarks(_review(author, request, everyones), remarks))
        return sorted(reviews, key=lambda review: review.at)

    def _standing(self, submitted: list[_Review]) -> dict[str, _Review]:
        last_word = {}
        for review in submitted:
            if review.user and review.state in _VERDICTS:
                last_word[review.user.login] = review
        standing = {}
        for author, review in last_word.items():
            if review.state == "CHANGES_REQUESTED" and self._has_a_say(author, review):
                standing[author] = review
        return standing

    def _has_a_say(self, author: str, review: _Review) -> bool:
        path = f"{self._project}/collaborators/{quote(author, safe='')}/permission"
        try:
            return self.client.get(path, _Access).permission in _MAY_WRITE
        except Refused as refused:
            if refused.status not in (403, 404):
                raise
        # Only those who may push are told. This is second best: it hides a private membership.
        return review.author_association in _INSIDERS

    def head_ref(self, number: int) -> str:
        return f"refs/pull/{number}/head"
