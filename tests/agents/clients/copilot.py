"""GitHub Copilot CLI, with a provider of the user's own."""

import shlex

from agents.chat_completions import ChatClient

# What a user would allow at its prompts, which it cannot show without a terminal.
_ALLOWED = ("--trust-folder", "--allow-tool=shell", "--allow-tool=write", "--allow-tool=decapod")
_SHELL_SECONDS = 120


class CopilotCli(ChatClient):
    package = "@github/copilot"
    version = "1.0.102"
    program = "copilot"

    def prepare(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.url}/v1",
            "COPILOT_MODEL": "scripted",
            # It unpacks itself there, which is too slow to do for every test.
            "COPILOT_CACHE_HOME": str(self.folder() / "cache"),
        }

    def command(self, prompt):
        # The project is in the temporary folder, all of which it may otherwise use.
        return ["--prompt", prompt, "--disallow-temp-dir", *_ALLOWED]

    def shell(self, command, folder):
        script = f"cd {shlex.quote(str(folder))} && {command}"
        arguments = {"command": script, "description": "Run", "initial_wait": _SHELL_SECONDS}
        return self.call("bash", arguments)

    def write(self, path, text):
        return self.call("create", {"path": str(path), "file_text": text})

    def edit(self, path, old, new):
        assert old in self.call("view", {"path": str(path)})
        return self.call("edit", {"path": str(path), "old_str": old, "new_str": new})

    def mcp(self, tool, arguments):
        return self.call(f"decapod-{tool}", arguments)
