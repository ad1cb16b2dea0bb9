"""A colleague who has the project's settings but not our program."""

import os
import shutil

import pytest

from agents.clients.copilot import CopilotCli
from agents.clients.opencode import OpenCode

BRIEFING = "Gates: tests."


@pytest.mark.parametrize(
    "installed", [CopilotCli, OpenCode], ids=["copilot", "opencode"], indirect=True
)
def test_commands_run_for_someone_who_lacks_our_program(client):
    folders = os.environ["PATH"].split(os.pathsep)
    others = [folder for folder in folders if not shutil.which("git-decapod", path=folder)]
    with client.running("Greet.", PATH=os.pathsep.join(others)):
        assert BRIEFING not in client.heard
        assert "42" in client.shell("echo $((6 * 7))", client.project.path)
