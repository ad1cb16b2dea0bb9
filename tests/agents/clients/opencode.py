"""OpenCode, with a provider of the user's own."""

import json

from agents.chat_completions import ChatClient


class OpenCode(ChatClient):
    package = "opencode-ai"
    version = "1.19.5"
    program = "opencode"
    can_be_reminded = False  # `run` exits as the turn ends; play_opencode.py has a server

    @classmethod
    def executable(cls):
        """The native program, which the package's install script would only link to."""
        packages = cls.folder() / "node_modules"
        return min(packages.glob("opencode-linux-*/bin/opencode"), default=packages / "opencode")

    def prepare(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.url}/v1"},
            "models": {"scripted": {}},
        }
        settings = {"provider": {"test": provider}, "model": "test/scripted"}
        scratch = self.home / "tmp"
        scratch.mkdir(exist_ok=True)
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            # It fetches a package for plugins to use, and would wait for the network.
            "npm_config_offline": "true",
            "TMPDIR": str(scratch),
        }

    def command(self, prompt):
        return ["run", prompt]

    def shell(self, command, folder):
        return self.call("bash", {"command": command, "workdir": str(folder), "description": "Run"})

    def write(self, path, text):
        return self.call("write", {"filePath": str(path), "content": text})

    def edit(self, path, old, new):
        assert old in self.call("read", {"filePath": str(path)})
        return self.call("edit", {"filePath": str(path), "oldString": old, "newString": new})

    def mcp(self, tool, arguments):
        return self.call(f"decapod_{tool}", arguments)
