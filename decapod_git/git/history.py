"""Questions about commits and trees, and merges that touch no worktree."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from decapod_git.git.process import GitError, text_of
from decapod_git.git.repo import Repo
from decapod_git.globs import rough_pathspecs, select

SUBMODULE_MODE = "160000"
_RAW_DIFF = ("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none")


class FileChange(NamedTuple):
    """`old` and `new` are "<mode> <object id>", or None where the file is absent."""

    path: str
    old: str | None
    new: str | None

    @property
    def blob(self) -> str | None:
        return self.new.partition(" ")[2] if self.new else None


class Merge(NamedTuple):
    tree: str
    conflicts: list[str]


def _change(header: str, path: str) -> FileChange:
    old_mode, new_mode, old, new, _ = header[1:].split(" ")
    return FileChange(
        path,
        f"{old_mode} {old}" if int(old_mode) else None,
        f"{new_mode} {new}" if int(new_mode) else None,
    )


def changes(
    repo: Repo, old: str | None, new: str | None, globs: Sequence[str] | None = None
) -> list[FileChange]:
    """The files that differ, in git's order. With `globs`, those that match one from the top."""
    trees = (old or repo.empty_tree, new or repo.empty_tree)
    if globs is None:
        return _parse_changes(repo.git_fields(*_RAW_DIFF, *trees, "--"))
    if not globs:
        return []
    fields = repo.git_fields(*_RAW_DIFF, *trees, "--", *rough_pathspecs(globs))
    return matching(_parse_changes(fields), globs)


def matching(files: Sequence[FileChange], globs: Sequence[str]) -> list[FileChange]:
    """Those of `files` that a glob matches from the top. A submodule counts as a folder."""
    paths = [_path_to_match(file) for file in files]
    selected = set(select(globs, paths))
    return [file for file, path in zip(files, paths, strict=True) if path in selected]


def _path_to_match(file: FileChange) -> str:
    for entry in (file.old, file.new):
        if entry and entry.startswith(SUBMODULE_MODE):
            return file.path + "/"
    return file.path


def _parse_changes(fields: Sequence[str]) -> list[FileChange]:
    return list(map(_change, fields[::2], fields[1::2]))


def staged(repo: Repo, head: str | None) -> list[FileChange]:
    fields = repo.git_fields(
        "diff-index", "--cached", "-z", "--no-renames", head or repo.empty_tree, "--"
    )
    return list(map(_change, fields[::2], fields[1::2]))


def changes_by_commit(
    repo: Repo, pairs: Sequence[tuple[str, str | None]]
) -> dict[str, list[FileChange]]:
    """`changes` for many (commit, parent) pairs in one process."""
    request = "".join(
        f"{commit} {parent}\n" if parent else f"{commit}\n" for commit, parent in pairs
    )
    fields = iter(repo.git_fields(*_RAW_DIFF, "--root", "--stdin", stdin=request.encode()))
    found: dict[str, list[FileChange]] = {commit: [] for commit, _ in pairs}
    current: list[FileChange] = []
    for field in fields:
        if field.startswith(":"):
            current.append(_change(field, next(fields)))
        else:
            current = found[field]
    return found


def is_ancestor(repo: Repo, ancestor: str, commit: str) -> bool:
    return (
        ancestor == commit
        or repo.git_or_none("merge-base", "--is-ancestor", ancestor, commit) is not None
    )


def merge_base(repo: Repo, commit: str, *others: str) -> str | None:
    """The newest commit that `commit` shares with any of `others`."""
    if commit in others:
        return commit
    return repo.git_or_none("merge-base", commit, *others) if others else None


def commits(
    repo: Repo,
    tip: str,
    exclude: Iterable[str | None] = (),
    *,
    first_parent: bool = False,
    paths: Sequence[str] = (),
    most: int = -1,
) -> list[str]:
    """Children before parents."""
    lines = [
        tip,
        *(f"^{oid}" for oid in exclude if oid),
        "--",
        *(f":(top,literal){p}" for p in paths if "\n" not in p),
    ]
    options = ["--first-parent" if first_parent else "--topo-order", f"--max-count={most}"]
    request = os.fsencode("\n".join(lines) + "\n")
    return repo.git("rev-list", "--ignore-missing", *options, "--stdin", stdin=request).split()


def with_trees(repo: Repo, tip: str, skip: int, most: int) -> list[tuple[str, str]]:
    """(commit, tree) of a page of the ancestors, newest first."""
    options = ("--no-commit-header", "--format=%H %T", f"--skip={skip}", f"--max-count={most}")
    return [
        (line[: len(tip)], line[len(tip) + 1 :])
        for line in repo.git("rev-list", *options, tip, "--").splitlines()
    ]


