"""The checkouts that gates run in: outside the repository, reused, one process at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from decapod_git import files
from decapod_git.git import scratch, worktrees
from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo
from decapod_git.git.scratch_refs import TrunkAt
from decapod_git.ledger.events import digest
from decapod_git.progress import Watch
from decapod_git.subsystems.policy.model import WorkspacePolicy
from decapod_git.subsystems.proof import baseline, container, preparation, process, python_manifests
from decapod_git.subsystems.proof.change import Change

_GATE_SITE = str(Path(__file__).parents[2] / "gate_site")


class _Memo(msgspec.Struct):
    """`products` are what `setup` left. `tracked` are committed files that cleaning would spare."""

    prepared_for: str = ""
    products: list[str] = []
    tracked: list[str] = []


def folder_of(repo: Repo) -> Path:
    return files.user_folder("XDG_CACHE_HOME", "~/.cache") / digest(ascii(repo.common_dir))[:16]


@contextmanager
def borrowed(
    repo: Repo, watch: Watch, image_name: str | None, *, fresh: bool
) -> Iterator["Checkout"]:
    """Each image has its own checkouts, so that what ran in a container never runs on the host."""
    image = None
    pool = folder_of(repo) / "host"
    if image_name:
        image = container.find(repo, image_name, watch.say)
        pool = folder_of(repo) / digest(image.id)[:12]
    with files.free_slot(pool) as (number, lock):
        slot = pool / str(number)
        if fresh:
            scratch.remove(slot)
        place = Checkout(repo, watch, slot, image, lock)
        try:
            yield place
        finally:
            place.files.remove_decrypted()


class Checkout:
    def __init__(
        self, repo: Repo, watch: Watch, slot: Path, image: container.Image | None, lock: int
    ) -> None:
        self._repo = repo
        self._watch = watch
        self._slot = slot
        self._memo = slot / "memo.json"
        self.files = scratch.Scratch(repo, slot / "work", slot / "git")
        self.image = image
        self.lock = lock

    def command(
        self, script: str, env: Mapping[str, str], *, network: bool = False
    ) -> process.Command:
        if self.image is None:
            others = "\n".join(str(one.path) for one in worktrees.listing(self._repo))
            site = {
                "PYTHONPATH": _GATE_SITE,
                "DECAPOD_CHECKOUT": str(self.files.path),
                "DECAPOD_WORKTREES": others,
            }
            return process.on_host(self._repo, script, {**site, **env})
        scratch.remove(self.files.path / ".git")  # it names a folder that the container lacks
        mounts = {container.WORK: self.files.path}
        return self.image.command(["/bin/sh", "-c", script], mounts, env, network=network)

    def new_log(self, name: str) -> Path:
        """A log outside the repository. It lasts until this checkout's next log of that name."""
        self._slot.mkdir(parents=True, exist_ok=True)
        log = self._slot / f"{name}.log"
        log.unlink(missing_ok=True)
        return log

    def _take_memo(self) -> _Memo:
        """Read it and remove it, so that whatever is interrupted from here on is done again."""
        try:
            return msgspec.json.decode(self._memo.read_bytes(), type=_Memo)
        except (OSError, msgspec.DecodeError):
            return _Memo()
        finally:
            self._memo.unlink(missing_ok=True)

    def _remove(self, name: str) -> None:
        path = self.files.path / name
        if path.parent.resolve().is_relative_to(self.files.path.resolve()):
            scratch.remove(path)

    def _set_up(
        self,
        commit: str,
        overlay: Sequence[FileChange],
        trunk: TrunkAt | None,
        script: str,
        policy: WorkspacePolicy,
    ) -> list[str]:
        """Run `setup` on the commit, and give what it made."""
        self.files.check_out(commit, overlay, trunk)
        self.files.clean([], policy.keep)
        copied = preparation.copy_files(self._repo, policy, self.files.path)
        command = self.command(script, {}, network=True)
        log = self.new_log("setup")
        top = self.files.path
        preparation.set_up(self._repo, self._watch, script, command, top, [self.lock], log)
        made = [name for name in self.files.untracked() if name not in copied]
        # Python trusts a cached module whose source has the same size and second, as two may.
        return [name for name in made if not name.endswith("__pycache__")]

    def prepare(self, change: Change, overlay: Sequence[FileChange]) -> str:
        """Leave only the tree's files and what `setup`, `copy` and `keep` add. Gives that tree."""
        commit = change.commit
        policy = change.policy.workspace
        trunk = baseline.of(change)
        memo = self._take_memo()
        for name in memo.tracked:
            self._remove(name)

        key = preparation.setup_key(self._repo, commit, policy)
        for_setup = python_manifests.undoing_plugins(self._repo, overlay)
        if for_setup:
            key = digest([key, [file.new for file in for_setup]])
        products = []
        if memo.prepared_for == key:
            products = memo.products
        elif policy.setup:
            products = self._set_up(commit, for_setup, trunk, policy.setup, policy)

        tree = self.files.check_out(commit, overlay, trunk)
        self.files.clean(products, policy.keep)
        for file in overlay:
            if file.new is None and (self.files.path / file.path).is_file():
                self._remove(file.path)
        preparation.copy_files(self._repo, policy, self.files.path)
        memo = _Memo(key, products, self.files.tracked_under(products, policy.keep))
        files.replace_file(self._memo, msgspec.json.encode(memo))
        return tree
