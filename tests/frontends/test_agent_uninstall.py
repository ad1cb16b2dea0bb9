"""`agents uninstall` puts every settings file back as it was, whatever that was."""

import json
import os
import stat
import tomllib

import pytest

from decapod_git.git.repo import Repo
from decapod_git.subsystems.agents import known
from decapod_git.subsystems.agents.settings import changes
from decapod_git.subsystems.agents.settings.on_disk import files_of

from support import Project

CLAUDE = ".claude/settings.json"
GEMINI = ".gemini/settings.json"
CODEX = ".codex/config.toml"
THEIRS = {"model": "größe", "hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}]}}
TIDY = json.dumps(THEIRS, indent=2) + "\n"
TOML = "# Mine\nmodel = 'x'\n\n[mcp_servers.mine]\ncommand = 'mine' # Too\n"
# For each state: a JSON file, a TOML file, and any other.
STATES = {
    "empty": ("", "", ""),
    "blank": (" \n\n", " \n\n", " \n\n"),
    "nothing set": ("{}", "# Nothing\n", "# Nothing\n"),
    "empty parents": (
        '{ "hooks": { }, "mcpServers": {} }\n',
        "[mcp_servers]\n[sandbox_workspace_write]\nwritable_roots = [ ]\n",
        "\n",
    ),
    "empty lists": ('{"hooks":{"Stop":[],"SessionStart":[\n]}}', "mcp_servers = {}\n", "a"),
    "CRLF and BOM": tuple("\ufeff" + text.replace("\n", "\r\n") for text in (TIDY, TOML, "a\n")),
    "mixed line ends": tuple(text.replace("\n", "\r\n", 1) for text in (TIDY, TOML, "a\nb\n")),
    "tabs, no last newline": (json.dumps(THEIRS, indent="\t"), "\tmodel\t= 'x'", "\ta"),
}


def snapshot(place):
    found = {}
    for folder, folders, files in os.walk(place.path):
        folders[:] = set(folders) - {".git", ".decapod"}
        for path in (place / folder / name for name in [*folders, *set(files) - {".git"}]):
            content = path.is_file() and path.read_bytes()
            found[path] = (stat.filemode(path.lstat().st_mode), content)
    return found


def names(place, agents=known.NAMES):
    repo = Repo(place.path)
    return {file.name for name in agents for file in files_of(known.named(name), repo)}


def in_state(place, state, agents=known.NAMES):
    as_json, as_toml, other = STATES[state]
    by_suffix = {".json": as_json, ".toml": as_toml}
    return {name: by_suffix.get(os.path.splitext(name)[1], other) for name in names(place, agents)}


def install(place, agents=known.NAMES):
    repo = Repo(place.path)
    changed = [changes.make(changes.to_install(repo, known.named(name))) for name in agents]
    assert any(changed)


@pytest.mark.parametrize("state", ["absent", *STATES])
def test_every_starting_state_comes_back(local, state):
    if state != "absent":
        local.write(in_state(local, state))
    before = snapshot(local)
    install(local)
    local.ok("agents", "uninstall")
    assert snapshot(local) == before
    assert not any((local / ".git/decapod/agent-settings").iterdir())


@pytest.mark.parametrize("state", ["absent", *STATES])
def test_every_starting_state_comes_back_in_another_clone(project, state):
    if state != "absent":
        project.commit(in_state(project, state))
    original = project.rev("HEAD^{tree}")
    install(project)
    project.commit({})
    project.git("push", "--no-verify")
    other = project.clone("other", init=False)
    other.ok("agents", "uninstall")
    other.commit({})
    assert other.rev("HEAD^{tree}") == original


@pytest.mark.parametrize("state", ["absent", "empty parents", "tabs, no last newline"])
@pytest.mark.parametrize("upgraded", [False, True])
def test_what_the_release_installed_comes_out_here_and_in_a_clone(
    project, released, state, upgraded
):
    agents = ("claude", "codex", "gemini")
    if state != "absent":
        project.commit(in_state(project, state, agents))
    original = project.rev("HEAD^{tree}")
    for name in agents:
        released(project).ok("agents", "install", name)
    project.commit({})
    project.git("push", "--no-verify")
    for place in (project.clone("other", init=False), project):
        if upgraded:
            install(place, agents)
        place.ok("agents", "uninstall")
        place.commit({})
        assert place.rev("HEAD^{tree}") == original
        assert (place / ".claude").exists() == (state != "absent")


def test_what_was_installed_in_a_worktree_comes_out_of_a_checkout_with_crlf(local):
    local.git("config", "core.autocrlf", "true")
    local.commit({CLAUDE: b'{\r\n "hooks": {\r\n }\r\n}\r\n'})
    before = snapshot(local)
    side = Project(local.path.with_name("side"))
    local.git("-c", "core.hooksPath=", "worktree", "add", side.path)
    side.ok("agents", "install", "claude")
    local.git("-c", "core.hooksPath=", "merge", side.commit({}))
    assert local.ok("agents", "uninstall")["files"] == [CLAUDE, ".mcp.json"]
    assert snapshot(local) == before


def test_installing_again_after_an_entry_was_lost(local):
    local.write({CLAUDE: '{"hooks": {}}'})
    before = snapshot(local)
    local.ok("agents", "install", "claude")
    assert local.ok("agents", "install", "claude")["files"] == []
    local.write({CLAUDE: (local / CLAUDE).read_text().replace("Monitor", "Old")})
    assert local.ok("agents", "install", "claude")["files"] == [CLAUDE]
    local.ok("agents", "uninstall")
    assert snapshot(local) == before


@pytest.mark.parametrize("target", [None, "{ }"])
def test_links_modes_and_empty_folders_stay(local, target):
    (local / "shared/claude").mkdir(parents=True)
    (local / ".claude").symlink_to("shared/claude")
    (local / ".mcp.json").symlink_to("shared/servers.json")
    if target:
        local.write({"shared/servers.json": target})
        (local / "shared/servers.json").chmod(0o600)
    before = snapshot(local)
    local.ok("agents", "install", "claude")
    assert "git-decapod" in (local / "shared/servers.json").read_text()
    local.ok("agents", "uninstall")
    assert snapshot(local) == before


@pytest.mark.parametrize(("first", "last"), [("claude", "gemini"), ("gemini", "claude")])
def test_two_agents_that_share_a_file_leave_one_at_a_time(local, first, last):
    local.write({GEMINI: '{ "hooks": { } }'})
    (local / ".mcp.json").symlink_to(GEMINI)
    before = snapshot(local)
    install(local, [last])
    alone = snapshot(local)
    local.ok("agents", "uninstall", last)
    install(local, ["claude", "gemini"])
    local.ok("agents", "uninstall", first)
    assert snapshot(local) == alone
    local.ok("agents", "uninstall", last)
    assert snapshot(local) == before


def test_comments_and_later_edits_stay(local):
    mine = '// Mine\n{\n  "model": "x" // Why\n}\n'
    local.write({GEMINI: mine, CODEX: "model = 'x'"})
    install(local, ["gemini", "codex"])
    added = "# Later\n[mcp_servers.later]\ncommand = 'later' # Too\n"
    local.write(
        {
            GEMINI: (local / GEMINI).read_text().replace('"x"', '"y"'),
            CODEX: (local / CODEX)
            .read_text()
            .replace("# git-decapod:end", added + "# git-decapod:end")
            + "[last]\n",
        }
    )
    local.ok("agents", "uninstall")
    assert (local / GEMINI).read_text() == mine.replace('"x"', '"y"')
    left = (local / CODEX).read_text()
    assert tomllib.loads(left) == tomllib.loads(f"model = 'x'\n{added}[last]")
    assert sorted(filter(None, left.splitlines())) == sorted(
        ["model = 'x'", *added.splitlines(), "[last]"]
    )


def test_a_server_that_the_user_altered_stays_and_is_named(local):
    local.ok("agents", "install", "claude")
    altered = (local / ".mcp.json").read_text().replace('"mcp"', '"mcp", "--agent", "ann"')
    local.write({".mcp.json": altered})
    assert ".mcp.json still names" in local.text("agents", "uninstall").output
    assert (local / ".mcp.json").read_text() == altered


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({".mcp.json": "{\n// Mine\n}"}, "comment or a trailing comma at line 2"),
        ({".mcp.json/inside": ""}, "Is a directory"),
        ({".claude": ""}, "Not a directory"),
        ({".mcp.json": "{}".encode("utf-16")}, "not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_used_changes_nothing(local, files, cause):
    local.write(files)
    before = snapshot(local)
    assert cause in local.bad("agents", "install", "claude").message
    assert snapshot(local) == before


def test_uninstalling_the_git_hooks_points_to_the_agents_settings(local):
    assert "agents uninstall" not in local.text("uninstall", "--dry-run").stdout
    local.ok("agents", "install", "codex")
    assert "decapod agents uninstall" in local.text("uninstall").stdout
