"""Where the project has a tool that trips over workspaces, `init` puts them outside."""

import json

import pytest

from support import Project, programs
from support.place import CHECK
from support.runner_projects import environment

CRATE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
TEST = {"a.test.js": "test('a', () => {})\n"}
# Tool -> its files, and a command that lists what it sees.
PROJECTS = {
    "jest": (TEST, "jest --listTests"),
    "vitest": (TEST, "vitest list --filesOnly"),
    "prettier": ({"a.js": "a( )"}, "prettier --list-different ."),
}


def adopted(tmp_path, files):
    project = Project.create(tmp_path / "project", {"src/app.txt": "fine\n", **files})
    project.env = environment()
    said = project.ok("init", "--commit", "--gate", f"tests={CHECK}")["actions"]
    return project, "\n".join(said)


def workspace_inside(project):
    project.git("config", "decapod.workspaceRoot", ".decapod/workspaces")
    return project.start(project.add())


@pytest.mark.runners
@pytest.mark.parametrize("tool", PROJECTS)
def test_the_primary_checkout_does_not_see_the_workspaces(tmp_path, tool):
    programs.need(tool)
    files, listing = PROJECTS[tool]
    manifest = json.dumps({"devDependencies": {tool: "*"}})
    project, said = adopted(tmp_path, {"package.json": manifest, **files})
    assert f"`../project.workspaces`, outside the repository ({tool} " in said
    workspace = project.start(project.add())
    (name,) = files
    assert project.sh(listing).stdout.count(name + "\n") == 1
    workspace_inside(project)
    assert project.sh(listing).stdout.count(name + "\n") == 2
    project.git("clean", "-qxffd")
    assert (workspace / name).exists()


@pytest.mark.runners
def test_cargo_in_a_workspace_does_not_find_the_primary_checkouts_manifest(tmp_path):
    programs.need("cargo")
    files = {
        "Cargo.toml": CRATE.format("top") + '[workspace]\nexclude = ["tool"]\n',
        "src/lib.rs": "",
        "tool/Cargo.toml": CRATE.format("tool"),
        "tool/src/lib.rs": "",
    }
    project, _ = adopted(tmp_path, files)
    command = "cd tool && cargo metadata --offline --no-deps"
    assert project.start(project.add()).sh(command).status == 0
    assert "believes it's in a workspace" in workspace_inside(project).sh(command).stderr


def test_a_project_inside_another_gets_a_root_outside_both(tmp_path, private_home):
    outer = Project.create(tmp_path / "outer")
    project, _ = adopted(outer.path, {"deep/down/eslint.config.mjs": ""})
    assert private_home in project.start(project.add()).path.parents
    assert "upgrade_if_older_than" in (project / ".decapod/config.toml").read_text()
