"""A folder to run git and the tool in, and a small project to do it with."""

import os
import pty
import subprocess
from pathlib import Path

from support import tool
from support.tool import Result

# The gate of the small project: fast, and it fails when the code says so.
CHECK = "! grep -rn broken src"
POLICY = f'[[gate]]\nname = "tests"\nrun = "{CHECK}"\n'


def _all_shown(terminal):
    shown = b""
    try:
        while chunk := os.read(terminal, 65536):
            shown += chunk
    except OSError:  # Linux's way to say that the other end is closed
        pass
    os.close(terminal)
    return shown.decode()


class Place:
    """`env` is added to every call made here, and keyword arguments in capitals to one call."""

    def __init__(self, path, **env):
        self.path = Path(path)
        self.env = env

    def __truediv__(self, name):
        return self.path / name

    def by(self, agent):
        return Place(self.path, **{**self.env, "DECAPOD_AGENT_ID": agent})

    def run(self, *argv, stdin="", **env):
        """Any program, as a real process."""
        done = subprocess.run(
            [str(arg) for arg in argv],
            cwd=self.path,
            env={**os.environ, **self.env, **env},
            input=stdin.encode(),
            capture_output=True,
            timeout=300,
        )
        return Result(
            done.returncode,
            done.stdout.decode(errors="replace"),
            done.stderr.decode(errors="replace"),
        )

    def spawn(self, *args, **env):
        """The installed command, left running."""
        argv, pipe = ["git-decapod", *args], subprocess.PIPE
        env = {**os.environ, **self.env, **env}
        return subprocess.Popen(
            argv,
            cwd=self.path,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            text=True,
        )

    def sh(self, script, **env):
        return self.run("sh", "-c", script, **env)

    def try_git(self, *args, **env):
        return self.run("git", *args, **env)

    def git(self, *args, **env):
        result = self.try_git(*args, **env)
        assert result.status == 0, result.output
        return result.stdout.strip()

    def text(self, *args, stdin=b"", **env):
        """The tool's output for people."""
        return tool.forked([str(arg) for arg in args], self.path, {**self.env, **env}, stdin)

    def call(self, *args, **env):
        """The tool, with --json, whatever comes of it."""
        result = self.text("--json", *args, **env)
        assert result.stdout, result.output
        assert result.envelope
        return result

    def ok(self, *args, **env):
        result = self.call(*args, **env)
        assert result.status == 0, result.message
        return result

    def refused(self, code, *args, **env):
        result = self.call(*args, **env)
        assert result.status == 1, result.output
        assert result.code == code, result.message
        return result

    def bad(self, *args, **env):
        result = self.call(*args, **env)
        assert result.status == 2, result.output
        return result

    def approve(self, subject, *flags, typed="yes"):
        """As a person at a terminal."""
        ours, theirs = pty.openpty()
        os.write(ours, f"{typed}\n".encode())
        argv = ["git-decapod", "approve", subject, *flags, "--reason", "Reviewed", "--json"]
        env = {**os.environ, **self.env}
        with subprocess.Popen(
            argv, cwd=self.path, env=env, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE
        ) as child:
            os.close(theirs)
            shown = _all_shown(ours)
            stdout = child.stdout.read()
        return Result(child.returncode, stdout.decode(), shown)

    def at_a_terminal(self, *argv, typed="", **env):
        """What any program shows a person, who answers with `typed`."""
        ours, theirs = pty.openpty()
        os.write(ours, f"{typed}\n".encode())
        env = {**os.environ, **self.env, "TERM": "xterm", **env}
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        with subprocess.Popen(argv, cwd=self.path, env=env, **streams):
            os.close(theirs)
            return _all_shown(ours)

    def write(self, files):
        """Path -> text or bytes, or None to delete."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, message="Change", hooks=False):
        """Hooks cost a Python start each, so they run only where a test is about them."""
        self.write(files)
        self.git("add", "--all")
        verify = "--verify" if hooks else "--no-verify"
        self.git("commit", "--quiet", "--allow-empty", verify, "-m", message)
        return self.rev()

    def rev(self, name="HEAD"):
        return self.git("rev-parse", name)

    def add(self, title="A task", *flags):
        return self.ok("todo", "add", title, *flags)["task"]["id"]

    def node(self, kind, title="A node", *flags):
        added = self.ok("federation", "add", "--type", kind, f"--title={title}", *flags)
        return added["node"]["id"]

    def decide(self, *flags, title="A decision"):
        return self.node("decision", title, "--sources", "url:https://example.test/why", *flags)

    def task(self, task_id):
        return self.ok("todo", "show", task_id)["task"]

    def start(self, *args):
        """The new workspace. Its `id` is the task's, and its `branch` the task's branch."""
        started = self.ok("start", *args)
        workspace = Place(started["workspace"]["path"], **self.env)
        workspace.id, workspace.branch = started["task"]["id"], started["workspace"]["branch"]
        return workspace

    def work(self, files, *flags, title="A task"):
        """The workspace of a new task, with those files committed."""
        workspace = self.start(self.add(title, *flags))
        workspace.commit(files)
        return workspace

    def verified(self, files, *flags, title="A task"):
        workspace = self.work(files, *flags, title=title)
        workspace.ok("done")
        return workspace


class Project(Place):
    """A primary checkout. `remote` is the bare repository that it pushes to, if it has one."""

    remote = None
    init_options = ()

    @classmethod
    def create(cls, path, files=None, *init_options):
        """A repository with one commit, that has never seen the tool."""
        path.mkdir(parents=True)
        project = cls(path)
        project.git("init", "--quiet", "--initial-branch=main", *init_options)
        project.init_options = init_options
        project.commit({"src/app.txt": "fine\n"} if files is None else files, "Begin")
        return project

    def adopt(self, policy=POLICY, *flags):
        self.write({".decapod/config.toml": policy})
        self.ok("init", "--commit", *flags)
        return self

    def publish(self):
        """Give it a bare remote that has its main."""
        self.remote = Place(self.path.with_name(self.path.name + "-remote.git"))
        options = ["--quiet", "--bare", "--initial-branch=main", *self.init_options]
        self.git("init", *options, self.remote.path)
        self.git("remote", "add", "origin", self.remote.path)
        self.git("push", "--quiet", "--no-verify", "--set-upstream", "origin", "main")
        return self

    def clone(self, name, *options, init=True):
        clone = Project(self.path.with_name(name))
        self.git("clone", "--quiet", *options, self.remote.path.as_uri(), clone.path)
        clone.remote = self.remote
        clone.git("config", "user.email", f"{name}@example.test")
        if init:
            clone.ok("init")
        return clone
