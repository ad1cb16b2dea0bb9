from pathlib import Path

import pytest

from support import Place, faults
from support.place import POLICY


def test_a_workspace_begins_at_the_newest_known_trunk(project):
    other = project.clone("other", init=False)
    newest = other.commit({"later.txt": "x"})
    other.git("push", "--quiet")
    project.git("fetch", "--quiet")
    project.git("switch", "--quiet", "--create", "elsewhere")
    project.commit({"unrelated.txt": "x"})
    assert project.start(project.add()).rev() == newest
    assert project.git("status", "--porcelain") == ""


def test_agents_that_share_a_login_get_an_identity_and_a_task_each(local):
    tasks = {local.add() for _ in range(4)}
    racing = [local.spawn("start") for _ in tasks]
    assert [(one.communicate()[1], one.returncode) for one in racing] == [("", 0)] * 4
    workspaces = local.ok("workspace", "list")["workspaces"]
    assert {workspace["task"] for workspace in workspaces} == tasks
    assert len({workspace["owner"] for workspace in workspaces}) == 4


def test_start_again_gives_the_holder_the_same_workspace(local):
    ann = local.by("ann")
    workspace = ann.start(local.add())
    assert ann.start(workspace.id).path == workspace.path
    assert ann.ok("workspace", "ensure")["workspace"]["path"] == str(workspace.path)


def test_a_workspace_whose_folder_was_deleted_comes_back_with_its_commits(local):
    workspace = local.by("ann").work({"a": "a"})
    local.run("rm", "-rf", workspace.path)
    assert (local.by("ann").start(workspace.id) / "a").exists()


def test_setup_and_copy_make_it_usable_and_their_files_are_not_work(plain):
    plain.write({".env": "KEY=1\n", ".git/info/exclude": ".env\n"})
    plain.adopt('[workspace]\nsetup = "cp .env installed"\ncopy = [".env", "absent"]\n' + POLICY)
    workspace = plain.start(plain.add())
    assert (workspace / "installed").read_text() == "KEY=1\n"
    workspace.write({"a": "a"})
    workspace.ok("workspace", "commit")
    assert workspace.git("show", "--format=", "--name-only") == "a"
    workspace.ok("done")


def test_a_failed_setup_is_an_error_that_can_be_retried_not_a_failed_gate(plain, tmp_path):
    plain.adopt(f'[workspace]\nsetup = "echo no network; test -e {tmp_path}/online"\n{POLICY}')
    failed = plain.call("start", plain.add())
    assert (failed.status, failed.code, failed.envelope["interlock"]) == (3, "setup_failed", None)
    assert "no network" in failed.message
    workspace = Place(failed.steps[0]["params"]["cwd"])
    workspace.commit({"a": "a"})
    proving = workspace.call("done")
    assert (proving.status, proving.outcomes) == (3, {"tests": "error"})
    (tmp_path / "online").touch()
    assert plain.sh(failed.steps[0]["command"]).status == 0
    workspace.ok("done")


@pytest.mark.parametrize("how", [["-b", "feature"], ["--detach"]])
def test_a_worktree_that_another_tool_made_is_a_workspace(local, tmp_path, how):
    local.git("worktree", "add", "--quiet", *how, tmp_path / "theirs")
    theirs = Place(tmp_path / "theirs").by("ann")
    assert theirs.ok("workspace", "status")["can_work"]
    assert theirs.start(local.add()).path == theirs.path
    theirs.commit({"a": "a"}, hooks=True)
    theirs.ok("done")
    theirs.ok("land")
    assert local.ok("workspace", "prune")["removed"] == []


def test_a_claim_alone_is_enough_for_done_in_such_a_worktree(local, tmp_path):
    local.git("worktree", "add", "--quiet", "-b", "feature", tmp_path / "theirs")
    theirs = Place(tmp_path / "theirs").by("ann")
    theirs.ok("todo", "claim", local.add())
    theirs.commit({"a": "a"})
    assert theirs.ok("done")["task"]["branch"] == "feature"


def test_ensure_validate_and_land_serve_someone_with_no_task(project):
    ann = project.by("ann")
    status = ann.ok("workspace", "status")
    assert (status["can_work"], status["git_branch"], status["git_is_protected"]) == (
        False,
        "main",
        True,
    )
    made = ann.ok("workspace", "ensure")["workspace"]
    assert made["branch"] == "agent/ann" and ann.ok("workspace", "ensure")["workspace"] == made
    workspace = Place(made["path"])
    workspace.commit({"a": "a"}, hooks=True)
    assert workspace.ok("validate").ops == ["land"]
    assert workspace.ok("land", "--push")["task"] is None
    assert project.remote.rev("main") == workspace.rev()


def test_names_that_a_branch_cannot_hold_still_get_a_workspace_each(local):
    names = ["Ann", "ann", "../x", "-rf", "代理", "エージェント", "a b\nc", "x.lock"]
    made = [local.ok("workspace", "ensure", f"--agent={name}")["workspace"] for name in names]
    assert [workspace["owner"] for workspace in made] == names
    assert {Place(workspace["path"]).path.parent for workspace in made} == {
        local / ".decapod/workspaces"
    }
    assert len({workspace["path"] for workspace in made}) == len(names)


def test_a_handoff_passes_the_workspace_on(local):
    workspace = local.by("ann").work({"a": "a"})
    workspace.ok("todo", "handoff", workspace.id, "--to", "bob", "--summary", "Half")
    workspace.refused("claim_required", "done")
    taken = local.by("bob").start()
    assert taken.path == workspace.path
    taken.ok("done")


