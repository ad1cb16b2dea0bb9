"""Getting our hooks run beside whatever else is installed.

There are three ways in: a file in .git/hooks; a hook declared in config, from git 2.54; and, where
an older git has core.hooksPath set, a folder of ours that takes its place and forwards to it.
`hooks_path.py` has the variant of the last for a setting that differs by worktree.
Nothing outside the repository's git folder is written.
"""

import os
import shlex
import subprocess
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from decapod_git import files
from decapod_git.errors import BadInput, Fault
from decapod_git.git import worktrees
from decapod_git.git.process import text_of
from decapod_git.git.repo import Repo
from decapod_git.reports import Notes
from decapod_git.subsystems.setup import hook_scripts as scripts
from decapod_git.subsystems.setup import hooks_path

CLIENT = ("pre-commit", "pre-merge-commit", "pre-push")
STRICT = ("reference-transaction",)
SERVER = ("pre-receive",)
_ALL = (*CLIENT, *STRICT, *SERVER)
_CONFIG_HOOKS_SINCE = (2, 54)
_EARLIER = "hooks.before-decapod"
_PATH_BEFORE = "hooks-path-before"


def installed(repo: Repo) -> list[str]:
    """The hooks that were asked for in this repository."""
    record = repo.private_dir / "installed-hooks"
    if not record.exists():
        return []
    return [name for name in record.read_text(errors="replace").split() if name in _ALL]


def are_installed(repo: Repo) -> bool:
    return bool(installed(repo))


def _folder_in_effect(repo: Repo) -> Path:
    setting = repo.config.get("core.hookspath")
    if setting is None:
        return repo.common_dir / "hooks"
    if setting == "":
        return Path(os.devnull)
    return repo.path / repo.git("rev-parse", "--git-path", "hooks")


def _declaration(hook: str) -> dict[str, str]:
    command = f'"$(git rev-parse --git-common-dir)/decapod/declared/{hook}"'
    return {f"hook.decapod-{hook}.command": command, f"hook.decapod-{hook}.event": hook}


def _runs_from_file(path: Path) -> bool:
    if not os.access(path, os.X_OK):
        return False
    if scripts.is_ours(path):
        return True
    return scripts.is_frameworks(path) and _runs_from_file(path.with_suffix(".legacy"))


def _runs_from_config(repo: Repo, hook: str) -> bool:
    if repo.version < _CONFIG_HOOKS_SINCE:
        return False
    if any(repo.config.get(key) != value for key, value in _declaration(hook).items()):
        return False
    if not os.access(repo.private_dir / "declared" / hook, os.X_OK):
        return False
    return _is_enabled(repo, f"decapod-{hook}") and _is_enabled(repo, hook)


def _is_enabled(repo: Repo, name: str) -> bool:
    try:
        return repo.config_is_true(f"hook.{name}.enabled", default=True)
    except BadInput:
        return True  # git passes over a value that is not a boolean


def not_live(repo: Repo) -> list[str]:
    """The hooks that this git would not run in this worktree."""
    return _not_run(repo, _folder_in_effect(repo))


def not_in_place(repo: Repo) -> list[str]:
    """Those that it would not run even in an environment that left core.hooksPath alone."""
    if stored := hooks_path.folder_under_environment(repo):
        return _not_run(repo, stored)
    return not_live(repo)


def are_off_in_this_shell(repo: Repo) -> bool:
    """Whether they are in place, and only the environment keeps git from running them."""
    return bool(not_live(repo)) and not not_in_place(repo)


def _not_run(repo: Repo, folder: Path) -> list[str]:
    missing = []
    for hook in installed(repo) or CLIENT:
        if not _runs_from_file(folder / hook) and not _runs_from_config(repo, hook):
            missing.append(hook)
    return missing


