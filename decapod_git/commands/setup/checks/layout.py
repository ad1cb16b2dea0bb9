"""Where the workspaces go, and which checkout is the primary one."""

import shlex

from decapod_git.commands.setup.checks.finding import Finding
from decapod_git.errors import Fault
from decapod_git.git import primary_checkout
from decapod_git.git.repo import Repo
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.setup import crawlers, hooks
from decapod_git.subsystems.workspace import roots, worktrees
from decapod_git.text import count, printable


def check(clone: Clone) -> Finding:
    repo = clone.repo
    if hooks.installed(repo) == list(hooks.SERVER) or not clone.trunk.rules.exists:
        return Finding("layout", True, "no workspaces are made here")
    primary_checkout.remember(repo)
    try:
        root = roots.usable(clone)
    except Fault as unwritable:  # as in a sandbox, whose agent may need no new workspace
        return Finding("layout", True, "no workspace can be made", warnings=[unwritable.message])
    message = f"workspaces go in {printable(str(root.path))}"
    if repo.primary and repo.main_worktree is None:
        message += f"; the primary checkout is {printable(str(repo.primary))}"
    warnings = [*_all_bare(repo), *_crawled(repo, root), *_no_primary(clone), *_no_refspec(repo)]
    return Finding("layout", True, message, warnings=warnings)


def _all_bare(repo: Repo) -> list[str]:
    """With extensions.worktreeConfig, git applies a shared core.bare to every worktree."""
    if not repo.config_is_true("extensions.worktreeconfig"):
        return []
    shared = f"--file={repo.common_dir / 'config'}"
    if repo.git_or_none("config", shared, "--type=bool", "core.bare") != "true":
        return []
    own = f"--file={repo.common_dir / 'config.worktree'}"
    give = shlex.join(["git", "config", own, "core.bare", "true"])
    take = shlex.join(["git", "config", shared, "--unset", "core.bare"])
    return [
        "Git takes every worktree for a bare repository, because extensions.worktreeConfig is on "
        f"and core.bare is in the config that they share. `{give} && {take}` moves it."
    ]


def _crawled(repo: Repo, root: roots.Root) -> list[str]:
    primary = repo.primary
    if primary is None or not repo.has_worktree:
        return []
    inside = [one for one in worktrees.everywhere(repo) if primary in one.path.parents]
    is_root_inside = root.path.is_relative_to(primary)
    if not (is_root_inside or inside) or not (tools := crawlers.find(repo)):
        return []
    names = ", ".join(tools)
    if not is_root_inside:
        return [
            f"{names} can still trip over {count(len(inside), 'worktree')} inside the repository. "
            "`git decapod workspace prune` removes a workspace once its task has landed."
        ]
    outside = roots.outside(repo)
    return [
        f"Workspaces are inside the repository, where {names} will trip over them and "
        f"`git clean -xffd` deletes them. `git config {roots.CONFIG_KEY} {shlex.quote(outside)}` "
        "puts this clone's new ones outside; `root` under `[workspace]` in the policy, everyone's."
    ]


def _no_primary(clone: Clone) -> list[str]:
    repo = clone.repo
    if repo.main_worktree is None and not primary_checkout.is_bare(repo):
        return [
            "Git has no record of where the main worktree is, so `land` cannot bring its files "
            "along. Run `git decapod doctor` there once."
        ]
    if repo.primary is None and clone.trunk.rules.policy.workspace.copy:
        name = clone.trunk.name
        folder = str(repo.common_dir.with_name(name.replace("/", "-")))
        command = shlex.join(["git", "worktree", "add", folder, name])
        return [f"`copy` has no primary checkout to take files from. `{command}` makes one."]
    return []


def _no_refspec(repo: Repo) -> list[str]:
    """`git clone --bare` sets none."""
    remote = repo.default_remote
    if remote is None or f"remote.{remote}.fetch" in repo.config:
        return []
    refspec = f"+refs/heads/*:refs/remotes/{remote}/*"
    command = shlex.join(["git", "config", f"remote.{remote}.fetch", refspec])
    return [
        f"{remote} has no fetch refspec, so your own `git fetch` and `git push` do not update "
        f"what this clone knows of its trunk and policy. `{command}` gives it the usual one."
    ]
