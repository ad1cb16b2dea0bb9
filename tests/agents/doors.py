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
        return self._run(self.client.project.path, "start", "--title", title, "--kind", "fix")

    def commit(self, workspace, message):
        return self.client.shell(
            f"git add --all && git commit -m {shlex.quote(message)}", workspace
        )

    def done(self, workspace):
        return self._run(workspace, "done")

    def land(self, task):
        return self._run(self.client.project.path, "land", task, "--push")

    def detach(self, workspace, op):
        return self._run(workspace, op, "--detach")

    def wait(self, run, timeout):
        return self._run(self.client.project.path, "wait", run, "--timeout", timeout)


class Mcp:
    # The name has to reach both the server and the hooks.
    variables = {"DECAPOD_AGENT_ID": "scripted"}

    def __init__(self, client):
        self.client = client

    def start(self, title):
        return self.client.mcp("start", {"title": title, "kind": "fix"})

    def commit(self, workspace, message):
        call = {"op": "workspace.commit", "params": {"message": message}, "cwd": str(workspace)}
        return self.client.mcp("call", call)

    def done(self, workspace):
        return self.client.mcp("done", {"cwd": str(workspace)})

    def land(self, task):
        return self.client.mcp("land", {"id": task, "push": True})

    def detach(self, workspace, op):
        return self.client.mcp(op, {"detach": True, "cwd": str(workspace)})

    def wait(self, run, timeout):
        return self.client.mcp("call", {"op": "wait", "params": {"run": run, "timeout": timeout}})
