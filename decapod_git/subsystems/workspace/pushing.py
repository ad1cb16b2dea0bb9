"""Letting `git decapod land && git push` work in a workspace, whose branch has no upstream."""

from decapod_git import files
from decapod_git.git import config_text
from decapod_git.git.repo import Repo

_FILE = "push-trunk.config"


def _key(branch: str) -> str:
    return f"includeif.onbranch:{branch}.path"


def send_trunk_from(repo: Repo, branch: str, trunk: str) -> None:
    """On this landed branch alone, a plain `git push` pushes the trunk."""
    remote = repo.default_remote
    if remote is None or f"branch.{branch}.merge" in repo.config:
        return
    settings = {f"remote.{remote}.push": f"refs/heads/{trunk}:refs/heads/{trunk}"}
    url = repo.relative_url(remote)
    if url and repo.main_worktree:  # git would look for it from the workspace
        settings[f"url.{repo.main_worktree / url}.insteadOf"] = url
    files.replace_file(repo.private_dir / _FILE, config_text.of(settings))
    repo.set_config(_key(branch), f"{repo.private_dir.name}/{_FILE}")


def forget(repo: Repo, branch: str | None = None) -> None:
    """Undo `send_trunk_from` for that branch, or for all."""
    for key, value in list(repo.config.items()):
        is_ours = key.startswith("includeif.onbranch:") and value.endswith(_FILE)
        if is_ours and (branch is None or key == _key(branch)):
            repo.set_config(key, None)
