"""No submodule leaves a task without a way on."""

import shutil

import pytest

from support import Project
from support.place import POLICY

NEEDS_IT = '[[gate]]\nname = "tests"\nrun = "grep -q shared vendor/lib.txt"\n'


@pytest.fixture
def library(tmp_path):
    return Project.create(tmp_path / "library", {"lib.txt": "shared\n"})


def with_library(plain, library, policy=POLICY, **settings):
    plain.git("submodule", "add", "--quiet", library.path, "vendor")
    for key, value in settings.items():
        plain.git("config", "--file=.gitmodules", f"submodule.vendor.{key}", value)
    plain.commit({})
    return plain.adopt(policy).publish()


def warnings(place):
    checks = place.ok("doctor")["checks"]
    return next(one for one in checks if one["name"] == "submodules")["warnings"]


@pytest.mark.parametrize(
    "why", ["update = none", "inactive", "not chosen", "unreachable", "commit lost", "undeclared"]
)
def test_a_task_lands_without_a_submodule_that_git_would_not_have(plain, library, why):
    if why == "update = none":
        project = with_library(plain, library, update="none")
    elif why == "undeclared":
        project = with_library(plain, library, path="elsewhere")
    else:
        project = with_library(plain, library)
    clone = project.clone("clone")
    if why == "inactive":
        clone.git("config", "submodule.vendor.active", "false")
    elif why == "not chosen":
        clone.git("config", "submodule.active", "other")
    elif why in ("unreachable", "commit lost"):
        shutil.rmtree(library.path)
    if why == "commit lost":
        Project.create(library.path, {"other": "history\n"})
    workspace = clone.work({"a": "a"})
    assert not list((workspace / "vendor").iterdir())
    assert workspace.ok("done")["gates"][0]["message"] == "ran without the submodule vendor"
    workspace.ok("land", "--push")
    assert clone.ok("workspace", "prune")["removed"]


def test_doctor_says_how_to_give_the_gates_a_submodule_that_git_passes_over(plain, library):
    clone = with_library(plain, library, NEEDS_IT, update="none").clone("clone")
    workspace = clone.work({"a": "a"})
    refusal = workspace.refused("verification_required", "done")
    assert "without the submodule vendor" in refusal.message
    (warning,) = warnings(clone)
    assert clone.sh(warning.split("`")[1]).status == 0
    assert not warnings(clone)
    workspace.ok("done")


def test_an_unreachable_one_comes_from_the_primary_checkouts_copy(plain, library):
    project = with_library(plain, library, NEEDS_IT)
    shutil.rmtree(library.path)
    workspace = project.verified({"a": "a"})
    assert (workspace / "vendor/lib.txt").exists()
    assert workspace.git("-C", "vendor", "remote", "get-url", "origin") == str(library.path)
    workspace.ok("land")
    assert project.ok("workspace", "prune")["removed"]


def test_nested_ones_that_were_never_initialised_are_fetched_for_the_gate(plain, library, tmp_path):
    Project.create(tmp_path / "deep", {"deep.txt": "deep\n"})
    for name in ("wanted", "unwanted"):
        library.git("submodule", "add", "--quiet", "../deep", name)
    library.git("config", "--file=.gitmodules", "submodule.unwanted.update", "none")
    library.commit({})
    policy = NEEDS_IT.replace("shared vendor/lib.txt", "deep vendor/wanted/deep.txt")
    clone = with_library(plain, library, policy, url="../library").clone("clone")
    assert "vendor/unwanted" in clone.ok("proof", "run")["gates"][0]["message"]
    workspace = clone.verified({"a": "a"})
    assert (workspace / "vendor/wanted/deep.txt").exists()


def test_a_submodule_that_the_trunk_moved_is_followed(plain, library):
    project = with_library(plain, library, NEEDS_IT)
    clone = project.clone("clone")
    landing, updating = clone.verified({"a": "a"}), clone.work({"b": "b"})
    moved = library.commit({"lib.txt": "shared and new\n"})
    project.git("submodule", "update", "--remote")
    project.commit({})
    project.git("push", "--no-verify")
    landing.ok("land", "--push")
    updating.ok("workspace", "update")
    assert updating.git("-C", "vendor", "rev-parse", "HEAD") == moved
    updating.ok("done")


def test_a_move_that_cannot_be_followed_is_not_undone_by_the_next_commit(plain, library):
    project = with_library(plain, library)
    clone = project.clone("clone")
    workspace = clone.work({"a": "a"})
    moved = library.commit({"lib.txt": "new\n"})
    project.git("submodule", "update", "--remote")
    project.commit({})
    project.git("push", "--no-verify")
    away = library.path.rename(library.path.with_name("away"))
    note = workspace.ok("workspace", "update").notes
    assert not workspace.ok("workspace", "commit")["changed"]
    workspace.ok("done")

    away.rename(library.path)
    assert workspace.sh(note.split("`")[1]).status == 0
    assert (workspace / "vendor/lib.txt").read_text() == "new\n"
    assert workspace.rev("HEAD:vendor") == moved


def test_a_change_cannot_shed_a_submodule_by_naming_a_commit_that_nobody_has(plain, library):
    project = with_library(plain, library)
    project.git("switch", "--create", "side")
    project.git("update-index", "--cacheinfo", f"160000,{'1' * 40},vendor")
    project.git("commit", "--no-verify", "-m", "Move it")
    assert "moves the submodule vendor" in project.call("proof", "run", "side").message


def test_work_inside_one_is_explained_and_its_ignore_setting_holds(plain, library):
    project = with_library(plain, library)
    workspace = project.work({"a": "a"})
    workspace.write({"vendor/lib.txt": "built over\n"})
    refusal = workspace.refused("dirty_workspace", "done")
    assert "git config submodule.NAME.ignore dirty" in refusal.output
    workspace.git("config", "submodule.vendor.ignore", "dirty")
    workspace.ok("done")
    workspace.ok("land")
    assert project.ok("workspace", "prune")["kept"]


def test_switching_it_off_is_no_way_to_move_it_to_a_commit_that_nobody_has(plain, library):
    gate = NEEDS_IT.replace("grep -q", "test ! -e vendor/lib.txt || grep -q")
    workspace = with_library(plain, library, gate).start(plain.add())
    workspace.git("submodule", "deinit", "--quiet", "vendor")
    workspace.git("config", "--file=.gitmodules", "submodule.vendor.update", "none")
    workspace.git("update-index", "--cacheinfo", f"160000,{'1' * 40},vendor")
    workspace.git("commit", "--quiet", "--all", "--no-verify", "--message=Move it")
    assert "moves the submodule vendor" in workspace.call("done").message


def test_an_unreachable_one_is_not_waited_for_again_by_each_gate(plain, library, tmp_path):
    gates = "".join(f'[[gate]]\nname = "{name}"\nrun = "true"\n' for name in "abc")
    clone = with_library(plain, library, gates, url="nowhere.invalid:library").clone("clone")
    ssh = f"echo >>{tmp_path}/asked; false"
    clone.ok("proof", "run", GIT_SSH_COMMAND=ssh, GIT_SSH_VARIANT="simple")
    assert (tmp_path / "asked").read_text() == "\n"
