"""Whether workspaces and gates get the files and the history that the primary checkout has."""

import re
import shlex
from pathlib import Path

from decapod_git.commands.setup.checks.finding import Finding
from decapod_git.git import filters, lfs, submodules
from decapod_git.git.process import Worktree
from decapod_git.git.repo import Repo
from decapod_git.git.submodules import Stores
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import count, some

_RUNS_GIT = re.compile(r"(^|[\s;&|(`])git\s|\borigin/")


def _git_in(path: Path, *args: str) -> str:
    return f"`{shlex.join(['git', '-C', str(path), *args])}`"


def _checkouts(repo: Repo) -> list[Path]:
    """This one, and the workspaces."""
    ours = [linked.path for linked in worktrees.everywhere(repo) if linked.is_ours]
    if not repo.has_worktree:
        return ours
    return list(dict.fromkeys([repo.path, *ours]))


def _used_with(filtered: dict[str, str], wanted: str) -> list[str]:
    return [name for name, used in filtered.items() if used == wanted]


def _lfs_problem(repo: Repo) -> str | None:
    setup = "`git lfs install --local --skip-repo`"
    if not lfs.is_installed(repo):
        return f"git-lfs is not on PATH, so gates would see pointers. Install it, and run {setup}"
    commands = [repo.config.get(f"filter.lfs.{step}", "") for step in ("smudge", "process")]
    if not any(commands):
        return f"Git LFS is not set up, so gates would see pointers. Run {setup}"
    return None


def _lfs_warnings(path: Path, names: list[str]) -> list[str]:
    small = [name for name in names if filters.could_be_pointer(path / name)]
    # An empty file is its own pointer.
    small = [name for name in small if (path / name).stat().st_size]
    pointers = filters.as_stored(Worktree(path), small)
    if not pointers:
        return []
    remedy = _git_in(path, "lfs", "pull")
    return [f"{path} has Git LFS pointers in place of {some(pointers)}. Run {remedy}."]


def _lock_warnings(path: Path, locked: list[str]) -> list[str]:
    still_encrypted = set(filters.as_stored(Worktree(path), locked))
    readable = [name for name in locked if name not in still_encrypted and (path / name).exists()]
    if not readable:
        return []
    return [
        f"git-crypt is locked, but {path} has {some(readable)} in plain text, and git would commit "
        "that unencrypted. Run `git-crypt unlock`, and lock only once the workspaces are pruned."
    ]


def _stray_state(repo: Repo) -> list[str]:
    warnings = []
    for linked in worktrees.everywhere(repo):
        if not linked.is_ours:
            continue
        for state in filters.own_state(repo, linked.worktree.git_dir):
            shared = repo.common_dir / state.name
            if not shared.exists():
                move = shlex.join(["mv", str(state), str(shared)])
                warnings.append(
                    f"Only the workspace {linked.path} has the files of {state.name}. "
                    f"To give the whole clone them, run `{move}`, then `git decapod doctor`."
                )
    return warnings


def _unlock_workspaces(repo: Repo) -> list[str]:
    mended = []
    for linked in worktrees.everywhere(repo):
        if linked.is_ours and filters.catch_up(repo, linked.path, linked.worktree.git_dir):
            mended.append(f"let the filters in {linked.path} find their keys")
    return mended


def of_filters(repo: Repo) -> Finding:
    mended = _unlock_workspaces(repo)
    warnings = _stray_state(repo)
    used: set[str] = set()
    is_locked = False
    for path in _checkouts(repo):
        filtered = filters.of_tracked_files(Worktree(path))
        used.update(filtered.values())
        if filtered and path == repo.path and (decrypted := filters.decrypt_rest(repo, filtered)):
            mended.append(f"decrypted {some(decrypted)}, since git-crypt is unlocked")
        if names := _used_with(filtered, filters.LFS):
            warnings += _lfs_warnings(path, names)
        if locked := filters.unencryptable(repo, filtered):
            is_locked = True
            warnings += _lock_warnings(path, locked)
    if is_locked:
        warnings.append(
            "git-crypt is locked, so workspaces and gates see its files encrypted. "
            "If they need to read them, run `git-crypt unlock`."
        )
    if filters.LFS in used and (problem := _lfs_problem(repo)):
        return Finding("filters", False, problem, mended, warnings)
    if filters.LFS in used and "--skip" in repo.config.get("filter.lfs.process", ""):
        warnings.append(
            "Git LFS is set to skip downloads, so workspaces and gates see pointers. "
            "If they need the content, run `git lfs install --local --skip-repo --force`."
        )
    return Finding("filters", True, some(sorted(used)) or "none in use", mended, warnings)


def of_submodules(repo: Repo) -> Finding:
    modules = []
    if repo.has_worktree:
        modules = submodules.of(repo, repo)
    stores = Stores.of_clone(repo)
    warnings = []
    for module in modules:
        if stores.inside(module).having(module.commit):
            continue
        options = ("--init", "--checkout", "--recursive", "--", module.folder)
        remedy = _git_in(repo.path, "submodule", "update", *options)
        if module.url:
            warnings.append(
                f"This clone lacks the commit of the submodule {module.folder}. Gates run without "
                f"it if it cannot be fetched. To fetch it now, run {remedy}."
            )
        elif module.is_declared:
            warnings.append(
                f"Git passes over the submodule {module.folder}, so gates run without it. "
                f"If they need it, run {remedy}."
            )
    return Finding("submodules", True, count(len(modules), "submodule"), [], warnings)


def of_history(clone: Clone) -> Finding:
    repo = clone.repo
    gates = [gate for gate in clone.trunk.rules.policy.gate if _RUNS_GIT.search(gate.run)]
    warnings = [
        f"The gate {gate.name} asks git, but a gate with an `image` has no repository. "
        "Have it test everything, or take its `image` away."
        for gate in gates
        if gate.image
    ]
    if not (repo.common_dir / "shallow").exists():
        return Finding("history", True, "gates see the trunk and the tags", [], warnings)
    if repo.has_worktree and repo.git_or_none("describe", "--tags") is None:
        warnings.append(
            "No tag is within reach, so a build that takes its version from `git describe` "
            "finds none. Run `git fetch --unshallow --tags`."
        )
    return Finding("history", True, "gates see only what this shallow clone has", [], warnings)
