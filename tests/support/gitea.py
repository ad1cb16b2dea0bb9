"""A real Gitea on the loopback interface, and the people who use it.

gitea = Gitea(folder)
hosted = gitea.host(project)
hosted.review(1, "REQUEST_CHANGES", "Not like this")
"""

import itertools
import os
import socket
import subprocess
from contextlib import suppress

import httpx2

from support import programs, waiting
from support.place import Project

PASSWORD = "a-password-for-tests"
# Agents push as `agent`. `reviewer` owns the projects. `stranger` may only read them.
ACCOUNTS = ("reviewer", "agent", "stranger")
_SETTINGS = """\
RUN_MODE = prod
; CI runs as root. The server lasts for one run of the tests, and listens on loopback alone.
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {root}/
LOCAL_ROOT_URL = {root}/
USE_SUB_URL_PATH = true
OFFLINE_MODE = true
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_DOMAIN = 127.0.0.1
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = {ssh_port}
SSH_SERVER_HOST_KEYS = {folder}/host.key
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


def _free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class Gitea:
    """It is served under a sub-path, and its pages hold two items, so that all tests meet both."""

    def __init__(self, folder):
        self._program = programs.need("gitea")
        self._folder = folder
        self._env = {"PATH": os.environ["PATH"], "HOME": str(folder), "USER": "gitea"}
        self._numbers = itertools.count(1)
        port = _free_port()
        self.ssh_port = _free_port()
        self.root = f"http://127.0.0.1:{port}/forge"
        settings = _SETTINGS.format(
            port=port, ssh_port=self.ssh_port, root=self.root, folder=folder
        )
        (folder / "app.ini").write_text(settings)
        make_key = [programs.need("ssh-keygen"), "-q", "-t", "ed25519", "-N", ""]
        subprocess.run([*make_key, "-f", folder / "host.key"], check=True)
        self._run("migrate")
        self.tokens = {name: self._add_account(name) for name in ACCOUNTS}
        with (folder / "log").open("w") as log:
            self._server = subprocess.Popen(
                self._command("web"), env=self._env, stdout=log, stderr=log
            )
        self._http = httpx2.Client(base_url=f"{self.root}/api/v1", timeout=60, trust_env=False)
        waiting.until(self._answers)

    def _command(self, *args):
        place = ["--work-path", self._folder, "--config", self._folder / "app.ini"]
        return [self._program, *place, *args]

    def _run(self, *args):
        done = subprocess.run(self._command(*args), env=self._env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def _add_account(self, name):
        account = ["--username", name, "--password", PASSWORD, "--email", f"{name}@example.test"]
        options = ["--must-change-password=false", "--access-token"]
        said = self._run("admin", "user", "create", *account, *options)
        return said.partition("created... ")[2].split()[0]

    def _answers(self):
        assert self._server.poll() is None, (self._folder / "log").read_text()
        with suppress(httpx2.TransportError):
            return self._http.get("/version").is_success

    def stop(self):
        self._http.close()
        self._server.terminate()
        self._server.wait()

    def attempt(self, method, path, fields=None, *, by="reviewer"):
        headers = {"Authorization": f"token {self.tokens[by]}"}
        return self._http.request(method, path, json=fields, headers=headers)

    def call(self, method, path, fields=None, *, by="reviewer"):
        response = self.attempt(method, path, fields, by=by)
        assert response.is_success, f"{response.status_code} {response.text}"
        return response.json() if response.content else None

    def url(self, project, account):
        """With the account's token in it, so that git needs no helper."""
        signed_in = self.root.replace("//", f"//{account}:{self.tokens[account]}@")
        return f"{signed_in}/{project}.git"

    def host(self, project):
        """Put the project here, with a main that only a merge can move."""
        name = f"project-{next(self._numbers)}"
        self.call("POST", "/user/repos", {"name": name, "default_branch": "main"})
        hosted = Hosted(self, f"reviewer/{name}", project)
        hosted.call("PUT", "/collaborators/agent", {"permission": "write"})
        project.git("remote", "add", "origin", self.url(hosted.name, "agent"))
        project.git("config", "decapod.forge", "gitea")
        project.git("push", "--quiet", "--no-verify", "--set-upstream", "origin", "main")
        hosted.call("POST", "/branch_protections", {"rule_name": "main", "enable_push": False})
        waiting.until(lambda: not hosted.call("GET", "")["empty"])
        return hosted


class Hosted:
    """One project on the forge, as its reviewer sees it. `project` is the agents' clone."""

    def __init__(self, gitea, name, project):
        self.gitea = gitea
        self.name = name
        self.project = project

    def call(self, method, path, fields=None, *, by="reviewer"):
        return self.gitea.call(method, f"/repos/{self.name}{path}", fields, by=by)

    def clone(self, folder, account="reviewer", *, init=True):
        clone = Project(self.project.path.with_name(folder))
        self.project.git("clone", "--quiet", self.gitea.url(self.name, account), clone.path)
        clone.git("config", "user.email", f"{account}@example.test")
        clone.git("config", "decapod.forge", "gitea")
        if init:
            clone.ok("init")
        return clone

    def pull(self, number):
        return self.call("GET", f"/pulls/{number}")

    def edit(self, number, **fields):
        return self.call("PATCH", f"/pulls/{number}", fields)

    def _head(self, number):
        """Gitea takes a moment to bring a pull request up to its branch."""
        head = self.pull(number)["head"]["sha"]
        listing = ("ls-remote", self.gitea.url(self.name, "reviewer"), f"refs/pull/{number}/head")
        waiting.until(lambda: self.project.git(*listing).startswith(head))
        return head

    def review(self, number, verdict, text, lines=(), *, by="reviewer"):
        """`lines` has a path, a line and a text for each comment."""
        comments = [{"path": path, "new_position": n, "body": body} for path, n, body in lines]
        fields = {"event": verdict, "body": text, "comments": comments}
        fields["commit_id"] = self._head(number)
        return self.call("POST", f"/pulls/{number}/reviews", fields, by=by)

    def push_to(self, branch, files):
        """As a reviewer who has only git. Gives the commit."""
        clone = self.clone(f"reviewers-{next(self.gitea._numbers)}", init=False)
        clone.git("switch", "--quiet", branch)
        commit = clone.commit(files, "A reviewer's touch")
        clone.git("push", "--quiet", "origin", branch)
        return commit

    def merge(self, number, style="merge", **fields):
        """Gives the commit that the merge made."""
        self._head(number)
        path = f"/repos/{self.name}/pulls/{number}/merge"

        def is_merged():
            response = self.gitea.attempt("POST", path, {"Do": style, **fields})
            is_still_checking = response.status_code == 405 and "again later" in response.text
            assert response.is_success or is_still_checking, response.text
            return response.is_success

        waiting.until(is_merged)
        return self.pull(number)["merge_commit_sha"]
