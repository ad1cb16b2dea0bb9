"""Replaying a branch's own commits on another commit, in its worktree."""

from collections.abc import Sequence

from decapod_git.git import collisions, history, workfiles
from decapod_git.git.process import GitError, Worktree
from decapod_git.git.repo import Repo

# `updateRefs` would move other branches, and the rest would change what is replayed.
_SETTINGS = (
    *("-c", "rebase.updateRefs=false"),
    *("-c", "rebase.rebaseMerges=false"),
    *("-c", "rebase.missingCommitsCheck=ignore"),
)
_OPTIONS = ("--quiet", "--merge", "--empty=drop", "--no-autosquash", "--no-fork-point")
_FOLDER = "rebase-merge"
_LABEL = "decapod-label"


def is_under_way(repo: Repo) -> bool:
    return any((repo.git_dir / name).is_dir() for name in (_FOLDER, "rebase-apply"))


def label(repo: Repo) -> bytes | None:
    """What `replay` was given for the rebase that is under way. It ends with that rebase."""
    path = repo.git_dir / _FOLDER / _LABEL
    return path.read_bytes() if path.exists() else None


def _joined(repo: Repo, tree: str, parents: Sequence[str], message: str = "Others' work") -> str:
    return history.make_commit(repo, tree, list(dict.fromkeys(parents)), message)


def _floor(repo: Repo, head: str, others: Sequence[str]) -> str:
    """A commit that has as much of `others` as `head` has."""
    shared = [history.merge_base(repo, head, other) for other in others]
    floor, *rest = dict.fromkeys(filter(None, shared))
    for commit in rest:
        floor = _joined(repo, history.merge(repo, floor, commit).tree, [floor, commit])
    return floor


def is_plain_merge(repo: Repo, commit: str) -> bool:
    """Whether the commit is just what git makes of its two parents."""
    parents = repo.objects.commit(commit).parents
    if len(parents) != 2 or history.merge_base(repo, *parents) is None:
        return False
    merge = history.merge(repo, *parents)
    return not merge.conflicts and merge.tree == repo.tree_of(commit)


def _has_work_in_a_merge(repo: Repo, commits: Sequence[str]) -> bool:
    merges = [commit for commit in commits if len(repo.objects.commit(commit).parents) > 1]
    return not all(is_plain_merge(repo, commit) for commit in merges)


def in_the_way(repo: Repo, onto: str, others: Sequence[str]) -> str | None:
    """An untracked or ignored file that `replay` would overwrite."""
    for commit in [onto, *history.commits(repo, "HEAD", others)]:
        if name := collisions.untracked_in_the_way(repo, repo.path, "HEAD", commit):
            return name
    return None


def _rebase(repo: Repo, *args: str, sequence_editor: str = "true") -> list[str]:
    env = {"GIT_EDITOR": "true", "GIT_SEQUENCE_EDITOR": sequence_editor}
    try:
        Worktree(repo.path).git(*_SETTINGS, "rebase", *args, env=env)
    except GitError:
        if conflicts := workfiles.unmerged(repo.path):
            return conflicts
        raise
    return []


def replay(repo: Repo, head: str, onto: str, others: Sequence[str], mark: bytes) -> list[str]:
    """Put the commits that `others` lack, and of which they have no copy, on `onto`.

    Gives the conflicted files, which are left to be resolved. `mark` becomes the `label`.
    """
    upstream = _joined(repo, repo.tree_of(onto), [onto, *others])
    own = history.commits(repo, head, [upstream])
    args = [*_OPTIONS, "--onto", onto, upstream]
    try:
        if not _has_work_in_a_merge(repo, own):
            return _rebase(repo, *args)
        # A rebase drops merges, and what was written in them. So the work goes as one commit.
        log = ("log", "--reverse", "--first-parent", "--no-show-signature", "--format=%B")
        message = repo.git(*log, head, f"^{upstream}", "--").strip()
        whole = _joined(repo, repo.tree_of(head), [_floor(repo, head, others)], message)
        return _rebase(repo, "--interactive", *args, sequence_editor=f"echo pick {whole} >")
    finally:
        if (repo.git_dir / _FOLDER).is_dir():
            (repo.git_dir / _FOLDER / _LABEL).write_bytes(mark)


def go_on(repo: Repo) -> list[str]:
    """Commit what is staged as the commit that stopped, and replay the rest.

    The hooks run. Gives the next conflicts.
    """
    worktree = Worktree(repo.path)
    if worktree.git_or_none("diff", "--cached", "--quiet") is None:
        worktree.git("commit", "--quiet", "--reuse-message=REBASE_HEAD")
    return _rebase(repo, "--continue")
