"""Finding what removing a workspace would destroy, though its `git status` does not show it."""

import os
from collections.abc import Iterator
from pathlib import Path

from decapod_git import globs
from decapod_git.git import filters, only_copies, registrations, workfiles
from decapod_git.git.process import GitError, Worktree
from decapod_git.git.registrations import Registration
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.workspace import owners_files, regenerable
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree


def find(clone: Clone, linked: LinkedWorktree) -> list[str]:
    """A few words for each thing, such as `a stash in vendor/lib`. Loose files come last."""
    search = _Search(clone, linked)
    try:
        return [*search.everything(), *search.loose_files]
    except (GitError, OSError) as error:
        return [f"what cannot be read ({error})"]


def record_owners_files(clone: Clone, linked: LinkedWorktree) -> bool:
    """Note the untracked files that exist nowhere else. False if not all could be read."""
    search = _Search(clone, linked)
    try:
        list(search.everything())
        owners_files.record(linked.worktree.git_dir, linked.path, search.loose_files)
    except (GitError, OSError):
        return False
    return True


class _Search:
    def __init__(self, clone: Clone, linked: LinkedWorktree) -> None:
        self._repo = clone.repo
        self._linked = linked
        self._primary = clone.repo.primary
        if self._primary == linked.path:  # a file is no copy of itself
            self._primary = None
        self._output = regenerable.output_globs(clone.trunk.rules.policy)
        self._unignored: set[str] = set()
        self._build_folders: set[Path] = set()
        self._owners_files = owners_files.OwnersFiles(linked.worktree.git_dir, linked.path)
        self.loose_files: list[str] = []

    def everything(self) -> Iterator[str]:
        linked = self._linked
        git_dir = linked.worktree.git_dir
        if linked.is_deleted:
            for name in only_copies.staged_files(git_dir):
                yield f"the staged file {name}"
        else:
            self._unignored = only_copies.unignored_files(linked.path)
            yield from self._in_checkout(linked.path, is_cache=False)
        if only_copies.is_midway(git_dir):
            yield "an unfinished rebase or merge"
        for name in filters.only_copies(self._repo, git_dir):
            yield f"the only copy of the key or settings of {name}"
        yield from self._in_submodules_of(git_dir)

    def _name(self, path: Path) -> str:
        return path.relative_to(self._linked.path).as_posix()

    def _goes_too(self, path: Path) -> bool:
        tops = (self._linked.path, self._linked.worktree.git_dir)
        return any(path.resolve().is_relative_to(top) for top in tops)

    def _in_checkout(self, top: Path, *, is_cache: bool) -> Iterator[str]:
        for name in workfiles.edited_while_unwatched(Worktree(top)):
            yield self._name(top / name)
        tracked = only_copies.tracked_files(top)
        self._build_folders |= regenerable.build_folders(top, tracked)
        for name in only_copies.untracked_paths(top) + only_copies.submodule_paths(top):
            yield from self._in_untracked(top / name, is_cache=is_cache)
        # Git lists no `.git` that lies in a folder with tracked files.
        for folder in {folder for name in tracked for folder in Path(name).parents[:-1]}:
            if _is_checkout(top / folder):
                yield from self._in_inner_checkout(top / folder, is_cache=is_cache)

    def _in_untracked(self, path: Path, *, is_cache: bool) -> Iterator[str]:
        if path.is_symlink():
            return
        if not path.is_dir():
            if path.is_file() and self._is_only_copy(path, is_cache=is_cache):
                self.loose_files.append(self._name(path))
            return
        entries = sorted(os.listdir(path))
        if ".git" in entries and _is_checkout(path):
            yield from self._in_inner_checkout(path, is_cache=is_cache)
        elif ".git" in entries and registrations.link_target(path):
            yield f"{self._name(path)}, a worktree that git cannot open"
        elif only_copies.is_git_dir(entries):
            yield from self._in_repository(path, self._name(path))
        else:
            cached = regenerable.cached_entries(entries)
            for entry in entries:
                yield from self._in_untracked(path / entry, is_cache=is_cache or entry in cached)

    def _is_output(self, file: Path) -> bool:
        if globs.matches_any(self._output, self._name(file)):
            return True
        return not self._build_folders.isdisjoint(file.parents) or regenerable.is_test_report(file)

    def _is_only_copy(self, file: Path, *, is_cache: bool) -> bool:
        name = self._name(file)
        is_ignored = name not in self._unignored
        if is_ignored and (is_cache or self._is_output(file)):
            return False
        is_from_setup = regenerable.is_from_setup(self._linked.marker, file, is_ignored=is_ignored)
        if is_from_setup and name not in self._owners_files:
            return False
        return not (self._primary and regenerable.has_copy(file, self._primary / name))

    def _in_inner_checkout(self, top: Path, *, is_cache: bool) -> Iterator[str]:
        name = self._name(top)
        git_dir = registrations.link_target(top) or top / ".git"
        if not only_copies.is_git_dir(os.listdir(git_dir)):
            yield from self._in_inner_worktree(Registration(git_dir, top), name)
        elif git_dir == top / ".git":  # a submodule's is searched along with its parent's
            yield from self._in_repository(git_dir, name)
            yield from self._in_submodules_of(git_dir)
        if only_copies.is_midway(git_dir):
            yield f"an unfinished rebase or merge in {name}"
        if workfiles.uncommitted(top):
            yield f"uncommitted work in {name}"
        yield from self._in_checkout(top, is_cache=is_cache)

    def _in_inner_worktree(self, worktree: Registration, name: str) -> Iterator[str]:
        """Its branches and stashes are its repository's, and so stay where they are."""
        if worktree.is_locked:
            yield f"the locked worktree {name}"
        head = worktree.head()
        if head and not only_copies.is_on_a_ref(worktree.git_dir, head):
            yield f"commits on no branch in {name}"
        yield from self._in_submodules_of(worktree.git_dir)

    def _in_submodules_of(self, git_dir: Path) -> Iterator[str]:
        for module in only_copies.submodule_git_dirs(git_dir):
            name = module.relative_to(git_dir / "modules")
            yield from self._in_repository(module, f"the submodule {name}")
            if self._linked.is_deleted and only_copies.staged_files(module):
                yield f"staged files in the submodule {name}"

    def _in_repository(self, git_dir: Path, name: str) -> Iterator[str]:
        if only_copies.has_stash(git_dir):
            yield f"a stash in {name}"
        elif only_copies.has_unpushed_commits(git_dir):
            yield f"unpushed commits in {name}"
        for worktree in registrations.read_in(git_dir):
            if worktree.is_present and not self._goes_too(worktree.path):
                yield f"{name}, which the worktree {worktree.path} needs"


def _is_checkout(folder: Path) -> bool:
    """Whether it has a `.git` that git would accept."""
    git_dir = registrations.link_target(folder) or folder / ".git"
    if not (git_dir / "HEAD").is_file():
        return False
    return (git_dir / "commondir").is_file() or only_copies.is_git_dir(os.listdir(git_dir))
