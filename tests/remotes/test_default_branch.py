"""The trunk is the remote's default branch, however little the clone knows of that."""

import os
import pty
import subprocess

import pytest

from support import Place
from support.place import CHECK

CONFIG = ".decapod/config.toml"


def make_develop_the_default(project, at="main"):
    """Gives its tip, which main lacks."""
    remote = project.remote
    tip = remote.git("commit-tree", f"{at}^{{tree}}", "-p", at, "-m", "Develop")
    remote.git("branch", "develop", tip)
    remote.git("symbolic-ref", "HEAD", "refs/heads/develop")
    return tip


def at_a_terminal(place, command):
    ours, theirs = pty.openpty()
    done = subprocess.run(
        ["git-decapod", command, "--json"],
        cwd=place.path,
        env={name: value for name, value in os.environ.items() if name != "GIT_TERMINAL_PROMPT"},
        stdin=theirs,
        stderr=theirs,
        stdout=subprocess.PIPE,
        timeout=30,
    )
    os.close(ours)
    os.close(theirs)
    return done


def added_by_hand(project):
    return project


def cloned_before_the_change(project):
    return project.clone("clone")


def single_branch(project):
    return project.clone("clone", "--single-branch")


def bare_with_a_worktree(project):
    bare = project.clone("bare.git", "--bare", init=False)
    bare.git("worktree", "add", "--quiet", "../tree", "main")
    return Place(bare.path.with_name("tree"))


@pytest.mark.parametrize(
    "kind", [added_by_hand, cloned_before_the_change, single_branch, bare_with_a_worktree]
)
def test_tasks_start_from_and_land_on_the_default_branch(project, kind):
    clone = kind(project)
    main = project.rev("main")
    develop = make_develop_the_default(project)
    started = clone.ok("start", clone.add())
    assert "The trunk is develop" in started.notes
    workspace = Place(started["workspace"]["path"])
    assert workspace.rev() == develop
    workspace.commit({"a": "a"})
    workspace.ok("done")
    workspace.ok("land", "--push")
    assert project.remote.rev("develop") == workspace.rev() == clone.rev("origin/develop")
    assert project.remote.rev("main") == main
    assert "decapod" not in project.remote.git("for-each-ref", "refs/decapod")


def test_init_on_another_branch_protects_the_default_one(plain):
    develop = make_develop_the_default(plain.publish())
    plain.ok("init", "--commit", "--gate", f"tests={CHECK}")
    assert '"develop"' in (plain / CONFIG).read_text()
    workspace = plain.start(plain.add())
    assert workspace.rev() == develop
    workspace.commit({"src/app.txt": "broken"})
    workspace.refused("verification_required", "done")


def test_doctor_follows_a_rename_unless_git_is_told_not_to(project):
    clone = project.clone("clone")
    project.remote.git("branch", "--move", "main", "next")
    clone.git("config", "remote.origin.followRemoteHEAD", "never")
    clone.ok("doctor")
    assert clone.ok("status")["trunk"] == "main"
    clone.git("config", "--unset", "remote.origin.followRemoteHEAD")
    assert clone.ok("status")["trunk"] == "main"  # a read does not ask
    assert "from main to next" in clone.text("doctor").stdout
    assert clone.ok("status")["trunk"] == "next"


def test_the_branch_that_a_colleague_has_open_is_no_default(local):
    local.git("clone", "--quiet", ".", "../clone")
    local.git("switch", "--quiet", "--create", "feature")
    clone = Place(local.path.with_name("clone"))
    clone.ok("init")
    assert clone.ok("status")["trunk"] == "main"


