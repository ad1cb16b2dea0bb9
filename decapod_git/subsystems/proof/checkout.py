"""The checkouts that gates run in. They lie outside the repository, are reused, and serve one process at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from decapod_git import files
from decapod_git.git import scratch, worktrees
from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import digest
from decapod_git.subsystems.policy.model import WorkspacePolicy
from decapod_git.subsystems.proof import container, preparation, process
from decapod_git.subsystems.session import Session

_GATE_SITE = str(Path(__file__).parents[2] / "gate_site")


class _Memo(msgspec.Struct):
    """`products` are what `setup` left. `tracked` are files of the last commit that cleaning would spare."""

    prepared_for: str = ""
    products: list[str] = []
    tracked: list[str] = []


def folder_of(repo: Repo) -> Path:
    return files.user_folder("XDG_CACHE_HOME", "~/.cache") / digest(ascii(repo.common_dir))[:16]


@contextmanager
def borrowed(session: Session, image_name: str | None, *, fresh: bool) -> Iterator["Checkout"]:
    """Each image has its own checkouts, so that what ran in a container never later runs on the host."""
    image = container.find(session, image_name) if image_name else None
    pool = folder_of(session.repo) / (digest(image.id)[:12] if image else "host")
    with files.free_slot(pool) as (number, lock):
        if fresh:
            scratch.remove(pool / str(number))
        yield Checkout(session, pool / str(number), image, lock)


class Checkout:
    def __init__(
        self, session: Session, slot: Path, image: container.Image | None, lock: int
    ) -> None:
        self._session = session
        self._memo = slot / "memo.json"
        self.files = scratch.Scratch(session.repo, slot / "work", slot / "git")
        self.image = image
        self.lock = lock

    def command(
        self, script: str, env: Mapping[str, str], *, network: bool = False
    ) -> process.Command:
        if self.image is None:
            others = "\n".join(str(one.path) for one in worktrees.listing(self._session.repo))
            site = {
                "PYTHONPATH": _GATE_SITE,
                "DECAPOD_CHECKOUT": str(self.files.path),
                "DECAPOD_WORKTREES": others,
            }
            return process.on_host(self._session.repo, script, {**site, **env})
        scratch.remove(
            self.files.path / ".git"
        )  # it names a folder that the container does not have
        return self.image.command(
            ["/bin/sh", "-c", script], {container.WORK: self.files.path}, env, network=network
        )

    def prepare(self, commit: str, overlay: Sequence[FileChange], policy: WorkspacePolicy) -> str:
        """Leave only the tree's files and what `setup`, `copy` and `keep` put there. Gives that tree."""
        repo, checkout = self._session.repo, self.files
        memo = _Memo()
        with suppress(OSError, msgspec.DecodeError):
            memo = msgspec.json.decode(self._memo.read_bytes(), type=_Memo)
        self._memo.unlink(missing_ok=True)  # whatever is interrupted from here on is done again
        for name in memo.tracked:
            if (checkout.path / name).parent.resolve().is_relative_to(checkout.path.resolve()):
                scratch.remove(checkout.path / name)
        key = preparation.setup_key(repo, commit, policy)
        products = memo.products if memo.prepared_for == key else []
        if policy.setup and memo.prepared_for != key:
            checkout.check_out(commit)
            checkout.clean([], policy.keep)
            copied = preparation.copy_files(repo, policy, checkout.path)
            command = self.command(policy.setup, {}, network=True)
            preparation.set_up(self._session, policy.setup, command, checkout.path, [self.lock])
            # Python trusts a cached module whose source has the same size and second, which two commits can.
            products = [
                name
                for name in checkout.untracked()
                if name not in copied and not name.endswith("__pycache__")
            ]
        tree = checkout.check_out(commit, overlay)
        checkout.clean(products, policy.keep)
        for removed in (file.path for file in overlay if file.new is None):
            if (checkout.path / removed).is_file():
                (checkout.path / removed).unlink()
        preparation.copy_files(repo, policy, checkout.path)
        memo = _Memo(key, products, checkout.tracked_under(products, policy.keep))
        files.replace_file(self._memo, msgspec.json.encode(memo))
        return tree
