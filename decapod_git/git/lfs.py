"""Git LFS sends content from a pre-push hook, which it does not install where there is one."""

import os
import shutil
import subprocess
from collections.abc import Sequence

from decapod_git.errors import Fault
from decapod_git.git.repo import Repo

_ATTRIBUTES = ":(top,glob)**/.gitattributes"


def _has_content(repo: Repo) -> bool:
    """Whether this clone has any. Merely running git-lfs makes the folder."""
    return any((repo.common_dir / (repo.config.get("lfs.storage") or "lfs")).glob("objects/*"))


def is_installed(repo: Repo) -> bool:
    beside_git = os.path.join(repo.git("--exec-path"), "git-lfs")
    return bool(shutil.which("git-lfs") or shutil.which(beside_git))


def is_used_by(repo: Repo, commit: str) -> bool:
    search = ("grep", "--quiet", "--no-recurse-submodules", "-E", r"^[^#].*[[:space:]]filter=lfs")
    return repo.git_or_none(*search, commit, "--", _ATTRIBUTES) is not None


def upload(repo: Repo, hook_args: Sequence[str], pushed: Sequence[Sequence[str]]) -> None:
    """Do what LFS's own hook does. `pushed` has the fields of each line that git gave ours."""
    if not _has_content(repo):
        return
    if not is_installed(repo):
        if any(is_used_by(repo, commit) for _, commit, _, _ in pushed):
            message = "Not pushed: it has Git LFS files, and git-lfs is not on PATH to send them."
            raise Fault("git_failed", message)
        return
    lines = "".join(" ".join(fields) + "\n" for fields in pushed)
    # Its progress goes straight to whoever pushes, who would take a long silence for a dead remote.
    command = ["git", "lfs", "pre-push", *hook_args]
    done = subprocess.run(command, input=os.fsencode(lines), stdout=2)
    if done.returncode:
        raise Fault("git_failed", "Not pushed: Git LFS could not send the content of its files.")
