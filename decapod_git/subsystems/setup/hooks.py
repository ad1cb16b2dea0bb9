"""Getting our hooks run beside whatever else is installed. Nothing outside the repository's git folder is written.

There are three ways in: a file in .git/hooks; a hook declared in config, from git 2.54; and, where an older git has
core.hooksPath set, a folder of ours that takes its place and forwards to it.
"""

import os
import shlex
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from decapod_git import files
from decapod_git.errors import Fault
from decapod_git.git.process import text_of
from decapod_git.git.repo import Repo
from decapod_git.reports import Notes
from decapod_git.subsystems.setup import hook_scripts as scripts

CLIENT = ("pre-commit", "pre-merge-commit", "pre-push")
STRICT = ("reference-transaction",)
SERVER = ("pre-receive",)
FOLDER_IN_EFFECT = ("rev-parse", "--path-format=absolute", "--git-path", "hooks")
_CONFIG_HOOKS_SINCE = (2, 54)
_EARLIER = "hooks.before-decapod"
_PATH_BEFORE = "hooks-path-before"
# These get a forwarder even if they do not exist yet. The others change what git does, or slow it, by being there.
_ALWAYS_FORWARDED = (
    *(
        "applypatch-msg",
        "pre-applypatch",
        "post-applypatch",
        "prepare-commit-msg",
        "commit-msg",
        "post-commit",
    ),
    *("pre-rebase", "post-checkout", "post-merge", "post-rewrite", "pre-auto-gc"),
)


def installed(repo: Repo) -> list[str]:
    record = repo.private_dir / "installed-hooks"
    return (
        [
            name
            for name in record.read_text(errors="replace").split()
            if name in (*CLIENT, *STRICT, *SERVER)
        ]
        if record.exists()
        else []
    )


def are_installed(repo: Repo) -> bool:
    return bool(installed(repo))


def _folder_in_effect(repo: Repo) -> Path:
    return Path(repo.git(*FOLDER_IN_EFFECT))


def _declaration(hook: str) -> dict[str, str]:
    command = f'"$(git rev-parse --git-common-dir)/decapod/declared/{hook}"'
    return {f"hook.decapod-{hook}.command": command, f"hook.decapod-{hook}.event": hook}


def not_live(repo: Repo) -> list[str]:
    """The hooks that this git would not run in this worktree."""
    folder = _folder_in_effect(repo)

    def by_file(path: Path) -> bool:
        runs = os.access(path, os.X_OK)
        return runs and (
            scripts.is_ours(path)
            or (scripts.is_frameworks(path) and by_file(path.with_suffix(".legacy")))
        )

    def by_config(hook: str) -> bool:
        declared = _declaration(hook).items() <= repo.config.items() and os.access(
            repo.private_dir / "declared" / hook, os.X_OK
        )
        switched_off = any(
            repo.config.get(f"hook.{name}.enabled") == "false" for name in (f"decapod-{hook}", hook)
        )
        return declared and not switched_off and repo.version >= _CONFIG_HOOKS_SINCE

    return [
        hook
        for hook in installed(repo) or CLIENT
        if not (by_file(folder / hook) or by_config(hook))
    ]


def reinstate(repo: Repo, notes: Notes) -> None:
    """Husky and lefthook reinstall themselves unasked, and on an older git that switches our hooks off."""
    repo.reread_config()
    if are_installed(repo) and not_live(repo):
        with suppress(Fault, OSError):  # `status` and `doctor` say what is wrong then
            install(repo, notes)


def _write(path: Path, content: bytes) -> bool:
    if path.is_file() and os.access(path, os.X_OK) and path.read_bytes() == content:
        return False
    files.replace_file(path, content, 0o755)
    return True


def install(repo: Repo, notes: Notes, adding: Sequence[str] = ()) -> list[str]:
    """Put in place, or back in place, the hooks that were ever asked for. Gives what it changed."""
    repo.reread_config()  # a setup command may just have changed it
    with files.locked(repo.private_dir / "hooks.lock"):
        wanted = list(dict.fromkeys([*installed(repo), *adding]))
        _write(repo.private_dir / "remove-hooks.sh", scripts.template("remove-hooks.sh").encode())
        files.replace_file(repo.private_dir / "installed-hooks", "\n".join(wanted).encode())
        usual, in_effect = repo.common_dir / "hooks", _folder_in_effect(repo)
        ordinary = not usual.is_symlink() and in_effect.resolve() == usual.resolve()
        changed = [line for hook in wanted if ordinary for line in _as_file(repo, notes, hook)]
        if repo.version >= _CONFIG_HOOKS_SINCE or (repo.private_dir / "declared").exists():
            changed += [
                f"declared the {hook} hook in git's config"
                for hook in wanted
                if _declare(repo, hook)
            ]
        if not ordinary and (repo.version < _CONFIG_HOOKS_SINCE or _has_taken_over(repo)):
            changed += _take_over(repo, wanted)
    return changed


