"""One real project: `init` with no flags, its gates untouched, and then each part broken."""

import json
import os
import subprocess
import tomllib
from dataclasses import dataclass, field

GIT_CONFIG = """\
[user]
name = Field trial
email = field@example.test
[init]
defaultBranch = main
"""
# No language reads past this, so any gate that builds or loads the file has to fail.
BREAKAGE = b"\n)( broken\n"


@dataclass
class Result:
    gates: int = 0
    # Why the gates did not pass on the untouched project.
    problem: str | None = None
    # For each part: "refused", "said" to be under no gate, "verified", or what else happened.
    parts: dict[str, str] = field(default_factory=dict)

    @property
    def verdict(self):
        outcomes = set(self.parts.values())
        if "verified" in outcomes:
            return "SILENTLY WRONG"
        if self.problem or outcomes - {"refused", "said"}:
            return "stopped"
        if "said" in outcomes:
            return "partial, and says so"
        return "right"


class Trial:
    def __init__(self, folder, env):
        self.project = folder / "project"
        self._log = folder / "log"
        (folder / "gitconfig").write_text(GIT_CONFIG)
        self._env = (
            os.environ
            | env
            | {
                "GIT_CONFIG_GLOBAL": str(folder / "gitconfig"),
                "GIT_CONFIG_NOSYSTEM": "1",
                "XDG_DATA_HOME": str(folder / "data"),
            }
        )

    def _run(self, cwd, *argv):
        done = subprocess.run(argv, cwd=cwd, env=self._env, capture_output=True, text=True)
        with self._log.open("a") as log:
            log.write(f"$ {' '.join(argv)}\n{done.stdout}{done.stderr}\n")
        return done

    def _git(self, cwd, *args):
        self._run(cwd, "git", *args).check_returncode()

    def _tool(self, cwd, *args):
        return json.loads(self._run(cwd, "git", "decapod", *args, "--json").stdout)

    def play(self, parts, prepare):
        if prepare:
            self._run(self.project, "sh", "-c", prepare).check_returncode()
        self._git(self.project, "init", "--quiet")
        # Without --force, as a clone lacks what the project ignores, such as a version file.
        self._git(self.project, "add", "--all")
        self._git(self.project, "commit", "--quiet", "--message", "Import the source archive")
        self._git(self.project, "clean", "-xdfq")
        try:
            return self._play(parts)
        finally:
            self._tool(self.project, "uninstall")  # it removes the gates' checkouts

    def _play(self, parts):
        left_out = self._tool(self.project, "init")["result"]["left_out"]
        policy = tomllib.loads((self.project / ".decapod/config.toml").read_text())
        result = Result(gates=len(policy.get("gate", [])))
        self._tool(self.project, "init", "--commit")
        untouched = self._tool(self.project, "proof", "run")
        if not untouched["success"]:
            result.problem = _why(untouched)
            return result
        self._tool(self.project, "todo", "add", "Break it", "--kind", "refactor")
        started = self._tool(self.project, "start")
        if not started["success"]:
            result.problem = _why(started)
            return result
        workspace = started["result"]["workspace"]["path"]
        for part, name in parts.items():
            result.parts[part] = self._break(workspace, name, left_out)
        return result

    def _break(self, workspace, name, left_out):
        with open(os.path.join(workspace, name), "r+b") as file:
            file.seek(0, os.SEEK_END)
            file.write(BREAKAGE)
        self._git(workspace, "commit", "--quiet", "--no-verify", "--message", "Break it", name)
        answer = self._tool(workspace, "done")
        self._git(workspace, "reset", "--quiet", "--hard", "HEAD~")
        if not answer["success"]:
            if _has_a_failed_gate(answer):
                return "refused"
            return _why(answer)
        self._tool(workspace, "todo", "reopen", answer["result"]["task"]["id"])
        self._tool(workspace, "start", answer["result"]["task"]["id"])
        if _is_named(name, left_out) or name in answer["result"].get("ungated", []):
            return "said"
        return "verified"


def _has_a_failed_gate(answer):
    gates = (answer.get("result") or {}).get("gates", [])
    return any(gate["outcome"] == "failed" for gate in gates)


def _why(answer):
    refusal = answer.get("interlock") or answer["error"]
    return refusal["message"].splitlines()[0]


def _is_named(name, sentences):
    """The file, or the folder that holds it."""
    words = {word.rstrip(".,") for sentence in sentences for word in sentence.split()}
    return name in words or f"{os.path.dirname(name)}/" in words
