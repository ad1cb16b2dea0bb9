"""No removal takes the only copy of anything with it."""

import json

import pytest

from support import Place, Project
from support.place import POLICY

IGNORED = "data/\nbuild/\ncache/\nmade/\n__pycache__/\n.env\n"
IGNORED += "*.xml\n*.so\n*.log\n*.csv\n.coverage*\ntest-results/\n.venv/\n"
COMMIT = "commit -q --no-verify --allow-empty -m Mine"
CLONE = "git clone -q $LIBRARY data/lib; cd data/lib"

# What is done in a landed workspace, and what the reason for keeping it has to say.
UNSAVED = {
    "a worktree with an edit": (
        "git worktree add -q -b side data/side; echo mine >data/side/a",
        "uncommitted work in data/side",
    ),
    "a worktree with a detached commit": (
        f"git worktree add -q --detach build/side; git -C build/side {COMMIT}",
        "commits on no branch in build/side",
    ),
    "a worktree that has lost its repository": (
        "git clone -q $LIBRARY ../x; git -C ../x worktree add -q $PWD/build/w; rm -rf ../x",
        "build/w, a worktree that git cannot open",
    ),
    "a clone with a new file": (f"{CLONE}; echo mine >new", "uncommitted work in data/lib"),
    "a clone with a stash": (f"{CLONE}; echo mine >src/app.txt; git stash", "a stash in data/lib"),
    "a clone with a commit": (f"{CLONE}; git {COMMIT}", "unpushed commits in data/lib"),
    "a clone with an ignored file": (
        f"{CLONE}; echo notes >.git/info/exclude; echo mine >notes",
        "data/lib/notes",
    ),
    "a bare repository": ("git clone -q --bare $LIBRARY build/x.git", "commits in build/x.git"),
    "a repository in a tracked folder": (
        f"cd src; git init -q; git add .; git {COMMIT}",
        "unpushed commits in src",
    ),
    "an ignored file": ("mkdir data; echo mine >data/results.csv", "data/results.csv"),
    "an edit to a copied file": ("echo KEY=2 >.env", ".env"),
    "a file beside what setup made": ("echo mine >made/mine", "made/mine"),
    "a file with an old date": ("echo mine >made/old; touch -t 200001010000 made/old", "made/old"),
}
UNSAVED_IN_SUBMODULE = {
    "a stash": ("cd vendor; echo mine >src/app.txt; git stash", "a stash in the submodule vendor"),
    "a commit that only a tag has": (
        f"cd vendor; git {COMMIT}; git tag mine; git checkout -q HEAD~",
        "unpushed commits in the submodule vendor",
    ),
    "a commit, after deinit": (
        f"git -C vendor switch -qc side; git -C vendor {COMMIT}; git submodule deinit -f vendor",
        "unpushed commits in the submodule vendor",
    ),
}


def shell(place, script, **env):
    done = place.sh(f"set -e\n{script}", **env)
    assert done.status == 0, done.output


def landed(project, files):
    workspace = project.verified(files)
    workspace.ok("land")
    return workspace


@pytest.fixture
def library(tmp_path):
    return Project.create(tmp_path / "library")


@pytest.fixture
def ignoring(copy_of):
    settings = 'setup = "mkdir -p made; date >made/tool"\ncopy = [".env"]\nkeep = ["cache"]\n'

    def build(path):
        files = {"src/app.txt": "fine\n", ".gitignore": IGNORED, "Makefile": "all:\n"}
        project = Project.create(path, files)
        project.write({".env": "KEY=1\n"})
        return project.adopt(f"[workspace]\n{settings}{POLICY}")

    return copy_of("ignoring", build)


def assert_kept(project, workspace, why):
    pruned = project.ok("workspace", "prune")
    assert pruned["removed"] == []
    assert why in pruned["kept"][0]["reason"]
    assert why in project.refused("dirty_workspace", "workspace", "remove", workspace.id).message
    assert workspace.path.exists()


@pytest.mark.parametrize("case", UNSAVED)
def test_a_workspace_with_unsaved_work_is_kept_and_the_work_named(ignoring, library, case):
    script, why = UNSAVED[case]
    workspace = landed(ignoring, {"a": "a"})
    shell(workspace, script, LIBRARY=str(library.path))
    assert_kept(ignoring, workspace, why)


@pytest.mark.parametrize("case", UNSAVED_IN_SUBMODULE)
def test_so_is_one_with_unsaved_work_in_a_submodule(local, library, case):
    script, why = UNSAVED_IN_SUBMODULE[case]
    local.git("submodule", "add", "--quiet", library.path, "vendor")
    local.commit({})
    workspace = landed(local, {"a": "a"})
    shell(workspace, script)
    assert_kept(local, workspace, why)


