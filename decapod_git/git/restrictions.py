"""Settings that an agent's shell blanks through GIT_CONFIG_COUNT, as Gemini CLI's does.

They are never undone. What they prevent is explained, with what the user can set.
"""

import os
import re
from collections.abc import Mapping, Sequence

HELPER = "credential.helper"
_SSH_COMMAND = "core.sshcommand"
HOOKS_PATH = "core.hookspath"
_COUNT = "GIT_CONFIG_COUNT"
_NUMBERED = ("GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")
FOR_SSH = "The user can start the agent with GIT_SSH_COMMAND=ssh, or push from their own terminal."
FOR_PASSWORDS = (
    "The user can start the agent with GIT_CONFIG_PARAMETERS=\"'credential.helper=NAME'\", "
    "or push from their own terminal."
)
_LACKS_A_PASSWORD = "could not read (Username|Password)|Authentication failed"

Setting = tuple[str, str]


def settings_in(env: Mapping[str, str]) -> list[Setting]:
    """In git's order, with the keys as they are spelt."""
    count = env.get(_COUNT, "")
    if not count.isdecimal():
        return []
    found = []
    for number in range(min(int(count), len(env))):
        key, value = (env.get(f"{prefix}{number}", "") for prefix in _NUMBERED)
        found.append((key, value))
    return found


def with_settings(env: Mapping[str, str], settings: Sequence[Setting]) -> dict[str, str]:
    """The environment with just those settings."""
    result = {name: env[name] for name in env if not name.startswith((_COUNT, *_NUMBERED))}
    if settings:
        result[_COUNT] = str(len(settings))
    for number, (key, value) in enumerate(settings):
        result[f"GIT_CONFIG_KEY_{number}"] = key
        result[f"GIT_CONFIG_VALUE_{number}"] = value
    return result


def with_hooks_nowhere(env: dict[str, str]) -> dict[str, str]:
    """A blank core.hooksPath, spelt so that Git LFS too takes it for no folder.

    It takes the blank for the worktree, and would leave its hook scripts among the user's files.
    """
    for number, (key, value) in enumerate(settings_in(env)):
        if key.lower() == HOOKS_PATH and not value:
            env = env | {f"GIT_CONFIG_VALUE_{number}": os.devnull}
    return env


def impose(blanked: Sequence[str]) -> None:
    """Put this process, and all that it starts, under those restrictions."""
    settings = [*settings_in(os.environ), *((key, "") for key in blanked)]
    os.environ.update(with_settings(os.environ, settings))


def has_own(key: str) -> bool:
    """Whether the user has given it a value in the one place that git reads after the blanks."""
    return key in os.environ.get("GIT_CONFIG_PARAMETERS", "").lower()


def has_own_ssh() -> bool:
    return "GIT_SSH_COMMAND" in os.environ or has_own(_SSH_COMMAND)


def _is_blanked(key: str) -> bool:
    values = [value for name, value in settings_in(os.environ) if name.lower() == key]
    if not values or values[-1]:
        return False
    return not has_own(key)


def on_remotes() -> list[Setting]:
    """Those that keep git from the user's accounts. What we start must keep to them too."""
    return [(key, "") for key in (HELPER, _SSH_COMMAND) if _is_blanked(key)]


def on_ssh() -> str | None:
    if _is_blanked(_SSH_COMMAND) and not has_own_ssh():
        return f"This shell blanks core.sshCommand, so git cannot use ssh. {FOR_SSH}"
    return None


def on_passwords() -> str | None:
    if _is_blanked(HELPER):
        return f"This shell blanks credential.helper, so git has no password. {FOR_PASSWORDS}"
    return None


def behind(complaint: str) -> str | None:
    """The restriction that made git say this, if one did."""
    if "cannot run :" in complaint:
        return on_ssh()
    if re.search(_LACKS_A_PASSWORD, complaint):
        return on_passwords()
    return None
