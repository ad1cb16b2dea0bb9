"""Odd names, links and manifests stop no detection, and `inputs` hold all that is reached."""

import json
import os
from contextlib import closing
from pathlib import Path

import pytest

from decapod_git import globs
from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.model import Policy, WorkspacePolicy, parse
from decapod_git.subsystems.proof.preparation import setup_key
from decapod_git.subsystems.setup.detect import detect
from decapod_git.subsystems.setup.project_files import policy_text

from support import programs
from support.place import Place

SCRIPT = json.dumps({"scripts": {"test": "node check.js"}})


def crate(folder, manifest="[package]\n"):
    return {f"{folder}/Cargo.toml": manifest, f"{folder}/src/lib.rs": ""}


@pytest.fixture
def detection(tmp_path, monkeypatch):
    """A Path stands for a link. The commit and the worktree must give one, writable, policy."""
    programs.need("cargo")
    programs.need("npm")
    monkeypatch.setenv("PATH", programs.path_with_tools())

    def of(files):
        place = Place(tmp_path / "tree")
        for name, content in files.items():
            path = place.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                path.symlink_to(content)
            else:
                path.write_bytes(os.fsencode(content))
        place.git("init", "--quiet")
        place.git("add", "--all")
        place.git("commit", "--quiet", "--message=Add")
        with closing(Repo(place.path)) as repo:
            found = detect(repo, "HEAD")
            in_the_worktree = detect(repo)
        assert (found.gates, found.left_out) == (in_the_worktree.gates, in_the_worktree.left_out)
        policy = Policy(gate=found.gates, workspace=found.workspace)
        assert parse(policy_text(policy).encode(), "The policy").gate == found.gates
        return found

    return of


def gate_in(found, folder):
    (gate,) = [gate for gate in found.gates if gate.dir == folder]
    return gate


def test_a_folder_of_any_name_that_a_policy_can_spell_has_its_gate(detection):
    folders = ["[id]", "a*b", "a?", "-rf", "it's $(x)", "two\nlines"]
    found = detection({name: text for one in folders for name, text in crate(one).items()})
    manifests = [f"{folder}/Cargo.toml" for folder in [*folders, "i", "axb", "ab"]]
    for folder in folders:
        gate = gate_in(found, folder)
        assert globs.select(gate.inputs, manifests) == [f"{folder}/Cargo.toml"]
        assert globs.select(gate.pinned, manifests) == [f"{folder}/Cargo.toml"]


def test_a_project_that_a_policy_cannot_spell_is_named_and_stops_no_other(detection):
    found = detection(crate("a\\b") | crate("caf\udce9") | crate("!odd") | crate("app"))
    assert [gate.dir for gate in found.gates] == ["app"]
    assert sum("a policy cannot spell" in sentence for sentence in found.left_out) == 3


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"pytest.ini": "[pytest]\npython_files = ../test.py\n"}, "unusable value"),
        ({"setup.py": "a" + ".b" * 900 + ".setup()"}, "nested too deeply"),
        ({"pyproject.toml": "a." * 100_000 + "a = 1"}, "could not be parsed"),
        ({"pyproject.toml": "a = " + "9" * 5000}, "could not be parsed"),
        ({"package.json": "{ // a comment\n}"}, "could not be parsed"),
        ({"package.json": json.dumps({"scripts": {"test": "x \0 || true"}})}, "not UTF-8 text"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_manifest_that_cannot_be_used_is_named(detection, files, said):
    found = detection(files | {"test_a.py": "import pytest"} | crate("core"))
    assert gate_in(found, "core")
    assert said in found.left_out[0]


def test_a_linked_manifest_is_read_and_what_it_leads_to_is_pinned(detection):
    files = {"web/package.json": Path("../shared/web.json"), "shared/web.json": SCRIPT}
    gate = gate_in(detection(files | {"web/check.js": ""}), "web")
    assert gate.run == "npm test"
    assert "shared/web.json" in gate.pinned


def test_setup_runs_again_when_the_file_behind_a_linked_manifest_changes(plain):
    (plain.path / "package.json").symlink_to("real.json")
    before = plain.commit({"real.json": "{}", "two\nlines/requirements.txt": ""})
    after = plain.commit({"real.json": SCRIPT})
    policy = WorkspacePolicy(setup="npm ci && pip install .")
    with closing(Repo(plain.path)) as repo:
        assert setup_key(repo, before, policy) != setup_key(repo, after, policy)


def test_nothing_outside_the_tree_is_read(detection, tmp_path):
    (tmp_path / "outside.json").write_text(SCRIPT)
    files = {"a/package.json": Path("../../outside.json"), "b/package.json": Path("package.json")}
    assert detection(files | {"c/package.json": tmp_path / "outside.json"}).gates == []


def test_requirements_as_powershell_saves_them_are_understood(detection):
    files = {"requirements.txt": "-e ./lib\r\n".encode("utf-16"), "test_a.py": "import pytest"}
    files |= {"lib/pyproject.toml": '[project]\nname = "lib"\n[build-system]\n', "lib/a.py": ""}
    assert "--no-deps -e ./lib" in detection(files).workspace.setup


def test_inputs_follow_code_that_is_in_no_project(detection):
    files = {"web/package.json": SCRIPT, "web/check.js": 'require("../shared/a.js")'}
    files |= {"shared/a.js": 'require("./b.js")', "shared/b.js": 'require("../my lib/c")'}
    files |= {"my lib/c.js": "", "apart/d.js": ""}
    assert gate_in(detection(files), "web").inputs == ["web/**", "my lib/**", "shared/**"]


def test_inputs_follow_a_module_at_the_top_that_is_named_without_its_suffix(detection):
    files = {"web/package.json": SCRIPT, "web/check.js": 'require("../util")'}
    files |= {"util.js": 'require("./lib/a")', "lib/a.js": ""}
    assert gate_in(detection(files), "web").inputs == ["web/**", "lib/**"]


def test_a_crate_has_the_settings_above_and_the_workspace_that_it_reaches_into(detection):
    top = '[workspace]\nmembers = ["a", "b"]\nexclude = ["cli"]\n'
    top += '[workspace.dependencies]\nb = { path = "b" }\n'
    files = {"Cargo.toml": top, ".cargo/config.toml": ""} | crate("b")
    files |= crate("a", "[dependencies]\nb.workspace = true\n")
    files |= crate("cli", '[dependencies]\na = { path = "../a" }\n')
    gate = gate_in(detection(files), "cli")
    assert gate.inputs == ["cli/**", ".cargo/**", "a/**", "b/**"]
    assert ".cargo/**" in gate.pinned
