"""Piecing together GitLab's requests for changes, for which its API has no object.

Submitting a review posts its comments, then its summary, and then a note of GitLab's own with the
verdict. So a request is such a note, with what its author wrote since their verdict before.
"""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from decapod_git import clock
from decapod_git.subsystems.forge.client import Client, Refused
from decapod_git.subsystems.forge.model import Review, with_remarks
from decapod_git.subsystems.todo.model import LineComment

_PAGE = 100
_REQUESTED = "requested changes"
_APPROVED = "approved this merge request"
# Taking a request back leaves no note, and shows only in the reviewer's state.
_LIFTED = ("unreviewed", "approved", "unapproved")
_DEVELOPER = 30


class _User(Struct, frozen=True):
    id: int
    username: str


class _Position(Struct):
    """`new_line` is null for a whole file, and for a line that was removed."""

    new_path: str | None = None
    old_path: str | None = None
    new_line: int | None = None


class _Note(Struct):
    """Only GitLab can write a `system` one. Only members can read a `confidential` one."""

    id: int
    body: str
    author: _User
    created_at: datetime
    system: bool
    confidential: bool | None = None
    internal: bool | None = None
    position: _Position | None = None


class _Reviewer(Struct):
    user: _User
    state: str


class _Member(Struct):
    access_level: int


class _Version(Struct):
    """The merge request's branch after one push."""

    id: int
    created_at: datetime
    head_commit_sha: str | None = None


class _Verdict(NamedTuple):
    note: _Note
    remarks: list[_Note]
    later: list[_Note]


def standing(client: Client, project_id: int, number: int) -> list[Review]:
    path = f"/projects/{project_id}/merge_requests/{number}"
    notes = client.pages(f"{path}/notes", _Note, order_by="created_at", sort="asc", per_page=_PAGE)
    requests = [one for one in _last_verdicts(list(notes)) if one.note.body == _REQUESTED]
    if not requests:
        return []
    reviewers = client.pages(f"{path}/reviewers", _Reviewer, per_page=_PAGE)
    lifted = {reviewer.user.id for reviewer in reviewers if reviewer.state in _LIFTED}
    versions = list(client.pages(f"{path}/versions", _Version, per_page=_PAGE))
    reviews = []
    for request in requests:
        author = request.note.author
        if author.id not in lifted and _has_a_say(client, project_id, author):
            reviews.append(_review(request, versions))
    return sorted(reviews, key=lambda review: review.at)


def _last_verdicts(notes: list[_Note]) -> list[_Verdict]:
    remarks: dict[_User, list[_Note]] = defaultdict(list)
    last_word = {}
    for note in sorted(notes, key=lambda note: (note.created_at, note.id)):
        if note.system:
            if note.body in (_REQUESTED, _APPROVED):
                last_word[note.author] = (note, remarks.pop(note.author, []))
        elif not (note.internal or note.confidential):  # anyone who can fetch reads the ledger
            remarks[note.author].append(note)
    return [_Verdict(note, before, remarks[note.author]) for note, before in last_word.values()]


def _has_a_say(client: Client, project_id: int, user: _User) -> bool:
    try:
        member = client.get(f"/projects/{project_id}/members/all/{user.id}", _Member)
    except Refused as refused:
        if refused.status != 404:
            raise
        return False
    return member.access_level >= _DEVELOPER


def _commit_at(moment: datetime, versions: list[_Version]) -> str | None:
    earlier = [version for version in versions if version.created_at <= moment]
    if not earlier:
        return None
    return max(earlier, key=lambda version: version.id).head_commit_sha


def _as_review(note: _Note, remarks: list[_Note], versions: list[_Version]) -> Review:
    author = note.author.username
    paragraphs = []
    comments = []
    for remark in remarks:
        if place := remark.position:
            path = place.new_path or place.old_path or ""
            comments.append(LineComment(path, place.new_line, author, remark.body))
        else:
            paragraphs.append(remark.body)
    return Review(
        author=author,
        at=clock.stamp(note.created_at),
        text="\n\n".join(paragraphs),
        commit=_commit_at(note.created_at, versions),
        comments=comments,
    )


def _review(request: _Verdict, versions: list[_Version]) -> Review:
    later = [_as_review(note, [note], versions) for note in request.later]
    return with_remarks(_as_review(request.note, request.remarks, versions), later)
