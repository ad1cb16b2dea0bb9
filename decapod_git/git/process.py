"""Starting git."""

import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from decapod_git.errors import Fault
from decapod_git.git import restrictions

# `git rev-parse --local-env-vars`, split into settings and pointers into one repository.
CONFIG_VARIABLES = frozenset({"GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"})
LOCATION_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
# These would change what our pathspecs match, and so what counts as pinned or guarded.
_PATHSPEC_VARIABLES = frozenset(
    f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")
)
_FIXED = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en"}


class GitError(Fault):
    def __init__(self, command: str, stderr: str) -> None:
        super().__init__("git_failed", f"git {command} failed: {stderr}")
        self.stderr = stderr


def environment_without(names: frozenset[str]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in names}


def text_of(output: bytes) -> str:
    return output.decode(errors="replace").strip()


def nul_terminated(names: Iterable[str]) -> bytes:
    """What `-z --stdin` reads."""
    return b"".join(os.fsencode(name) + b"\0" for name in names)


def _subcommand(args: Sequence[str]) -> str:
    """The first argument that is neither an option nor the setting after a `-c`."""
    return next(arg for arg in args if not arg.startswith("-") and "=" not in arg)


class Worktree:
    """A folder to run git in.

    Unless `inherit` is set, variables that point at another repository are dropped.
    """

    def __init__(self, path: Path, *, inherit: bool = False) -> None:
        self.path = path
        dropped = _PATHSPEC_VARIABLES
        if not inherit:
            dropped |= LOCATION_VARIABLES
        self.env = restrictions.with_hooks_nowhere(environment_without(dropped)) | _FIXED
        self._asked: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}

    def ask_ahead(self, *commands: tuple[str, ...]) -> None:
        """Start reads that will soon be needed, side by side. Each answers one later call."""
        for args in commands:
            if args not in self._asked:
                self._asked[args] = self.spawn(*args)

    def drop_answers(self) -> None:
        """Forget what was asked ahead, which may be out of date by now."""
        while self._asked:
            _, process = self._asked.popitem()
            process.communicate()

    def spawn(
        self,
        *args: str,
        env: Mapping[str, str] | None = None,
        detached: bool = False,
        quiet: bool = False,
    ) -> "subprocess.Popen[bytes]":
        """Start git and leave it running."""
        stderr = subprocess.DEVNULL if quiet else subprocess.PIPE
        try:
            return subprocess.Popen(
                ["git", *args],
                cwd=self.path,
                env={**self.env, **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=detached,
            )
        except FileNotFoundError as error:
            if error.filename != "git":
                raise
            raise Fault("git_missing", "git is not on PATH.") from None

    def attempt(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        detached: bool = False,
    ) -> "subprocess.CompletedProcess[bytes]":
        """Run git to its end, whatever its exit status."""
        process = self._asked.pop(args, None)
        if process is None:
            process = self.spawn(*args, env=env, detached=detached)
        with process:
            stdout, stderr = process.communicate(stdin)
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def git(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        detached: bool = False,
    ) -> str:
        """Git's output without its last newline. Any failure is a GitError.

        A `detached` git finishes even if our process group is killed, so it leaves no lock behind.
        """
        done = self.attempt(*args, stdin=stdin, env=env, detached=detached)
        if done.returncode:
            raise GitError(_subcommand(args), text_of(done.stderr or done.stdout))
        return os.fsdecode(done.stdout).removesuffix("\n")

    def git_or_none(self, *args: str) -> str | None:
        """Git's output, or None if it fails."""
        done = self.attempt(*args)
        if done.returncode:
            return None
        return os.fsdecode(done.stdout).removesuffix("\n")

    def git_fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        """The fields of output that was asked for with -z."""
        return self.git(*args, stdin=stdin).split("\0")[:-1]