def touches(repo: Repo, old: str | None, new: str, path: str) -> bool:
    """Whether any commit that `new` adds to `old` changes that file."""
    options = ("-1", "--full-history", "--no-merges", "--ignore-missing")
    return bool(
        repo.git(
            "rev-list", *options, new, *([f"^{old}"] if old else []), "--", f":(top,literal){path}"
        )
    )


def objects(repo: Repo, tip: str) -> list[str]:
    return repo.git("rev-list", "--objects", "--no-object-names", tip, "--").split()


def first_parents(repo: Repo, tip: str, mentioning: Sequence[str] = ()) -> list[str]:
    """The first-parent chain, newest first; or those of it whose message has any of these texts."""
    search = ["--fixed-strings", *(f"--grep={text}" for text in mentioning)]
    return repo.git("rev-list", "--first-parent", *search, tip, "--").split()


def merge(repo: Repo, ours: str, theirs: str) -> Merge:
    done = repo.attempt(
        "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs
    )
    if done.returncode > 1 or not done.stdout:
        raise GitError("merge-tree", text_of(done.stderr))
    tree, *paths = filter(None, os.fsdecode(done.stdout).split("\0"))
    return Merge(tree, (paths or ["(a folder)"]) if done.returncode else [])


def contains_change(repo: Repo, commit: str, work: str) -> bool:
    """Whether merging `work` into `commit` would change nothing, as after a squash or a rebase."""
    return merge_base(repo, commit, work) is not None and merge(repo, commit, work) == (
        repo.tree_of(commit),
        [],
    )


def make_commit(repo: Repo, tree: str, parents: Sequence[str], message: str) -> str:
    """A commit by the user, on no branch."""
    options = [option for parent in parents for option in ("-p", parent)]
    if repo.config.get("commit.gpgsign") == "true":
        options.append("-S")  # commit-tree does not read that setting
    return repo.git(
        "-c",
        "core.fsync=loose-object",
        "commit-tree",
        tree,
        *options,
        stdin=message.encode() + b"\n",
    )


def patch(
    repo: Repo, old: str | None, new: str, paths: Sequence[str] = (), context: int = 3
) -> str:
    """A textual diff that no attribute or diff driver can hide or dress up."""
    pathspecs = [f":(top,literal){path}" for path in paths]
    options = ("-p", f"-U{context}", "--text", "--no-ext-diff", "--no-textconv", "--find-renames")
    return repo.git(
        "-c",
        "core.quotePath=false",
        "diff-tree",
        *options,
        old or repo.empty_tree,
        new,
        "--",
        *pathspecs,
    )


def added_lines(
    repo: Repo, old: str | None, new: str | None, pattern: str
) -> Iterator[tuple[str, int, str]]:
    """(path, number, text) of the lines added to files whose change matches `pattern`, a POSIX extended regex.

    Every commit on the way counts, since a line that a later one removes is still in the history. With no `new`,
    the change is what is staged.
    """
    options = [
        "-p",
        "-U0",
        "--text",
        "--no-ext-diff",
        "--no-textconv",
        "--no-color",
        "--no-prefix",
        f"-G{pattern}",
    ]
    options += ["--find-renames", "--no-relative"]
    if new is None:
        commands = [("diff-index", "--cached", *options, old or repo.empty_tree)]
    else:
        commands = [("diff-tree", *options, old or repo.empty_tree, new)]
        commands.append(
            (
                "log",
                "--format=",
                "--no-show-signature",
                *options,
                new,
                *([f"^{old}"] if old else []),
            )
        )
    for command in commands:
        path, number, remaining = "", 0, 0
        for line in repo.git("-c", "core.quotePath=false", *command, "--").split("\n"):
            if remaining and line.startswith("+"):
                yield path, number, line[1:]
                number, remaining = number + 1, remaining - 1
            elif hunk := re.match(r"@@ \S+ \+(\d+)(?:,(\d+))? @@", line):
                number, remaining = int(hunk[1]), int(hunk[2] or 1)
            elif line.startswith("+++ "):
                path = line[4:].rstrip("\t")


def patch_ids(repo: Repo, pairs: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Commit -> an id of its change from the given parent that survives a squash or a rebase. Empty ones have none."""
    request = "".join(f"{commit} {parent}\n" for commit, parent in pairs).encode()
    patches = repo.git(
        "diff-tree", "-p", "-U0", "--full-index", "--no-renames", "--stdin", stdin=request
    )
    listing = repo.git("patch-id", "--verbatim", stdin=os.fsencode(patches) + b"\n")
    return {
        commit: patch_id for patch_id, commit in (line.split() for line in listing.splitlines())
    }


def with_parents(repo: Repo, oids: Sequence[str]) -> list[tuple[str, str]]:
    """Each commit that has exactly one parent, with it."""
    return [
        (oid, parents[0]) for oid in oids if len(parents := repo.objects.commit(oid).parents) == 1
    ]
