"""Gitea, and Forgejo, which has the same API."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import islice
from typing import Literal
from urllib.parse import quote

from msgspec import Struct

from decapod_git import clock
from decapod_git.git.repo import Repo
from decapod_git.subsystems.forge.client import Client
from decapod_git.subsystems.forge.model import Proposal, Request, Review, with_remarks
from decapod_git.subsystems.forge.site import Site
from decapod_git.subsystems.forge.tokens import Token
from decapod_git.subsystems.todo.model import LineComment

_PAGE = 50
# Gitea has no field for it, and goes by the title.
_DRAFT = "WIP: "
_VERDICTS = ("APPROVED", "REQUEST_CHANGES")


class _User(Struct):
    login: str


class _Project(Struct):
    full_name: str


class _Side(Struct):
    """Once a branch is deleted, only `label` still has its name."""

    ref: str
    label: str = ""
    repo: _Project | None = None


class _Pull(Struct):
    number: int
    html_url: str
    state: Literal["open", "closed"]
    base: _Side
    head: _Side
    body: str | None = None
    merged: bool = False
    merge_commit_sha: str | None = None
    merged_at: datetime | None = None
    merged_by: _User | None = None
    closed_at: datetime | None = None


class _Review(Struct):
    id: int
    state: str
    submitted_at: datetime
    user: _User | None = None
    body: str = ""
    commit_id: str = ""
    # Whether its author may write to the project, or is on the branch's list of reviewers.
    official: bool = True
    dismissed: bool = False
    comments_count: int = 0


class _Comment(Struct):
    """`position` is a line of the new file, and 0 for a line that was removed."""

    path: str
    body: str
    position: int = 0


def _branch(side: _Side) -> str:
    if side.ref.startswith("refs/pull/"):
        return side.label
    return side.ref


def _request(pull: _Pull) -> Request:
    state: Literal["open", "closed", "merged"] = pull.state
    ended = pull.closed_at
    if pull.merged:
        state = "merged"
        ended = pull.merged_at
    return Request(
        number=pull.number,
        url=pull.html_url,
        state=state,
        body=pull.body or "",
        head=_branch(pull.head),
        base=pull.base.ref,
        merged_as=pull.merge_commit_sha,
        ended_at=clock.stamp(ended) if ended else None,
        ended_by=pull.merged_by.login if pull.merged_by else None,
    )


class Gitea:
    def __init__(self, repo: Repo, site: Site, token: Token) -> None:
        self.site = site
        self.client = Client(repo, site, token, f"{site.root}/api/v1")
        self._pulls = f"/repos/{quote(site.project)}/pulls"

    def _first_from(self, branch: str, pulls: Iterable[_Pull]) -> Request | None:
        for pull in pulls:
            if _branch(pull.head) == branch and self._is_from_our_fork(pull):
                return _request(pull)
        return None

    def _is_from_our_fork(self, pull: _Pull) -> bool:
        if pull.head.repo is None or pull.base.repo is None:
            return False
        if self.site.is_forked:
            return pull.head.repo.full_name.lower() == self.site.fork.lower()
        return pull.head.repo == pull.base.repo  # whatever it has been renamed to

    def find(self, branch: str) -> Request | None:
        """The list cannot be filtered by branch, so only the last to end are looked through."""
        still_open = self.client.pages(self._pulls, _Pull, state="open", limit=_PAGE)
        if found := self._first_from(branch, still_open):
            return found
        ended = self.client.pages(
            self._pulls, _Pull, state="closed", sort="recentupdate", limit=_PAGE
        )
        return self._first_from(branch, islice(ended, _PAGE))

    def open(self, proposal: Proposal) -> Request:
        title = proposal.title
        if proposal.is_draft:
            title = _DRAFT + title
        head = proposal.head
        if self.site.is_forked:
            head = f"{self.site.fork.partition('/')[0]}:{head}"
        fields = {"title": title, "body": proposal.body, "head": head, "base": proposal.base}
        return _request(self.client.send("POST", self._pulls, fields, _Pull))

    def update(self, request: Request, body: str, base: str) -> Request:
        fields = {"body": body}
        if base != request.base:
            fields["base"] = base
        return _request(self.client.send("PATCH", f"{self._pulls}/{request.number}", fields, _Pull))

    def state(self, number: int) -> Request:
        return _request(self.client.get(f"{self._pulls}/{number}", _Pull))

    def reviews(self, number: int) -> list[Review]:
        path = f"{self._pulls}/{number}/reviews"
        last_word = {}
        remarks: dict[str, list[_Review]] = defaultdict(list)
        since_verdict: dict[str, list[_Review]] = defaultdict(list)
        everything = self.client.pages(path, _Review, limit=_PAGE)
        for review in sorted(everything, key=lambda review: (review.submitted_at, review.id)):
            if review.user is None:
                continue
            author = review.user.login
            if review.state in _VERDICTS:
                last_word[author] = review
                remarks[author] = since_verdict.pop(author, [])
            elif review.state == "COMMENT" and review.comments_count:
                since_verdict[author].append(review)
        standing = []
        for author, review in last_word.items():
            if review.state == "REQUEST_CHANGES" and review.official and not review.dismissed:
                theirs = remarks[author] + since_verdict[author]
                said = [self._with_comments(path, author, one) for one in theirs]
                standing.append(with_remarks(self._with_comments(path, author, review), said))
        return sorted(standing, key=lambda review: review.at)

    def _with_comments(self, path: str, author: str, review: _Review) -> Review:
        comments = []
        for one in self.client.get(f"{path}/{review.id}/comments", list[_Comment]):
            comments.append(LineComment(one.path, one.position or None, author, one.body))
        return Review(
            author=author,
            at=clock.stamp(review.submitted_at),
            text=review.body,
            commit=review.commit_id or None,
            comments=comments,
        )

    def head_ref(self, number: int) -> str:
        return f"refs/pull/{number}/head"
