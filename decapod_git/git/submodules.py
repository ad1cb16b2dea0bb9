"""A checkout's submodules, which of them git would check out, and where their commits are."""

import hashlib
import os
import re
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from decapod_git import files
from decapod_git.errors import Fault
from decapod_git.git import history, transport
from decapod_git.git.process import Worktree
from decapod_git.git.repo import Repo

_SETTING = re.compile(r"submodule\.(?P<name>.+)\.(?P<key>path|url|update)\n(?P<value>.+)")
_EVERYTHING = ("+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")


class Submodule(NamedTuple):
    """`url` is None if git passes over it: it is inactive, has `update = none`, or has no URL."""

    name: str
    folder: str
    commit: str
    url: str | None
    is_declared: bool = True


def _declared(checkout: Worktree) -> dict[str, dict[str, str]]:
    """Folder -> its settings in .gitmodules, with its `name`."""
    listing = checkout.git_or_none("config", "--file=.gitmodules", "--list", "-z") or ""
    by_name: dict[str, dict[str, str]] = {}
    for setting in listing.split("\0"):
        found = _SETTING.fullmatch(setting)
        # Git ignores a name that leads out of its folder of modules.
        if found and ".." not in Path(found["name"]).parts and not found["name"].startswith("/"):
            name, key, value = found.groups()
            by_name.setdefault(name, {"name": name})[key] = value
    return {settings["path"]: settings for settings in by_name.values() if "path" in settings}


def _is_active(repo: Repo, checkout: Worktree, name: str, folder: str) -> bool:
    """One that was never initialised counts, as it does for `git submodule update --init`."""
    if f"submodule.{name}.active" in repo.config:
        return repo.config_is_true(f"submodule.{name}.active")
    if "submodule.active" not in repo.config:
        return True
    pathspecs = repo.git_fields("config", "-z", "--get-all", "submodule.active")
    return folder in checkout.git_fields("ls-files", "-z", "--", *pathspecs)


def resolved(url: str, base: str) -> str:
    """A URL that begins with ./ or ../ is taken from `base`, the URL of the repository above."""
    if not url.startswith(("./", "../")):
        return url
    base = base.rstrip("/") + "/"
    while url.startswith(("./", "../")):
        step, _, url = url.partition("/")
        if step == "..":
            base = re.sub(r"[^/:]+/$", "", base)
    return base + url


def _own_url(repo: Repo) -> str:
    remote = repo.default_remote
    if remote is None:
        return str(repo.base)
    if relative := repo.relative_url(remote):
        return os.path.normpath(repo.base / relative)
    return repo.config[f"remote.{remote}.url"]


def _url(repo: Repo, checkout: Worktree, declared: dict[str, str]) -> str | None:
    name = declared["name"]
    if repo.config.get(f"submodule.{name}.update", declared.get("update")) == "none":
        return None
    url = repo.config.get(f"submodule.{name}.url", declared.get("url"))
    if url is None or not _is_active(repo, checkout, name, declared["path"]):
        return None
    return resolved(url, _own_url(repo))


def of(repo: Repo, checkout: Worktree, *options: str) -> list[Submodule]:
    """Those in the checkout's index, given the settings of `repo`. `options` are git's own."""
    if not (checkout.path / ".gitmodules").is_file():
        return []
    declared = _declared(checkout)
    found = []
    for entry in checkout.git_fields(*options, "ls-files", "--stage", "-z"):
        header, _, folder = entry.partition("\t")
        _mode, commit, stage = header.split(" ")
        if not history.is_submodule(entry) or stage != "0":
            continue
        if settings := declared.get(folder):
            found.append(
                Submodule(settings["name"], folder, commit, _url(repo, checkout, settings))
            )
        else:
            found.append(Submodule(folder, folder, commit, None, is_declared=False))
    return found


def has_commit(store: Path, commit: str) -> bool:
    # Without a work tree, git would try to enter the one in core.worktree, which may be gone.
    command = ("--git-dir=.", "--work-tree=.", "cat-file", "-e", f"{commit}^{{commit}}")
    return Worktree(store).git_or_none(*command) is not None


