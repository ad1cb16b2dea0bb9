"""Finding the repository, and reading its folders, config, refs and objects."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Protocol

from decapod_git import clock, files
from decapod_git.errors import BadInput, Fault
from decapod_git.git import primary_checkout
from decapod_git.git.process import Worktree, text_of
from decapod_git.git.reader import ObjectReader

OLDEST_GIT = (2, 39)
LISTING_CONFIG = ("config", "--list", "-z")
_LOCATE = (
    "rev-parse",
    "--path-format=absolute",
    "--git-dir",
    "--git-common-dir",
    "--git-path",
    "objects",
    "--show-object-format",
    "--is-inside-work-tree",
    "--show-cdup",
)
TRUNK_REMOTE_KEY = "decapod.trunkRemote"
_HOSTED_URL = r"(?!file:)[^/]+:"
_ABSOLUTE_URL = r"[/~]|[^/]+:"


def home_key(remote: str) -> str:
    return f"remote.{remote}.decapodhome"


def listing_refs(*prefixes: str) -> tuple[str, ...]:
    return ("for-each-ref", "--format=%(refname) %(objectname)", *prefixes)


def _existing_folder(start: Path | None) -> Path:
    try:
        return (start or Path.cwd()).resolve(strict=True)
    except OSError:
        name = start or "that you are in"
        raise BadInput("not_a_repository", f"The folder {name} does not exist.") from None


def _as_listed(key: str) -> str:
    """A config key as git lists it: in lower case, but for its subsection."""
    section, *subsection, name = key.split(".")
    return ".".join([section.lower(), *subsection, name.lower()])


class Keepable(Protocol):
    def close(self) -> None: ...


class Repo(Worktree):
    """The repository around a folder.

    `path` is the top of its worktree, or the git folder if it has none.
    """

    def __init__(self, start: Path | None = None, ahead: Sequence[tuple[str, ...]] = ()) -> None:
        folder = _existing_folder(start)
        super().__init__(folder, inherit=start is None)
        self.ask_ahead(LISTING_CONFIG, *ahead)
        git_dir, common_dir, objects_dir, object_format, inside, *way_up = self._locate()
        self.git_dir = Path(git_dir)
        self.common_dir = Path(common_dir)
        self.objects_dir = Path(objects_dir)
        self.object_format = object_format
        self.has_worktree = inside == "true"
        if self.has_worktree:
            self.path = (folder / way_up[0]).resolve()
        else:
            self.path = self.git_dir
        # From here on git runs at the top, where a relative path would mean something else.
        for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
            if name in self.env:
                self.env[name] = str(folder / self.env[name])
        self.objects = ObjectReader(self)

    def _locate(self) -> list[str]:
        found = self.attempt(*_LOCATE)
        if not found.returncode:
            return os.fsdecode(found.stdout).split("\n")
        self.drop_answers()
        reason = text_of(found.stderr).removeprefix("fatal: ")
        if "not a git repository" in reason:
            message = f"{self.path} is not a git repository, nor inside one."
            raise BadInput("not_a_repository", message)
        raise Fault("git_failed", f"git cannot open the repository at {self.path}: {reason}")

    @cached_property
    def private_dir(self) -> Path:
        """Local files of ours, shared by all worktrees."""
        return self.common_dir / "decapod"

    @property
    def is_linked(self) -> bool:
        return self.git_dir != self.common_dir

    @property
    def zero(self) -> str:
        """The id that stands for no object."""
        digits = 64 if self.object_format == "sha256" else 40
        return "0" * digits

    @cached_property
    def empty_tree(self) -> str:
        return self.git("hash-object", "-t", "tree", "--stdin")

    @cached_property
    def config(self) -> dict[str, str]:
        """Key -> its last value. Read a boolean with `config_is_true`."""
        settings = {}
        for entry in self.git_fields(*LISTING_CONFIG):
            key, _, value = entry.partition("\n")
            settings[key] = value
        return settings

    def config_is_true(self, key: str, default: bool = False) -> bool:
        """A boolean as git reads it: `yes`, `on`, `1` and a key with no value are true too."""
        value = self.config.get(_as_listed(key))
        if value is None:
            return default
        if value in ("true", "false"):
            return value == "true"
        answer = self.git_or_none("config", "--type=bool", "--get", key)
        if answer is None:
            raise BadInput("bad_config", f"git config {key}: {value!r} is neither true nor false.")
        return answer == "true"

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

    @cached_property
    def version(self) -> tuple[int, ...]:
        return tuple(int(part) for part in re.findall(r"\d+", self.git("version"))[:2])

    @property
    def remotes(self) -> list[str]:
        names = []
        for key in self.config:
            if key.startswith("remote.") and key.endswith(".url"):
                names.append(key.removesuffix(".url").partition(".")[2])
        return names

    def is_promisor(self, remote: str) -> bool:
        """Whether this is a partial clone of that remote."""
        if f"remote.{remote}.partialclonefilter" in self.config:
            return True
        return self.config_is_true(f"remote.{remote}.promisor")

    @property
    def is_partial_clone(self) -> bool:
        return "extensions.partialclone" in self.config or any(map(self.is_promisor, self.remotes))

    def hosted_url(self, remote: str | None) -> str | None:
        """The remote's URL, unless that is a folder on this machine."""
        url = self.config.get(f"remote.{remote}.url", "")
        if re.match(_HOSTED_URL, url):
            return url
        return None

    def relative_url(self, remote: str) -> str | None:
        """The remote's URL, if that is a path from the main worktree."""
        url = self.config.get(f"remote.{remote}.url", "")
        if url and self.main_worktree and not re.match(_ABSOLUTE_URL, url):
            return url
        return None

    @property
    def home(self) -> str | None:
        """The remote that the ledger is shared with.

        The mark is in the remote's own section of the config, so it follows a rename.
        """
        for name in self.remotes:
            if self.config_is_true(home_key(name)):
                return name
        return None

    @property
    def default_remote(self) -> str | None:
        """Where work branches are pushed, and the ledger is or would be shared."""
        remotes = self.remotes
        candidates = [self.home, "origin", *remotes]
        if upstream := self.named_trunk_remote:
            others = [name for name in remotes if name != upstream]
            candidates = [self.home, self.config.get("remote.pushdefault"), "origin", *others]
        for name in (*candidates, upstream):
            if name in remotes:
                return name
        return None

    @property
    def named_trunk_remote(self) -> str | None:
        return self.config.get(_as_listed(TRUNK_REMOTE_KEY))

    @property
    def trunk_remote(self) -> str | None:
        """Where the trunk is fetched from and landed on."""
        named = self.named_trunk_remote
        if named and named in self.remotes:
            return named
        return self.default_remote

    @property
    def is_fork(self) -> bool:
        return self.trunk_remote != self.default_remote

    @cached_property
    def main_worktree(self) -> Path | None:
        """The top of the main worktree; None for a bare repository."""
        if self.has_worktree and not self.is_linked:
            return self.path
        return primary_checkout.main_worktree(self)

    @cached_property
    def trunk_worktree(self) -> Path | None:
        """The linked worktree that does for a main one, as `main/` beside a bare repository."""
        if self.main_worktree:
            return None
        return primary_checkout.of_default_branch(self)

    @cached_property
    def primary(self) -> Path | None:
        """The checkout that has the person's own files, such as `.env`."""
        return self.main_worktree or self.trunk_worktree or primary_checkout.oldest(self)

    @property
    def base(self) -> Path:
        """A folder of the repository that outlasts every workspace."""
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

    def keep(self, name: str, thing: Keepable) -> None:
        """Leave something open for the next call. Only a served repository has a next call."""
        thing.close()

    def take_kept(self, name: str) -> Keepable | None:
        return None

    def close(self) -> None:
        self.drop_answers()
        self.objects.close()


def bare_at(path: Path) -> Repo:
    """The bare repository there, made if there is none."""
    if not path.exists():
        with files.locked(path.with_suffix(".lock")):
            if not path.exists():
                draft = f"{path}.new"
                Worktree(path.parent).git("init", "--quiet", "--bare", "--template=", draft)
                os.rename(draft, path)
    return Repo(path)
