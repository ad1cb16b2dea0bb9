"""What `doctor` and `init` offer a project that the release set up, and what the release sees."""

import tomllib

import pytest

from support import Project, programs
from support.advice import followed
from support.runner_projects import RUNNERS

POLICY = ".decapod/config.toml"


@pytest.mark.parametrize("name", ["pytest", "vitest", "go", "cargo"])
def test_doctor_prints_the_lines_that_a_released_policy_lacks(tmp_path, released, name):
    project = RUNNERS[name].create(tmp_path / "project")
    project.ok("init")
    wanted = tomllib.loads((project / POLICY).read_text())["gate"][0]
    project.write({POLICY: None})
    released(project).ok("init", "--commit")
    old_policy = (project / POLICY).read_text()

    notes = project.ok("doctor").notes
    shown = project.text("doctor").output
    assert all(line in shown for line in notes.splitlines())
    project.commit({POLICY: followed(old_policy, notes)})
    policy = tomllib.loads((project / POLICY).read_text())
    assert policy["upgrade_if_older_than"] == "0.2"
    assert policy["gate"][0].get("select") == wanted.get("select")
    if name in ("go", "cargo"):
        assert policy["gate"][0] == wanted
    else:
        assert policy["gate"][0]["run"] == tomllib.loads(old_policy)["gate"][0]["run"]
    assert "add these lines" not in project.ok("doctor").notes


def test_the_lines_of_several_checks_fit_together(tmp_path, released):
    files = {
        "requirements.txt": "pytest\n",
        "tests/test_a.py": "def test_a():\n    assert True\n",
        "web/package.json": '{"scripts": {"test": "node --test"}}',
        "web/package-lock.json": "{}",
        "web/a.test.js": "",
    }
    programs.need("npm")
    project = Project.create(tmp_path / "project", files)
    released(project).ok("init", "--commit")
    text = followed((project / POLICY).read_text(), project.text("doctor").output)
    policy = tomllib.loads(text)
    assert "npm ci" in policy["workspace"]["setup"]
    assert "-r requirements.txt" in policy["workspace"]["setup"]
    assert "$PWD/.venv" in policy["gate"][0]["select"] and "DECAPOD_PRIMARY" not in text
    project.commit({POLICY: text})
    assert POLICY not in project.text("doctor").output


def test_doctor_is_short_where_all_is_well(project):
    lines = project.text("doctor").stdout.splitlines()
    assert len(lines) <= 10
    for check in project.ok("doctor")["checks"]:
        assert any(check["name"] in line for line in lines)


@pytest.mark.parametrize(
    ("run", "is_advised"),
    [("python -m pytest -q", True), ("pytest tests", False), ("make test", False)],
)
def test_a_gate_written_by_hand_gets_advice_only_if_files_can_be_added(plain, run, is_advised):
    plain.ok("init", "--gate", f"tests={run}", "--commit")
    line = f'select = "{run} --junitxml=decapod-junit.xml '
    notes = plain.ok("doctor").notes
    assert (line in notes, "select" in notes) == (is_advised, is_advised)


@pytest.mark.parametrize("name", ["pytest", "cargo"])
def test_the_release_is_told_to_upgrade_by_a_policy_that_it_would_misread(tmp_path, released, name):
    project = Project.create(tmp_path / "project", RUNNERS[name].files())
    project.ok("init", "--commit")
    assert "upgrade_if_older_than" in released(project).bad("status").message


def test_a_policy_with_nothing_new_in_it_still_suits_the_release(tmp_path, released):
    project = Project.create(tmp_path / "project", {"Makefile": "test:\n\ttrue\n"})
    project.ok("init", "--commit")
    assert released(project).ok("proof", "run").outcomes == {"tests": "passed"}


def test_an_old_block_in_agents_md_is_renewed_in_a_workspace_only(plain, released):
    plain.commit({"AGENTS.md": "# Ours\n"})
    released(plain).ok("init", "--gate", "tests=true", "--commit")
    plain.publish()
    assert "`git decapod init` in a task's workspace" in plain.ok("doctor").notes
    assert plain.ok("init")["files"] == []

    workspace = plain.start(plain.add())
    assert workspace.ok("init", "--commit")["files"] == ["AGENTS.md"]
    workspace.ok("done")
    plain.ok("land", workspace.id)
    plain.git("push")
    text = (plain / "AGENTS.md").read_text()
    assert text.startswith("# Ours\n") and "--kind fix|feature|refactor|chore" in text
    assert "AGENTS.md" not in plain.ok("doctor").notes
