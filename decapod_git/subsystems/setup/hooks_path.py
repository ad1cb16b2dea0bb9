"""A core.hooksPath that differs by worktree, set in config.worktree or through includeIf.

Before git 2.54 ours has to come after it. So an include at the end of the config file names a
folder of ours, whose scripts ask git on each run which hooks that worktree would have had.
"""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from decapod_git import files
from decapod_git.git import config_text
from decapod_git.git.repo import Repo
from decapod_git.subsystems.setup import hook_scripts as scripts

# The pattern matches every repository. A section that nobody else uses can be kept last.
_SECTION = "includeif.gitdir:/**/**"
_FOLDER = "chained-hooks"
_THEIR_FOLDER = "their-folder.sh"
# The scope of `git -c` and of GIT_CONFIG_COUNT.
_ENVIRONMENT = "command"


class Setting(NamedTuple):
    scope: str
    value: str


def folder(repo: Repo) -> Path:
    return repo.private_dir / _FOLDER


def _every_setting(repo: Repo) -> list[Setting]:
    if "core.hookspath" not in repo.config:
        return []
    fields = repo.git_fields("config", "--show-scope", "-z", "--get-all", "core.hooksPath")
    return list(map(Setting, fields[::2], fields[1::2]))


def _folder_of(repo: Repo, setting: Setting) -> Path:
    return repo.path / os.path.expanduser(setting.value or os.devnull)


def settings(repo: Repo) -> list[Setting]:
    """Each core.hooksPath that is stored for this worktree, but for ours. The last one wins."""
    stored = [one for one in _every_setting(repo) if one.scope != _ENVIRONMENT]
    return [one for one in stored if not one.value.endswith(f"/decapod/{_FOLDER}")]


def folder_under_environment(repo: Repo) -> Path | None:
    """If the environment sets core.hooksPath, the folder that git uses without that.

    Such a setting ends with its shell, so nothing that is installed may depend on it.
    """
    found = _every_setting(repo)
    stored = [one for one in found if one.scope != _ENVIRONMENT]
    if stored == found:
        return None
    if stored:
        return _folder_of(repo, stored[-1])
    return repo.common_dir / "hooks"


def has_conditional_includes(repo: Repo) -> bool:
    for key, value in repo.config.items():
        is_ours = value.startswith("decapod/") or key.startswith(_SECTION)
        if key.startswith("includeif.") and not is_ours:
            return True
    return False


def may_differ_by_worktree(repo: Repo) -> bool:
    """It starts no git."""
    return "extensions.worktreeconfig" in repo.config or has_conditional_includes(repo)


def write_scripts(repo: Repo, wanted: Sequence[str]) -> None:
    ours = folder(repo)
    scripts.write(ours / _THEIR_FOLDER, scripts.template(_THEIR_FOLDER).encode())
    theirs = [_folder_of(repo, setting) for setting in settings(repo)]
    for hook in scripts.names_to_forward(wanted, [repo.common_dir / "hooks", *theirs]):
        previous = f'$(. "${{0%/*}}/{_THEIR_FOLDER}")/{shlex.quote(hook)}'
        if hook in wanted:
            scripts.write(ours / hook, scripts.gate(hook, previous, chained=True))
        else:
            scripts.write(ours / hook, scripts.forwarder(previous))


def come_last(repo: Repo, wanted: Sequence[str]) -> list[str]:
    """Put our folder after the setting in effect here, which is left as it is. Says what it did."""
    found = settings(repo)
    write_scripts(repo, wanted)
    included = repo.private_dir / f"{_FOLDER}.config"
    files.replace_file(included, config_text.of({"core.hooksPath": str(folder(repo))}))
    scope = "--local"
    if found and found[-1].scope == "worktree":
        scope = "--worktree"
    repo.attempt("config", scope, "--remove-section", _SECTION, detached=True)
    repo.git("config", scope, f"{_SECTION}.path", str(included), detached=True)
    repo.reread_config()
    return [f"switched the hooks on in {repo.path}, whose own hooks still run"]
