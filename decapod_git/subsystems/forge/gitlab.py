"""GitLab, whose pull requests are called merge requests."""

import re
from datetime import datetime
from functools import cached_property
from typing import Any, Literal
from urllib.parse import quote

from msgspec import Struct

from decapod_git import clock
from decapod_git.git.repo import Repo
from decapod_git.subsystems.forge import gitlab_reviews, markup
from decapod_git.subsystems.forge.client import Client
from decapod_git.subsystems.forge.model import Proposal, Request, Review, newest
from decapod_git.subsystems.forge.site import Site
from decapod_git.subsystems.forge.tokens import Token
from decapod_git.subsystems.todo.model import PullRequestState

_PAGE = 100
# GitLab has no field to set, and goes by the title.
_DRAFT = "Draft: "
_LIKE_A_DRAFT = r"(?i)^(?:draft:|\[draft\]|\(draft\))"
_OUR_BLOCK = rf"(?s){re.escape(markup.BEGIN)}.*?{re.escape(markup.END)}"


class _User(Struct):
    username: str


class _Project(Struct):
    id: int


class _Merge(Struct):
    """It is `locked` for as long as a merge takes. `sha` is the branch's last commit."""

    iid: int
    web_url: str
    state: Literal["opened", "locked", "closed", "merged"]
    source_branch: str
    target_branch: str
    updated_at: datetime
    source_project_id: int | None = None
    description: str | None = None
    sha: str | None = None
    merge_commit_sha: str | None = None
    squash_commit_sha: str | None = None
    merged_at: datetime | None = None
    merge_user: _User | None = None
    closed_at: datetime | None = None


def _request(merge: _Merge) -> Request:
    state: PullRequestState = "open"
    merged_as = ended_at = ended_by = None
    # An imported one may lack the time of its end.
    if merge.state == "closed":
        state = "closed"
        ended_at = clock.stamp(merge.closed_at or merge.updated_at)
    if merge.state == "merged":
        state = "merged"
        ended_at = clock.stamp(merge.merged_at or merge.updated_at)
        # A fast-forward makes no merge commit, whether it squashes or not.
        merged_as = merge.merge_commit_sha or merge.squash_commit_sha or merge.sha
        if merge.merge_user:
            ended_by = merge.merge_user.username
    return Request(
        number=merge.iid,
        url=merge.web_url,
        state=state,
        body=merge.description or "",
        head=merge.source_branch,
        base=merge.target_branch,
        merged_as=merged_as,
        ended_at=ended_at,
        ended_by=ended_by,
    )


def _without_quick_actions(body: str) -> str:
    """GitLab obeys a line such as `/merge`, and some versions misjudge where a code block ends."""
    return re.sub(_OUR_BLOCK, lambda block: block[0].replace("\n/", "\n /"), body)


def _title(proposal: Proposal) -> str:
    title = re.sub(_LIKE_A_DRAFT, r"`\g<0>`", proposal.title)
    if proposal.is_draft:
        return _DRAFT + title
    return title


class GitLab:
    def __init__(self, repo: Repo, site: Site, token: Token) -> None:
        self.site = site
        self.client = Client(repo, site, token, f"{site.root}/api/v4")

    def _id_of(self, project: str) -> int:
        """A project that has moved can be read by its old path, and written only by its number."""
        return self.client.get(f"/projects/{quote(project, safe='')}", _Project).id

    @cached_property
    def _project_id(self) -> int:
        return self._id_of(self.site.project)

    @cached_property
    def _fork_id(self) -> int:
        if self.site.is_forked:
            return self._id_of(self.site.fork)
        return self._project_id

    @property
    def _merges(self) -> str:
        return f"/projects/{self._project_id}/merge_requests"

    def find(self, branch: str) -> Request | None:
        everyones = self.client.pages(
            self._merges, _Merge, source_branch=branch, state="all", per_page=_PAGE
        )
        return newest(
            [_request(one) for one in everyones if one.source_project_id == self._fork_id]
        )

    def open(self, proposal: Proposal) -> Request:
        fields: dict[str, Any] = {
            "title": _title(proposal),
            "description": _without_quick_actions(proposal.body),
            "source_branch": proposal.head,
            "target_branch": proposal.base,
            "target_project_id": self._project_id,
        }
        path = f"/projects/{self._fork_id}/merge_requests"
        return _request(self.client.send("POST", path, fields, _Merge))

    def update(self, request: Request, body: str, base: str) -> Request:
        fields = {}
        description = _without_quick_actions(body)
        if description != request.body:
            fields["description"] = description
        if base != request.base:
            fields["target_branch"] = base
        if not fields:
            return request
        return _request(self.client.send("PUT", f"{self._merges}/{request.number}", fields, _Merge))

    def state(self, number: int) -> Request:
        return _request(self.client.get(f"{self._merges}/{number}", _Merge))

    def reviews(self, number: int) -> list[Review]:
        return gitlab_reviews.standing(self.client, self._project_id, number)

    def head_ref(self, number: int) -> str:
        return f"refs/merge-requests/{number}/head"
