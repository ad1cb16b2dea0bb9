"""Cherry-picks that touch no worktree, and what a copy of a commit has to keep."""

from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.git import history
from decapod_git.git.repo import Repo

# A server may have no identity of its own.
_NOBODY = ("-c", "user.name=git decapod", "-c", "user.email=decapod@invalid")
_FIELDS = ("%H", "%P", "%an <%ae>", "%ad", "%B")


class Original(NamedTuple):
    """`person` is its author, as `Name <address>`. `date` is the author's, with its time zone."""

    id: str
    parents: list[str]
    person: str
    date: str
    message: str

    @property
    def author(self) -> str:
        return f"{self.person} @{self.date}"

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1


def originals(
    repo: Repo, tip: str, exclude: Sequence[str], *, first_parent: bool = False
) -> list[Original]:
    """The commits that `tip` reaches and `exclude` do not, parents before children."""
    layout = "--format=" + "".join(f"{field}%x00" for field in _FIELDS)
    options = ["--reverse", "--topo-order", "--no-commit-header", "--encoding=UTF-8", "--date=raw"]
    if first_parent:
        options.append("--first-parent")
    revisions = [tip, *(f"^{oid}" for oid in exclude)]
    fields = repo.git_fields("rev-list", *options, layout, *revisions, "--")
    found = []
    for start in range(0, len(fields), len(_FIELDS)):
        oid, parents, person, date, message = fields[start : start + len(_FIELDS)]
        found.append(Original(oid.strip(), parents.split(), person, date, message.rstrip("\n")))
    return found


def is_signed(repo: Repo, commit: str) -> bool:
    header = (repo.objects.read(commit) or b"").partition(b"\n\n")[0]
    return b"\ngpgsig" in header


def stand_in(repo: Repo, tree: str, parents: Sequence[str]) -> str:
    """A commit that only serves to put a question to git. No ref ever has it."""
    command = [*_NOBODY, "commit-tree", tree, "-m", "A stand-in"]
    for parent in dict.fromkeys(parents):
        command += ["-p", parent]
    return repo.git(*command)


def pick(repo: Repo, tree: str, base: str, commit: str) -> history.Merge:
    """The tree, with the change that leads from `base` to its descendant `commit`."""
    # `git merge-tree --merge-base` would do it, but only since git 2.40.
    return history.merge(repo, stand_in(repo, tree, [base]), commit)
