"""Questions about commits and trees, and merges that touch no worktree."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from decapod_git.git.process import GitError, text_of
from decapod_git.git.repo import Repo

SUBMODULE_MODE = "160000"
_RAW_DIFF = ("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none")
# No attribute or diff driver may hide a change or dress it up.
_PLAIN_TEXT = (
    "--text",
    "--no-ext-diff",
    "--no-textconv",
    "--find-renames",
    "--ignore-submodules=none",
)
_UNQUOTED_PATHS = ("-c", "core.quotePath=false")
_HUNK_HEADER = r"@@ \S+ \+(\d+)(?:,(\d+))? @@"


class FileChange(NamedTuple):
    """`old` and `new` are "<mode> <object id>", or None where the file is absent."""

    path: str
    old: str | None
    new: str | None

    @property
    def blob(self) -> str | None:
        """The id of the new content."""
        if not self.new:
            return None
        return self.new.partition(" ")[2]


class Merge(Struct, frozen=True):
    tree: str
    conflicts: list[str]


def is_submodule(entry: str | None) -> bool:
    """`entry` is the `old` or `new` of a FileChange."""
    return entry is not None and entry.startswith(SUBMODULE_MODE)


def is_link(entry: str | None) -> bool:
    return entry is not None and entry.startswith("120000")


def _change(header: str, path: str) -> FileChange:
    old_mode, new_mode, old, new, _ = header.removeprefix(":").split(" ")
    return FileChange(path, _entry(old_mode, old), _entry(new_mode, new))


def _entry(mode: str, oid: str) -> str | None:
    return f"{mode} {oid}" if int(mode) else None


def changes(
    repo: Repo, old: str | None, new: str | None, globs: Sequence[str] | None = None
) -> list[FileChange]:
    """The files that differ, in git's order. With `globs`, those that match one from the top."""
    trees = (old or repo.empty_tree, new or repo.empty_tree)
    if globs is None:
        return _parse_changes(repo.git_fields(*_RAW_DIFF, *trees, "--"))
    if not globs:
        return []
    from decapod_git.globs import rough_pathspecs

    fields = repo.git_fields(*_RAW_DIFF, *trees, "--", *rough_pathspecs(globs))
    return matching(_parse_changes(fields), globs)


def matching(files: Sequence[FileChange], globs: Sequence[str]) -> list[FileChange]:
    """Those of `files` that a glob matches from the top. A submodule counts as a folder."""
    from decapod_git.globs import select

    paths = [_path_to_match(file) for file in files]
    selected = set(select(globs, paths))
    return [file for file, path in zip(files, paths, strict=True) if path in selected]


def _path_to_match(file: FileChange) -> str:
    if is_submodule(file.old) or is_submodule(file.new):
        return file.path + "/"
    return file.path


def _parse_changes(fields: Sequence[str]) -> list[FileChange]:
    return list(map(_change, fields[::2], fields[1::2]))


def listing_staged(base: str) -> tuple[str, ...]:
    return ("diff-index", "--cached", "-z", "--no-renames", base, "--")


def staged(repo: Repo, head: str | None) -> list[FileChange]:
    return _parse_changes(repo.git_fields(*listing_staged(head or repo.empty_tree)))


def new_contents(repo: Repo, files: Sequence[FileChange]) -> dict[str, bytes | None]:
    """Path -> what the file holds after its change; None if it was removed."""
    contents: dict[str, bytes | None] = {file.path: None for file in files}
    blobs = {file.path: file.blob for file in files if file.blob}
    contents.update(zip(blobs, repo.objects.read_many(list(blobs.values())), strict=True))
    return contents


def as_index_info(files: Iterable[FileChange], zero: str) -> bytes:
    """The input that makes `git update-index -z --index-info` stage these changes."""
    removals = []
    writes = []
    for file in files:
        if file.new is None:
            removals.append(f"0 {zero}\t{file.path}\0")
        else:
            writes.append(f"{file.new}\t{file.path}\0")
    # Removals go first, in case a folder is to become a file.
    return os.fsencode("".join(removals + writes))


def _one_pair_a_line(pairs: Iterable[tuple[str, str | None]]) -> bytes:
    """The input of `git diff-tree --stdin`."""
    lines = []
    for commit, parent in pairs:
        if parent:
            lines.append(f"{commit} {parent}\n")
        else:
            lines.append(f"{commit}\n")
    return "".join(lines).encode()


