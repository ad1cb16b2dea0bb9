"""What a commit would hold, worked out in a copy of the index."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from decapod_git.git.process import Worktree, nul_terminated
from decapod_git.git.repo import Repo

_INDEX = "GIT_INDEX_FILE"


@contextmanager
def trial_index(repo: Repo) -> Iterator[None]:
    """Meanwhile, whatever this `repo` stages goes into a copy that is then thrown away."""
    env = repo.env
    real = Path(env.get(_INDEX, repo.git_dir / "index"))
    with tempfile.TemporaryDirectory(prefix="decapod-index-") as folder:
        copy = Path(folder, "index")
        if real.exists():
            shutil.copy2(real, copy)  # by its time git knows which entries to distrust
        repo.env = env | {_INDEX: str(copy)}
        try:
            yield
        finally:
            repo.env = env


def _in_folder(repo: Repo, folder: Path) -> Worktree:
    """Pathspecs are read from where the command is given."""
    worktree = Worktree(folder)
    worktree.env[_INDEX] = repo.env[_INDEX]
    return worktree


def add(repo: Repo, folder: Path, args: Sequence[str]) -> None:
    """`git add`. If it fails here it will fail there, and leave the index as it does here."""
    _in_folder(repo, folder).attempt("add", *args)


def take_paths(repo: Repo, folder: Path, pathspecs: Sequence[str], *, only: bool) -> None:
    """Stage what `git commit --only` or `git commit --include` does."""
    has_head = repo.commit_of("HEAD") is not None
    names = []
    if pathspecs:
        listing = ["ls-files", "-z", "--full-name"]
        if has_head and only:
            listing.append("--with-tree=HEAD")
        names = _in_folder(repo, folder).git_fields(*listing, "--", *pathspecs)
    if only:
        repo.git("read-tree", "HEAD" if has_head else "--empty")
    update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
    repo.git(*update, stdin=nul_terminated(names))