def test_nothing_uncommitted_or_unlanded_is_removed_unasked(local):
    workspace = local.start(local.add())
    workspace.write({"notes.txt": "draft"})
    local.refused("dirty_workspace", "workspace", "remove", workspace.id)
    work = workspace.commit({})
    local.refused("dirty_workspace", "workspace", "remove", workspace.id)
    workspace.ok("todo", "close", workspace.id, "--reason", "Abandoned")
    assert local.ok("workspace", "prune")["removed"] == []
    local.ok("workspace", "remove", workspace.id, "--force")
    assert not workspace.path.exists() and local.rev(workspace.branch) == work


def test_prune_clears_landed_workspaces_and_keeps_those_with_more_work(project):
    clean, dirty, continued = (project.verified({name: name}) for name in "abc")
    unstarted = project.start(project.add())
    for workspace in (clean, dirty, continued):
        workspace.ok("land")
    dirty.write({"more.txt": "x"})
    continued.commit({"more.txt": "x"})
    assert [one["task"] for one in clean.ok("workspace", "prune")["removed"]] == [clean.id]
    assert [one.path.exists() for one in (clean, dirty, continued, unstarted)] == [
        False,
        True,
        True,
        True,
    ]
    assert clean.branch not in project.git("branch") + project.git("config", "--list")


UNSEEN_WORK = {
    "a new file where setup made a folder": "sleep 0.05; echo mine > generated/by-hand",
    "a hidden edit": "git update-index --assume-unchanged a; echo mine > a",
    "a lock": "git worktree lock .",
    "a submodule's commit": (
        "cd vendor; git switch -c side; git commit --allow-empty -m Mine; git checkout HEAD~"
    ),
}


@pytest.mark.parametrize("work", UNSEEN_WORK)
def test_work_that_git_status_does_not_show_is_not_removed(plain, tmp_path, work):
    plain.git(
        "submodule", "add", "--quiet", type(plain).create(tmp_path / "library").path, "vendor"
    )
    plain.commit({})
    workspace = plain.adopt(
        '[workspace]\nsetup = "mkdir generated; touch generated/x"\n' + POLICY
    ).start(plain.add())
    workspace.write({"a": "a"})
    for args in (["workspace", "commit"], ["done"], ["land"]):
        workspace.ok(*args)
    assert workspace.sh(UNSEEN_WORK[work]).status == 0
    assert plain.ok("workspace", "prune")["removed"] == []
    plain.refused("dirty_workspace", "workspace", "remove", workspace.id)


def test_removing_a_held_tasks_workspace_strands_no_claim(local):
    workspace = local.start(local.add())
    local.by("bob").refused("claim_conflict", "workspace", "remove", workspace.id)
    release = local.ok("workspace", "remove", workspace.id).steps[0]
    assert local.sh(release["command"]).status == 0 and local.task(workspace.id)["state"] == "draft"


def test_whoever_forgot_to_enter_the_workspace_is_pointed_to_it(local):
    workspace = local.work({"a": "a"})
    assert str(workspace.path) in local.text("status").stdout
    assert local.sh(local.refused("workspace_required", "done").steps[0]["command"]).status == 0


def test_a_start_that_is_killed_while_it_writes_files_is_done_again(local, tmp_path):
    ann, task = local.by("ann"), local.add()
    local.write({".git/info/attributes": "app.txt filter=slow\n"})
    local.git("config", "filter.slow.smudge", f"touch {tmp_path}/writing; sleep 60; cat")
    faults.killed_once(ann, (tmp_path / "writing").exists, "start")
    local.git("config", "--unset", "filter.slow.smudge")
    workspace = ann.start()
    assert (
        workspace.id == task
        and workspace.git("status", "--porcelain") == ""
        and (workspace / "src/app.txt").exists()
    )


def test_doctor_reconnects_workspaces_after_the_repository_has_moved(local, tmp_path):
    name = local.work({"a": "a"}).path.name
    moved = Place(local.path.rename(tmp_path / "moved"))
    moved.ok("doctor")
    Place(moved / ".decapod/workspaces" / name).ok("done")


def test_a_venv_of_ones_own_outlives_a_setup_that_makes_another(plain, tmp_path):
    setup = "cd api && rm -rf .venv && mkdir .venv && touch .venv/pyvenv.cfg"
    plain.commit({"api/requirements.txt": "six\n", ".gitignore": ".venv\n"})
    gate = '[[gate]]\nname = "t"\nrun = "true"\ndir = "api"\n'
    plain.adopt(f'[workspace]\nsetup = "{setup}"\n{gate}')
    plain.git("worktree", "add", "--quiet", "-b", "mine", tmp_path / "mine")
    mine = Place(tmp_path / "mine")
    mine.write({"api/.venv/patched.py": "mine", ".venv/untouched.py": "also mine"})
    kept = mine.ok("workspace", "ensure").notes.partition("Yours is kept at ")[2].split("\n")[0]
    assert Path(kept.removesuffix("."), "patched.py").read_text() == "mine"
    assert (mine / ".venv/untouched.py").exists() and (mine / "api/.venv/pyvenv.cfg").exists()

    mine.commit({"api/requirements.txt": "six==1\n"})
    assert "kept at" not in mine.ok("workspace", "ensure").notes
