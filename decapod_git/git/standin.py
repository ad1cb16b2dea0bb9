"""A git folder that a container may do anything to. Afterwards only its objects and one ref are believed."""

import os
import re
import shutil
from pathlib import Path

from decapod_git.git import branches, history
from decapod_git.git.process import Worktree
from decapod_git.git.repo import Repo
from decapod_git.git.worktrees import Listed

# Where the container finds the folder.
INSIDE = "/git"
_OBJECT_FILE = r"[0-9a-f]{2}/[0-9a-f]{38,62}|pack/pack-[0-9a-f]+\.(pack|idx)"


class StandIn:
    """It holds the branch's last commit and nothing older, and no remote, credential or hook."""

    def __init__(self, repo: Repo, worktree: Listed, folder: Path) -> None:
        assert worktree.branch and worktree.head
        self._repo, self._path, self._folder = repo, worktree.path, folder
        self._branch, self._head = worktree.branch, worktree.head
        self.git_dir, self.pointer = folder / "git", folder / "pointer"
        self.pointer.write_text(f"gitdir: {INSIDE}\n")
        copy = self._empty(self.git_dir)
        ref = branches.HEADS + self._branch
        copy.git(
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-write-fetch-head",
            "--depth=1",
            repo.common_dir.as_uri(),
            f"{ref}:{ref}",
        )
        copy.git("symbolic-ref", "HEAD", ref)
        copy.git("read-tree", self._head)
        settings = {
            key: repo.config[key] for key in ("user.name", "user.email") if key in repo.config
        }
        for key, value in [*settings.items(), ("core.bare", "false")]:
            copy.git("config", "--", key, value)

    def _empty(self, git_dir: Path) -> Worktree:
        options = (
            "--quiet",
            "--bare",
            "--template=",
            f"--object-format={self._repo.object_format}",
        )
        Worktree(self._folder).git(
            "init", *options, str(git_dir), env={"GIT_DEFAULT_REF_FORMAT": "files"}
        )
        worktree = Worktree(git_dir)
        worktree.env["GIT_DIR"] = str(git_dir)
        return worktree

    def _read(self, name: str) -> str:
        path = self.git_dir / name
        return (
            os.fsdecode(path.read_bytes())
            if path.is_file() and path.resolve() == self.git_dir.resolve() / name
            else ""
        )

    def _tips(self) -> dict[str, str]:
        """Ref -> commit, for the copy's branches and a detached HEAD."""
        tips = {
            ref: oid
            for oid, ref in re.findall(
                r"^(\w+) (refs/heads/.+)$", self._read("packed-refs"), re.MULTILINE
            )
        }
        loose = [
            path.relative_to(self.git_dir).as_posix()
            for path in self.git_dir.glob("refs/heads/**/*")
        ]
        tips |= {name: self._read(name).strip() for name in ["HEAD", *loose]}
        return {
            ref: oid for ref, oid in tips.items() if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", oid)
        }

    def bring_back(self) -> tuple[list[str], list[str]]:
        """Move the real branch to where the copy's is. Gives the new commits, and the branches that keep any others."""
        repo, tips = self._repo, self._tips()
        if not (new := sorted(set(tips.values()) - {self._head})):
            return [], []
        # Git never runs in the copy again: its config or its alternates could make git do anything.
        clean = self._empty(self._folder / "clean")
        source = self.git_dir.resolve() / "objects"
        for path in source.glob("*/*"):
            name = path.relative_to(source).as_posix()
            if re.fullmatch(_OBJECT_FILE, name) and path.is_file() and path.resolve() == path:
                (clean.path / "objects" / name).parent.mkdir(exist_ok=True)
                shutil.move(path, clean.path / "objects" / name)
        (clean.path / "objects/info/alternates").write_bytes(os.fsencode(repo.objects_dir) + b"\n")
        if (repo.common_dir / "shallow").exists():
            shutil.copy(repo.common_dir / "shallow", clean.path)
        for oid in new:
            clean.git("update-ref", f"refs/heads/made-{oid}", oid)
        fetch = (
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
        )
        repo.git(
            "-c",
            "fetch.fsckObjects=true",
            *fetch,
            clean.path.as_uri(),
            *(f"refs/heads/made-{oid}" for oid in new),
        )
        tip = tips.get(branches.HEADS + self._branch, self._head)
        follows = tip != self._head and history.is_ancestor(repo, self._head, tip)
        if follows and branches.move(repo, self._branch, tip, self._head, "workspace run"):
            Worktree(self._path).git("read-tree", tip)
        else:
            tip = self._head
        kept = {f"kept/{oid[:12]}": oid for oid in new if not history.is_ancestor(repo, oid, tip)}
        for name, oid in kept.items():
            branches.move(repo, name, oid, None, "workspace run")
        return history.commits(repo, tip, [self._head])[::-1], list(kept)
