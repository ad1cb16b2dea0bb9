import json
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from support import Project

OWN = {
    ".decapod/config.toml",
    ".decapod/README.md",
    ".decapod/OVERRIDE.md",
    ".decapod/.gitignore",
    "AGENTS.md",
    "CLAUDE.md",
}


def written_policy(project):
    return tomllib.loads((project / ".decapod/config.toml").read_text())


def test_it_lists_what_it_did_commits_nothing_and_is_idempotent(plain):
    head = plain.rev()
    first = plain.ok("init", "--gate", "tests=true")
    assert set(first["files"]) == OWN and "installed the pre-push hook" in first["actions"]
    assert first.ops[0] == "proof.run" and plain.rev() == head
    assert plain.ok("proof", "run").outcomes == {"tests": "passed"}
    assert plain.ok("init", "--gate", "tests=true")["actions"] == []


def test_commit_takes_only_its_own_files(plain):
    plain.write({"staged.txt": "s", "src/app.txt": "edited\n", "CLAUDE.md": "A private draft\n"})
    plain.git("add", "staged.txt")
    assert "CLAUDE.md" in plain.ok("init", "--gate", "tests=true", "--commit").notes
    assert set(plain.git("show", "--format=", "--name-only").split()) == OWN - {"CLAUDE.md"}
    assert set(plain.git("status", "--porcelain").split("\n")) == {"M src/app.txt", "A  staged.txt", "?? CLAUDE.md"}
    assert plain.ok("init", "--commit")["commit"] is None


@pytest.mark.parametrize("before", [b"# Ours\n", b"\xef\xbb\xbf# Ours\r\nRule\r\n", b"caf\xe9 and no newline"])
def test_agents_md_keeps_every_byte_and_gets_one_block(plain, before):
    plain.commit({"AGENTS.md": before})
    plain.ok("init", "--gate", "tests=true")
    plain.write({"AGENTS.md": (plain / "AGENTS.md").read_bytes().replace(b"claims a task", b"stale") + b"After"})
    plain.ok("init")
    after = (plain / "AGENTS.md").read_bytes()
    assert after.startswith(before) and after.endswith(b"After")
    assert after.count(b"git-decapod:begin") == after.count(b"claims a task") == 1
    assert b"\r\n" not in before or after.count(b"\n") == after.count(b"\r\n")
    assert "@AGENTS.md" in (plain / "CLAUDE.md").read_text()


def test_a_claude_md_that_links_to_agents_md_stays_a_link(plain):
    plain.sh("echo Ours > AGENTS.md; ln -s AGENTS.md CLAUDE.md")
    plain.commit({})
    plain.ok("init", "--gate", "tests=true", "--commit")
    assert (plain / "CLAUDE.md").is_symlink() and (plain / "AGENTS.md").read_text().count("begin") == 1
    assert plain.git("status", "--porcelain") == ""


@pytest.mark.parametrize("content", ["<!-- git-decapod:begin -->\nhalf", "# Ours".encode("utf-16")])
def test_an_agents_md_that_it_cannot_add_to_stops_it_before_any_change(plain, content):
    plain.commit({"AGENTS.md": content})
    assert "AGENTS.md" in plain.bad("init").message
    assert plain.git("status", "--porcelain") == "" and not (plain / ".git/hooks/pre-push").exists()


@pytest.mark.parametrize("command", ["grep \"a=b\" 'c' \\d", "echo é\necho \t\x1b\x7f '''", 'test "$A" = 😀'])
def test_a_gates_command_reaches_the_policy_as_it_was_typed(plain, command):
    plain.ok("init", "--gate", f"tests={command}", "--gate", "lint=true")
    assert written_policy(plain)["gate"] == [{"name": "tests", "run": command}, {"name": "lint", "run": "true"}]


NPM = json.dumps({"scripts": {"test": "node --test"}})


@pytest.mark.parametrize(
    ("files", "run", "workspace", "pin"),
    [
        ({"tests/test_a.py": ""}, "pytest -q --junitxml", None, "**/conftest.py"),
        ({"package.json": NPM, "package-lock.json": "{}"}, "npm test", {"setup": "npm ci"}, "package.json"),
        ({"package.json": "\ufeff" + NPM, "scripts/test_x.py": ""}, "npm test", None, "**/*.test.*"),
        ({"Cargo.toml": ""}, "cargo test", {"keep": ["target"]}, "**/tests/**"),
        ({"go.mod": ""}, "go test ./...", None, "**/*_test.go"),
        ({"Makefile": "all:\r\ntest: all\r\n\ttrue\r\n"}, "make test", None, "GNUmakefile"),
    ],
)
def test_it_detects_the_test_command_and_says_what_it_chose(tmp_path, files, run, workspace, pin):
    project = Project.create(tmp_path / "project", files)
    assert run in project.text("init").stdout
    policy = written_policy(project)
    assert run in policy["gate"][0]["run"] and pin in policy["gate"][0]["pinned"]
    assert policy.get("workspace") == workspace


def test_with_nothing_to_detect_it_says_that_nothing_can_be_verified(plain):
    assert "no gate" in plain.ok("init", "--commit").notes
    plain.work({"a": "a"}).refused("no_gates", "done")


@pytest.mark.parametrize("root", ["src", "lib/python", "."])
def test_the_detected_gate_tests_the_commit_not_an_editable_install_of_the_primary(tmp_path, root):
    test = "import calc\n\ndef test_it():\n    assert calc.ANSWER == 42\n"
    files = {f"{root}/calc/__init__.py": "ANSWER = 42\n", "tests/test_calc.py": test, ".gitignore": ".venv\n"}
    project = Project.create(tmp_path / "project", files)
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (site,) = project.path.glob(".venv/lib/*/site-packages")
    (site / "editable.pth").write_text(f"{project / root}\n{Path(pytest.__file__).parents[1]}\n")
    project.ok("init", "--commit")
    system_only = {"PATH": f"{Path(shutil.which('git')).parent}:/usr/bin:/bin"}
    assert project.ok("proof", "run", **system_only)["gates"][0]["counts"]["tests"] == 1
    workspace = project.work({f"{root}/calc/__init__.py": "ANSWER = 0\n"})
    assert workspace.refused("verification_required", "done", **system_only)["gates"][0]["counts"]["failures"] == 1


@pytest.mark.parametrize(
    ("url", "land"),
    [
        ("git@forge.invalid:o/r.git", "pr"),
        ("https://forge.invalid/o/r", "pr"),
        ("../r.git", "local"),
        ("file:///r", "local"),
    ],
)
def test_it_picks_pull_requests_for_a_hosted_remote(plain, url, land):
    plain.git("remote", "add", "origin", url)
    plain.ok("init", "--gate", "tests=true", GIT_ALLOW_PROTOCOL="file")
    assert written_policy(plain)["land"] == land


def test_a_fresh_clone_gets_the_hooks_and_no_changed_file(project):
    clone = project.clone("clone")
    assert clone.git("status", "--porcelain") == ""
    assert clone.try_git("commit", "--allow-empty", "-m", "On main").status
