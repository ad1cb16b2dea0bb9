"""Workspaces under a root of the policy's or the clone's choosing."""

import re

import pytest

from support import Place, Project
from support.place import POLICY


def set_root(project, root):
    project.git("config", "decapod.workspaceRoot", root)


def check(project, name="layout"):
    return next(one for one in project.call("doctor")["checks"] if one["name"] == name)


def test_a_root_outside_outlasts_git_clean_and_loses_nothing_of_the_users(plain, tmp_path):
    plain.adopt(f'[workspace]\nroot = "../shared"\n{POLICY}')
    shared = Place(tmp_path / "shared")
    shared.write({"notes.txt": "mine"})
    plain.git("worktree", "add", "--quiet", "-b", "own", shared / "own")
    adopted = Place(shared / "own").verified({"b": "b"})
    adopted.ok("land")
    workspace = plain.verified({"a": "a"})
    assert workspace.path.parent == shared.path
    plain.git("clean", "-qxffd")
    workspace.ok("land")

    pruned = plain.ok("workspace", "prune")
    assert [one["path"] for one in pruned["removed"]] == [str(workspace.path)]
    assert sorted(path.name for path in shared.path.iterdir()) == ["notes.txt", "own"]


def test_changing_the_root_keeps_proofs_and_workspaces(plain, tmp_path, private_home):
    runs = tmp_path / "runs"
    gate = f'[[gate]]\nname = "tests"\nrun = "echo >> {runs}"\n'
    # A policy that is not committed yet can change while the tree stays the same.
    plain.write({".decapod/config.toml": gate})
    plain.ok("init")
    inside = plain.verified({"a": "a"})
    before = runs.read_text()
    plain.write({".decapod/config.toml": f'[workspace]\nroot = "~/first"\n{gate}'})
    inside.ok("land")
    assert runs.read_text() == before

    first = plain.work({"b": "b"})
    assert first.path.parent == private_home / "first"
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    set_root(plain, "../link/it's here")
    assert first.start(plain.add()).path.parent == tmp_path / "real/it's here"
    first.ok("done")
    first.ok("land")
    removed = {one["path"] for one in plain.ok("workspace", "prune")["removed"]}
    assert removed == {str(inside.path), str(first.path)}


def test_clones_that_share_a_root_never_share_a_path(project, tmp_path):
    other = project.clone("other")
    paths = []
    for clone in (project, other):
        set_root(clone, tmp_path / "shared")
        paths.append(clone.by("ann").ok("workspace", "ensure")["workspace"]["path"])
        clone.run("rm", "-r", paths[-1])
    assert paths[0] != paths[1]
    assert project.by("ann").ok("workspace", "ensure")["workspace"]["path"] == paths[0]


def test_a_root_among_the_projects_files_hides_only_the_workspaces(local):
    set_root(local, "src")
    assert local.start(local.add()).path.parent == local / "src"
    local.write({"src/new.txt": "mine"})
    assert local.git("status", "--porcelain") == "?? src/new.txt"


def test_a_root_that_cannot_be_used_is_refused_before_the_claim(local):
    task = local.add()
    reasons = {
        ".": "top of the repository",
        ".git/work": "inside a git folder",
        "src/app.txt/work": "app.txt is not a folder",
        "~no-such-user/work": "no user's home",
    }
    for root, reason in reasons.items():
        set_root(local, root)
        message = local.by("ann").call("start").message
        assert reason in message and "git config decapod.workspaceRoot" in message
    assert not check(local)["ok"]
    assert local.task(task)["state"] == "draft"
    set_root(local, "..")
    assert local.start().path.parent == local.path.parent


@pytest.mark.parametrize("with_its_root", [True, False])
def test_workspaces_outside_are_reconnected_after_a_move(tmp_path, with_its_root):
    project = Project.create(tmp_path / "old/project").adopt()
    set_root(project, "../work")
    workspace = project.work({"a": "a"})
    if with_its_root:
        (tmp_path / "old").rename(tmp_path / "new")
        workspace = Place(tmp_path / "new/work" / workspace.path.name)
    else:
        project.path.rename(tmp_path / "old/renamed")
    failed = workspace.call("done")
    assert "has moved" in failed.message
    assert workspace.sh(failed.steps[0]["command"]).status == 0
    workspace.ok("done")


def test_doctor_names_a_crawler_and_its_remedy_works(local):
    assert check(local)["warnings"] == []
    local.commit({"web/package.json": '{"devDependencies": {"jest": "30"}}'})
    (warning,) = check(local)["warnings"]
    assert "jest" in warning
    assert local.sh(re.search("`(git config .*?)`", warning)[1]).status == 0
    assert local.path not in local.start(local.add()).path.parents
    assert check(local)["warnings"] == []
