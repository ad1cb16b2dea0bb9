"""A git folder that a container may do anything to. Only objects and branch tips come back."""

import os
import re
import shutil
from pathlib import Path

from decapod_git.git import branches, filters, history
from decapod_git.git.process import Worktree, nul_terminated
from decapod_git.git.repo import Repo
from decapod_git.git.worktrees import Listed

# Where the container finds the folder.
INSIDE = "/git"
_OBJECT_FILE = r"[0-9a-f]{2}/[0-9a-f]{38,62}|pack/pack-[0-9a-f]+\.(pack|idx)"
_OBJECT_ID = "[0-9a-f]{40}|[0-9a-f]{64}"
_PACKED_BRANCH = r"^(\w+) (refs/heads/.+)$"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head")
_REFLOG_REASON = "workspace run"


class StandIn:
    """It holds the branch's last commit and nothing older, and no remote, credential or hook."""

    def __init__(self, repo: Repo, worktree: Listed, folder: Path) -> None:
        assert worktree.branch and worktree.head
        self._repo = repo
        self._path = worktree.path
        self._folder = folder
        self._branch = worktree.branch
        self._head = worktree.head
        self.git_dir = folder / "git"
        self.pointer = folder / "pointer"
        self.pointer.write_text(f"gitdir: {INSIDE}\n")
        self._fill(self._empty_repository(self.git_dir))

    def _empty_repository(self, git_dir: Path) -> Worktree:
        object_format = f"--object-format={self._repo.object_format}"
        command = ("init", "--quiet", "--bare", "--template=", object_format, str(git_dir))
        Worktree(self._folder).git(*command, env={"GIT_DEFAULT_REF_FORMAT": "files"})
        worktree = Worktree(git_dir)
        worktree.env["GIT_DIR"] = str(git_dir)
        return worktree

    def _fill(self, copy: Worktree) -> None:
        ref = branches.HEADS + self._branch
        copy.git(*_FETCH, "--depth=1", self._repo.common_dir.as_uri(), f"{ref}:{ref}")
        copy.git("symbolic-ref", "HEAD", ref)
        copy.git("read-tree", self._head)
        for key in ("user.name", "user.email"):
            if key in self._repo.config:
                copy.git("config", "--", key, self._repo.config[key])
        copy.git("config", "--", "core.bare", "false")
        self._hold_back_filtered_files(copy)

    def _hold_back_filtered_files(self, copy: Worktree) -> None:
        """The container has no filter or key, and would commit such a file in plain text."""
        working = filters.configured(self._repo)
        if not working:
            return
        for name in working:
            copy.git("config", "--", f"filter.{name}.required", "true")
        in_worktree = f"--work-tree={self._path}"
        filtered = filters.of_tracked_files(copy, in_worktree)
        names = [name for name, used in filtered.items() if used in working]
        listed = nul_terminated(names)
        copy.git(in_worktree, "update-index", "--skip-worktree", "-z", "--stdin", stdin=listed)

    def _read(self, name: str) -> str:
        """A file of the copy; empty if it is missing or is reached through a link."""
        path = self.git_dir / name
        if path.is_file() and path.resolve() == self.git_dir.resolve() / name:
            return os.fsdecode(path.read_bytes())
        return ""

    def _tips(self) -> dict[str, str]:
        """Ref -> commit, for the copy's branches and a detached HEAD."""
        packed = re.findall(_PACKED_BRANCH, self._read("packed-refs"), re.MULTILINE)
        tips = {ref: oid for oid, ref in packed}
        for path in [self.git_dir / "HEAD", *self.git_dir.glob("refs/heads/**/*")]:
            name = path.relative_to(self.git_dir).as_posix()
            tips[name] = self._read(name).strip()
        return {ref: oid for ref, oid in tips.items() if re.fullmatch(_OBJECT_ID, oid)}

    def bring_back(self) -> tuple[list[str], list[str]]:
        """Move the real branch to where the copy's is.

        Gives the new commits, and the branches that keep any others.
        """
        tips = self._tips()
        new = sorted(set(tips.values()) - {self._head})
        if not new:
            return [], []
        self._fetch(new)
        tip = tips.get(branches.HEADS + self._branch, self._head)
        if not self._fast_forward(tip):
            tip = self._head
        kept = []
        for oid in new:
            if not history.is_ancestor(self._repo, oid, tip):
                name = f"kept/{oid[:12]}"
                branches.move(self._repo, name, oid, None, _REFLOG_REASON)
                kept.append(name)
        newest_first = history.commits(self._repo, tip, [self._head])
        return newest_first[::-1], kept

    def _fetch(self, commits: list[str]) -> None:
        """Bring these into the real repository, by way of a clean one.

        Git never runs in the copy again: its config or its alternates could make git do anything.
        """
        repo = self._repo
        clean = self._empty_repository(self._folder / "clean")
        self._move_objects_to(clean.path / "objects")
        (clean.path / "objects/info/alternates").write_bytes(os.fsencode(repo.objects_dir) + b"\n")
        if (repo.common_dir / "shallow").exists():
            shutil.copy(repo.common_dir / "shallow", clean.path)
        made = {f"refs/heads/made-{oid}": oid for oid in commits}
        for ref, oid in made.items():
            clean.git("update-ref", ref, oid)
        command = ("-c", "fetch.fsckObjects=true", *_FETCH, "--no-recurse-submodules")
        repo.git(*command, clean.path.as_uri(), *made)

    def _move_objects_to(self, target: Path) -> None:
        source = self.git_dir.resolve() / "objects"
        for path in source.glob("*/*"):
            name = path.relative_to(source).as_posix()
            if re.fullmatch(_OBJECT_FILE, name) and path.is_file() and path.resolve() == path:
                (target / name).parent.mkdir(exist_ok=True)
                shutil.move(path, target / name)

    def _fast_forward(self, tip: str) -> bool:
        """Move the real branch and its index to `tip`. False if that does not continue it."""
        repo = self._repo
        if tip == self._head or not history.is_ancestor(repo, self._head, tip):
            return False
        if not branches.move(repo, self._branch, tip, self._head, _REFLOG_REASON):
            return False
        # Only what was committed: what is staged for other files may exist nowhere else.
        committed = history.as_index_info(history.changes(repo, self._head, tip), repo.zero)
        Worktree(self._path).git("update-index", "--replace", "-z", "--index-info", stdin=committed)
        return True
