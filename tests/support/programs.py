"""Programs that some tests need and not every machine has."""

import os
import shutil

import pytest


def lacking(reason):
    """Skip, except in CI, which installs everything and so must not pass by skipping."""
    (pytest.fail if os.environ.get("REQUIRE_TEST_TOOLS") else pytest.skip)(reason)


def need(program):
    return shutil.which(program) or lacking(f"{program} is not installed")


def path_with(folder):
    """A PATH on which the folder's programs are found first."""
    return f"{folder}{os.pathsep}{os.environ['PATH']}"
