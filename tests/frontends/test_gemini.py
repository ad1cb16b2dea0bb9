"""Gemini CLI's settings. tests/hooks/test_restricted_shell.py has its shell."""

import json

import pytest

from support import Place

SETTINGS = ".gemini/settings.json"


def warnings(project, **env):
    (finding,) = [one for one in project.ok("doctor", **env)["checks"] if one["name"] == "agents"]
    return " ".join(finding["warnings"])


@pytest.fixture
def home(private_home, local):
    """A user who trusts the project."""
    home = Place(private_home)
    home.write({".gemini/trustedFolders.json": json.dumps({str(local.path): "TRUST_FOLDER"})})
    return home


@pytest.mark.parametrize("theirs", [b"", b"*.pem", b"\xef\xbb\xbf# Mine\r\n\r\n*.pem\r\n"])
def test_the_users_patterns_and_context_file_stay(local, theirs):
    local.write({".geminiignore": theirs, SETTINGS: '{"context": {"fileName": "MINE.md"}}'})
    local.ok("agents", "install", "gemini")
    settings = json.loads((local / SETTINGS).read_text())
    assert settings["context"]["fileName"] == ["MINE.md", "AGENTS.md"]
    lines = (local / ".geminiignore").read_text("utf-8-sig").splitlines()
    assert lines[1:3] == ["!/.decapod/workspaces/", "!/.decapod/workspaces/*/"]
    assert lines[4:] == theirs.decode("utf-8-sig").splitlines()
    with (local / ".geminiignore").open("ab") as file:
        file.write(b"later\n")
    local.ok("agents", "uninstall")
    assert (local / ".geminiignore").read_text("utf-8-sig").splitlines() == [*lines[4:], "later"]


def test_a_block_without_its_end_changes_nothing(local):
    local.write({".geminiignore": "# git-decapod:begin\n*.pem\n"})
    assert "has no `# git-decapod:end`" in local.bad("agents", "install", "gemini").message
    assert not (local / SETTINGS).exists()


def test_the_releases_ignore_file_no_longer_covers_the_inside_of_a_workspace(local):
    local.write({".decapod/workspaces/.gitignore": "*\n"})
    local.start(local.add())
    assert (local / ".decapod/workspaces/.gitignore").read_text() == "/*\n"
    assert not local.git("status", "--porcelain")


def test_doctor_names_each_setting_that_is_in_the_way(local, home):
    local.ok("agents", "install", "gemini")
    assert not warnings(local)
    users = {
        "hooksConfig": {"disabled": ["git-decapod hook gemini"]},
        "mcp": {"allowed": ["other"], "excluded": ["decapod"]},
        "context": {"fileName": "MINE.md", "fileFiltering": {"respectGeminiIgnore": False}},
    }
    trust = {str(local.path.parent): "TRUST_FOLDER", str(local.path): "DO_NOT_TRUST"}
    home.write({SETTINGS: json.dumps(users), ".gemini/trustedFolders.json": json.dumps(trust)})
    with (local / ".geminiignore").open("a") as file:
        file.write("config/keys.txt\n**/private/keys\nlogs/\n")
    found = warnings(local)
    for expected in [
        "is not trusted",
        "hooksConfig.disabled",
        "mcp.allowed",
        "mcp.excluded",
        "Add MINE.md",
        "respectGeminiIgnore",
        "copy of config/keys.txt.",
    ]:
        assert expected in found


def test_doctor_says_what_another_workspace_root_needs(local, home):
    local.ok("agents", "install", "gemini")
    local.git("config", "decapod.workspaceRoot", "trees")
    assert "Add `!/trees/` and" in warnings(local)
    local.git("config", "decapod.workspaceRoot", "../trees")
    assert "context.includeDirectories" in warnings(local)
    (local / "../trees").mkdir()
    home.write({SETTINGS: json.dumps({"context": {"includeDirectories": ["../trees"]}})})
    assert not warnings(local)


def test_doctor_says_that_its_shell_has_no_ssh(local, home):
    local.ok("agents", "install", "gemini")
    local.git("config", "core.sshCommand", "false")
    local.git("remote", "add", "origin", "localhost:project.git")
    assert "GIT_SSH_COMMAND=ssh" in warnings(local)
    assert not warnings(local, GIT_SSH_COMMAND="false")