def _as_file(repo: Repo, notes: Notes, hook: str) -> list[str]:
    folder, earlier = repo.common_dir / "hooks", repo.common_dir / _EARLIER
    if not folder.exists():
        (repo.private_dir / "made-hooks-folder").touch()
    # If we chained to the framework's script, installing that again would make it call itself through us.
    path = folder / f"{hook}.legacy" if scripts.is_frameworks(folder / hook) else folder / hook
    changed = []
    if os.path.lexists(path) and not scripts.is_ours(path):
        _retire(repo, notes, hook)
        # A sibling folder, so that the hook keeps its name, its depth and (through links) its neighbours.
        earlier.mkdir(exist_ok=True)
        path.rename(earlier / hook)
        for name in os.listdir(folder):
            if name not in (*CLIENT, *STRICT, *SERVER) and not os.path.lexists(earlier / name):
                (earlier / name).symlink_to(f"../hooks/{name}")
        changed.append(f"moved the earlier {hook} hook to {earlier}, where it still runs")
    if _write(path, scripts.gate(hook, f'"${{0%/*}}/../{_EARLIER}/{hook}"')):
        changed.append(f"installed the {hook} hook")
    return changed


def _retire(repo: Repo, notes: Notes, hook: str) -> None:
    """Another tool has replaced our file, so the hook that we ran before it goes where that tool would have put it."""
    common = repo.common_dir
    renamed, chained = common / "hooks" / f"{hook}.old", common / _EARLIER / hook
    if scripts.is_ours(renamed):
        renamed.unlink()
    if scripts.is_lefthooks(chained):  # an earlier copy of the very script that replaced ours
        chained.unlink()
    elif os.path.lexists(chained):
        names = (renamed.with_name(f"{hook}.old{number or ''}") for number in count())
        kept = chained.rename(next(path for path in names if not os.path.lexists(path)))
        notes.add(
            f"Another tool replaced the {hook} hook. The one from before it no longer runs, and is kept as {kept}."
        )


def _declare(repo: Repo, hook: str) -> bool:
    changed = _write(repo.private_dir / "declared" / hook, scripts.gate(hook, "''", declared=True))
    for key, value in _declaration(hook).items():
        if repo.config.get(key) != value:
            repo.set_config(key, value)
            changed = True
    return changed


def _has_taken_over(repo: Repo) -> bool:
    return (repo.local_config("core.hooksPath") or "").endswith("/decapod/hooks")


def can_be_displaced(repo: Repo) -> bool:
    return repo.version < _CONFIG_HOOKS_SINCE and (repo.private_dir / _PATH_BEFORE).exists()


def _take_over(repo: Repo, wanted: Sequence[str]) -> list[str]:
    folder, before = repo.private_dir / "hooks", repo.private_dir / _PATH_BEFORE
    if not _has_taken_over(repo):
        before.unlink(missing_ok=True)
        if (local := repo.local_config("core.hooksPath")) is not None:
            files.replace_file(before, os.fsencode(local))
    outer = [
        repo.git_or_none("config", scope, "--includes", "core.hooksPath")
        for scope in ("--global", "--system")
    ]
    theirs = (
        os.fsdecode(before.read_bytes())
        if before.exists()
        else next(filter(None, outer), str(repo.common_dir / "hooks"))
    )
    theirs = os.path.expanduser(
        theirs
    )  # a relative path stays so: git takes it from the top of each worktree
    present = [path.name for path in (repo.path / theirs).glob("*-*") if not path.suffix] + [
        "update"
    ] * (repo.path / theirs / "update").exists()
    changed = []
    for hook in dict.fromkeys([*wanted, *_ALWAYS_FORWARDED, *present]):
        previous = shlex.quote(os.path.join(".", theirs, hook))
        if (
            _write(
                folder / hook,
                scripts.gate(hook, previous) if hook in wanted else scripts.forwarder(previous),
            )
            and hook in wanted
        ):
            changed.append(f"installed the {hook} hook")
    if repo.local_config("core.hooksPath") != str(folder):
        repo.set_config("core.hooksPath", str(folder))
        changed.append(f"pointed core.hooksPath at {folder}; the hooks in {theirs} still run")
    return changed


def remove(repo: Repo) -> None:
    """By the same script that a person is told to run once the tool is gone."""
    script = scripts.template("remove-hooks.sh")
    with files.locked(repo.private_dir / "hooks.lock"):
        done = subprocess.run(
            ["/bin/sh", "-c", script], cwd=repo.path, env=repo.env, capture_output=True
        )
    repo.reread_config()
    if done.returncode:
        raise Fault("io_error", f"The hooks could not be removed: {text_of(done.stderr)}")
