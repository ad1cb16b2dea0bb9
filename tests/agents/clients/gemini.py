"""Gemini CLI, which speaks Google's generateContent API."""

import json

from agents.client import Call, Client
from agents.model import as_events, text_of

# What a user would allow at its prompts, which it cannot show without a terminal.
_POLICY = """\
[[rule]]
toolName = ["run_shell_command", "write_file", "replace"]
decision = "allow"
priority = 100

[[rule]]
toolName = "*"
mcpName = "decapod"
decision = "allow"
priority = 100
"""
_SETTINGS = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
_USAGE = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}


class GeminiCli(Client):
    package = "@google/gemini-cli"
    version = "0.72.0"
    program = "gemini"

    def prepare(self):
        folder = self.home / ".gemini"
        (folder / "policies").mkdir(parents=True, exist_ok=True)
        (folder / "policies/allow.toml").write_text(_POLICY)
        (folder / "settings.json").write_text(json.dumps(_SETTINGS))
        trusted = {str(self.project.path): "TRUST_FOLDER"}
        (folder / "trustedFolders.json").write_text(json.dumps(trusted))
        return {"GEMINI_API_KEY": "any", "GOOGLE_GEMINI_BASE_URL": self.url}

    def command(self, prompt):
        # Without a model's name, it first asks one model which other to use.
        return ["--model", "gemini-2.5-flash", "--prompt", prompt]

    def is_turn(self, request):
        return ":streamGenerateContent" in request.path

    def encode(self, turn):
        if isinstance(turn, Call):
            part = {"functionCall": {"id": turn.id, "name": turn.tool, "args": turn.arguments}}
        else:
            part = {"text": turn}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return as_events([{"candidates": [candidate], "usageMetadata": _USAGE}])

    def result(self, call):
        parts = self.request.body["contents"][-1]["parts"]
        assert parts[0]["functionResponse"]["name"] == call.tool
        return text_of([parts[0]["functionResponse"]["response"], parts[1:]])

    def shell(self, command, folder):
        return self.call("run_shell_command", {"command": command, "dir_path": str(folder)})

    def write(self, path, text):
        return self.call("write_file", {"file_path": str(path), "content": text})

    def edit(self, path, old, new):
        assert old in self.call("read_file", {"file_path": str(path)})
        change = {"old_string": old, "new_string": new, "instruction": "Replace the line."}
        return self.call("replace", {"file_path": str(path), **change})

    def mcp(self, tool, arguments):
        return self.call(f"mcp_decapod_{tool}", arguments)