def reinstate(repo: Repo, notes: Notes) -> None:
    """Switch our hooks on again if they are off.

    Husky and lefthook reinstall themselves unasked, which on an older git displaces ours.
    """
    repo.reread_config()
    if not are_installed(repo) or not not_live(repo):
        return
    # Hooks that are declared in config run whatever the environment makes of core.hooksPath.
    if repo.version >= _CONFIG_HOOKS_SINCE or not_in_place(repo):
        with suppress(Fault, OSError):  # `status` and `doctor` say what is wrong then
            install(repo, notes)


def reinstate_in(repo: Repo, worktree: Path, notes: Notes) -> None:
    """Likewise in another worktree, if that can have a core.hooksPath of its own."""
    if hooks_path.may_differ_by_worktree(repo):
        with closing(Repo(worktree)) as there:
            reinstate(there, notes)
        repo.reread_config()


def install_in_other_worktrees(repo: Repo, notes: Notes) -> tuple[list[str], list[Path]]:
    """Gives what it changed, and the worktrees where our hooks are still not live."""
    changed = []
    still_off = []
    if are_installed(repo) and hooks_path.may_differ_by_worktree(repo):
        for other in worktrees.listing(repo):
            with closing(Repo(other.path)) as there:
                if other.path == repo.path or not not_in_place(there):
                    continue
                changed += install(there, notes)
                if not_in_place(there):
                    still_off.append(other.path)
        repo.reread_config()
    return changed, still_off


def install(repo: Repo, notes: Notes, adding: Sequence[str] = ()) -> list[str]:
    """Put in place, or back in place, the hooks that were ever asked for. Says what it changed."""
    repo.reread_config()  # a setup command may just have changed it
    changed = []
    with files.locked(repo.private_dir / "hooks.lock"):
        wanted = list(dict.fromkeys([*installed(repo), *adding]))
        scripts.write(
            repo.private_dir / "remove-hooks.sh", scripts.template("remove-hooks.sh").encode()
        )
        files.replace_file(repo.private_dir / "installed-hooks", "\n".join(wanted).encode())
        is_usual = _uses_usual_folder(repo)
        has_config_hooks = repo.version >= _CONFIG_HOOKS_SINCE
        if is_usual:
            for hook in wanted:
                changed += _as_file(repo, notes, hook)
        if has_config_hooks or (repo.private_dir / "declared").exists():
            for hook in wanted:
                if _declare(repo, hook):
                    changed.append(f"declared the {hook} hook in git's config")
        # A setting of the whole repository would hide one that an includeIf gives some worktree.
        may_take_over = not has_config_hooks and not hooks_path.has_conditional_includes(repo)
        if not is_usual and (may_take_over or _has_taken_over(repo)):
            changed += _take_over(repo, wanted)
        if hooks_path.folder(repo).exists():
            hooks_path.write_scripts(repo, wanted)
        if not has_config_hooks and not_in_place(repo):
            changed += hooks_path.come_last(repo, wanted)
    return changed


def _uses_usual_folder(repo: Repo) -> bool:
    """Whether the worktrees that have no setting of their own do."""
    usual = repo.common_dir / "hooks"
    if usual.is_symlink():
        return False
    if all(setting.scope == "worktree" for setting in hooks_path.settings(repo)):
        return True
    folder = hooks_path.folder_under_environment(repo) or _folder_in_effect(repo)
    return folder.resolve() == usual.resolve()


def _as_file(repo: Repo, notes: Notes, hook: str) -> list[str]:
    folder = repo.common_dir / "hooks"
    earlier = repo.common_dir / _EARLIER
    if not folder.exists():
        (repo.private_dir / "made-hooks-folder").touch()
    path = folder / hook
    if scripts.is_frameworks(path):
        # If we chained to that script, installing it again would make it call itself through us.
        path = folder / f"{hook}.legacy"
    changed = []
    if os.path.lexists(path) and not scripts.is_ours(path):
        _retire(repo, notes, hook)
        # In a sibling folder the hook keeps its name, its depth and (through links) its neighbours.
        earlier.mkdir(exist_ok=True)
        path.rename(earlier / hook)
        for name in os.listdir(folder):
            if name not in _ALL and not os.path.lexists(earlier / name):
                (earlier / name).symlink_to(f"../hooks/{name}")
        changed.append(f"moved the earlier {hook} hook to {earlier}, where it still runs")
    if scripts.write(path, scripts.gate(hook, f'"${{0%/*}}/../{_EARLIER}/{hook}"')):
        changed.append(f"installed the {hook} hook")
    return changed


