"""Clean and smudge filters, such as git-crypt's, outside the checkout that they were set up in.

A filter may keep its key in the git folder, and a linked worktree or a scratch checkout has a
git folder of its own. The key is pointed to from there, and never copied.
"""

import filecmp
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from decapod_git.git.process import Worktree, nul_terminated
from decapod_git.git.repo import Repo

LFS = "lfs"
GIT_CRYPT = "git-crypt"
_ENCRYPTED = b"\0GITCRYPT\0"
_MOST_POINTER_BYTES = 1024
_COMMAND_KEY = re.compile(r"filter\.(?P<name>.+)\.(?P<step>clean|smudge|process)")
_NOT_A_FILTERS = re.compile(
    r"[A-Z_]+|(config|index|sharedindex|gc|packed-refs|hooks|rebase|decapod)([.-].*)?|.*\.lock"
    "|branches|common|commondir|description|gitdir|info|lfs|locked|logs|modules|objects|refs"
    "|reftable|remotes|rr-cache|sequencer|shallow|worktrees"
)


def _commands(repo: Repo) -> list[tuple[re.Match[str], str]]:
    found = []
    for key, command in repo.config.items():
        if command and (match := _COMMAND_KEY.fullmatch(key)):
            found.append((match, command))
    return found


def configured(repo: Repo) -> set[str]:
    return {key["name"] for key, _ in _commands(repo)}


def state_in(repo: Repo, git_dir: Path) -> list[Path]:
    """What filters keep in that git folder: all that a filter's name or command names."""
    words = set()
    for key, command in _commands(repo):
        if key["name"] != LFS:  # it finds the shared folder by itself
            name = key["name"]
            words |= {name, f"git-{name}", *re.findall(r"\w[\w.-]*", command)}
    if not words:
        return []
    found = []
    for name in sorted(os.listdir(git_dir)):
        is_named = name in words or name.partition(".")[0] in words
        if is_named and not _NOT_A_FILTERS.fullmatch(name):
            found.append(git_dir / name)
    return found


def own_state(repo: Repo, git_dir: Path) -> list[Path]:
    return [path for path in state_in(repo, git_dir) if not path.is_symlink()]


def only_copies(repo: Repo, git_dir: Path) -> list[str]:
    """The names of the state that a linked worktree's git folder has, and the shared one lacks."""
    names = []
    for state in own_state(repo, git_dir):
        for file in filter(Path.is_file, [state, *state.rglob("*")]):
            shared = repo.common_dir / file.relative_to(git_dir)
            if not shared.is_file() or not filecmp.cmp(file, shared, shallow=False):
                names.append(state.name)
                break
    return names


def home(repo: Repo) -> Path:
    """The git folder in which the filters were set up. In a bare repository it is a worktree's."""
    for git_dir in (repo.common_dir, repo.git_dir):
        if own_state(repo, git_dir):
            return git_dir
    if configured(repo) - {LFS}:
        for git_dir in sorted(repo.common_dir.glob("worktrees/*/")):
            if own_state(repo, git_dir):
                return git_dir
    return repo.common_dir


def run_from_home(repo: Repo) -> dict[str, str]:
    """Settings that let each filter find the real git folder, with its keys, config and remotes."""
    start = f'export GIT_DIR={shlex.quote(str(home(repo)))} GIT_WORK_TREE="$PWD"; '
    settings = {}
    for key, command in _commands(repo):
        if key["step"] == "process":
            settings[key[0]] = start + command
        else:
            settings[key[0]] = start.replace("%", "%%") + command  # git expands %f in these
    return settings


def options_for_new_worktree(repo: Repo) -> list[str]:
    """`git worktree add` writes the files before anything can be put in the new git folder."""
    if not configured(repo) - {LFS}:
        return []
    options = []
    for key, command in run_from_home(repo).items():
        options += ["-c", f"{key}={command}"]
    return options


def link_state(repo: Repo, git_dir: Path) -> bool:
    """Point a worktree's git folder to the filters' state. False if it lacked nothing."""
    was_lacking = False
    for state in own_state(repo, home(repo)):
        link = git_dir / state.name
        if not link.exists():
            link.unlink(missing_ok=True)
            # It is relative so that the repository can be moved.
            link.symlink_to(os.path.relpath(state, git_dir))
            was_lacking = True
    return was_lacking


def of_files(worktree: Worktree, names: Sequence[str], *options: str) -> dict[str, str]:
    """Path -> its filter, for those that have one. `options` are git's own."""
    command = (*options, "check-attr", "--cached", "-z", "--stdin", "filter")
    fields = worktree.git_fields(*command, stdin=nul_terminated(names))
    pairs = zip(fields[::3], fields[2::3], strict=True)
    return {name: value for name, value in pairs if value not in ("unspecified", "unset", "set")}


def of_tracked_files(worktree: Worktree, *options: str) -> dict[str, str]:
    names = worktree.git_fields(*options, "ls-files", "-z")
    if not any(name.endswith(".gitattributes") for name in names):
        return {}
    return of_files(worktree, names, *options)


def as_stored(worktree: Worktree, names: Sequence[str]) -> list[str]:
    """Those of the tracked files that hold exactly their blob, as if no filter had run."""
    blobs = {}
    for entry in worktree.git_fields("ls-files", "--stage", "-z"):
        header, _, name = entry.partition("\t")
        blobs[name] = header.split(" ")[1]
    present = [name for name in names if is_plain_file(worktree.path / name) and "\n" not in name]
    request = b"".join(b"./" + os.fsencode(name) + b"\n" for name in present)
    hashes = worktree.git("hash-object", "--no-filters", "--stdin-paths", stdin=request).split()
    return [name for name, oid in zip(present, hashes, strict=True) if blobs[name] == oid]


def is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def could_be_pointer(path: Path) -> bool:
    return is_plain_file(path) and path.stat().st_size < _MOST_POINTER_BYTES


def catch_up(repo: Repo, path: Path, git_dir: Path) -> bool:
    """Unlock a worktree that was made before the clone was unlocked. False if it needed nothing."""
    if not link_state(repo, git_dir):
        return False
    worktree = Worktree(path)
    working = configured(repo) - {LFS}
    filtered = [name for name, used in of_tracked_files(worktree).items() if used in working]
    _write_again(worktree, as_stored(worktree, filtered))
    return True


def _write_again(worktree: Worktree, names: Sequence[str]) -> None:
    for name in names:
        (worktree.path / name).unlink()
    try:
        worktree.git("checkout-index", "--index", "-z", "--stdin", stdin=nul_terminated(names))
    finally:
        for name in names:
            if not (worktree.path / name).exists():  # its filter failed
                stored = worktree.attempt("cat-file", "blob", f":0:{name}").stdout
                (worktree.path / name).write_bytes(stored)


def decrypt_rest(repo: Repo, filtered: dict[str, str]) -> list[str]:
    """Finish an unlock that was begun in another worktree. Git would encrypt these files twice."""
    if not (repo.git_dir / GIT_CRYPT).exists():
        return []
    working = {name for name in configured(repo) if name.startswith(GIT_CRYPT)}
    unedited = as_stored(repo, [name for name, used in filtered.items() if used in working])
    names = [name for name in unedited if (repo.path / name).read_bytes().startswith(_ENCRYPTED)]
    _write_again(repo, names)
    return names


def unencryptable(repo: Repo, filtered: dict[str, str]) -> list[str]:
    """The files that are meant for git-crypt while it is locked. Git stores them as they are."""
    working = configured(repo)
    return [
        name
        for name, used in filtered.items()
        if used.startswith(GIT_CRYPT) and used not in working
    ]
