"""Workspaces that were deleted, moved or never finished."""

import pytest

from support import Place, Project, clocks, faults, tool
from support.place import POLICY

DELETIONS = {
    "rm": "rm -rf .decapod/workspaces/t-*",
    "clean": "git clean -qxffd",
    "rm and git's prune": "rm -rf .decapod/workspaces; git worktree prune",
}


def delete(project, how="rm"):
    assert project.sh(DELETIONS[how]).status == 0


def missing(project):
    return [brief["id"] for brief in project.ok("status")["missing_workspaces"]]


@pytest.fixture
def with_submodule(local, tmp_path):
    local.git("submodule", "add", "--quiet", Project.create(tmp_path / "library").path, "vendor")
    local.commit({})
    return local


@pytest.mark.parametrize(
    ("how", "agent", "is_verified"),
    [
        ("rm", "", False),
        ("clean", "", True),
        ("rm and git's prune", "", False),
        ("clean", "ann", False),
        ("rm and git's prune", "ann", True),
    ],
)
def test_a_deleted_workspace_is_named_and_start_brings_it_back(local, how, agent, is_verified):
    caller = local.by(agent)
    workspace = caller.work({"a": "a"})
    if is_verified:
        workspace.ok("done")
    commit = workspace.rev()
    before = local.task(workspace.id)
    delete(local, how)
    assert f"workspace of {workspace.id} is missing" in local.text("doctor").stdout
    assert missing(local) == [workspace.id]

    back = caller.start(workspace.id)
    assert (back.rev(), back.branch) == (commit, workspace.branch)
    assert (back / "a").exists() and back.git("status", "--porcelain") == ""
    after = local.task(workspace.id)
    assert (after["holder"], after["state"]) == (before["holder"], before["state"])
    assert missing(local) == []
    back.ok("done")


@pytest.mark.parametrize("agent", ["", "ann"])
def test_it_comes_back_after_its_lease_has_lapsed(local, agent):
    workspace = local.by(agent).work({"a": "a"})
    delete(local)
    args = ["--json", "start", workspace.id]
    started = tool.forked(args, local.path, workspace.env, before=clocks.shifted(2 * 3600))
    assert started["workspace"]["branch"] == workspace.branch


def test_another_agents_task_is_not_taken_and_a_person_gets_a_step_that_works(local):
    workspace = local.by("ann").work({"a": "a"})
    delete(local)
    local.by("bob").refused("claim_conflict", "start", workspace.id)
    step = local.ok("status").steps[0]
    assert local.refused("workspace_required", "done", workspace.id).steps == [step]
    assert local.sh(step["command"]).status == 0
    assert (workspace / "a").exists()


def test_what_only_its_git_folder_has_is_not_pruned_and_comes_back(with_submodule):
    workspace = with_submodule.by("ann").work({"a": "a"})
    inner = Place(workspace / "vendor")
    commit = inner.commit({"mine": "in the submodule"})
    workspace.write({"staged": "only in the index"})
    workspace.git("add", "staged")
    delete(with_submodule)
    (kept,) = with_submodule.ok("workspace", "prune")["kept"]
    assert "staged" in kept["reason"] and "commits in the submodule vendor" in kept["reason"]

    with_submodule.by("ann").start(workspace.id)
    assert (workspace / "staged").read_text() == "only in the index"
    assert inner.rev() == commit and (inner / "mine").exists()
    assert inner.git("status", "--porcelain") == ""


def test_setup_runs_again_and_what_was_left_in_the_folder_stays(plain):
    plain.adopt(f'[workspace]\nsetup = "touch installed"\n{POLICY}')
    workspace = plain.work({"a": "a"})
    delete(plain)
    workspace.write({"a": "saved by an editor"})
    assert plain.start(workspace.id).path == workspace.path
    assert (workspace / "installed").exists() and (workspace / "src/app.txt").exists()
    assert (workspace / "a").read_text() == "saved by an editor"


@pytest.mark.parametrize("how", ["clean", "rm and git's prune"])
def test_prune_clears_what_is_left_and_keeps_unlanded_commits(local, how):
    finished = local.verified({"a": "a"})
    finished.ok("land")
    held = local.work({"b": "b"})
    commit = held.rev()
    delete(local, how)
    local.ok("workspace", "prune")
    assert len(local.git("worktree", "list").splitlines()) == 1
    assert local.git("branch", "--format=%(refname:short)").split() == ["main", held.branch]
    assert local.start(held.id).rev() == commit


def slow_checkout(project, signal):
    project.write({".git/info/attributes": "app.txt filter=slow\n"})
    project.git("config", "filter.slow.smudge", f"touch {signal}; sleep 60; cat")


def kill_while_writing_files(project, caller, tmp_path):
    slow_checkout(project, tmp_path / "writing")
    faults.killed_once(caller, (tmp_path / "writing").exists, "start")
    project.git("config", "--unset", "filter.slow.smudge")
    (folder,) = (project / ".decapod/workspaces").glob("t-*")
    return Place(folder)


