"""The folders that a task writes to, which Codex's `workspace-write` sandbox has to be told of."""

import re
from contextlib import suppress
from pathlib import Path

from decapod_git.errors import BadInput
from decapod_git.git.repo import Repo
from decapod_git.subsystems.agents.entries import PROGRAM, Items, Settings, value_at
from decapod_git.subsystems.proof import checkout
from decapod_git.subsystems.workspace import roots
from decapod_git.text import printable


class Roots(Items):
    """A shared file has each clone's folders. They all go with the hooks and the server."""

    def remove(self, settings: Settings, original: Settings | None) -> None:
        listed = value_at(settings, self.keys)
        if isinstance(listed, list):
            ours = [*self.values, *_of_any_clone([str(folder) for folder in listed])]
            Items(self.file, self.keys, ours).remove(settings, original)


def _of_any_clone(listed: list[str]) -> list[str]:
    """A clone is known by its folder in our cache, which follows its checkout and its `.git`."""
    found = []
    for place, folder in enumerate(listed):
        if not re.search(rf"/{PROGRAM}/[0-9a-f]{{16}}$", folder):
            continue
        found.append(folder)
        if place and listed[place - 1].endswith(".git"):
            git_dir = listed[place - 1]
            found += [git_dir, git_dir.removesuffix("/.git")]
    return found


def _root_outside(repo: Repo) -> roots.Root | None:
    """The workspaces' root, unless the checkout holds it."""
    try:
        root = roots.of_repo(repo)
    except BadInput:  # `start` and `doctor` report that
        return None
    if repo.primary and root.path.is_relative_to(repo.primary):
        return None
    return root


def _folders(repo: Repo) -> dict[Path, str]:
    """Each with what it is. They are the same from every worktree of the clone."""
    folders = {}
    if repo.primary:
        folders[repo.primary] = "the checkout, wherever in the clone Codex is started"
    folders[repo.common_dir] = "commits and the ledger, but also git's hooks and config"
    folders[checkout.folder_of(repo)] = "where the gates run"
    if root := _root_outside(repo):
        folders[root.path] = "the workspaces"
    return folders


def _spelling(folder: Path) -> str:
    """With no link, which Codex may refuse, and without the user's name.

    A relative `../.git` would suit every clone. But in a linked worktree it names a file, and the
    sandbox then runs no command at all, whereas it skips a folder that does not exist.
    """
    folder = folder.resolve()
    home = Path.home().resolve()
    if folder.is_relative_to(home):
        return str("~" / folder.relative_to(home))
    return str(folder)


def writable_roots(repo: Repo) -> list[str]:
    return [_spelling(folder) for folder in _folders(repo)]


def described(repo: Repo) -> list[str]:
    return [f"  {printable(_spelling(path))}: {what}" for path, what in _folders(repo).items()]


def make_folders(repo: Repo) -> None:
    """Inside the sandbox it is too late, since their parents are read-only."""
    with suppress(OSError):  # the command that needs the folder says what is wrong
        checkout.folder_of(repo).mkdir(parents=True, exist_ok=True)
    root = _root_outside(repo)
    if root and not root.path.exists():
        with suppress(OSError):
            roots.make(repo, root)
