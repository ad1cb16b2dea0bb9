"""The folders that a task writes to, which Codex's `workspace-write` sandbox has to be told of."""

from contextlib import suppress
from pathlib import Path

from decapod_git.errors import BadInput
from decapod_git.git.repo import Repo
from decapod_git.subsystems.proof import checkout
from decapod_git.subsystems.workspace import roots
from decapod_git.text import printable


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
