"""Git overwrites ignored files without a word. Nothing here may."""

import os

import pytest

from decapod_git.git import worktrees
from decapod_git.git.repo import Repo
from decapod_git.git.standin import StandIn

from support.place import Place, Project

SUBMODULE = "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),data; mkdir data"
FILE = "echo new >data"
FOLDER = "mkdir data; echo new >data/new"
OWN_FOLDER = "mkdir -p data/deep; echo mine >data/deep/only"

# What the trunk has, what a commit puts in its place, what only the checkout has, and its name.
COLLISIONS = {
    "file over file": ("", FILE, "echo mine >data", "data"),
    "file over folder": ("", FILE, OWN_FOLDER, "data/deep/only"),
    "link over folder": ("", "ln -s src data", OWN_FOLDER, "data/deep/only"),
    "folder over file": ("", FOLDER, "echo mine >data", "data"),
    "folder over link": ("", FOLDER, "ln -s src data", "data"),
    "file over dangling link": ("", FILE, "ln -s nowhere data", "data"),
    "file over tracked folder": (FOLDER, FILE, OWN_FOLDER, "data/deep/only"),
    "file over repository": ("", FILE, "git init -q data", "data/.git"),
    "submodule over file": ("", SUBMODULE, "echo mine >data", "data"),
    "file over submodule": (SUBMODULE, FILE, OWN_FOLDER, "data/deep/only"),
    "folder over submodule": (SUBMODULE, FOLDER, "echo mine >data/new", "data/new"),
}
HARMLESS = {
    "file over empty folders": ("", FILE, "mkdir -p data/empty"),
    "file beside ignored files": ("", FOLDER, OWN_FOLDER),
    "file over tracked folder": (FOLDER, FILE, ""),
    "folder over tracked file": (FILE, FOLDER, ""),
    "folder over tracked link": ("ln -s src data", "mkdir data; echo new >data/app.txt", ""),
    "submodule over its own clone": ("", SUBMODULE, OWN_FOLDER),
}


def shell(place, script):
    done = place.sh(f"set -e\n{script}")
    assert done.status == 0, done.output


def commit_data(place, script):
    if script:
        shell(place, f"git rm -rq --ignore-unmatch data; {script}; git add --force data")
        place.git("commit", "--quiet", "--no-verify", "--message=Change data")


def ignore_data(project):
    project.write({".git/info/exclude": "data*\n"})


def snapshot(place):
    listing = place.sh("find data* -type f -exec cksum {} + -o -print | sort").stdout
    return place.rev(), place.git("ls-files", "--stage"), listing


def ready_to_land(project, before, after, own):
    ignore_data(project)
    commit_data(project, before)
    workspace = project.start(project.add())
    commit_data(workspace, after)
    workspace.ok("done")
    shell(project, own)
    return workspace


@pytest.mark.parametrize("case", COLLISIONS)
def test_land_moves_nothing_when_an_ignored_file_is_in_the_way(local, case):
    before, after, own, name = COLLISIONS[case]
    workspace = ready_to_land(local, before, after, own)
    untouched = snapshot(local)
    assert f" {name} " in local.refused("dirty_workspace", "land", workspace.id).message
    assert snapshot(local) == untouched


@pytest.mark.parametrize("case", HARMLESS)
def test_land_goes_ahead_when_nothing_would_be_lost(local, case):
    workspace = ready_to_land(local, *HARMLESS[case])
    had_own_file = (local / "data/deep/only").exists()
    local.ok("land", workspace.id)
    assert local.rev("HEAD:data") == workspace.rev("HEAD:data")
    assert (local / "data/deep/only").exists() == had_own_file


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_land_keeps_an_edit_that_git_status_passes_over(local, flag):
    own = f"git update-index {flag} data; echo my own >data"
    workspace = ready_to_land(local, "echo old >data", FILE, own)
    assert "data" in local.refused("dirty_workspace", "land", workspace.id).message
    assert (local / "data").read_text() == "my own\n"


def test_land_keeps_an_ignored_file_in_a_submodule_that_git_would_bring_along(local, tmp_path):
    library = Project.create(tmp_path / "library", {".gitignore": "data\n"})
    local.git("submodule", "add", library.path, "library")
    local.commit({})
    local.git("config", "submodule.recurse", "true")
    commit_data(library, FILE)
    inner = Place(local / "library")
    inner.git("fetch")
    inner.write({"data": "mine"})
    workspace = local.start(local.add())
    workspace.git("-C", "library", "pull", "origin", "main")
    workspace.commit({})
    workspace.ok("done")
    assert "library/data" in local.refused("dirty_workspace", "land", workspace.id).message
    assert (inner / "data").read_text() == "mine"


@pytest.mark.parametrize(
    ("case", "has_commits"),
    [("file over file", False), ("file over folder", True), ("folder over link", True)],
)
def test_update_merges_nothing_when_an_ignored_file_is_in_the_way(local, case, has_commits):
    _, after, own, name = COLLISIONS[case]
    ignore_data(local)
    workspace = local.start(local.add())
    if has_commits:
        workspace.commit({"src/more.txt": "fine\n"})
    commit_data(local, after)
    shell(workspace, own)
    untouched = snapshot(workspace)
    assert f" {name} " in workspace.refused("dirty_workspace", "workspace", "update").message
    assert snapshot(workspace) == untouched
    workspace.ok("workspace", "status")
    os.rename(workspace / "data", workspace / "data.saved")
    workspace.ok("workspace", "update")
    assert workspace.rev("HEAD:data") == local.rev("HEAD:data")


def test_ensure_does_not_fast_forward_over_an_ignored_file(local):
    ignore_data(local)
    agent = local.by("ann")
    workspace = Place(agent.ok("workspace", "ensure")["workspace"]["path"])
    workspace.write({"data": "mine"})
    commit_data(local, FILE)
    assert " data " in agent.refused("dirty_workspace", "workspace", "ensure").message
    assert (workspace / "data").read_text() == "mine"


def test_commits_from_a_container_leave_other_staged_files_staged(plain, tmp_path):
    plain.write({"draft": "only in the index"})
    plain.git("add", "draft")
    plain.write({"draft": None, "made": "in the container"})
    repo = Repo(plain.path)
    (tmp_path / "copy").mkdir()
    copy = StandIn(repo, worktrees.listing(repo)[0], tmp_path / "copy")
    inside = Place(plain.path, GIT_DIR=str(copy.git_dir))
    inside.git("add", "made")
    inside.git("commit", "--message=Make")
    assert copy.bring_back() == ([inside.rev()], [])
    repo.close()
    assert plain.git("status", "--porcelain") == "AD draft"
