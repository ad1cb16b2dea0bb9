import pytest

from support import faults
from support.waiting import until

AT_MOST_ONE = '[[gate]]\nname = "tests"\nrun = "test $(ls src | wc -l) -le 2"\n'


def test_a_merge_is_proven_before_the_trunk_moves(project):
    first, second = project.verified({"a": "a"}), project.verified({"b": "b"})
    assert first.ok("land")["gates"][0]["cached"] is True
    landing = second.ok("land")
    assert landing["gates"][0]["cached"] is False
    assert project.git("rev-parse", "main^@").split() == [first.rev(), second.rev()]
    project.git("push")


def test_of_two_tasks_that_fail_together_the_second_does_not_land(plain):
    plain.adopt(AT_MOST_ONE)
    first, second = plain.verified({"src/a": "a"}), plain.verified({"src/b": "b"})
    first.ok("land")
    assert second.refused("verification_required", "land").ops[0] == "workspace.update"
    assert plain.rev("main") == first.rev() and not plain.task(second.id)["landed"]


def test_the_tasks_own_gates_judge_the_merge_too(local):
    first, second = local.verified({"a": "a"}), local.verified({"b": "b"}, "--gate", "test ! -e a")
    first.ok("land")
    local.refused("verification_required", "land", second.id)


def test_a_conflict_is_refused_and_can_be_resolved(local):
    first, second = (
        local.verified({"src/app.txt": "one\n"}),
        local.verified({"src/app.txt": "two\n"}),
    )
    first.ok("land")
    assert second.refused("merge_conflict", "land").evidence["files"] == ["src/app.txt"]
    assert second.git("status", "--porcelain") == ""
    second.refused("merge_conflict", "workspace", "update")
    second.refused("merge_conflict", "workspace", "commit")
    second.write({"src/app.txt": "one and two\n"})
    for args in (["workspace", "commit"], ["done"], ["land"]):
        second.ok(*args)
    assert (local / "src/app.txt").read_text() == "one and two\n"


def test_unverified_work_does_not_land_by_any_name(local):
    workspace = local.work({"a": "a"}, "--gate", "false")
    before = local.rev("main")
    for name in (workspace.id, workspace.branch, workspace.rev()):
        local.refused("verification_required", "land", name)
    workspace.ok("todo", "close", workspace.id, "--reason", "To be rid of its gate")
    local.refused("verification_required", "land", workspace.branch)
    assert local.rev("main") == before


def test_the_checkout_that_has_the_trunk_open_keeps_its_uncommitted_work(local):
    workspace = local.verified({"a": "a"})
    local.write({"src/app.txt": "edited\n", "staged": "s", "untracked": "u"})
    local.git("add", "staged")
    before = local.git("status", "--porcelain")
    workspace.ok("land")
    assert (local / "a").exists() and local.git("status", "--porcelain") == before


@pytest.mark.parametrize("name", ["src/app.txt", "untracked", "ignored"])
def test_landing_never_overwrites_uncommitted_work(local, name):
    workspace = local.verified({name: "theirs\n"})
    local.write({name: "mine\n", ".git/info/exclude": "ignored\n"})
    before = local.rev("main")
    workspace.refused("dirty_workspace", "land")
    assert (local.rev("main"), (local / name).read_text()) == (before, "mine\n")


def test_landing_leaves_a_checkout_on_another_branch_alone(local):
    workspace = local.verified({"a": "a"})
    local.git("switch", "--quiet", "--create", "feature")
    workspace.ok("land")
    assert local.rev("main") == workspace.rev() and not (local / "a").exists()


def test_a_trunk_that_moves_during_the_proof_is_merged_again(plain, tmp_path, released):
    pause = (
        f"if [ -e a ] && [ -e b ]; then touch {tmp_path}/began; until [ -e {tmp_path}/go ]; "
        "do sleep 0.05; done; fi"
    )
    plain.adopt(f'[[gate]]\nname = "tests"\nrun = "{pause}"\n')
    first, slow, quick = (plain.verified({name: name}) for name in "abc")
    first.ok("land")
    with slow.spawn("land") as landing:
        until((tmp_path / "began").exists)
        released(quick).ok("land")  # it knows of no queue
        (tmp_path / "go").touch()
        assert (landing.communicate()[1], landing.returncode) == ("", 0)
    assert all((plain / name).exists() for name in "abc")
    plain.ok("proof", "check", "main")


