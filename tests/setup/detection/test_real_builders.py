"""With the real cargo, go and just: the gates of a plain `init` refuse a break in any part."""

import pytest

from support import Project, programs
from support.advice import followed
from support.runner_projects import environment

pytestmark = pytest.mark.runners

PACKAGE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
RUST = "pub fn two() -> u8 { 2 }\n#[test]\nfn is_two() { assert_eq!(two(), 2); }\n"
BROKEN_RUST = RUST.replace("{ 2 }", "{ 3 }")
TOP_MANIFEST = PACKAGE.format("top") + '[workspace]\nmembers = ["engine"]\n'
WITHOUT_TESTS = PACKAGE.format("engine") + "[lib]\ntest = false\n"
CARGO_WORKSPACE = {
    "Cargo.toml": TOP_MANIFEST,
    "src/lib.rs": RUST,
    "engine/Cargo.toml": PACKAGE.format("engine"),
    "engine/src/lib.rs": RUST,
    ".gitignore": "target\nCargo.lock\n",
}
GO_TEST = 'package a\nimport "testing"\nfunc TestTwo(t *testing.T) { if Two != 2 { t.Fail() } }\n'


def adopted(tmp_path, program, files):
    programs.need(program)
    project = Project.create(tmp_path / "project", files)
    project.env = environment()
    project.ok("init", "--commit")
    project.ok("proof", "run")
    return project


def failed(workspace):
    gates = workspace.refused("verification_required", "done")["gates"]
    return [gate["name"] for gate in gates if gate["outcome"] == "failed"]


def test_a_broken_member_of_a_cargo_workspace_is_refused(tmp_path):
    project = adopted(tmp_path, "cargo", CARGO_WORKSPACE)
    workspace = project.work({"engine/src/lib.rs": BROKEN_RUST})
    assert failed(workspace) == ["tests"]
    for switched_off in (
        {"Cargo.toml": PACKAGE.format("top") + "[workspace]\n"},
        {"Cargo.toml": TOP_MANIFEST, "engine/Cargo.toml": WITHOUT_TESTS},
    ):
        workspace.commit(switched_off)
        workspace.refused("approval_required", "done")


def test_a_new_member_of_a_cargo_workspace_needs_no_approval(tmp_path):
    project = adopted(tmp_path, "cargo", CARGO_WORKSPACE)
    files = {"new/Cargo.toml": PACKAGE.format("new"), "new/src/lib.rs": RUST}
    files["Cargo.toml"] = TOP_MANIFEST.replace('"engine"', '"engine", "new"')
    files["new/src/forgotten.rs"] = "no `mod` names this file"
    assert project.work(files).ok("done")["ungated"] == ["new/src/forgotten.rs"]


def test_doctor_gives_the_gates_that_an_older_policy_lacks(tmp_path):
    programs.need("cargo")
    project = Project.create(tmp_path / "project", CARGO_WORKSPACE)
    project.env = environment()
    policy = '[[gate]]\nname = "tests"\nrun = "cargo test"\n'
    project.adopt(policy)

    def warnings():
        checks = project.ok("doctor")["checks"]
        return next(check["warnings"] for check in checks if check["name"] == "projects")

    named, lines = warnings()
    assert named == "No gate tests 1 Rust file: engine/src/lib.rs."
    project.commit({".decapod/config.toml": followed(policy, lines)})
    assert warnings() == []
    assert failed(project.work({"engine/src/lib.rs": BROKEN_RUST})) == ["tests"]


def test_a_broken_go_module_inside_another_is_refused(tmp_path):
    files = {}
    for folder in (".", "inner"):
        files[f"{folder}/go.mod"] = "module a\ngo 1.21\n"
        files[f"{folder}/a.go"] = "package a\nconst Two = 2\n"
        files[f"{folder}/a_test.go"] = GO_TEST
    project = adopted(tmp_path, "go", files)
    assert failed(project.work({"inner/a.go": "package a\nconst Two = 3\n"})) == ["inner"]


def test_a_just_recipe_refuses_a_break_and_cannot_be_emptied_unseen(tmp_path):
    files = {"justfile": "test *args:\n  sh lib.sh\n", "lib.sh": "true\n"}
    workspace = adopted(tmp_path, "just", files).work({"lib.sh": "false\n"})
    assert failed(workspace) == ["tests"]
    workspace.commit({"justfile": "test:\n  true\n"})
    workspace.refused("approval_required", "done")
