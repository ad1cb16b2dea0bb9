"""The settings of a scratch checkout."""

import os
from pathlib import Path

from decapod_git.git import config_text, filters, scratch_refs
from decapod_git.git.repo import Repo

# The user's global settings must not run programs here or hide a changed file.
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.ignoreStat": "false",
    "core.sparseCheckout": "false",
    "core.untrackedCache": "false",
    "submodule.recurse": "false",
}


def _filter_settings(source: Repo) -> dict[str, str]:
    """The repository's smudge and clean filters.

    One that cannot work outside it leaves the file as it is stored. The two that are known to work
    stay required, so that no gate is judged on a pointer whose content could not be had.
    """
    settings = filters.run_from_home(source)
    for key, value in source.config.items():
        if key.startswith("filter.") and key.endswith(".required"):
            is_known = key.startswith((f"filter.{filters.LFS}.", f"filter.{filters.GIT_CRYPT}"))
            settings[key] = value if is_known and value else "false"
    return settings


def options(source: Repo) -> list[str]:
    """For our own git commands there. They outrank whatever a gate writes to its config."""
    found = []
    for key, value in (_SETTINGS | _filter_settings(source)).items():
        found += ["-c", f"{key}={value}"]
    return found


def write(source: Repo, git_dir: Path) -> None:
    """For a gate's git commands. Without the filters, git would take their files for changed."""
    settings = scratch_refs.remote_settings(source) | _filter_settings(source)
    with (git_dir / "config").open("ab") as config:
        config.write(config_text.of(settings))
