"""What only Gemini CLI does: its restricted shell, and file tools that keep to ignore files."""

import json
import re

import pytest

from agents.clients import only
from agents.clients.gemini import GeminiCli
from agents.doors import Shell
from agents.play_task import BROKEN, FIXED, TEST, commit, edit, start
from support.gemini import SHELL

pytestmark = only(GeminiCli)


def test_its_shell_is_guarded(client, git_version):
    project = client.project
    door = Shell(client)
    with client.running("Fix mean([])."):
        found = dict(re.findall(r"\b(G[A-Z_0-9]+)=(.*)", client.shell("printenv", project.path)))
        assert {name: found.get(name) for name in SHELL} == SHELL
        assert {name for name in found if name.startswith("GIT_")} <= SHELL.keys()

        before = project.rev()
        told = client.shell("git commit --allow-empty -m 'On main'", project.path)
        assert project.rev() == before, told
        assert "workspace_required" in told

        workspace = start(client, door)
        edit(client, workspace, BROKEN, FIXED)
        client.write(workspace / "test_empty.py", TEST)
        commit(door, workspace, "Never divide by zero")
        door.done(workspace.path)
        push = {"command": "git push origin HEAD:main", "dir_path": str(workspace.path)}
        if git_version < (2, 54):
            assert "own hook checks" in client.shell("git decapod status", workspace.path)
            assert "wait_for_previous" in client.call("run_shell_command", push)
        told = client.call("run_shell_command", push | {"wait_for_previous": True})
        assert project.remote.rev("main") == workspace.rev(), told
        assert client.stop("It is pushed.") == 0


def test_its_file_tools_see_a_workspace_but_not_what_is_ignored_there(client):
    with client.running("Fix mean([])."):
        assert "Working in this repository" in client.heard  # from AGENTS.md
        workspace = start(client, Shell(client))
        workspace.write({"deep/seen.py": "needle = 1\n", "report.xml": "needle\n"})
        folder = {"dir_path": str(workspace.path)}
        for tool, arguments, shown in [
            ("list_directory", folder, "stats.py"),
            ("glob", folder | {"pattern": "**/*"}, "seen.py"),
            ("grep_search", folder | {"pattern": "needle"}, "seen.py"),
        ]:
            told = client.call(tool, arguments)
            assert shown in told
            assert "report.xml" not in told
        assert "needle" in client.call("read_file", {"file_path": str(workspace / "deep/seen.py")})
        told = client.call("read_file", {"file_path": str(workspace / "report.xml")})
        assert "is ignored" in told


@pytest.mark.parametrize("root", ["trees", "../trees"], ids=["inside", "outside"])
def test_doctors_advice_on_another_workspace_root_works(client, root):
    project = client.project
    project.git("config", "decapod.workspaceRoot", root)
    workspace = project.start("--title", "A task")
    advice = project.text("doctor").stdout
    if "context.includeDirectories" in advice:
        settings = json.loads((project / ".gemini/settings.json").read_text())
        settings["context"]["includeDirectories"] = [root]
        project.write({".gemini/settings.json": json.dumps(settings)})
    else:
        project.write({".geminiignore": "\n".join(re.findall("`(!/.*?)`", advice))})
    with client.running("Read it."):
        assert BROKEN in client.call("read_file", {"file_path": str(workspace / "stats.py")})
