"""A checkout of one commit, in a throwaway repository that borrows only the real one's objects."""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from decapod_git.git import filters, history, scratch_config, scratch_refs, submodules
from decapod_git.git.process import Worktree, nul_terminated
from decapod_git.git.repo import Repo
from decapod_git.git.scratch_refs import TrunkAt
from decapod_git.git.submodules import Stores
from decapod_git.globs import escape, matches_any, may_match_under, rough_pathspecs, select


class Scratch(Worktree):
    """Files at `path`. The git folder lies outside, so that a container can get the files alone."""

    def __init__(
        self, source: Repo, path: Path, git_dir: Path, stores: Stores | None = None
    ) -> None:
        super().__init__(path)
        self.source = source
        self.git_dir = git_dir
        self._options = [f"--git-dir={git_dir}", f"--work-tree={path}"]
        self._options += scratch_config.options(source)
        self._stores = stores or Stores.of_clone(source)
        self._filtered: dict[str, str] = {}
        self.absent_submodules: list[str] = []
        self._submodules: list[Scratch] = []
        self._tree = ""

    def _here(self, *args: str, stdin: bytes = b"") -> str:
        return self.git(*self._options, *args, stdin=stdin)

    def _fields_here(self, *args: str) -> list[str]:
        return self.git_fields(*self._options, *args)

    def check_out(
        self, commit: str, overlay: Sequence[history.FileChange] = (), trunk: TrunkAt | None = None
    ) -> str:
        """Make the tracked files those of `commit` with `overlay` laid over them. Gives that tree.

        Files that already match keep their times, so that build caches stay warm.
        """
        self._fetch_missing(commit, overlay, trunk)
        self._new_git_dir(commit, trunk)
        self._here("read-tree", commit)
        self._tree = self.source.tree_of(commit)
        if overlay:
            entries = history.as_index_info(overlay, self.source.zero)
            self._here("update-index", "--add", "--replace", "-z", "--index-info", stdin=entries)
            self._amend_head()
        self._filtered = self._filtered_files()
        self._remove_pointers()
        self.attempt(*self._options, "update-index", "-q", "--refresh")
        self._here("checkout-index", "--all", "--force", "--index")
        self._check_out_submodules(trunk)
        return self._tree

    def write(self, contents: Mapping[str, bytes]) -> None:
        """Put other content in these files, and in HEAD."""
        if not contents:
            return
        for name, content in contents.items():
            (self.path / name).write_bytes(content)
        names = nul_terminated(contents)
        self._here("update-index", "--add", "-z", "--stdin", stdin=names)
        self._amend_head()

    def _amend_head(self) -> None:
        """Make HEAD hold what is tested, for tools that ask git what has changed."""
        self._tree = self._here("write-tree")
        original = os.fsencode(self._here("cat-file", "commit", "HEAD") + "\n")
        _tree_line, _, rest = original.partition(b"\n")
        amended = f"tree {self._tree}\n".encode() + rest
        store = ("hash-object", "-t", "commit", "-w", "--literally", "--stdin")
        commit = self._here(*store, stdin=amended)
        head = self.git_dir / "HEAD"
        shallow = self.git_dir / "shallow"
        if shallow.exists() and head.read_text() in shallow.read_text():
            with shallow.open("a") as file:
                file.write(commit + "\n")
        head.write_text(commit + "\n")

    def _fetch_missing(
        self, commit: str, overlay: Sequence[history.FileChange], trunk: TrunkAt | None
    ) -> None:
        """Only a partial clone itself can fetch what it lacks. A diff does so in one request."""
        source = self.source
        if not source.is_partial_clone:
            return
        source.git("diff", "--shortstat", source.empty_tree, commit, "--")
        if trunk:
            source.git("diff", "--shortstat", trunk.commit, commit, "--")
        for file in overlay:
            if file.blob and not history.is_submodule(file.new):
                source.objects.info(file.blob)

    def _new_git_dir(self, commit: str, trunk: TrunkAt | None) -> None:
        """Start afresh: a gate may have left settings, hooks or index flags in the last one."""
        source = self.source
        remove(self.git_dir)
        remove(self.path / ".git")
        self.path.mkdir(parents=True, exist_ok=True)
        self.git_dir.parent.mkdir(parents=True, exist_ok=True)
        options = ("--quiet", "--template=", f"--object-format={source.object_format}")
        self.git(
            "init",
            *options,
            f"--separate-git-dir={self.git_dir}",
            env={"GIT_DEFAULT_REF_FORMAT": "files"},
        )
        alternates = self.git_dir / "objects/info/alternates"
        alternates.write_bytes(os.fsencode(source.objects_dir) + b"\n")
        (self.git_dir / "HEAD").write_text(commit + "\n")
        scratch_refs.write(source, self.git_dir, trunk)
        scratch_config.write(source, self.git_dir)
        if (source.common_dir / "shallow").exists():
            shutil.copy(source.common_dir / "shallow", self.git_dir)

    def _filtered_files(self) -> dict[str, str]:
        working = filters.configured(self.source)
        if not working:
            return {}
        filtered = filters.of_tracked_files(self, *self._options)
        return {name: used for name, used in filtered.items() if used in working}

    def _remove_inside(self, name: str) -> None:
        path = self.path / name
        if path.parent.resolve().is_relative_to(self.path.resolve()):
            remove(path)

    def _remove_pointers(self) -> None:
        """To git, a pointer that an earlier run left is up to date: it fetches no content."""
        for name, used in self._filtered.items():
            if used == filters.LFS and filters.could_be_pointer(self.path / name):
                self._remove_inside(name)

    def remove_decrypted(self) -> None:
        """What a filter made readable is not left in a cache, where no locking would reach it."""
        for name, used in self._filtered.items():
            if used != filters.LFS:
                self._remove_inside(name)
        for inner in self._submodules:
            inner.remove_decrypted()

    def _check_out_submodules(self, trunk: TrunkAt | None) -> None:
        self._submodules = []
        self.absent_submodules = []
        for module in submodules.of(self.source, self, *self._options):
            store = self._stores.open(self.source, module, trunk.commit if trunk else None)
            if store is None:
                self._remove_inside(module.folder)  # an earlier run may have had its files
                (self.path / module.folder).mkdir(exist_ok=True)
                self.absent_submodules.append(module.folder)
                continue
            with closing(store):
                git_dir = self.git_dir / "modules" / str(len(self._submodules))
                inner = Scratch(
                    store, self.path / module.folder, git_dir, self._stores.inside(module)
                )
                self._submodules.append(inner)
                inner.check_out(module.commit)
            self.absent_submodules += [f"{module.folder}/{one}" for one in inner.absent_submodules]

    def untracked(self) -> list[str]:
        """All that git does not track, ignored or not. A folder of nothing else is listed once."""
        names = self._fields_here("ls-files", "--others", "--directory", "-z")
        return [name.rstrip("/") for name in names]

    def tracked_under(self, paths: Sequence[str], globs: Sequence[str]) -> list[str]:
        """The tracked files that are at or under one of `paths`, or that a glob matches."""
        if not paths and not globs:
            return []
        pathspecs = rough_pathspecs([*paths, *globs])
        candidates = self._fields_here("ls-files", "-z", "--", *pathspecs)
        return select([*map(escape, paths), *globs], candidates)

    def clean(self, keep_paths: Sequence[str], keep_globs: Sequence[str]) -> None:
        """Remove all that git does not track, but for `keep_paths` and what a glob matches."""
        keep = [*map(escape, keep_paths), *keep_globs]
        for name in self.untracked():
            self._remove_unless_kept(name, keep)
        for inner in self._submodules:
            inner.clean([], [])

    def _remove_unless_kept(self, name: str, keep: Sequence[str]) -> None:
        path = self.path / name
        if path.is_symlink() or not path.is_dir():
            if not matches_any(keep, name):
                path.unlink(missing_ok=True)
            return
        if matches_any(keep, name + "/"):
            return
        if any(may_match_under(glob, name) for glob in keep):
            for child in os.listdir(path):
                self._remove_unless_kept(f"{name}/{child}", keep)
            if os.listdir(path):
                return
        shutil.rmtree(path)

    def modified(self) -> list[str]:
        """Tracked files that no longer match."""
        # The index is read anew, since the gate could have written to it.
        (self.git_dir / "index").unlink(missing_ok=True)
        self._here("read-tree", self._tree)
        self.attempt(*self._options, "update-index", "-q", "--refresh")
        fields = self._fields_here("diff-files", "--ignore-submodules", "-z")
        names = []
        for header, name in zip(fields[::2], fields[1::2], strict=True):
            if self._differs(header, name):
                names.append(name)
        for inner in self._submodules:
            names += [f"{inner.path.name}/{name}" for name in inner.modified()]
        return names

    def _differs(self, header: str, name: str) -> bool:
        """Whether it really changed. Git also lists a file whose line ends were not normalised."""
        old_mode, new_mode, blob = header.removeprefix(":").split(" ")[:3]
        if old_mode != new_mode:
            return True
        return self.git_or_none(*self._options, "hash-object", "--no-filters", "--", name) != blob


def remove(path: Path) -> None:
    """Delete a file, link or folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
