"""Commits with their authors and messages, many in one process."""

from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.git.repo import Repo

_FIELDS = ("%H", "%T", "%P", "%an <%ae>", "%ct", "%s", "%b")
_FORMAT = "--format=" + "".join(f"{field}%x00" for field in _FIELDS)
_LATEST_TIME = 253_402_300_799  # the end of the year 9999; a commit can claim any time


class Commit(NamedTuple):
    """`time` is when it was committed. At the edge of a shallow clone, `parents` is empty."""

    id: str
    tree: str
    parents: list[str]
    author: str
    time: int
    subject: str
    body: str

    @property
    def parent(self) -> str | None:
        return self.parents[0] if self.parents else None


def _read(repo: Repo, options: Sequence[str], revisions: Sequence[str]) -> list[Commit]:
    if not revisions:
        return []
    request = "".join(f"{revision}\n" for revision in revisions).encode()
    layout = ("--no-commit-header", "--encoding=UTF-8", _FORMAT)
    fields = repo.git_fields("rev-list", *layout, *options, "--stdin", stdin=request)
    commits = []
    for start in range(0, len(fields), len(_FIELDS)):
        oid, tree, parents, author, time, subject, body = fields[start : start + len(_FIELDS)]
        seconds = min(int(time), _LATEST_TIME) if time.isdigit() else 0
        commits.append(Commit(oid.strip(), tree, parents.split(), author, seconds, subject, body))
    return commits


def first_parents(
    repo: Repo, tip: str, exclude: Sequence[str] = (), most: int = -1
) -> list[Commit]:
    """The first-parent chain of `tip`, newest first, without what `exclude` reach."""
    options = ("--first-parent", "--ignore-missing", f"--max-count={most}")
    return _read(repo, options, [tip, *(f"^{oid}" for oid in exclude)])


def mentioning(repo: Repo, word: str, tip: str, exclude: Sequence[str], most: int) -> list[Commit]:
    """The newest commits whose message has that word, in any letter case."""
    search = ("--fixed-strings", "--regexp-ignore-case", f"--grep={word}")
    options = (*search, "--ignore-missing", f"--max-count={most}")
    return _read(repo, options, [tip, *(f"^{oid}" for oid in exclude)])


def of(repo: Repo, oids: Sequence[str]) -> list[Commit]:
    """Just those commits, each once."""
    return _read(repo, ["--no-walk=unsorted"], oids)


def shallow_edge(repo: Repo) -> set[str]:
    """The commits whose parents a shallow clone lacks."""
    path = repo.common_dir / "shallow"
    if not path.exists():
        return set()
    return set(path.read_text().split())


def patch_ids(repo: Repo, commits: Sequence[Commit], *, undone: bool = False) -> dict[str, str]:
    """Commit -> the patch id of its change from its first parent, or of that change `undone`."""
    from decapod_git.git import history

    pairs = [(commit.id, commit.parents[0]) for commit in commits if commit.parents]
    if not pairs:
        return {}
    if not undone:
        return history.patch_ids(repo, pairs)
    # Git names a patch after the first of its pair. On one chain, no two commits share a parent.
    by_parent = history.patch_ids(repo, [(parent, commit) for commit, parent in pairs])
    return {commit: by_parent[parent] for commit, parent in pairs if parent in by_parent}


def parse_range(repo: Repo, typed: str) -> tuple[list[str], list[str]] | None:
    """The objects that a range such as `A..B` includes, and those that it excludes."""
    if not typed or typed.startswith("-"):
        return None
    parsed = repo.attempt("rev-parse", typed, "--")
    if parsed.returncode:
        return None
    revisions = parsed.stdout.decode().split()[:-1]
    tips = [oid for oid in revisions if not oid.startswith("^")]
    return tips, [oid[1:] for oid in revisions if oid.startswith("^")]
