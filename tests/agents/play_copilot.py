"""Where Copilot differs: it reads Claude Code's files too."""

import re
import shlex

from agents import isolation
from agents.clients import only
from agents.clients.copilot import CopilotCli

SERVER = "decapod-start"
BRIEFING = "Gates: tests."


pytestmark = only(CopilotCli)


def test_doctor_has_the_cure_for_a_hidden_server(client):
    project = client.project
    project.write({".mcp.json": '{"mcpServers": {"theirs": {"command": "true", "args": []}}}'})
    with client.running("Look."):
        assert SERVER not in client.heard
    cure = re.search("`copilot (.*?)`", project.text("doctor").output)[1]
    done = project.run(
        *isolation.UNSHARE, client.executable(), *shlex.split(cure), **client.prepare()
    )
    assert done.status == 0, done.output
    assert "hides our MCP server" not in project.text("doctor").output
    with client.running("Look."):
        assert SERVER in client.heard


def test_it_works_beside_claude_codes_settings(client):
    client.project.ok("agents", "install", "claude")
    with client.running("Look."):
        assert SERVER in client.heard
        assert client.heard.count(BRIEFING) == 1
        told = client.shell("git push --no-verify", client.project.path)
        assert "Skipping the hooks is not allowed" in told
