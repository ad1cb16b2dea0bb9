"""Letting `git decapod land && git push` work inside a task's workspace, whose own branch has no upstream."""

import json

from decapod_git import files
from decapod_git.git.repo import Repo

_FILE = "push-trunk.config"


def _key(branch: str) -> str:
    return f"includeif.onbranch:{branch}.path"


def send_trunk_from(repo: Repo, branch: str, trunk: str) -> None:
    """On this landed branch alone, a plain `git push` pushes the trunk."""
    remote = repo.default_remote
    if remote and f"branch.{branch}.merge" not in repo.config and '"' not in remote + trunk:
        settings = f'[remote "{remote}"]\n\tpush = "refs/heads/{trunk}:refs/heads/{trunk}"\n'
        if (url := repo.relative_url(remote)) and repo.primary:
            absolute, relative = (
                json.dumps(text, ensure_ascii=False) for text in (str(repo.primary / url), url)
            )
            settings += f"[url {absolute}]\n\tinsteadOf = {relative}\n"
        files.replace_file(repo.private_dir / _FILE, settings.encode(errors="surrogateescape"))
        repo.set_config(_key(branch), f"{repo.private_dir.name}/{_FILE}")


def forget(repo: Repo, branch: str | None = None) -> None:
    """For that branch, or for all."""
    for key, value in list(repo.config.items()):
        if (
            key.startswith("includeif.onbranch:")
            and value.endswith(_FILE)
            and (branch is None or key == _key(branch))
        ):
            repo.set_config(key, None)
