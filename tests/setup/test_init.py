import json
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from support import Project, programs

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
    assert set(plain.git("status", "--porcelain").split("\n")) == {
        "M src/app.txt",
        "A  staged.txt",
        "?? CLAUDE.md",
    }
    assert plain.ok("init", "--commit")["commit"] is None


@pytest.mark.parametrize(
    "before", [b"# Ours\n", b"\xef\xbb\xbf# Ours\r\nRule\r\n", b"caf\xe9 and no newline"]
)
def test_agents_md_keeps_every_byte_and_gets_one_block(plain, before):
    plain.commit({"AGENTS.md": before})
    plain.ok("init", "--gate", "tests=true")
    plain.write(
        {
            "AGENTS.md": (plain / "AGENTS.md").read_bytes().replace(b"claims a task", b"stale")
            + b"After"
        }
    )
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
    assert (plain / "CLAUDE.md").is_symlink() and (plain / "AGENTS.md").read_text().count(
        "begin"
    ) == 1
    assert plain.git("status", "--porcelain") == ""


@pytest.mark.parametrize("content", ["<!-- git-decapod:begin -->\nhalf", "# Ours".encode("utf-16")])
def test_an_agents_md_that_it_cannot_add_to_stops_it_before_any_change(plain, content):
    plain.commit({"AGENTS.md": content})
    assert "AGENTS.md" in plain.bad("init").message
    assert plain.git("status", "--porcelain") == "" and not (plain / ".git/hooks/pre-push").exists()


@pytest.mark.parametrize(
    "command", ["grep \"a=b\" 'c' \\d", "echo é\necho \t\x1b\x7f '''", 'test "$A" = 😀']
)
def test_a_gates_command_reaches_the_policy_as_it_was_typed(plain, command):
    plain.ok("init", "--gate", f"tests={command}", "--gate", "lint=true")
    assert written_policy(plain)["gate"] == [
        {"name": "tests", "run": command},
        {"name": "lint", "run": "true"},
    ]


NPM = json.dumps({"scripts": {"test": "node --test"}})