def _retire(repo: Repo, notes: Notes, hook: str) -> None:
    """Set aside the hook that we ran before ours, once another tool has replaced our file.

    It goes where that tool would have put it.
    """
    renamed = repo.common_dir / "hooks" / f"{hook}.old"
    chained = repo.common_dir / _EARLIER / hook
    if scripts.is_ours(renamed):
        renamed.unlink()
    if scripts.is_lefthooks(chained):  # an earlier copy of the very script that replaced ours
        chained.unlink()
    elif os.path.lexists(chained):
        kept = chained.rename(_unused_path(renamed))
        notes.add(
            f"Another tool replaced the {hook} hook. "
            f"The one from before it no longer runs, and is kept as {kept}."
        )


def _unused_path(wanted: Path) -> Path:
    path = wanted
    number = 0
    while os.path.lexists(path):
        number += 1
        path = wanted.with_name(f"{wanted.name}{number}")
    return path


def _declare(repo: Repo, hook: str) -> bool:
    changed = scripts.write(
        repo.private_dir / "declared" / hook, scripts.gate(hook, "''", declared=True)
    )
    for key, value in _declaration(hook).items():
        if repo.config.get(key) != value:
            repo.set_config(key, value)
            changed = True
    return changed


def _has_taken_over(repo: Repo) -> bool:
    return (repo.local_config("core.hooksPath") or "").endswith("/decapod/hooks")


def can_be_displaced(repo: Repo) -> bool:
    return repo.version < _CONFIG_HOOKS_SINCE and (repo.private_dir / _PATH_BEFORE).exists()


def _remember_hooks_path(repo: Repo) -> None:
    record = repo.private_dir / _PATH_BEFORE
    record.unlink(missing_ok=True)
    local = repo.local_config("core.hooksPath")
    if local is not None:
        files.replace_file(record, os.fsencode(local))


def _hooks_path_without_us(repo: Repo) -> str:
    record = repo.private_dir / _PATH_BEFORE
    if record.exists():
        return os.fsdecode(record.read_bytes())
    for scope in ("--global", "--system"):
        if path := repo.git_or_none("config", scope, "--includes", "core.hooksPath"):
            return path
    return str(repo.common_dir / "hooks")


def _take_over(repo: Repo, wanted: Sequence[str]) -> list[str]:
    """Point core.hooksPath at a folder of ours, whose scripts run the earlier folder's too."""
    folder = repo.private_dir / "hooks"
    if not _has_taken_over(repo):
        _remember_hooks_path(repo)
    # A relative path stays so: git takes it from the top of each worktree.
    theirs = os.path.expanduser(_hooks_path_without_us(repo) or os.devnull)
    changed = []
    for hook in scripts.names_to_forward(wanted, [repo.path / theirs]):
        previous = shlex.quote(os.path.join(".", theirs, hook))
        if hook not in wanted:
            scripts.write(folder / hook, scripts.forwarder(previous))
        elif scripts.write(folder / hook, scripts.gate(hook, previous)):
            changed.append(f"installed the {hook} hook")
    if repo.local_config("core.hooksPath") != str(folder):
        repo.set_config("core.hooksPath", str(folder))
        changed.append(f"pointed core.hooksPath at {folder}; the hooks in {theirs} still run")
    return changed


def remove(repo: Repo) -> None:
    """Take our hooks out, with the script that a person is told to run once the tool is gone."""
    script = scripts.template("remove-hooks.sh")
    with files.locked(repo.private_dir / "hooks.lock"):
        done = subprocess.run(
            ["/bin/sh", "-c", script], cwd=repo.path, env=repo.env, capture_output=True
        )
    repo.reread_config()
    if done.returncode:
        raise Fault("io_error", f"The hooks could not be removed: {text_of(done.stderr)}")