def changes_by_commit(
    repo: Repo, pairs: Sequence[tuple[str, str | None]]
) -> dict[str, list[FileChange]]:
    """`changes` for many (commit, parent) pairs in one process."""
    request = _one_pair_a_line(pairs)
    fields = iter(repo.git_fields(*_RAW_DIFF, "--root", "--stdin", stdin=request))
    found: dict[str, list[FileChange]] = {commit: [] for commit, _ in pairs}
    current: list[FileChange] = []
    for field in fields:
        if field.startswith(":"):
            current.append(_change(field, next(fields)))
        else:
            current = found[field]
    return found


def is_ancestor(repo: Repo, ancestor: str, commit: str) -> bool:
    if ancestor == commit:
        return True
    return repo.git_or_none("merge-base", "--is-ancestor", ancestor, commit) is not None


def merge_base(repo: Repo, commit: str, *others: str) -> str | None:
    """The newest commit that `commit` shares with any of `others`."""
    if commit in others:
        return commit
    if not others:
        return None
    return repo.git_or_none("merge-base", commit, *others)


def _revisions(new: str, old: str | None) -> list[str]:
    """The arguments that name the commits which `new` adds to `old`."""
    if old:
        return [new, f"^{old}"]
    return [new]


def commits(
    repo: Repo,
    tip: str,
    exclude: Iterable[str | None] = (),
    *,
    first_parent: bool = False,
    paths: Sequence[str] = (),
    most: int = -1,
) -> list[str]:
    """The commits that `tip` reaches and `exclude` do not, children before parents."""
    excluded = [f"^{oid}" for oid in exclude if oid]
    pathspecs = [f":(top,literal){path}" for path in paths if "\n" not in path]
    request = os.fsencode("\n".join([tip, *excluded, "--", *pathspecs]) + "\n")
    order = "--first-parent" if first_parent else "--topo-order"
    options = ("--ignore-missing", order, f"--max-count={most}")
    return repo.git("rev-list", *options, "--stdin", stdin=request).split()


def with_trees(repo: Repo, tip: str, skip: int, most: int) -> list[tuple[str, str]]:
    """(commit, tree) of a page of the ancestors, newest first."""
    options = ("--no-commit-header", "--format=%H %T", f"--skip={skip}", f"--max-count={most}")
    ids = repo.git("rev-list", *options, tip, "--").split()
    return list(zip(ids[::2], ids[1::2], strict=True))


def touches(repo: Repo, old: str | None, new: str, path: str) -> bool:
    """Whether any commit that `new` adds to `old` changes that file."""
    options = ("-1", "--full-history", "--no-merges", "--ignore-missing")
    found = repo.git("rev-list", *options, *_revisions(new, old), "--", f":(top,literal){path}")
    return bool(found)


def objects(repo: Repo, tip: str) -> list[str]:
    return repo.git("rev-list", "--objects", "--no-object-names", tip, "--").split()


def first_parents(repo: Repo, tip: str, mentioning: Sequence[str] = ()) -> list[str]:
    """The first-parent chain, newest first; or those of it that mention any of these texts."""
    search = ["--fixed-strings", *(f"--grep={text}" for text in mentioning)]
    return repo.git("rev-list", "--first-parent", *search, tip, "--").split()


def merge(repo: Repo, ours: str, theirs: str) -> Merge:
    """Merge two commits into a tree, with conflict markers where needed."""
    done = repo.attempt(
        "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs
    )
    if done.returncode > 1 or not done.stdout:
        raise GitError("merge-tree", text_of(done.stderr))
    tree, *paths = filter(None, os.fsdecode(done.stdout).split("\0"))
    if not done.returncode:
        return Merge(tree, [])
    # A conflict over a renamed folder names no file.
    return Merge(tree, paths or ["(a folder)"])


def contains_change(repo: Repo, commit: str, work: str) -> bool:
    """Whether merging `work` into `commit` would change nothing, as after a squash or a rebase."""
    if merge_base(repo, commit, work) is None:
        return False
    merged = merge(repo, commit, work)
    return not merged.conflicts and merged.tree == repo.tree_of(commit)