@pytest.mark.parametrize(
    ("files", "run", "workspace", "pin"),
    [
        ({"tests/test_a.py": ""}, "pytest -q --junitxml", None, "**/tests/**"),
        (
            {"package.json": NPM, "package-lock.json": "{}"},
            "npm test",
            {"setup": "npm ci"},
            "package.json",
        ),
        (
            {"package.json": "\ufeff" + NPM, "scripts/test_x.py": ""},
            "npm test",
            None,
            "**/*.test.*",
        ),
        (
            {"Cargo.toml": ""},
            "cargo test",
            {"keep": ["target"], "root": "../project.workspaces"},
            "**/tests/**",
        ),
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
    files = {
        f"{root}/calc/__init__.py": "ANSWER = 42\n",
        "tests/test_calc.py": test,
        ".gitignore": ".venv\n",
    }
    project = Project.create(tmp_path / "project", files)
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (site,) = project.path.glob(".venv/lib/*/site-packages")
    (site / "editable.pth").write_text(f"{project / root}\n{Path(pytest.__file__).parents[1]}\n")
    project.ok("init", "--commit")
    system_only = {"PATH": f"{Path(shutil.which('git')).parent}:/usr/bin:/bin"}
    assert project.ok("proof", "run", **system_only)["gates"][0]["counts"]["tests"] == 1
    workspace = project.work({f"{root}/calc/__init__.py": "ANSWER = 0\n"})
    assert (
        workspace.refused("verification_required", "done", **system_only)["gates"][0]["counts"][
            "failures"
        ]
        == 1
    )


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


EDITABLE_HOOK = """\
import sys
from importlib.util import spec_from_file_location

MAPPING = {{"helper": "{folder}/helper.py"}}

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return spec_from_file_location(name, MAPPING[name]) if name in MAPPING else None

sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("by_import_hook", [False, True])
@pytest.mark.parametrize("change", [None, "ANSWER = 0\n"])
def test_no_gate_finds_a_changed_or_deleted_module_through_an_editable_install(
    plain, change, by_import_hook
):
    plain.commit({"lib/helper.py": "ANSWER = 42\n", ".gitignore": ".venv\n__pycache__\n"})
    plain.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (site,) = plain.path.glob(".venv/lib/*/site-packages")
    (site / "__editable___helper_finder.py").write_text(EDITABLE_HOOK.format(folder=plain / "lib"))
    (site / "helper.pth").write_text(
        "import __editable___helper_finder" if by_import_hook else str(plain / "lib")
    )
    gate = "$DECAPOD_PRIMARY/.venv/bin/python -c 'import helper; assert helper.ANSWER == 42'"
    plain.ok("init", "--gate", f"tests={gate}", "--commit")
    plain.ok("proof", "run")
    plain.work({"lib/helper.py": change}).refused("verification_required", "done")


def test_what_npm_builds_on_install_is_built_from_each_commit(tmp_path):
    programs.need("npm")
    scripts = {"prepare": "mkdir -p dist && cp src/a.txt dist/", "test": "grep fine dist/a.txt"}
    files = {
        "package.json": json.dumps({"name": "a", "scripts": scripts}),
        "src/a.txt": "fine",
        ".gitignore": "dist",
    }
    lock = {
        "package-lock.json": json.dumps(
            {"name": "a", "lockfileVersion": 3, "packages": {"": {"name": "a"}}}
        )
    }
    project = Project.create(tmp_path / "project", files | lock)
    project.env = {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    project.ok("init", "--commit")
    project.ok("proof", "run")
    project.work({"src/a.txt": "broken"}).refused("verification_required", "done")


def test_the_first_gate_can_follow_a_policy_that_was_committed_without_one(plain):
    plain.ok("init", "--commit")
    assert "no gate" not in plain.ok("init", "--gate", "tests=true", "--commit").notes
    plain.verified({"a": "a"})
    plain.refused("workspace_required", "init", "--gate", "more=true", "--commit")


def test_it_commits_in_a_sparse_checkout(plain):
    plain.git("sparse-checkout", "set", "src")
    assert plain.ok("init", "--gate", "tests=true", "--commit")["commit"] == plain.rev()


def test_a_commit_that_the_users_hook_refuses_leaves_the_rest_done(plain):
    plain.write({".git/hooks/commit-msg": '#!/bin/sh\ngrep -q "^feat" "$1"\n'})
    (plain / ".git/hooks/commit-msg").chmod(0o755)
    assert (
        "commit the files yourself"
        in plain.call("init", "--gate", "tests=true", "--commit").message
    )
    plain.git("commit", "-m", "feat: adopt")
    assert plain.try_git("commit", "--allow-empty", "-m", "feat: on main").status


def test_the_files_that_it_writes_pass_prettier(plain):
    plain.commit({"AGENTS.md": "# Agents\n\nBe brief.\n"})
    plain.ok("init")
    markdown = [name for name in OWN if name.endswith(".md")]
    for options in (
        [],
        ["--prose-wrap=always", "--print-width=60"],
        ["--prose-wrap=never", "--use-tabs"],
    ):
        checked = plain.run(programs.need("prettier"), "--check", *options, *markdown)
        assert checked.status == 0, checked.output


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md"])
def test_uncommitted_text_inside_the_block_is_kept_and_its_place_named(local, name):
    edited = (local / name).read_text().replace("begin -->", "begin -->\nMy note")
    local.write({name: edited})
    backup = local.ok("init").notes.partition(" is kept at ")[2].partition(". Put")[0]
    assert (local / backup).read_text() == edited
    local.commit({name: edited})
    assert "is kept at" not in local.ok("init").notes


def test_the_block_of_the_release_needs_no_keeping(plain, released):
    released(plain).ok("init", "--gate", "tests=true")
    again = plain.ok("init")
    assert "AGENTS.md" in again["files"] and "is kept at" not in again.notes
