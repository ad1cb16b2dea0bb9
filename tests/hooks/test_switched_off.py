"""A hook that is declared in git's config counts as live only if git would run it."""

import pytest


@pytest.mark.parametrize(
    "key", ["hook.decapod-pre-commit.enabled", "hook.pre-commit.enabled"], ids=["name", "event"]
)
@pytest.mark.parametrize("value", ["no", "Off", "0", "yes", "maybe"])
def test_doctor_reads_enabled_as_git_does(local, git_version, key, value):
    if git_version < (2, 54):
        pytest.skip("hooks in config need git 2.54")
    local.git("config", "core.hooksPath", "/dev/null")
    local.git("config", key, value)
    is_live = local.call("doctor")["gates_live"]
    commit = local.try_git("commit", "--allow-empty", "-m", "On main")
    assert is_live == ("git decapod" in commit.stderr), commit.output
    if key == "hook.decapod-pre-commit.enabled":
        assert is_live == (value in ("yes", "maybe"))
