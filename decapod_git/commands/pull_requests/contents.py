"""What a pull request has in it. Git is asked, and the commits are fetched only if need be."""

from decapod_git.git import history, transport
from decapod_git.git.repo import Repo
from decapod_git.subsystems.forge.model import Forge, Request
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import landed
from decapod_git.subsystems.todo.model import Task, Work


def fetch_head(repo: Repo, forge: Forge, request: Request) -> str | None:
    """Its last commit. Unlike the branch, this ref stops moving at the merge, and stays."""
    remote = repo.trunk_remote
    assert remote
    ref = forge.head_ref(request.number)
    head = transport.advertised(repo, remote, ref).tips.get(ref)
    if head and not repo.objects.has_commit(head):
        transport.fetch(repo, remote, [ref], prune=False)
    return head


def has_commit(session: Session, forge: Forge, request: Request, commit: str) -> bool:
    head = fetch_head(session.repo, forge, request)
    if head is None or not session.repo.objects.has_commit(commit):
        return False
    return history.is_ancestor(session.repo, commit, head)


def has(session: Session, forge: Forge, task: Task, request: Request, work: Work) -> bool:
    """Whether the work went into the pull request, whatever reviewers made of it there."""
    known = task.pull_request
    if known and (known.number, known.commit) == (request.number, work.commit):
        return True
    head = fetch_head(session.repo, forge, request)
    return head is not None and landed.carrier(session.repo, work, head) is not None
