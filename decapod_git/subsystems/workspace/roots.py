"""The root: the folder that new workspaces are made in. It may hold other people's things too."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from decapod_git import files
from decapod_git.errors import BadInput, Fault
from decapod_git.git import primary_checkout
from decapod_git.git.process import Worktree
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import digest
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.trunk import Trunk
from decapod_git.text import one_line, printable

DEFAULT = ".decapod/workspaces"
CONFIG_KEY = "decapod.workspaceRoot"
# A bare `*` is the same to git, but Gemini CLI applies it to every file inside a workspace too.
IGNORE_ALL = b"/*\n"
RELEASED_IGNORE_ALL = b"*\n"
_REMEDY = f"Choose another for this clone with `git config {CONFIG_KEY} FOLDER`."


class Root(NamedTuple):
    """`suffix` ends each workspace's name, so that clones which share a root never share a path."""

    path: Path
    suffix: str


def configured(clone: Clone) -> str | None:
    """The root as this clone's config, or else the policy, spells it."""
    return clone.repo.config.get(CONFIG_KEY.lower()) or clone.trunk.rules.policy.workspace.root


def of(clone: Clone) -> Root:
    return _spelt(clone.repo, configured(clone) or DEFAULT)


def of_repo(repo: Repo) -> Root:
    """The same, for a caller that has no `Clone`."""
    given = repo.config.get(CONFIG_KEY.lower()) or Trunk(repo).rules.policy.workspace.root
    return _spelt(repo, given or DEFAULT)


def _spelt(repo: Repo, given: str) -> Root:
    if Path(given) == Path(DEFAULT) and repo.main_worktree:
        return Root((repo.main_worktree / DEFAULT).resolve(), "")
    return Root(_path(repo, given), suffix_of(repo))


def suffix_of(repo: Repo) -> str:
    return "-" + digest(ascii(repo.common_dir))[:6]


def _path(repo: Repo, given: str) -> Path:
    expanded = os.path.expanduser(given)
    if expanded.startswith("~"):
        message = f"The workspace root `{one_line(given)}` names no user's home here. {_REMEDY}"
        raise BadInput("bad_config", message)
    is_inside = not os.path.normpath(expanded).startswith(("/", "../"))
    # Removing a bare repository's worktree would take the workspaces in it along.
    if Path(given) == Path(DEFAULT) or (is_inside and repo.primary is None):
        return _beside_git_folder(repo)
    return Path(os.path.realpath(repo.base / expanded))


def _beside_git_folder(repo: Repo) -> Path:
    git_dir = repo.common_dir.resolve()
    if git_dir.name.startswith("."):  # `.bare`, in a folder that is the project's own
        return git_dir.with_name("workspaces")
    return git_dir.with_name(f"{git_dir.name.removesuffix('.git')}.workspaces")


def usable(clone: Clone) -> Root:
    """The root, or an error that says why no workspace can be made in it."""
    repo = clone.repo
    root = of(clone)
    named = f"The workspace root {printable(str(root.path))}"
    if ".git" in root.path.parts or root.path.is_relative_to(repo.common_dir.resolve()):
        raise BadInput("bad_config", f"{named} is inside a git folder. {_REMEDY}")
    if root.path == repo.primary:
        raise BadInput("bad_config", f"{named} is the top of the repository itself. {_REMEDY}")
    if obstacle := obstacle_to_writing(root.path):
        raise Fault("read_only", f"{named} cannot be written: {obstacle}. {_REMEDY}")
    return root


def obstacle_to_writing(folder: Path) -> str | None:
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not existing.is_dir():
        return f"{printable(str(existing))} is not a folder"
    if not os.access(existing, os.W_OK | os.X_OK):
        return f"you may not write to {printable(str(existing))}"
    return None


def is_in_a_checkout(folder: Path) -> bool:
    return any(os.path.lexists(above / ".git") for above in folder.parents)


def make(repo: Repo, root: Root) -> None:
    """Make the root, and keep its workspaces, but nothing else in it, out of `git status`."""
    primary_checkout.remember(repo)
    is_all_ours = not root.suffix or not root.path.exists()
    root.path.mkdir(parents=True, exist_ok=True)
    ignore_file = root.path / ".gitignore"
    if root.suffix and repo.primary and root.path.is_relative_to(repo.primary):
        _exclude(repo, f"*{root.suffix}/")
    elif is_all_ours and is_in_a_checkout(root.path) and _is_missing_or_outdated(ignore_file):
        files.replace_file(ignore_file, IGNORE_ALL)


def _is_missing_or_outdated(ignore_file: Path) -> bool:
    if not ignore_file.exists():
        return True
    if not ignore_file.is_file() or ignore_file.read_bytes() != RELEASED_IGNORE_ALL:
        return False
    is_tracked = Worktree(ignore_file.parent).git_or_none("ls-files", "--", ignore_file.name)
    return not is_tracked


def _exclude(repo: Repo, pattern: str) -> None:
    file = repo.common_dir / "info" / "exclude"
    file.parent.mkdir(exist_ok=True)
    with file.open("a+b") as patterns:
        patterns.seek(0)
        if pattern.encode() not in patterns.read().splitlines():
            patterns.write(f"\n# The workspaces of git decapod\n{pattern}\n".encode())


def made_record(common_dir: Path, workspace: Path) -> Path:
    """The file that says that we made this workspace. Lying in a root does not show that."""
    return common_dir / "decapod" / "workspaces-made" / workspace.name


def outside(repo: Repo) -> str:
    """A root to suggest that is outside this repository, and outside any other around it."""
    top = repo.main_worktree or repo.common_dir
    if top.name.startswith(".") and repo.main_worktree is None:
        top = top.parent
    # It goes into the policy and into commands, so it keeps only plain characters.
    name = re.sub(r"[^\w.-]+", "-", top.name.removesuffix(".git")).strip(".-") or "project"
    beside = repo.base.parent / f"{name}.workspaces"
    is_in_another = repo.main_worktree is not None and is_in_a_checkout(beside)
    if is_in_another or obstacle_to_writing(beside):
        return f"~/.local/share/git-decapod/{name}.workspaces"
    return f"../{beside.name}"