class Stores(NamedTuple):
    """The git folders that a clone has for one repository: each worktree clones a submodule anew.

    `top` is where the repository's files may be, and `fetched` is a folder of ours.
    `failed` has the fault of each URL and commit that was tried in vain, so that it is tried once.
    """

    git_dirs: list[Path]
    top: Path
    fetched: Path
    failed: dict[tuple[str, str], Fault]

    @classmethod
    def of_clone(cls, repo: Repo) -> "Stores":
        git_dirs = [repo.git_dir, repo.common_dir, *repo.common_dir.glob("worktrees/*")]
        return cls(list(dict.fromkeys(git_dirs)), repo.path, repo.private_dir / "submodules", {})

    def _ours(self, url: str) -> Path:
        return self.fetched / hashlib.sha256(os.fsencode(url)).hexdigest()[:16]

    def inside(self, module: Submodule) -> "Stores":
        top = self.top / module.folder
        git_dirs = [git_dir / "modules" / module.name for git_dir in self.git_dirs]
        git_dirs.append(top / ".git")
        if module.url:
            git_dirs.append(self._ours(module.url))
        existing = [one for one in git_dirs if (one / "objects").is_dir()]
        return self._replace(git_dirs=existing, top=top)

    def having(self, commit: str) -> list[Path]:
        return [git_dir for git_dir in self.git_dirs if has_commit(git_dir, commit)]

    def open(self, repo: Repo, module: Submodule, trunk: str | None) -> Repo | None:
        """A repository with the submodule's commit, fetched if need be. None if there is none."""
        for git_dir in self.inside(module).having(module.commit):
            with suppress(Fault):  # git cannot open one whose worktree was deleted
                return Repo(git_dir)
        if module.url is None:
            self._require_unmoved(repo, module, trunk, None)
            return None
        wanted = (module.url, module.commit)
        if wanted not in self.failed:
            try:
                return Repo(self._fetch(repo, *wanted))
            except Fault as fault:
                self.failed[wanted] = fault
        self._require_unmoved(repo, module, trunk, self.failed[wanted])
        return None

    def _require_unmoved(
        self, repo: Repo, module: Submodule, trunk: str | None, fault: Fault | None
    ) -> None:
        """Naming a commit that nobody has must not be a way to be tested without a submodule.

        `fault` is why it was not fetched, or None if git passes over the submodule.
        """
        was_ever_here = bool(self.inside(module._replace(url=None)).git_dirs)
        may_exist = fault is None or isinstance(fault, transport.Unreachable)
        if trunk is None or (may_exist and not was_ever_here):
            return
        old = repo.git_or_none("rev-parse", "--quiet", "--verify", f"{trunk}:{module.folder}")
        if old in (None, module.commit):
            return
        cause = "Git passes over that submodule, so fetch the commit into it yourself."
        if fault:
            cause = fault.message
        message = (
            f"The change moves the submodule {module.folder} to {module.commit[:12]}, which this "
            f"clone lacks. {cause}\nTry again once that commit can be fetched, "
            "or move the submodule to one that can."
        )
        raise Fault("git_failed", message)

    def _fetch(self, repo: Repo, url: str, commit: str) -> Path:
        """Fetch the commit into a repository of ours, and give that. Raises a Fault otherwise."""
        path = self._ours(url)
        with files.locked(path.with_suffix(".lock")):
            options = ("--quiet", "--bare", "--template=", f"--object-format={repo.object_format}")
            Worktree(self.fetched).git("init", *options, str(path))
            with closing(Repo(path)) as store:
                store.set_config("remote.origin.url", url)
                # The URL is a branch's word. This is how git marks a submodule's.
                store.env["GIT_PROTOCOL_FROM_USER"] = "0"
                transport.fetch(store, "origin", _EVERYTHING, prune=False)
                if not has_commit(path, commit):
                    with suppress(Fault):
                        transport.fetch(
                            store, "origin", [f"{commit}:refs/kept/{commit}"], prune=False
                        )
        if not has_commit(path, commit):
            raise Fault("git_failed", f"Its remote does not have the commit {commit[:12]}.")
        return path
