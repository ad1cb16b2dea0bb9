"""Finding the repository, and what every layer asks of it: its folders, config, refs and objects."""

import os
import re
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from decapod_git import clock, files
from decapod_git.errors import BadInput, Fault
from decapod_git.git.process import Worktree, text_of
from decapod_git.git.reader import ObjectReader

OLDEST_GIT = (2, 39)
_CONFIG = ("config", "--list", "-z")


def home_key(remote: str) -> str:
    return f"remote.{remote}.decapodhome"


def listing_refs(*prefixes: str) -> tuple[str, ...]:
    return ("for-each-ref", "--format=%(refname) %(objectname)", *prefixes)


class Repo(Worktree):
    """The repository around a folder. `path` is the top of its worktree, or the git folder if it has none."""

    def __init__(self, start: Path | None = None, ahead: Sequence[tuple[str, ...]] = ()) -> None:
        try:
            folder = (start or Path.cwd()).resolve(strict=True)
        except OSError:
            raise BadInput(
                "not_a_repository", f"The folder {start or 'that you are in'} does not exist."
            ) from None
        super().__init__(folder, inherit=start is None)
        self.ask_ahead(_CONFIG, *ahead)
        found = self.attempt(
            *(
                "rev-parse",
                "--path-format=absolute",
                "--git-dir",
                "--git-common-dir",
                "--git-path",
                "objects",
            ),
            *("--show-object-format", "--is-inside-work-tree", "--show-cdup"),
        )
        if found.returncode:
            self.drop_answers()
            reason = text_of(found.stderr).removeprefix("fatal: ")
            if "not a git repository" in reason:
                raise BadInput(
                    "not_a_repository", f"{folder} is not a git repository, nor inside one."
                )
            raise Fault("git_failed", f"git cannot open the repository at {folder}: {reason}")
        git_dir, common_dir, objects_dir, self.object_format, inside, *up = os.fsdecode(
            found.stdout
        ).split("\n")
        self.git_dir, self.common_dir, self.objects_dir = (
            Path(git_dir),
            Path(common_dir),
            Path(objects_dir),
        )
        self.has_worktree = inside == "true"
        self.path = (folder / up[0]).resolve() if self.has_worktree else self.git_dir
        for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
            if name in self.env:
                self.env[name] = str(folder / self.env[name])
        self.objects, self.opened_at = ObjectReader(self), time.monotonic()

    @property
    def private_dir(self) -> Path:
        """Local files of ours, shared by all worktrees."""
        return self.common_dir / "decapod"

    @property
    def is_linked(self) -> bool:
        return self.git_dir != self.common_dir

    @property
    def zero(self) -> str:
        return "0" * (64 if self.object_format == "sha256" else 40)

    @cached_property
    def empty_tree(self) -> str:
        return self.git("hash-object", "-t", "tree", "--stdin")

    @cached_property
    def config(self) -> dict[str, str]:
        return dict(entry.partition("\n")[::2] for entry in self.git_fields(*_CONFIG))

    def config_seconds(self, key: str, default: str) -> int:
        try:
            return clock.seconds(self.config.get(key.lower(), default))
        except ValueError as error:
            raise BadInput("bad_config", f"git config {key}: {error}.") from None

    def local_config(self, key: str) -> str | None:
        return self.git_or_none("config", "--local", "--get", key)

    def set_config(self, key: str, value: str | None) -> None:
        if value is None:
            self.attempt("config", "--local", "--unset-all", key, detached=True)
        else:
            self.git("config", "--local", "--", key, value, detached=True)
        self.reread_config()

    def reread_config(self) -> None:
        self.drop_answers()
        vars(self).pop("config", None)

    def reuse(self, ahead: Sequence[tuple[str, ...]]) -> None:
        """Begin again, knowing only where the repository is."""
        self.reread_config()
        self.ask_ahead(_CONFIG, *ahead)

    @cached_property
    def version(self) -> tuple[int, ...]:
        return tuple(int(part) for part in re.findall(r"\d+", self.git("version"))[:2])

    @property
    def remotes(self) -> list[str]:
        return [
            key[7:-4] for key in self.config if key.startswith("remote.") and key.endswith(".url")
        ]

    def relative_url(self, remote: str) -> str | None:
        url = self.config.get(f"remote.{remote}.url", "")
        return url if url and self.primary and not re.match(r"[/~]|[^/]+:", url) else None

    @property
    def home(self) -> str | None:
        """The remote that the ledger is shared with. The mark is in its own section, so it follows a rename."""
        return next(
            (name for name in self.remotes if self.config.get(home_key(name)) == "true"), None
        )

    @property
    def default_remote(self) -> str | None:
        remotes = self.remotes
        preferred = (self.home, "origin", *remotes)
        return next((name for name in preferred if name in remotes), None)

    @cached_property
    def primary(self) -> Path | None:
        """The top of the main worktree; None for a bare repository."""
        if self.has_worktree and not self.is_linked:
            return self.path
        if self.config.get("core.bare") == "true":
            return None
        # A submodule's git folder lives apart from its files, and names them in core.worktree.
        return (self.common_dir / self.config.get("core.worktree", "..")).resolve()

    @property
    def base(self) -> Path:
        """A folder of the repository that outlasts every linked worktree."""
        return self.primary or self.common_dir

    def refs(self, *prefixes: str) -> dict[str, str]:
        listing = self.git(*listing_refs(*prefixes))
        return dict(line.split(" ") for line in listing.split("\n") if line)

    def commit_of(self, rev: str) -> str | None:
        return self.git_or_none(
            "rev-parse", "--quiet", "--verify", "--end-of-options", f"{rev}^{{commit}}"
        )

    def tree_of(self, commit: str) -> str:
        return self.objects.commit(commit).tree

    def close(self) -> None:
        self.drop_answers()
        self.objects.close()


def bare_at(path: Path) -> Repo:
    """The bare repository there, made if there is none."""
    if not path.exists():
        with files.locked(path.with_suffix(".lock")):
            if not path.exists():
                Worktree(path.parent).git("init", "--quiet", "--bare", "--template=", f"{path}.new")
                os.rename(f"{path}.new", path)
    return Repo(path)