def make_commit(
    repo: Repo, tree: str, parents: Sequence[str], message: str, author: str | None = None
) -> str:
    """A commit by the user, on no branch. An `author` is as in a commit: `Name <address> time`."""
    settings = ["-c", "core.fsync=loose-object", "-c", "i18n.commitEncoding=UTF-8"]
    command = [*settings, "commit-tree", tree]
    for parent in parents:
        command += ["-p", parent]
    if repo.config_is_true("commit.gpgsign"):
        command.append("-S")  # commit-tree does not read that setting
    env = {}
    if author:
        name, _, rest = author.partition("<")
        address, _, date = rest.partition("> ")
        env = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": address, "GIT_AUTHOR_DATE": date}
    return repo.git(*command, stdin=os.fsencode(message) + b"\n", env=env)


def patch(
    repo: Repo, old: str | None, new: str, paths: Sequence[str] = (), context: int = 3
) -> str:
    """A textual diff that no attribute or diff driver can hide or dress up."""
    pathspecs = [f":(top,literal){path}" for path in paths]
    base = old or repo.empty_tree
    options = ("-p", f"-U{context}", *_PLAIN_TEXT)
    return repo.git(*_UNQUOTED_PATHS, "diff-tree", *options, base, new, "--", *pathspecs)


def name_status(repo: Repo, old: str | None, new: str, paths: Sequence[str]) -> list[str]:
    """The fields of `--name-status -z` for the files that `patch` would show."""
    pathspecs = [f":(top,literal){path}" for path in paths]
    options = ("-r", "-z", "--name-status", *_PLAIN_TEXT)
    return repo.git_fields("diff-tree", *options, old or repo.empty_tree, new, "--", *pathspecs)


def _patches_matching(pattern: str) -> tuple[str, ...]:
    layout = ("-p", "-U0", "--no-color", "--no-prefix", "--no-relative")
    return (*layout, *_PLAIN_TEXT, f"-G{pattern}")


def searching_staged(base: str, pattern: str) -> tuple[str, ...]:
    return (*_UNQUOTED_PATHS, "diff-index", "--cached", *_patches_matching(pattern), base, "--")


def added_lines(
    repo: Repo, old: str | None, new: str | None, pattern: str
) -> Iterator[tuple[str, int, str]]:
    """(path, number, text) of the lines added to files whose change matches `pattern`.

    That is a POSIX extended regex. Every commit on the way counts, since a line that a later one
    removes is still in the history. With no `new`, the change is what is staged.
    """
    base = old or repo.empty_tree
    if new is None:
        yield from _added_in(repo.git(*searching_staged(base, pattern)))
        return
    options = _patches_matching(pattern)
    commands = [
        ("diff-tree", *options, base, new),
        ("log", "--format=", "--no-show-signature", *options, *_revisions(new, old)),
    ]
    for command in commands:
        yield from _added_in(repo.git(*_UNQUOTED_PATHS, *command, "--"))


def _added_in(diff: str) -> Iterator[tuple[str, int, str]]:
    path = ""
    number = 0
    # An added line may itself look like a header, so the hunk's lines are counted.
    remaining = 0
    for line in diff.split("\n"):
        if remaining and line.startswith("+"):
            yield path, number, line[1:]
            number += 1
            remaining -= 1
        elif hunk := re.match(_HUNK_HEADER, line):
            number = int(hunk[1])
            remaining = int(hunk[2] or 1)
        elif line.startswith("+++ "):
            path = line.removeprefix("+++ ").rstrip("\t")


def patch_ids(repo: Repo, pairs: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Commit -> an id of its change from the given parent, which survives a squash or a rebase.

    An empty change has none.
    """
    options = ("-p", "-U0", "--full-index", "--no-renames")
    patches = repo.git("diff-tree", *options, "--stdin", stdin=_one_pair_a_line(pairs))
    listing = repo.git("patch-id", "--verbatim", stdin=os.fsencode(patches) + b"\n")
    found = {}
    for line in listing.splitlines():
        patch_id, commit = line.split()
        found[commit] = patch_id
    return found


def with_parents(repo: Repo, oids: Sequence[str]) -> list[tuple[str, str]]:
    """Each commit that has exactly one parent, with it."""
    pairs = []
    for oid in oids:
        parents = repo.objects.commit(oid).parents
        if len(parents) == 1:
            pairs.append((oid, parents[0]))
    return pairs