def test_diverged_tips_are_both_merged(project):
    other = project.clone("other")
    other.verified({"theirs": "x"}).ok("land", "--push")
    project.verified({"ours": "x"}).ok("land")
    workspace = project.verified({"third": "x"})
    project.git("fetch", "--quiet")
    workspace.ok("land")
    project.git("push")
    assert {"theirs", "ours", "third"} <= set(
        project.remote.git("ls-tree", "--name-only", "main").split()
    )


def test_push_starts_again_when_the_remote_has_moved(project):
    workspace = project.verified({"ours": "x"})
    workspace.ok("land")
    project.clone("other").verified({"theirs": "x"}).ok("land", "--push")
    assert workspace.ok("land", "--push")["pushed"]
    assert project.remote.rev("main") == project.rev("main") and (project / "theirs").exists()


def test_a_plain_branch_is_proven_and_landed_with_no_task(local):
    local.git("switch", "--quiet", "--create", "feature")
    local.commit({"src/app.txt": "broken\n"}, hooks=True)
    local.refused("verification_required", "land")
    good = local.commit({"src/app.txt": "good\n"})
    local.git("switch", "--quiet", "main")
    assert local.ok("land", "feature")["commit"] == good == local.rev("main")


def test_landing_twice_changes_nothing(local):
    workspace = local.verified({"a": "a"})
    first = workspace.ok("land")
    again = workspace.ok("land")
    assert (again["commit"], again["task"]) == (first["commit"], first["task"])


def test_a_trunk_with_another_name_is_found_and_protected(plain):
    plain.git("branch", "--move", "develop")
    plain.ok("init", "--gate", "tests=true", "--commit")
    assert plain.try_git("commit", "--allow-empty", "-m", "x").status
    plain.verified({"a": "a"}).ok("land")
    assert (plain / "a").exists()


def test_unproven_commits_on_the_local_trunk_are_reported_until_proven(project):
    project.verified({"a": "a"}).ok("land")
    assert project.ok("status")["unproven_trunk_commits"] == []
    sneaked = project.commit({"b": "b"})
    assert project.ok("status")["unproven_trunk_commits"] == [sneaked]
    assert sneaked[:12] in project.call("validate").notes
    assert project.try_git("push").status
    project.ok("land", "--push")
    assert project.ok("status")["unproven_trunk_commits"] == []


def test_a_landing_that_was_reset_away_is_kept_and_can_be_landed_again(project):
    workspace = project.verified({"a": "a"})
    workspace.ok("land")
    project.git("reset", "--quiet", "--hard", "origin/main")
    assert project.ok("workspace", "prune")["removed"] == []
    project.ok("land", workspace.id, "--push")
    assert project.remote.rev("main") == workspace.rev()


def test_a_trunk_that_is_being_rebased_is_not_moved(local):
    workspace = local.verified({"a": "a"})
    local.try_git("rebase", "--exec", "false", "HEAD~")
    assert "rebase" in workspace.refused("dirty_workspace", "land").message


@pytest.mark.parametrize(
    "afterwards",
    ["git reset --hard HEAD~", "git branch -m nicer; git rm -q a; git commit -m Later"],
)
def test_what_lands_is_what_the_workspace_has_now(local, afterwards):
    workspace = local.work({"a": "a"})
    workspace.commit({"dump.sql": "oops"})
    workspace.ok("done")
    assert workspace.sh(afterwards).status == 0
    workspace.refused("verification_required", "land")


def test_follow_up_commits_in_a_landed_workspace_land_as_a_plain_branch(project):
    workspace = project.verified({"a": "a"})
    workspace.ok("land", "--push")
    follow_up = workspace.commit({"b": "b"}, hooks=True)
    assert "no upstream" in workspace.try_git("push").stderr
    assert workspace.ok("land")["commit"] == follow_up


@pytest.mark.parametrize("more", [{}, {"b": "b"}])
def test_a_verified_task_is_not_blamed_for_the_same_fix_on_another_tasks_branch(project, more):
    project.work({"src/app.txt": "fixed\n"}, "--gate", "false")
    project.verified({"src/app.txt": "fixed\n", **more}).ok("land", "--push")


def test_a_landing_that_is_killed_while_it_writes_files_is_completed_by_the_next(local, tmp_path):
    workspace = local.verified({"a": "a", "src/app.txt": "new\n"})
    local.write({".git/info/attributes": "app.txt filter=slow\n"})
    local.git("config", "filter.slow.smudge", f"touch {tmp_path}/writing; sleep 2; cat")
    faults.killed_once(workspace, (tmp_path / "writing").exists, "land")
    assert workspace.ok("land")["commit"] == local.rev()
    assert local.git("status", "--porcelain") == ""
