"""OpenCode, which has plugins and no hooks. Ours, `opencode.js`, speaks Claude Code's protocol."""

from typing import TYPE_CHECKING

from decapod_git.subsystems.agents.agent import Agent
from decapod_git.subsystems.agents.entries import Entry

if TYPE_CHECKING:
    from decapod_git.git.repo import Repo

_PLUGIN = ".opencode/plugins/decapod.js"


class OpenCode(Agent):
    name = "opencode"
    shell_tools = ("bash",)

    def entries(self, repo: "Repo") -> list[Entry]:
        from pathlib import Path

        from decapod_git.subsystems.agents.settings.plain_text import Block

        script = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
        return [Block(_PLUGIN, script.splitlines(), comment="//")]

    def afterwards(self, repo: "Repo") -> str:
        return "Restart OpenCode for it to take effect."


AGENT = OpenCode()
