"""Claude Code, which speaks Anthropic's Messages API."""

import json
import shlex

from agents.client import Call, Client
from agents.model import as_events, text_of
from support import waiting

# What a user would allow at its prompts, which it cannot show without a terminal.
_ALLOWED = "Bash,Monitor,PowerShell,Edit,Write,mcp__decapod"
_USAGE = {"input_tokens": 1, "output_tokens": 1}


class ClaudeCode(Client):
    package = "@anthropic-ai/claude-code"
    version = "2.1.358"
    program = "claude"

    @classmethod
    def executable(cls):
        """The native program, which the package's install script would only link to."""
        packages = cls.folder() / "node_modules/@anthropic-ai"
        return min(packages.glob("claude-code-linux-*/claude"), default=packages / "claude")

    def prepare(self):
        scratch = self.home / "tmp"
        scratch.mkdir(mode=0o700, exist_ok=True)
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "any",
            # Otherwise it shares folders in /tmp with the user's own Claude Code.
            "CLAUDE_CODE_TMPDIR": str(scratch),
            "XDG_RUNTIME_DIR": str(scratch),
        }

    def command(self, prompt):
        return ["--print", prompt, "--allowedTools", _ALLOWED]

    def is_turn(self, request):
        return request.path.split("?")[0] == "/v1/messages" and bool(request.body.get("tools"))

    def encode(self, turn):
        if isinstance(turn, Call):
            block = {"type": "tool_use", "id": turn.id, "name": turn.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(turn.arguments)}
            reason = "tool_use"
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": turn}
            reason = "end_turn"
        message = {
            "id": f"msg_{len(self.request.body['messages'])}",
            "type": "message",
            "role": "assistant",
            "model": self.request.body["model"],
            "content": [],
            "usage": _USAGE,
        }
        return as_events(
            [
                {"type": "message_start", "message": message},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": _USAGE},
                {"type": "message_stop"},
            ]
        )

    def result(self, call):
        for message in self.request.body["messages"]:
            for block in message["content"]:
                if isinstance(block, dict) and block.get("tool_use_id") == call.id:
                    return text_of(block["content"])
        raise AssertionError(f"{call} has no result")

    def shell(self, command, folder):
        return self.call("Bash", {"command": f"cd {shlex.quote(str(folder))} && {command}"})

    def write(self, path, text):
        return self.call("Write", {"file_path": str(path), "content": text})

    def edit(self, path, old, new):
        assert old in self.call("Read", {"file_path": str(path)})
        return self.call("Edit", {"file_path": str(path), "old_string": old, "new_string": new})

    def mcp(self, tool, arguments):
        return self.call_deferred(f"mcp__decapod__{tool}", arguments)

    def call_deferred(self, tool, arguments):
        assert self.load(tool)
        return self.call(tool, arguments)

    def load(self, tool):
        """Whether it has the tool. The model is given only the name of most, until it asks."""
        if tool not in self._offered():
            self.call("ToolSearch", {"query": f"select:{tool}"})
        return tool in self._offered()

    def pause(self, text, wake):
        """End the turn, and call `wake` once its Stop hook has run. Gives what it then sends."""
        before = self._stop_hooks_run()
        self._model.respond(self.encode(text))
        waiting.until(lambda: self._stop_hooks_run() > before)
        wake()
        self.request = self._model.next_request()
        return self.heard

    def _stop_hooks_run(self):
        transcripts = self.home.glob(".claude/projects/*/*.jsonl")
        return sum(path.read_text().count('"stop_hook_summary"') for path in transcripts)

    def _offered(self):
        return [tool["name"] for tool in self.request.body["tools"]]
