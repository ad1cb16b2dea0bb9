"""A stand-in for Gitea's runner in host mode.

Gitea itself chooses the workflow, gives out the token and the secrets, and sets the commit's
status. This takes a job by the runners' protocol, runs its commands, and reports how they ended.
"""

import base64

import httpx2
import yaml

from support import Place, waiting, workflows


class Runner:
    def __init__(self, hosted, folder, label):
        self._url = f"{hosted.gitea.root}/api/actions/runner.v1.RunnerService"
        self._folder = folder
        self._headers = {}
        token = hosted.call("POST", "/actions/runners/registration-token")["token"]
        runner = self._call("Register", name="stand-in", token=token, labels=[label])["runner"]
        self._headers = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

    def _call(self, method, **fields):
        url = f"{self._url}/{method}"
        response = httpx2.post(url, json=fields, headers=self._headers, trust_env=False, timeout=60)
        assert response.is_success, response.text
        return response.json()

    def _next_task(self):
        answer = {}

        def has_task():
            answer.update(self._call("FetchTask"))
            return "task" in answer

        waiting.until(has_task)
        return answer["task"]

    def run_next(self):
        task = self._next_task()
        (job,) = yaml.safe_load(base64.b64decode(task["workflowPayload"]))["jobs"].values()
        context = {"github": task["context"], "secrets": task.get("secrets")}
        # An empty home, since a runner has no name or address for git.
        home = self._folder / f"job-{task['id']}"
        (home / "work").mkdir(parents=True)
        ran = workflows.run_steps(Place(home / "work", HOME=str(home)), job, context)
        result = "RESULT_FAILURE" if ran.status else "RESULT_SUCCESS"
        self._call("UpdateTask", state={"id": task["id"], "result": result})
        return ran
