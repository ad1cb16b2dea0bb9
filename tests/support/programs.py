"""Programs that some tests need and not every machine has."""

import os
import shutil
from pathlib import Path

import pytest

# Where .ci/run installs what the machine lacks.
TOOLS = Path(__file__).parents[2] / ".tools"
_TOOL_FOLDERS = (
    "bin",
    "bun/bin",
    "deno/bin",
    "gitea/bin",
    "go/bin",
    "just/bin",
    "rust/bin",
    "js/node_modules/.bin",
)


def lacking(reason):
    """Skip, except in CI, which installs everything and so must not pass by skipping."""
    (pytest.fail if os.environ.get("REQUIRE_TEST_TOOLS") else pytest.skip)(reason)


def need(program):
    found = shutil.which(program, path=path_with_tools())
    return found or lacking(f"{program} is not installed")


def path_with_tools():
    """A PATH that also has the test runners in .tools."""
    folders = [str(TOOLS / folder) for folder in _TOOL_FOLDERS]
    return os.pathsep.join([*folders, os.environ["PATH"]])


def path_with(folder):
    """A PATH on which the folder's programs are found first."""
    return f"{folder}{os.pathsep}{os.environ['PATH']}"
