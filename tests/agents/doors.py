"""The two ways in which an agent calls the tool. Each method gives what the model was told."""

import shlex


class Shell:
    # With no name, a task is known by its workspace.
    variables = {}

    def __init__(self, client):
        self.client = client

    def _run(self, folder, *args):
        return self.client.shell(shlex.join(["git", "decapod", *args]), folder)

    def start(self, title):
        self._run(self.client.project.path, "todo", "add", title, "--kind", "fix")
        return self._run(self.client.project.path, "start")

    def commit(self, workspace, message):
        return self.client.shell(
            f"git add --all && git commit -m {shlex.quote(message)}", workspace
        )

    def done(self, workspace):
        return self._run(workspace, "done")

    def land(self, task):
        return self._run(self.client.project.path, "land", task, "--push")


class Mcp:
    # The name has to reach both the server and the hooks.
    variables = {"DECAPOD_AGENT_ID": "scripted"}

    def __init__(self, client):
        self.client = client

    def start(self, title):
        self.client.mcp("todo_add", {"title": title, "kind": "fix"})
        return self.client.mcp("start", {})

    def commit(self, workspace, message):
        call = {"op": "workspace.commit", "params": {"message": message}, "cwd": str(workspace)}
        return self.client.mcp("call", call)

    def done(self, workspace):
        return self.client.mcp("done", {"cwd": str(workspace)})

    def land(self, task):
        return self.client.mcp("land", {"id": task, "push": True})