def test_a_default_branch_without_a_policy_keeps_the_gates_at_every_door(project):
    project.remote.ok("init", "--server")
    make_develop_the_default(project, at="main~")
    clone = project.clone("clone")
    assert not (clone / CONFIG).exists()
    clone.ok("sync")
    workspace = clone.work({"src/app.txt": "broken"})
    workspace.refused("verification_required", "done")
    assert "Not pushed" in workspace.try_git("push", "origin", "HEAD:develop").stderr
    at_server = workspace.try_git("push", "--no-verify", "origin", "HEAD:develop")
    assert "develop is not updated" in at_server.stderr

    warning = clone.text("doctor").stdout.partition("so that of main counts")[2]
    moving = clone.start(clone.add())
    assert moving.sh(warning.split("`")[1]).status == 0
    moving.commit({})
    moving.refused("approval_required", "done")
    assert moving.approve(moving.id).status == 0
    moving.ok("done")
    moving.ok("land", "--push")
    assert "has no policy" not in clone.ok("status").notes


def test_the_trunk_is_fetched_before_anything_is_shared(project):
    other = project.clone("other")

    def someone_pushes(name):
        other.commit({name: name})
        other.git("push", "--quiet", "--no-verify")
        return other.rev()

    tip = someone_pushes("a")
    workspace = project.start(project.add())
    assert workspace.rev() == tip
    tip = someone_pushes("b")
    assert Place(project.by("bob").ok("workspace", "ensure")["workspace"]["path"]).rev() == tip
    workspace.commit({"mine": "mine"})
    workspace.ok("done")
    someone_pushes("c")
    workspace.ok("land", "--push")
    assert (project / "c").exists()
    assert project.ok("status")["home"] is None
    assert project.remote.git("for-each-ref", "refs/decapod") == ""


def test_until_the_ledger_is_shared_finishing_work_asks_no_remote(project, tmp_path):
    workspace = project.work({"a": "a"})
    project.git("config", "remote.origin.uploadpack", f"touch {tmp_path}/asked; false")
    workspace.ok("done")
    workspace.ok("land")
    project.ok("health", "check")
    project.ok("workspace", "prune")
    assert not (tmp_path / "asked").exists()


def test_done_does_not_have_the_remote_list_all_its_refs(shared, tmp_path):
    workspace = shared.work({"a": "a"})
    shared.remote.git("update-ref", "refs/pull/1/head", "main")
    shared.git(
        "config",
        "remote.origin.uploadpack",
        f"f() {{ git upload-pack $1 | tee -a {tmp_path}/said; }}; f",
    )
    workspace.ok("done")
    said = (tmp_path / "said").read_bytes()
    assert b"refs/heads/main" in said
    assert b"refs/pull" not in said


def test_init_joins_a_remote_that_asks_for_a_password_at_a_terminal(shared):
    clone = shared.clone("clone", init=False)
    needs_a_prompt = 'test "$GIT_TERMINAL_PROMPT" != 0 && git upload-pack'
    clone.git("config", "remote.origin.uploadpack", needs_a_prompt)
    assert at_a_terminal(clone, "init").returncode == 0
    assert clone.ok("status")["home"] == "origin"


def test_a_silent_remote_holds_start_up_once_even_at_a_terminal(project, tmp_path):
    project.add()
    project.git("config", "remote.origin.uploadpack", f"echo >>{tmp_path}/asked; sleep 60 #")
    project.git("config", "decapod.timeout", "1s")
    started = at_a_terminal(project, "start")
    assert started.returncode == 0
    assert b"the trunk was not fetched from origin" in started.stdout
    assert (tmp_path / "asked").read_text() == "\n"


@pytest.mark.parametrize("flags", [[], ["--commit"]])
def test_init_on_main_says_that_the_policy_belongs_on_develop(plain, flags):
    plain.publish()
    make_develop_the_default(plain)
    notes = plain.ok("init", f"--gate=tests={CHECK}", *flags).notes
    if flags:
        assert "The trunk, develop, has no policy" in notes
    else:
        assert "Run `git switch develop` first" in notes
        plain.git("switch", "develop")
        assert "develop" not in plain.ok("init", "--commit").notes
        assert plain.git("ls-tree", "develop", CONFIG)
