"""What in the user's or the project's settings keeps Gemini CLI from working with us."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from decapod_git.git import restrictions
from decapod_git.git.repo import Repo
from decapod_git.subsystems.agents.entries import SERVER, Hook, Settings, value_at
from decapod_git.subsystems.proof import jsonc
from decapod_git.subsystems.workspace import roots
from decapod_git.text import some

SETTINGS = ".gemini/settings.json"
IGNORE_FILE = ".geminiignore"
_SSH_URL = r"(\w+\+)?ssh://|[^/]+:(?!//|:)"
# A pattern with a slash before its end counts from the top of the project.
_ANCHORED = r"(?![#!]|\*\*/).*/."


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


def _read(path: Path) -> Settings:
    """Empty if it cannot be read, which Gemini CLI reports by itself."""
    try:
        settings = jsonc.loads(_text_of(path))
    except (ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def _strings(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [one for one in values if isinstance(one, str)]


class Setup:
    """As a session that is started at the top of this worktree would find it."""

    def __init__(self, repo: Repo, hook_command: str) -> None:
        self._repo = repo
        self._hook_command = hook_command
        self._home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
        self._users = _read(self._home / SETTINGS)
        self._projects = _read(repo.path / SETTINGS)

    def _value(self, *keys: str) -> Any:
        value = value_at(self._projects, keys)
        if value is None:
            return value_at(self._users, keys)
        return value

    def _joined(self, *keys: str) -> list[str]:
        return _strings(value_at(self._users, keys)) + _strings(value_at(self._projects, keys))

    def _is_trusted(self) -> bool:
        if forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE"):
            return forced == "true"
        if value_at(self._users, ("security", "folderTrust", "enabled")) is False:
            return True
        usual = self._home / ".gemini/trustedFolders.json"
        rules = _read(Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or usual))
        for name in sorted(rules, key=len, reverse=True):
            folder = os.path.dirname(name) if rules[name] == "TRUST_PARENT" else name
            if self._repo.path.is_relative_to(os.path.realpath(folder)):
                return rules[name] in ("TRUST_FOLDER", "TRUST_PARENT")
        return False

    def _hook_switch(self) -> str | None:
        """The setting that switches our hook off."""
        if self._value("hooksConfig", "enabled") is False:
            return "hooksConfig.enabled"
        if self._hook_command in self._joined("hooksConfig", "disabled"):
            return "hooksConfig.disabled"
        return None

    def runs_our_hook(self, event: str) -> bool:
        hook = Hook(SETTINGS, ("hooks", event), {}, self._hook_command)
        return hook.is_signed(self._projects) and self._is_trusted() and not self._hook_switch()

    def warnings(self) -> Iterator[str]:
        if not self._is_trusted():
            yield (
                "this folder is not trusted, so its hooks and server are not loaded. "
                "Start `gemini` here, and trust it."
            )
        if switch := self._hook_switch():
            yield (
                f"{switch} switches our hook off, which its shell needs "
                "to check `git commit` and `git push`."
            )
        yield from self._on_the_server()
        yield from self._on_context_files()
        yield from self._on_workspaces()
        yield from self._on_remotes()
        uses_lfs = "filter=lfs" in _text_of(self._repo.path / ".gitattributes")
        if uses_lfs and not restrictions.has_own(restrictions.HOOKS_PATH):
            yield (
                "in its shell, Git LFS leaves its hook scripts among the worktree's files. "
                "Start it with GIT_CONFIG_PARAMETERS=\"'core.hooksPath=/dev/null'\"."
            )

    def _on_the_server(self) -> Iterator[str]:
        allowed = _strings(self._value("mcp", "allowed"))
        if allowed and SERVER not in allowed:
            yield f"mcp.allowed leaves out the server {SERVER}."
        if SERVER in self._joined("mcp", "excluded"):
            yield f"mcp.excluded names the server {SERVER}."

    def _on_context_files(self) -> Iterator[str]:
        keys = ("context", "fileName")
        read = ["GEMINI.md", *_strings(self._value(*keys))]
        if hidden := [name for name in self._joined(*keys) if name not in read]:
            yield f"context.fileName in {SETTINGS} replaces your own. Add {some(hidden)} to it."

    def _on_workspaces(self) -> Iterator[str]:
        root = roots.of_repo(self._repo)
        if not root.path.is_relative_to(self._repo.base):
            if not self._includes(root.path):
                yield (
                    f"its tools cannot enter the workspaces in {root.path}. "
                    "Make that folder, and add it to context.includeDirectories."
                )
            return
        filtering = ("context", "fileFiltering")
        if self._value(*filtering, "respectGitIgnore") is False:
            return
        if self._value(*filtering, "respectGeminiIgnore") is False:
            yield f"respectGeminiIgnore is off, so {IGNORE_FILE} cannot let it read a workspace."
        lines = [line.strip() for line in _text_of(self._repo.path / IGNORE_FILE).splitlines()]
        folder = root.path.relative_to(self._repo.base).as_posix()
        needed = [f"!/{folder}/", f"!/{folder}/*{root.suffix}/"]
        if root.suffix and not set(needed) <= set(lines):
            added = " and ".join(f"`{line}`" for line in needed)
            yield f"its file tools cannot read the workspaces. Add {added} to {IGNORE_FILE}."
        if anchored := [line for line in lines if re.match(_ANCHORED, line)]:
            yield (
                f"{IGNORE_FILE} does not hide a workspace's copy of {some(anchored)}. "
                "Begin such a pattern with `**/`."
            )

    def _includes(self, root: Path) -> bool:
        for name in self._joined("context", "includeDirectories"):
            folder = os.path.realpath(self._repo.path / os.path.expanduser(name))
            if root.is_relative_to(folder) and os.path.isdir(folder):
                return True
        return False

    def _on_remotes(self) -> Iterator[str]:
        repo = self._repo
        for remote in dict.fromkeys([repo.default_remote, repo.trunk_remote]):
            url = repo.hosted_url(remote) or ""
            if re.match(_SSH_URL, url) and not restrictions.has_own_ssh():
                yield f"its shell cannot reach {remote}, which needs ssh. {restrictions.FOR_SSH}"
            elif url.startswith("http") and not restrictions.has_own(restrictions.HELPER):
                yield f"its shell has no stored password for {remote}. {restrictions.FOR_PASSWORDS}"
