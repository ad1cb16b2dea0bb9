"""Serving the operations over the Model Context Protocol. Only this command imports its SDK."""

from collections.abc import Mapping
from typing import Any

import click

from decapod_git.errors import Fault
from decapod_git.frontends import commands, terminal
from decapod_git.git.serving.pool import Pool
from decapod_git.operations import catalog, dispatch

COMMAND = click.Command(
    "mcp",
    commands.SETTINGS,
    params=commands.common_options(),
    help="Serve the operations as MCP tools, over stdio.",
)


def run(given: Mapping[str, Any]) -> int:
    try:
        from decapod_git.frontends import mcp_server
    except ImportError as error:
        message = (
            f"This needs the MCP SDK ({error}). "
            "Install git-decapod with its extra `mcp`, or add the SDK beside it: "
            "`pipx inject git-decapod 'mcp>=2.4,<3'`."
        )
        return terminal.show(dispatch.reject("mcp", Fault("mcp_missing", message)))
    # The hook that keeps an agent from removing the gates sees only its shell commands.
    withheld = (*catalog.FOR_PEOPLE, "uninstall", "agents.uninstall")
    mcp_server.serve(dispatch.Client(given.get("agent"), given.get("cwd"), withheld, pool=Pool()))
    return 0
