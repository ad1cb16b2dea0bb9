"""Programs that some tests need and not every machine has."""

import os
import shutil

import pytest


def lacking(reason):
    """Skip, except in CI, which installs everything and so must not pass by skipping."""
    (pytest.fail if os.environ.get("REQUIRE_TEST_TOOLS") else pytest.skip)(reason)


def need(program):
    return shutil.which(program) or lacking(f"{program} is not installed")
