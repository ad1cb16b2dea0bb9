"""A forge's requests for changes, which send work back as `reject` does."""

from decapod_git.commands.pull_requests import contents
from decapod_git.git import history
from decapod_git.secret_formats import mask
from decapod_git.subsystems.forge.model import Forge, Request, Review
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import landed, lookup, pull_requests, sending_back
from decapod_git.subsystems.todo.model import LineComment, Task, Work
from decapod_git.subsystems.todo.pull_requests import Source
from decapod_git.text import count, one_line

_MOST_REASON = 10_000
_MOST_COMMENT = 2_000
_MOST_COMMENTS = 100
_NAME_WIDTH = 60
_PATH_WIDTH = 500


def name_of(forge: Forge, login: str) -> str:
    """Marked, so that an account cannot pass for an agent of the same name."""
    return f"{forge.site.kind}:{one_line(login, _NAME_WIDTH)}".removesuffix(":")


def _cut(text: str, most: int) -> str:
    text = mask(text.replace("\r\n", "\n").strip())
    if len(text) <= most:
        return text
    return text[:most] + "… (the pull request has the rest)"


def _reason(review: Review) -> str:
    reason = _cut(review.text, _MOST_REASON) or "Changes were requested, with no summary."
    if others := review.comments[_MOST_COMMENTS:]:
        reason += f"\n(The pull request has {count(len(others), 'more comment')} on lines.)"
    return reason


def _comments(forge: Forge, review: Review) -> list[LineComment]:
    comments = []
    for one in review.comments[:_MOST_COMMENTS]:
        path = one_line(mask(one.path), _PATH_WIDTH)
        text = _cut(one.text, _MOST_COMMENT)
        comments.append(LineComment(path, one.line, name_of(forge, one.author), text))
    return comments


def _is_about(session: Session, forge: Forge, request: Request, review: Review, work: Work) -> bool:
    """False if its author saw only earlier work, which has been changed since."""
    repo = session.repo
    if review.commit in (None, work.commit):
        return True
    assert review.commit
    if not repo.objects.has_commit(review.commit):
        contents.fetch_head(repo, forge, request)
    seen = repo.commit_of(review.commit)
    if seen is None:  # the branch has been rewritten since
        return False
    if landed.carrier(repo, work, seen):
        return True
    base = history.merge_base(repo, seen, *session.trunk.newest_tips)
    return work.patch_id is not None and landed.describe(repo, seen, base).patch_id == work.patch_id


def _take_in_one(
    session: Session, forge: Forge, task: Task, request: Request, review: Review
) -> str:
    by = name_of(forge, review.author)
    reason = _reason(review)
    comments = _comments(forge, review)
    is_under_review = task.done_event is not None or task.open_request is not None
    if is_under_review and task.work and _is_about(session, forge, request, review, task.work):
        sending_back.record(
            session.ledger, task.id, by, reason, comments=comments, reviewed_at=review.at
        )
        return f"{task.id} was sent back by {by}."
    text = sending_back.as_a_comment("Changes requested of earlier work", reason, comments)
    pull_requests.record_comment(session.ledger, task.id, Source(by, review.at), text)
    return (
        f"{by} asked for changes to earlier work on {task.id}. "
        f"`git decapod todo show {task.id}` has their words."
    )


def _take_in_afterthought(
    session: Session, forge: Forge, task: Task, request: Request, review: Review
) -> str:
    """It adds to a request that is still unanswered, and never sends work back by itself."""
    by = name_of(forge, review.author)
    reason = _cut(review.text, _MOST_REASON) or "More comments on lines."
    comments = _comments(forge, review)
    is_unanswered = task.open_request is not None and task.done_event is None
    if is_unanswered and task.work and _is_about(session, forge, request, review, task.work):
        sending_back.record(
            session.ledger, task.id, by, reason, comments=comments, reviewed_at=review.at
        )
    else:
        text = sending_back.as_a_comment("On the pull request", reason, comments)
        pull_requests.record_comment(session.ledger, task.id, Source(by, review.at), text)
    return f"{by} added {count(len(comments), 'comment')} on lines of {task.id}."


def _is_new(forge: Forge, task: Task, review: Review) -> bool:
    return not pull_requests.has_said(task, Source(name_of(forge, review.author), review.at))


def take_in(session: Session, forge: Forge, task: Task, request: Request) -> list[str]:
    if task.settled:
        return []
    news = []
    for review in forge.reviews(request.number):
        task = lookup.find(session.ledger, task.id)
        if _is_new(forge, task, review):
            news.append(_take_in_one(session, forge, task, request, review))
        for later in review.afterthoughts:
            task = lookup.find(session.ledger, task.id)
            if _is_new(forge, task, later):
                news.append(_take_in_afterthought(session, forge, task, request, later))
    return news
