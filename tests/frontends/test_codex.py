"""Codex's set-up, and what `doctor` says of it. `make agents` runs these settings in Codex."""

import json
import shutil
import subprocess
import sys
import tomllib

import pytest
import tomlkit

from support import programs

CONFIG = ".codex/config.toml"
EVENTS = ("session_start", "pre_tool_use", "stop")
PID_NAMESPACE = ("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc")


def settings(place):
    return tomllib.loads((place / CONFIG).read_text())


def writable_roots(place):
    return settings(place)["sandbox_workspace_write"]["writable_roots"]


def trust(place, home, **more):
    """As Codex records it."""
    hooks = {
        f"{place / '.codex/hooks.json'}:{event}:0:0": {"trusted_hash": "sha256:0"}
        for event in EVENTS
    }
    config = {"projects": {str(place.path): {"trust_level": "trusted"}}, "hooks": {"state": hooks}}
    (home / ".codex").mkdir(exist_ok=True)
    (home / ".codex/config.toml").write_text(tomlkit.dumps(config | more))


def said_of_codex(place, **env):
    done = place.text("doctor", **env)
    lines = (done.stdout + done.stderr).splitlines()
    return [line for line in lines if "codex:" in line]


def test_install_names_each_folder_that_it_opens_and_they_exist(local, private_home):
    said = local.text("agents", "install", "codex").stdout
    top, git_folder, cache = writable_roots(local)
    assert (top, git_folder) == (str(local.path), str(local / ".git"))
    assert all(f"\n  {folder}: " in said for folder in (top, git_folder, cache))
    assert "does not trust this project" in said
    server = settings(local)["mcp_servers"]["decapod"]
    assert server["required"] is True and "DECAPOD_AGENT_ID" in server["env_vars"]

    # It is this clone's part of the cache, and the gates use no other.
    assert cache.startswith("~/.cache/git-decapod/")
    made = private_home / cache.removeprefix("~/")
    assert made.is_dir()
    local.verified({"src/new.txt": "fine\n"})
    assert list(made.parent.iterdir()) == [made] and list(made.iterdir())

    shutil.rmtree(made)
    payload = {"hook_event_name": "SessionStart", "cwd": str(local.path)}
    local.run("git-decapod", "hook", "codex", stdin=json.dumps(payload))
    assert made.is_dir()


def test_the_folders_follow_the_clones_settings_from_any_worktree(local, tmp_path):
    local.git("config", "decapod.workspaceRoot", tmp_path / "spaces")
    cache = str(tmp_path / "cache")
    local.ok("agents", "install", "codex", XDG_CACHE_HOME=cache)
    assert (tmp_path / "spaces").is_dir()
    assert writable_roots(local)[2].startswith(f"{cache}/git-decapod/")
    assert writable_roots(local)[3:] == [str(tmp_path / "spaces")]
    workspace = local.start("--title", "Share the settings")
    workspace.ok("agents", "install", "codex", XDG_CACHE_HOME=cache)
    assert writable_roots(workspace) == writable_roots(local)


def test_a_clone_adds_its_folders_to_a_shared_file_and_uninstalling_leaves_none(project):
    project.ok("agents", "install", "codex")
    project.git("add", ".codex")
    project.git("commit", "--no-verify", "-m", "Share the settings")
    project.git("push", "--no-verify")
    other = project.clone("other")
    assert any("sandbox_workspace_write.writable_roots" in line for line in said_of_codex(other))
    assert other.ok("agents", "install", "codex")["files"] == [CONFIG]
    assert writable_roots(other)[:4] == [*writable_roots(project), str(other.path)]
    other.ok("agents", "uninstall", "codex")
    assert not (other / CONFIG).exists()


@pytest.mark.parametrize(
    "theirs",
    [
        '[sandbox_workspace_write]\r\nwritable_roots = [\r\n  "/data", # mine\r\n]\r\n',
        '\ufeffsandbox_workspace_write.writable_roots = ["/data"]',
        'sandbox_workspace_write = { writable_roots = ["/data"], network_access = true }\n',
    ],
    ids=["table", "dotted", "inline"],
)
def test_the_projects_own_folders_stay(local, theirs):
    (local / ".codex").mkdir()
    (local / CONFIG).write_bytes(theirs.encode())
    local.ok("agents", "install", "codex")
    installed = tomllib.loads((local / CONFIG).read_text("utf-8-sig"))
    assert installed["sandbox_workspace_write"]["writable_roots"][:2] == ["/data", str(local.path)]
    local.ok("agents", "uninstall", "codex")
    assert (local / CONFIG).read_bytes() == theirs.encode()


def test_what_the_release_installed_is_upgraded_and_removed(local, released):
    released(local).ok("agents", "install", "codex")
    hooks = (local / ".codex/hooks.json").read_text()
    local.ok("agents", "install", "codex")
    assert settings(local)["mcp_servers"]["decapod"]["required"] is True
    assert str(local / ".git") in writable_roots(local)
    assert (local / ".codex/hooks.json").read_text() == hooks  # so they stay trusted
    local.ok("agents", "uninstall", "codex")
    assert not (local / ".codex").exists()


@pytest.mark.parametrize(
    ("users", "expected"),
    [
        ({"projects": {}}, "does not trust this project"),
        ({"hooks": {}}, "untrusted or off: SessionStart, PreToolUse, Stop"),
        ({"hooks": "odd"}, "untrusted or off"),
        ({"features": {"hooks": False}}, "no hook runs"),
        ({"sandbox_mode": "read-only"}, "can start no task"),
        ({"default_permissions": ":workspace"}, "sets `writable_roots` aside"),
        ({"sandbox_workspace_write": {"writable_roots": ["~/.cargo"]}}, "writing to ~/.cargo"),
    ],
)
def test_doctor_finds_what_the_users_settings_prevent(local, private_home, users, expected):
    local.ok("agents", "install", "codex")
    trust(local, private_home, **users)
    [warning] = said_of_codex(local)
    assert expected in warning


def test_doctor_follows_a_set_up_from_sound_to_broken(local, private_home, tmp_path):
    local.ok("agents", "install", "codex")
    trust(local, private_home)
    assert said_of_codex(local) == []
    assert "does not trust" in said_of_codex(local, CODEX_HOME=str(tmp_path / "another"))[0]

    local.write({CONFIG: (local / CONFIG).read_text().replace('"DECAPOD_AGENT_ID", ', "")})
    assert "not told the agent's name" in said_of_codex(local)[0]

    (private_home / ".codex/config.toml").write_text("[broken")
    assert ".codex/config.toml" in local.refused("verification_required", "doctor").message


def test_a_required_server_that_cannot_start_is_a_fault(local, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)  # as if the extra were not installed
    assert "it will not start here" in local.text("agents", "install", "codex").stdout
    assert "it will not start here" in local.refused("verification_required", "doctor").message
    local.write({CONFIG: (local / CONFIG).read_text().replace("= true", "= false")})
    local.ok("doctor")


def test_a_detached_run_is_waited_for_where_it_would_be_killed(local):
    if subprocess.run([programs.need("unshare"), *PID_NAMESPACE[1:], "true"]).returncode:
        programs.lacking("no PID namespace can be made")
    workspace = local.work({"src/new.txt": "fine\n"})
    commands = "git decapod done --detach && git decapod land --detach; exit"
    as_codex = f"exec -a codex-linux-sandbox bash -c '{commands}'"
    done = workspace.run(*PID_NAMESPACE, "bash", "-c", as_codex)
    assert local.task(workspace.id)["landed"], done
    assert (done.stdout + done.stderr).count("the command stayed with it") == 2
