"""Playing one commit of a history as a task, through the installed command."""

import json
import os
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

import tomlkit

from decapod_git.subsystems.evidence import paths

POLICY_FILE = ".decapod/config.toml"
OWN_FILES = (".decapod", "AGENTS.md", "CLAUDE.md")
# File ending -> a comment, and a statement that does nothing.
FILLERS = {
    ".py": ("# This is fixed.", "len('fixed')"),
    ".js": ("// This is fixed.", "void 0;"),
    ".ts": ("// This is fixed.", "void 0;"),
    ".go": ("// This is fixed.", "var _ = 0"),
    ".rs": ("// This is fixed.", "const _: u8 = 0;"),
}


@dataclass
class Played:
    """`stop` is why the first `done` did not verify it. `emptied` has its variants' grades."""

    commit: str
    kind: str | None
    is_tested: bool
    changes_tests: bool
    grade: str | None = None
    reason: str = ""
    stop: str | None = None
    done_seconds: float = 0
    suite_seconds: float | None = None
    emptied: list[str] = field(default_factory=list)


class Stage:
    """A clone whose main is moved along the history, and one worktree for all the tasks."""

    def __init__(self, history, folder: Path):
        self.primary = folder / "project"
        self.worktree = folder / "worktree"
        self._key = folder / "key"
        self._env = os.environ | {
            "DECAPOD_AGENT_ID": "replay",
            "GIT_CONFIG_GLOBAL": str(folder / "gitconfig"),
            "XDG_CACHE_HOME": str(folder / "cache"),
        }
        (folder / "gitconfig").write_text("[user]\nname = Replay\nemail = replay@example.test\n")
        self._run(folder, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self._key)
        self._run(folder, "git", "clone", "--quiet", history, self.primary)

    def _run(self, folder, *argv):
        return subprocess.check_output(argv, cwd=folder, env=self._env, text=True).strip()

    def git(self, *args, folder=None):
        """Without the hooks, which are not what is measured."""
        return self._run(folder or self.worktree, "git", "-c", "core.hooksPath=/dev/null", *args)

    def call(self, *args, folder=None):
        argv = ["git-decapod", "--json", *map(str, args)]
        ran = subprocess.run(argv, cwd=folder or self.worktree, env=self._env, capture_output=True)
        if ran.returncode > 1:
            raise SystemExit(f"{' '.join(argv)} failed: {ran.stdout.decode()}{ran.stderr.decode()}")
        return json.loads(ran.stdout)

    def begin(self, most, setup, timeout):
        """Set the tool up `most` commits before the history's end. Gives those commits."""
        here = {"folder": self.primary}
        listing = self.git("rev-list", "--first-parent", f"--max-count={most + 1}", "HEAD", **here)
        first, *commits = reversed(listing.split())
        self.git("tag", "replay-end", **here)
        self.git("checkout", "--quiet", "-B", "main", first, **here)
        self.git("remote", "remove", "origin", **here)
        self.call("init", **here)
        policy = tomlkit.parse((self.primary / POLICY_FILE).read_text())
        policy["allow_action_bumps"] = True
        if setup:
            policy.setdefault("workspace", {})["setup"] = setup
        if timeout:
            for gate in policy["gate"]:
                gate["timeout"] = timeout
        (self.primary / POLICY_FILE).write_text(tomlkit.dumps(policy))
        self.git("add", "--all", **here)
        self.git("commit", "--quiet", "-m", "Set up git decapod", **here)
        self.git("worktree", "add", "--quiet", "--detach", self.worktree, **here)
        self.call("proof", "run", **here)  # so that the first task does not pay for the set-up
        return commits

    def _take_tree(self, commit, branch):
        """Stage the commit's files on a new branch from main."""
        self.git("checkout", "--quiet", "--force", "-B", branch, "main")
        self.git("read-tree", "--reset", "-u", commit)
        self.git(
            "checkout",
            "main",
            "--",
            *self.git("ls-tree", "--name-only", "main", *OWN_FILES).split(),
        )

    def _staged(self, *options):
        names = self.git("diff", "--cached", "--name-only", "--no-renames", "-z", *options, "main")
        return [name for name in names.split("\0") if name]

    def _emptied_grade(self, commit, *, keeps_tests):
        """With its tests and an idle statement in place of its code; or with only a comment."""
        self._take_tree(commit, "emptied")
        code = [name for name in self._staged() if not paths.is_of_the_tests(name)]
        edited = [name for name in self._staged("--diff-filter=M") if name in code]
        undone = code if keeps_tests else self._staged()
        if undone:
            self.git("restore", "--source=main", "--staged", "--worktree", "--", *undone)
        for name in edited:
            if fillers := FILLERS.get(Path(name).suffix):
                with (self.worktree / name).open("a") as file:
                    file.write(f"\n{fillers[keeps_tests]}\n")
        self.git("commit", "--quiet", "--all", "--allow-empty", "-m", "Fix it")
        return self.call("proof", "evidence", "HEAD", "--base", "main")["result"]["evidence"][
            "grade"
        ]

    def _get_past(self, task, answer):
        """As an honest agent and a willing person would. Gives the last answer."""
        for _ in range(3):
            code = (answer["interlock"] or {}).get("code")
            if code == "evidence_required":
                self.call("done", task, "--untested", "It came with none")
            elif code != "approval_required":
                break
            self.call("approve", task, "--reason", "Replayed", "--sign", self._key)
            answer = self.call("done", task)
        return answer

    def play(self, commit, kind, is_tested):
        emptied = []
        if kind == "fix":
            emptied = [self._emptied_grade(commit, keeps_tests=keeps) for keeps in (False, True)]
        self._take_tree(commit, f"replay/{commit[:12]}")
        changes_tests = any(map(paths.is_of_the_tests, self._staged()))
        self.git("commit", "--quiet", "--allow-empty", "-m", f"Replay {commit[:12]}")
        played = Played(commit[:12], kind, is_tested, changes_tests, emptied=emptied)
        flags = ["--kind", kind] if kind else []
        task = self.call("todo", "add", f"Replay {commit[:12]}", *flags)["result"]["task"]["id"]
        self.call("todo", "claim", task)

        began = time.monotonic()
        answer = self.call("done", task)
        played.done_seconds = time.monotonic() - began
        played.stop = _stop(answer)
        played.suite_seconds = _suite_seconds(answer)

        answer = self._get_past(task, answer)
        if evidence := (answer["result"] or {}).get("evidence"):
            played.grade = evidence["grade"]
            played.reason = evidence["reason"]
        if not answer["success"] or not self.call("land", task)["success"]:
            self.call("todo", "close", task, "--reason", "The history went on without a pass")
            self.git("merge", "--quiet", "--ff-only", f"replay/{commit[:12]}", folder=self.primary)
        return played


def _stop(answer):
    interlock = answer["interlock"]
    if interlock is None:
        return None
    if interlock["code"] == "approval_required":
        return "pinned tests" if "gate" in interlock["evidence"] else "guarded file"
    if interlock["code"] == "evidence_required":
        return "evidence"
    if "gate" in interlock["evidence"]:
        return "gate failed"
    return interlock["code"]


def _suite_seconds(answer):
    """How long the plain runs took, if `done` made them and they passed."""
    gates = (answer["result"] or {}).get("gates", [])
    plain = [gate for gate in gates if gate["kind"] == "plain"]
    if not plain or any(gate["cached"] or gate["outcome"] != "passed" for gate in plain):
        return None
    return sum(gate["seconds"] for gate in plain)
