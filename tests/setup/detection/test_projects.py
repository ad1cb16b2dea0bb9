"""Every project in a tree gets a gate, and what has none is named."""

import json
from contextlib import closing

import pytest

from decapod_git.git.repo import Repo
from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.detect import detect

from support import Project, programs

GO = {"go.mod": "module a\n", "a.go": "", "a_test.go": ""}
NPM = {
    "package.json": json.dumps({"scripts": {"test": "node --test"}}),
    "package-lock.json": "{}",
    "index.js": "",
    "index.test.js": "",
}
CRATE = {"Cargo.toml": "[package]\n", "src/lib.rs": ""}


def inside(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


@pytest.fixture
def detection(tmp_path, monkeypatch):
    for program in ("go", "npm", "cargo", "just", "make"):
        programs.need(program)
    monkeypatch.setenv("PATH", programs.path_with_tools())

    def of(files):
        project = Project.create(tmp_path / "project", files)
        with closing(Repo(project.path)) as repo:
            return detect(repo, project.rev())

    return of


def places(found):
    return {gate.name: gate.dir for gate in found.gates}


def test_each_project_has_a_gate_in_its_folder_and_one_setup_serves_all(detection):
    found = detection(GO | CRATE | inside("my web", NPM) | inside("admin", NPM))
    assert places(found) == {"tests": None, "tests-go": None, "admin": "admin", "my-web": "my web"}
    assert found.workspace.setup == "(cd ./admin && npm ci) && (cd './my web' && npm ci)"
    assert "admin/package.json" in found.gates[2].pinned
    assert found.left_out == []


def test_source_that_no_gate_tests_is_named(detection):
    not_source = {"docs/conf.py": "", "site/rollup.config.js": ""}
    found = detection(GO | not_source | {"site/a.php": "", "site/b.php": "", "run.rb": ""})
    assert found.left_out == [
        "No gate tests 1 Ruby file: run.rb.",
        "No gate tests 2 PHP files: site/.",
    ]


def test_a_manifest_among_examples_or_tests_gets_no_gate_and_is_named(detection):
    found = detection(GO | inside("examples/a", GO) | inside("tests/b", NPM))
    assert places(found) == {"tests": None}
    assert "have no gate: tests/b, examples/a" in found.left_out[-1]


def test_a_project_whose_program_is_missing_does_not_stop_the_others(
    detection, tmp_path, monkeypatch
):
    (tmp_path / "bin").mkdir()
    for program in ("git", "go"):
        (tmp_path / "bin" / program).symlink_to(programs.need(program))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    found = detection(GO | inside("core", CRATE))
    assert places(found) == {"tests": None}
    assert "in core (Cargo.toml) has no gate, as this is not on PATH: cargo" in found.left_out[0]
    assert found.left_out[1] == "No gate tests 1 Rust file: core/src/lib.rs."


def test_inputs_hold_what_a_project_uses_at_any_remove_and_no_other_project(detection):
    def crate(folder, uses=None):
        manifest = "[package]\n"
        if uses:
            manifest += f'[dependencies]\nx = {{ path = "../{uses}" }}\n'
        return inside(folder, {"Cargo.toml": manifest, "src/lib.rs": ""})

    files = crate("app", "mid") | crate("mid", "low") | crate("low") | crate("apart")
    files |= {"low/build.rs": '"../proto/a.proto"', "proto/a.proto": "", "proto/gen.sh": ""}
    files |= {"schemas/a.json": "", "docs/guide.md": ""}
    inputs = {gate.name: gate.inputs for gate in detection(files).gates}
    assert inputs["app"] == ["app/**", "low/**", "mid/**", "proto/a.proto", "schemas/**"]
    assert inputs["apart"] == ["apart/**", "schemas/**"]


def test_a_project_that_uses_the_top_has_no_inputs(detection):
    user = {"Cargo.toml": '[dependencies]\ntop = { path = ".." }\n', "src/lib.rs": ""}
    assert [gate.inputs for gate in detection(CRATE | inside("cli", user)).gates] == [[], []]


def test_a_cargo_workspace_is_one_gate_and_an_excluded_package_has_its_own(detection):
    top = (
        '[package]\n[workspace]\nmembers = ["crates/*"]\nexclude = ["crates/old"]\n'
        '[dependencies]\nmacros = { path = "macros" }\n'
    )
    files = CRATE | {"Cargo.toml": top}
    for folder in ("crates/a", "crates/old", "macros"):
        files |= inside(folder, CRATE)
    found = detection(files)
    assert places(found) == {"tests": None, "crates-old": "crates/old"}
    assert found.gates[0].run == "cargo test --workspace"
    assert found.workspace.keep == ["target", "crates/old/target"]


def test_cargo_features_that_are_off_are_named(detection):
    manifest = '[features]\ndefault = ["a"]\na = ["b"]\nb = []\nc = []\n'
    code = "".join(f'#[cfg(feature = "{name}")]\nmod {name};\n' for name in "abc")
    (gap,) = detection({"Cargo.toml": manifest, "src/lib.rs": code}).left_out
    assert gap.endswith("off by default in Cargo.toml is not run: c.")


def test_each_go_module_with_code_has_a_gate(detection):
    found = detection(GO | inside("v2", GO) | {"tools/go.mod": ""})
    assert places(found) == {"tests": None, "v2": "v2"}


@pytest.mark.parametrize(
    ("name", "text", "run"),
    [
        ("justfile", "test:\n  true\n", "just test"),
        ("Justfile", "\ufeff@test *args: build\r\n  true\r\n", "just test"),
        (".justfile", 'check level="1":\n  true\n', "just check"),
        ("justfile", "test name:\n  true\n", None),
        ("justfile", 'test := "a"\n', None),
        ("Makefile", "check test: all\n\ttrue\n", "make test"),
        ("Makefile", ".PHONY: test\ntest := a\nunit-test:\n", None),
    ],
)
def test_a_recipe_that_can_be_run_by_its_name_is_a_gate(detection, name, text, run):
    runs = [gate.run for gate in detection({name: text, "a.c": ""}).gates]
    assert runs == ([run] if run else [])


@pytest.mark.parametrize(("c_files", "gates"), [(1, 1), (5, 2)])
def test_a_recipe_joins_a_runner_only_where_most_code_is_otherwise_untested(
    detection, c_files, gates
):
    files = GO | {"Makefile": "test:\n"} | {f"{number}.c": "" for number in range(c_files)}
    assert len(detection(files).gates) == gates


@pytest.mark.parametrize(
    ("path", "is_source"),
    [
        ("web/App.TSX", True),
        ("src/main/java/com/example/App.java", True),
        ("examples/src/main.rs", False),
        (".github/scripts/label.js", False),
        ("README.md", False),
    ],
)
def test_what_counts_as_source(path, is_source):
    assert source_files.is_source(path) == is_source
