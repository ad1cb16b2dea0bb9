"""Codex, which speaks OpenAI's Responses API."""

import json
import os
import re
import subprocess

import tomlkit

from agents import isolation
from agents.client import Call, Client
from agents.model import as_events, text_of

_MODEL = "gpt-5.5"
_SERVER = "mcp__decapod"
_STILL_RUNNING = re.compile(r"Process running with session ID (\d+)")


class Codex(Client):
    package = "@openai/codex"
    version = "0.177.3"
    program = "codex"
    shell_can_detach = False
    # More arguments, such as the folder to start in.
    options = ()
    # Whether the user has allowed, for good, our MCP tools that write.
    may_write_by_mcp = True

    def prepare(self):
        scratch = self.home / "tmp"
        scratch.mkdir(exist_ok=True)
        variables = {"TMPDIR": str(scratch)}
        config = {
            "model": _MODEL,
            "model_provider": "scripted",
            "model_providers": {
                "scripted": {"name": "scripted", "base_url": self.url, "wire_api": "responses"}
            },
            "projects": {str(self.project.path): {"trust_level": "trusted"}},
            # The test's folder is in /tmp, where the sandbox would allow every write.
            "sandbox_workspace_write": {"exclude_slash_tmp": True},
            # A login shell would put the system's PATH in place of the test's.
            "allow_login_shell": False,
        }
        self._save(config)
        trusted = {
            hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self._hooks(variables)
        }
        self._save(config | {"hooks": {"state": trusted}})
        return variables

    def _save(self, config):
        (self.home / ".codex").mkdir(exist_ok=True)
        (self.home / ".codex/config.toml").write_text(tomlkit.dumps(config))

    def _hooks(self, variables):
        """What `/hooks` would list for the user to trust."""
        introduction = {"clientInfo": {"name": "test", "version": "0"}}
        messages = [
            {"id": 1, "method": "initialize", "params": introduction},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project.path)]}},
        ]
        with subprocess.Popen(
            [*isolation.UNSHARE, self.executable(), "app-server"],
            cwd=self.project.path,
            env={"PATH": os.environ["PATH"], "HOME": str(self.home), **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as server:
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            answer = next(one for one in map(json.loads, server.stdout) if one.get("id") == 2)
        return answer["result"]["data"][0]["hooks"]

    def command(self, prompt):
        options = ["--sandbox", "workspace-write", "--strict-config", *self.options]
        # The remote stands for a server, whose files no sandbox here would guard.
        options += ["--add-dir", self.project.remote.path]
        if self.may_write_by_mcp:
            options += ["-c", 'mcp_servers.decapod.default_tools_approval_mode="approve"']
        return ["exec", *options, prompt]

    def is_turn(self, request):
        return request.method == "POST" and request.path == "/responses"

    def encode(self, turn):
        response = {"id": f"resp_{len(self.request.body['input'])}"}
        return as_events(
            [
                {"type": "response.created", "response": response},
                {"type": "response.output_item.done", "item": _item(turn)},
                {"type": "response.completed", "response": response},
            ]
        )

    def result(self, call):
        for item in self.request.body["input"]:
            if item.get("call_id") == call.id and item["type"].endswith("_output"):
                return text_of(item.get("output", item))
        raise AssertionError(f"{call} has no result")

    def shell(self, command, folder):
        return self.until_ended(self.begin(command, folder))

    def begin(self, command, folder):
        """After ten seconds the model is told of a session, in which the command goes on."""
        return self.call("exec_command", {"cmd": command, "workdir": str(folder)})

    def until_ended(self, begun):
        told = [begun]
        while running := _STILL_RUNNING.search(told[-1]):
            told.append(self.call("write_stdin", {"session_id": int(running[1])}))
        return "\n".join(told)

    def write(self, path, text):
        return self._patch(f"*** Add File: {path}", *(f"+{line}" for line in text.splitlines()))

    def edit(self, path, old, new):
        return self._patch(f"*** Update File: {path}", "@@", f"-{old}", f"+{new}")

    def _patch(self, *lines):
        return self.call("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))

    def mcp(self, tool, arguments):
        """The model is given an MCP tool only once it has searched for it."""
        if tool not in self._found_tools():
            self.call("tool_search", {"query": f"decapod {tool}", "limit": 20})
        assert tool in self._found_tools()
        return self.call(f"{_SERVER}.{tool}", arguments)

    def _found_tools(self):
        names = []
        for item in self.request.body["input"]:
            for namespace in item.get("tools", []):
                if namespace["name"] == _SERVER:
                    names += [tool["name"] for tool in namespace["tools"]]
        return names


def _item(turn):
    if not isinstance(turn, Call):
        content = [{"type": "output_text", "text": turn}]
        return {"type": "message", "role": "assistant", "content": content}
    if turn.tool == "tool_search":
        search = {"type": "tool_search_call", "execution": "client"}
        return search | {"call_id": turn.id, "arguments": turn.arguments}
    namespace, _, name = turn.tool.rpartition(".")
    item = {"call_id": turn.id, "name": name}
    if namespace:
        item["namespace"] = namespace
    if isinstance(turn.arguments, str):
        return item | {"type": "custom_tool_call", "input": turn.arguments}
    return item | {"type": "function_call", "arguments": json.dumps(turn.arguments)}