def test_what_can_be_had_again_goes_with_the_workspace(ignoring, library):
    shell(library, f"git switch -q --detach; git {COMMIT}; git tag v1; git switch -q main")
    workspace = landed(ignoring, {"a": "a"})
    ignoring.write({"data/shared.csv": "both have it"})
    names = ["src/__pycache__/a.pyc", "build/app", "cache/x", "data/env/pyvenv.cfg"]
    names += ["data/env/bin/x"]
    workspace.write({"data/shared.csv": "both have it", **dict.fromkeys(names, "output")})
    workspace.git("worktree", "add", "--quiet", "-b", "side", "data/side")
    side = Place(workspace / "data/side").commit({"b": "b"})
    shell(workspace, f"ln -s nowhere data/link; {CLONE}", LIBRARY=str(library.path))
    assert [one["task"] for one in ignoring.ok("workspace", "prune")["removed"]] == [workspace.id]
    assert not workspace.path.exists()
    assert ignoring.rev("side") == side
    assert len(ignoring.git("worktree", "list").splitlines()) == 1


def test_running_setup_again_does_not_pass_a_file_off_as_its_own(ignoring):
    workspace = ignoring.work({"uv.lock": "new"})
    workspace.write({"made/mine": "mine"})
    for args in (["workspace", "ensure"], ["done"], ["land"]):
        workspace.ok(*args)
    assert_kept(ignoring, workspace, "nowhere else: made/mine")


def test_force_discards_it(ignoring):
    workspace = landed(ignoring, {"a": "a"})
    workspace.write({"data/results.csv": "mine"})
    ignoring.ok("workspace", "remove", workspace.id, "--force")
    assert not workspace.path.exists()


def test_commits_whose_changes_cancel_out_stay_on_a_branch(local):
    workspace = landed(local, {"a": "a"})
    draft = workspace.commit({"draft": "the only copy"})
    workspace.commit({"draft": None})
    said = local.text("workspace", "prune").stdout
    kept_on = local.git("branch", "--contains", draft, "--format=%(refname:short)")
    assert kept_on and kept_on in said


def test_a_name_like_a_builds_does_not_make_a_file_output(ignoring):
    mine = [
        "data/target/labels.csv",
        "data/survey/coverage/r.csv",
        "data/build/beside-a-manifest",
        "src/build/beside-no-manifest",
        "dist/only-the-file-is-ignored.csv",
        ".venv/analysis.py",
        "report.xml",
    ]
    workspace = ignoring.work({"data/Makefile": "all:\n"})
    workspace.git("add", "--force", "data/Makefile")
    workspace.commit({})
    workspace.ok("done")
    workspace.ok("land")
    workspace.write({".venv/pyvenv.cfg": "", ".venv/CACHEDIR.TAG": ""})
    for name in mine:
        workspace.write({name: "<mine><testsuite/></mine>"})
        (kept,) = ignoring.ok("workspace", "prune")["kept"]
        assert f"nowhere else: {name}." in kept["reason"]
        workspace.write({name: None})


def test_plain_output_of_tools_goes(ignoring):
    workspace = landed(ignoring, {"web/package.json": "{}"})
    names = ["coverage.xml", ".coverage.host.1", "test-results/.last-run.json", "src/m.so"]
    names += ["npm-debug.log", "web/build/app.js", ".venv/pyvenv.cfg", ".venv/lib/a.py"]
    workspace.write(dict.fromkeys(names, "output"))
    workspace.write({"report.xml": "<testsuite/>"})
    workspace.write({"junit.xml": '\ufeff<?xml version="1.0"?>\r\n<testsuites name="a"/>'})
    assert ignoring.ok("workspace", "prune")["kept"] == []
    assert not workspace.path.exists()


def test_the_reason_for_keeping_names_a_way_on_that_works(ignoring):
    workspace = landed(ignoring, {"a": "a"})
    workspace.write({"data/results.csv": "mine"})
    said = ignoring.text("workspace", "prune").stdout
    assert "`[workspace] keep`" in said
    shell(ignoring, said.split("`")[1])
    assert not workspace.path.exists()


@pytest.mark.parametrize(
    ("setup", "name"),
    [("echo migrated >>dev.db", "dev.db"), ("mv dev.db old.db; touch new.db", "old.db")],
)
def test_a_file_stays_its_owners_though_setup_touches_it_later(tmp_path, setup, name):
    project = Project.create(tmp_path / "project", {"src/app.txt": "fine", ".gitignore": "*.db"})
    project.adopt(f'[workspace]\nsetup = "{setup}"\n{POLICY}')
    workspace = project.start(project.add())
    workspace.write({"dev.db": "my rows\n"})
    for lock in ("1", "2"):
        workspace.commit({"uv.lock": lock})
        workspace.ok("workspace", "ensure")
    workspace.ok("done")
    workspace.ok("land")
    assert_kept(project, workspace, f"nowhere else: {name}.")
    assert "my rows" in (workspace / name).read_text()


def test_prunes_at_once_each_remove_a_workspace_or_leave_it_to_another(local):
    for name in "abc":
        local.ok("land", local.verified({name: name}).id)
    prunes = [local.spawn("workspace", "prune", "--json") for _ in range(4)]
    results = [json.loads(prune.communicate()[0])["result"] for prune in prunes]
    assert [result["kept"] for result in results] == [[]] * 4
    assert sum(len(result["removed"]) for result in results) == 3
