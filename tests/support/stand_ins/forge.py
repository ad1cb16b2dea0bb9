"""What the stand-ins share: real bare repositories, pull requests, and a reviewer's acts."""

import itertools
import os
import subprocess
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import urlencode

from support.place import Place
from support.stand_ins.server import Answer, Server

# It has no form that a search for secrets would know.
TOKEN = "7c1f0e5a9b3d4c68a2e1f7d05b9c3a41"
# So that every test meets paging.
PAGE = 2
# `reader` is a member who may not write, and `stranger` is none.
PEOPLE = ("rev", "second", "reader", "stranger")


@dataclass
class Pull:
    number: int
    title: str
    body: str | None
    fork: str
    head: str
    base: str
    is_draft: bool = False
    state: str = "open"
    commit: str | None = None
    ended_at: str | None = None
    merge_commit: str | None = None
    squash_commit: str | None = None
    merged_as: str | None = None
    # Lists in the forge's own shapes, by the last word of their path.
    lists: dict = field(default_factory=dict)

    def list(self, name):
        return self.lists.setdefault(name, [])


class StandIn:
    """`interfere` sees each call of the API first, and may answer in the forge's place."""

    sub_path = ""

    def __init__(self, project, tls=None):
        self.project = project
        self.server = Server(self._answer, tls)
        self.root = self.server.origin + self.sub_path
        self.api = self.root + self.api_path
        self.repositories = {self.name: project.remote}
        self.pulls = []
        self.ids = itertools.count(1000)
        self.interfere = lambda call: None
        self.set_up(project)

    @property
    def calls(self):
        return [call for call in self.server.calls if ".git/" not in call.path]

    def url(self, name=None):
        return f"{self.root}/{name or self.name}.git"

    def set_up(self, clone, remote="origin", name=None, url=None):
        """Git goes straight to the repository's folder, which is quicker than through HTTP."""
        url = url or self.url(name)
        clone.git("config", f"remote.{remote}.url", url)
        folder = self.repositories[name or self.name].path
        clone.git("config", "--add", f"url.{folder}.insteadOf", url)
        clone.git("config", "decapod.forge", self.kind)
        if self.sub_path:
            clone.git("config", "decapod.forgeUrl", self.root)
        clone.env[self.variable] = TOKEN
        return clone

    def work_from_a_fork(self, name):
        upstream = self.project.remote
        self.repositories[name] = Place(upstream.path.with_name("fork.git"))
        upstream.git("clone", "--quiet", "--bare", ".", self.repositories[name].path)
        self.project.git("remote", "add", "upstream", self.url())
        self.set_up(self.project, "origin", name)
        self.project.git("fetch", "--quiet", "upstream")
        self.project.git("config", "decapod.trunkRemote", "upstream")

    def id_of(self, name):
        """None for no such project. Letter case does not count."""
        names = [known.lower() for known in self.repositories]
        if name.lower() not in names:
            return None
        return names.index(name.lower()) + 1

    def name_of(self, project_id):
        return list(self.repositories)[project_id - 1]

    def now(self):
        return datetime.now(UTC).isoformat(timespec=self.timespec).replace("+00:00", "Z")

    def _answer(self, call):
        if ".git/" in call.path:
            return self._serve_git(call)
        if answer := self.interfere(call):
            return answer
        prefix = self.sub_path + self.api_path
        if not call.path.startswith(prefix + "/"):
            return Answer(404, b"<html>Not found</html>")
        if call.headers["Authorization"] != f"Bearer {TOKEN}":
            return Answer(401, self.unauthorized)
        return self.answer(call, call.path.removeprefix(prefix))

    def _serve_git(self, call):
        env = {
            **os.environ,
            "GIT_PROJECT_ROOT": str(self.project.remote.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": call.path.partition(".git")[2],
            "QUERY_STRING": urlencode(call.query),
            "REQUEST_METHOD": call.method,
            "REMOTE_USER": "agent",
            "CONTENT_TYPE": call.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": call.headers.get("Content-Encoding", ""),
        }
        done = subprocess.run(
            ["git", "http-backend"], env=env, input=call.body, capture_output=True
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        return Answer(200, body, dict(line.split(": ", 1) for line in head.decode().splitlines()))

    def page(self, call, items):
        number = int(call.query.get("page", 1))
        headers = {}
        if len(items) > number * PAGE:
            query = urlencode({**call.query, "page": number + 1})
            headers["Link"] = f'<{self.server.origin}{call.path}?{query}>; rel="next"'
        return Answer(200, items[(number - 1) * PAGE : number * PAGE], headers)

    def add(self, title, body, head, base="main", fork=None):
        pull = Pull(len(self.pulls) + 1, title, body, fork or self.name, head, base)
        self.pulls.append(pull)
        return pull

    def has_open(self, fork, head):
        return any((one.fork, one.head, one.state) == (fork, head, "open") for one in self.pulls)

    def follow_branch(self, pull):
        """A forge does this at each push."""
        ref = self.head_ref.format(pull.number)
        fork = self.repositories[pull.fork].path
        self.project.remote.git("fetch", "--quiet", fork, f"+refs/heads/{pull.head}:{ref}")
        pull.commit = self.project.remote.rev(ref)

    def push_to(self, pull, files):
        """As a reviewer who has only git."""
        clone = Place(self.project.path.with_name(f"reviewers-{next(self.ids)}"))
        fork = self.repositories[pull.fork]
        fork.git("clone", "--quiet", "--branch", pull.head, ".", clone.path)
        clone.commit(files, "A reviewer's touch")
        clone.git("push", "--quiet")

    def close(self, pull):
        pull.state, pull.ended_at = "closed", self.now()

    def merge(self, pull, *, squash=False, fast_forward=False):
        """Gives the base's new tip. The base must not have moved on. The branch is deleted."""
        self.follow_branch(pull)
        git = self.project.remote.git
        tip = pull.commit
        commit = ("commit-tree", f"{tip}^{{tree}}", "-p", pull.base)
        if squash:
            tip = pull.squash_commit = git(*commit, "-m", pull.title)
        if not fast_forward:
            tip = pull.merge_commit = git(*commit, "-p", tip, "-m", "Merge")
        git("update-ref", f"refs/heads/{pull.base}", tip)
        self.repositories[pull.fork].git("update-ref", "-d", f"refs/heads/{pull.head}")
        pull.state, pull.ended_at, pull.merged_as = "merged", self.now(), tip
        return tip