def test_a_half_made_workspace_is_finished_and_keeps_what_was_put_there(local, tmp_path):
    local.commit({"README": "The whole text\n"})
    local.add()
    ann = local.by("ann")
    half_made = kill_while_writing_files(local, ann, tmp_path)
    half_made.write({"notes": "mine", "README": "The who"})
    local.by("bob").start(local.add())
    assert (half_made / "notes").read_text() == "mine"
    assert ann.start().path == half_made.path
    assert half_made.git("status", "--porcelain") == "?? notes"


def test_prune_clears_the_half_made_workspace_of_a_closed_task(local, tmp_path):
    task = local.add()
    half_made = kill_while_writing_files(local, local.by("ann"), tmp_path)
    local.by("ann").ok("todo", "close", task, "--reason", "Not needed")
    local.ok("workspace", "prune")
    assert not half_made.path.exists()


@pytest.mark.parametrize("agent", ["", "bob"])
def test_the_task_of_a_killed_nameless_start_goes_to_the_next_start(local, tmp_path, agent):
    task = local.add()
    kill_while_writing_files(local, local, tmp_path)
    assert f"start of {task} did not finish" in local.ok("status").notes
    workspace = local.by(agent).start()
    assert workspace.id == task
    assert local.ok("workspace", "list")["total"] == 1
    local.refused("claim_conflict", "start", task)
    workspace.commit({"a": "a"})
    workspace.ok("done")


def test_but_not_while_that_start_is_still_running(plain, tmp_path):
    setup = f"touch {tmp_path}/began; test -e {tmp_path}/quick || sleep 60"
    plain.adopt(f'[workspace]\nsetup = "{setup}"\n{POLICY}')
    task = plain.add()

    def is_refused_meanwhile():
        return (tmp_path / "began").exists() and plain.refused("claim_conflict", "start", task)

    faults.killed_once(plain, is_refused_meanwhile, "start")
    (tmp_path / "quick").touch()
    assert plain.start(task).id == task


def test_a_nameless_start_that_gets_no_workspace_gives_the_task_back(local):
    task = local.add()
    local.write({".git/worktrees": "a file in the way"})
    assert local.call("start").status == 3
    assert local.task(task)["state"] == "draft"


def test_one_whose_setup_failed_can_be_repeated_until_its_workspace_is_used(plain, tmp_path):
    plain.adopt(f'[workspace]\nsetup = "test -e {tmp_path}/online"\n{POLICY}')
    used, repeated = plain.add("Used"), plain.add("Repeated")
    retry = plain.call("start", used).steps[0]
    assert plain.call("start").code == "setup_failed"
    (tmp_path / "online").touch()
    assert plain.sh(retry["command"]).status == 0
    plain.refused("claim_conflict", "start", used)
    assert plain.start().id == repeated


def test_after_a_move_errors_point_to_doctor_and_its_repair_works(with_submodule, tmp_path):
    workspace = with_submodule.by("ann").work({"a": "a"})
    with_submodule.git("worktree", "add", "--quiet", "-b", "side", tmp_path / "outside")
    moved = Place(with_submodule.path.rename(tmp_path / "moved"))
    inside = Place(moved / ".decapod/workspaces" / workspace.path.name)
    assert moved.ok("status").ops[0] == "doctor"
    assert moved.call("done", workspace.id).ops[0] == "doctor"
    assert moved.ok("workspace", "prune")["removed"] == []
    failed = inside.call("done")
    assert "has moved" in failed.message

    assert inside.sh(failed.steps[0]["command"]).status == 0
    assert Place(tmp_path / "outside").git("branch", "--show-current") == "side"
    inside.commit({"b": "b"}, hooks=True)
    inside.ok("done")
    inside.ok("land")


def test_start_after_a_move_makes_no_second_workspace(local, tmp_path):
    workspace = local.by("ann").work({"a": "a"})
    workspace.write({"draft": "mine"})
    moved = Place(local.path.rename(tmp_path / "moved"))
    assert (moved.by("ann").start(workspace.id) / "draft").exists()


def test_one_that_the_release_made_comes_back_in_a_moved_repository(local, released, tmp_path):
    workspace = released(local).work({"a": "a"})
    commit = workspace.rev()
    moved = Place(local.path.rename(tmp_path / "moved"))
    delete(moved)
    back = moved.start(workspace.id)
    assert back.rev() == commit and moved.path in back.path.parents
    assert not local.path.exists()


def test_files_that_outlive_their_worktree_are_pointed_out(local):
    workspace = local.by("ann").work({"a": "a"})
    workspace.write({".git": None, "a": "edited"})
    said = local.text("workspace", "prune").stdout
    assert "Removed" not in said
    assert f"{workspace.path} is no longer a worktree. Its files remain" in said
    assert f"remain in {workspace.path}." in local.by("ann").ok("start", workspace.id).notes
    assert (workspace / "a").read_text() == "edited"
