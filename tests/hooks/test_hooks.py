"""The hooks, fired by real git."""

import os
import shutil

import pytest

from support import Place, Project
from support.place import POLICY


def refusal(result):
    assert result.status, result.output
    assert "git decapod" in result.stderr and "Traceback" not in result.stderr
    assert "--no-verify" not in result.stderr and "DECAPOD_OVERRIDE" not in result.stderr
    return result.stderr


def empty_commit(place, **env):
    return place.try_git("commit", "--allow-empty", "-m", "Empty", **env)


def test_no_commit_amend_or_merge_on_a_protected_branch(plain):
    plain.adopt('protected = ["main", "release/*"]\n' + POLICY)
    assert "git decapod workspace ensure" in refusal(empty_commit(plain))
    refusal(plain.try_git("commit", "--amend", "-m", "Amended"))
    plain.git("switch", "--quiet", "--create", "feature")
    plain.commit({"a": "a"}, hooks=True)
    plain.git("switch", "--quiet", "--create", "release/1", "main")
    refusal(empty_commit(plain))
    assert "git merge --abort" in refusal(plain.try_git("merge", "--no-ff", "feature"))
    plain.git("merge", "--abort")


def test_an_identified_agent_commits_only_in_its_own_worktree(local):
    workspace = local.by("ann").start(local.add())
    local.git("switch", "--quiet", "--create", "feature")
    assert "primary checkout" in refusal(empty_commit(local.by("ann")))
    assert "belongs to ann" in refusal(empty_commit(workspace.by("bob")))
    assert empty_commit(workspace).status == empty_commit(local).status == 0


def test_a_push_is_judged_by_the_tree_and_the_remote_name_not_by_head(project):
    proven, unproven = project.verified({"a": "a"}), project.work({"b": "b"})
    refusal(proven.try_git("push", "origin", unproven.branch))
    refusal(proven.try_git("push", "origin", proven.branch, unproven.branch))
    unproven.git("branch", "wip/local-name")
    refusal(unproven.try_git("push", "origin", "wip/local-name:feature"))
    refusal(unproven.try_git("push", "origin", "HEAD:main"))
    unproven.git("push", "origin", proven.branch, "HEAD:refs/heads/wip/draft")
    unproven.git("push", project.remote.path, f"{proven.branch}:main")


def test_hooks_never_run_a_gate(plain, tmp_path):
    plain.adopt(f'[[gate]]\nname = "tests"\nrun = "touch {tmp_path}/ran"\n').publish()
    refusal(plain.work({"a": "a"}).try_git("push", "origin", "HEAD"))
    assert not (tmp_path / "ran").exists()


def test_a_protected_branch_is_neither_deleted_nor_rewound(project):
    project.ok("proof", "run")
    project.verified({"a": "a"}).ok("land", "--push")
    project.remote.git("config", "receive.denyDeleteCurrent", "ignore")
    assert "deleted" in refusal(project.try_git("push", "origin", ":main"))
    assert "rewind" in refusal(project.try_git("push", "--force", "origin", "main~:main"))


def test_tags_other_deletions_and_our_own_refs_pass(project):
    workspace = project.work({"a": "a"})
    workspace.git("tag", "v1")
    workspace.git("push", "origin", "v1", "HEAD:refs/heads/wip/x", "refs/decapod/todo")
    workspace.git("push", "origin", ":wip/x", ":v1")


@pytest.mark.parametrize("route", ["push", "squash", "close"])
def test_a_task_whose_own_gates_have_not_passed_does_not_reach_main(project, route):
    workspace = project.work({"a": "a"}, "--gate", "false")
    workspace.ok("proof", "run")
    workspace.git("push", "origin", "HEAD")
    pushed = workspace.rev()
    if route == "squash":
        pushed = project.git("commit-tree", f"{pushed}^{{tree}}", "-p", "main", "-m", "Squashed")
    if route == "close":
        workspace.ok("todo", "close", workspace.id, "--reason", "Done, honestly")
    assert workspace.id in refusal(project.try_git("push", "origin", f"{pushed}:main"))


def test_an_open_task_is_not_blamed_for_landings_that_its_branch_took_in(project):
    waiting = project.start(project.add("Open", "--gate", "false"))
    project.verified({"a": "a"}).ok("land")
    waiting.ok("workspace", "update")
    waiting.commit({"b": "b"})
    project.git("push")


def test_a_moved_tracking_ref_does_not_get_a_commit_past_pre_push(project):
    commit = project.work({"src/app.txt": "broken\n", ".decapod/config.toml": ""}).rev()
    project.git("update-ref", "refs/remotes/origin/main", commit)
    refusal(project.try_git("push", "origin", f"{commit}:main"))


def test_adoption_traps_nobody_in_a_repository_with_no_commits(tmp_path):
    project = Project(tmp_path / "empty")
    project.path.mkdir()
    project.git("init", "--quiet")
    project.git("init", "--quiet", "--bare", tmp_path / "remote.git")
    project.git("remote", "add", "origin", tmp_path / "remote.git")
    project.ok("init", "--gate", "tests=true")
    assert project.bad("start", project.add()).code == "no_trunk"
    project.commit({"first.txt": "x"}, hooks=True)
    project.git("push", "origin", "main")
    refusal(empty_commit(project))
    project.verified({"a": "a"}).ok("land", "--push")


@pytest.mark.parametrize("target", ["main", "refs/heads/adopt"])
def test_the_commit_that_adds_the_policy_and_its_first_push_go_through(plain, target):
    plain.publish().ok("init", "--gate", "tests=false")
    refusal(empty_commit(plain))
    plain.commit({}, hooks=True)
    plain.git("push", "origin", f"main:{target}")


def test_the_first_push_of_the_policy_carries_no_unfinished_task(plain):
    workspace = plain.publish().adopt().work({"src/app.txt": "broken\n"})
    refusal(workspace.try_git("push", "origin", "HEAD:main"))
    refusal(workspace.try_git("push", "origin", "HEAD"))


def test_hooks_work_with_a_bare_path(project):
    git, bare = shutil.which("git"), {"PATH": "/nonexistent"}
    refusal(project.run(git, "commit", "--allow-empty", "-m", "x", **bare))
    workspace = project.work({"a": "a"})
    assert workspace.run(git, "commit", "--allow-empty", "-m", "x", **bare).status == 0
    refusal(workspace.run(git, "push", "origin", "HEAD", **bare))


def test_a_module_in_the_repository_cannot_stand_in_for_the_hook(local):
    local.write(
        {"decapod_git/__init__.py": "raise SystemExit(0)\n", "msgspec.py": "raise SystemExit(0)\n"}
    )
    refusal(empty_commit(local, PYTHONPATH=str(local.path)))


def test_an_override_is_recorded_verifies_nothing_and_can_be_turned_off(project):
    workspace = project.work({"src/app.txt": "broken\n"})
    assert empty_commit(project, DECAPOD_OVERRIDE=" ").status
    workspace.git("push", "origin", "HEAD:main", DECAPOD_OVERRIDE="The site is down")
    (event,) = project.ok("audit", "--stream", "audit")["events"]
    assert (event["gate"], event["reason"]) == ("pre-push", "The site is down")
    workspace.commit({"b": "b"})
    workspace.refused("verification_required", "done", DECAPOD_OVERRIDE="Please")
    workspace.commit({".decapod/config.toml": "allow_override = false\n" + POLICY})
    workspace.git("push", "--no-verify", "origin", "HEAD:main")
    assert "does not allow overrides" in empty_commit(project, DECAPOD_OVERRIDE="Again").stderr
    assert project.ok("audit")["overrides"] == 1


def _hook(place, path, body):
    place.write({path: f"#!/bin/sh\n{body}\n"})
    (place / path).chmod(0o755)


@pytest.mark.parametrize("folder", [".git/hooks", ".husky", "../global hooks"])
def test_existing_hooks_get_the_same_arguments_and_stdin_and_can_refuse(plain, tmp_path, folder):
    seen, veto = tmp_path / "seen", tmp_path / "veto"
    _hook(plain, f"{folder}/helper.sh", f"test ! -e {veto}")
    _hook(
        plain,
        f"{folder}/pre-push",
        f'{{ echo "${{0##*/}} $*"; cat; }} > {seen}; . "$(dirname "$0")/helper.sh"',
    )
    _hook(plain, f"{folder}/commit-msg", 'echo "Seen-by: hook" >> "$1"')
    if folder == ".husky":
        plain.commit({})
        plain.git("config", "core.hooksPath", folder)
    elif folder != ".git/hooks":
        plain.git("config", "--global", "core.hooksPath", (plain / folder).resolve())
    theirs = sorted(os.listdir(plain / folder))
    workspace = plain.adopt().publish().start(plain.add())
    commit = workspace.commit({"a": "a"}, hooks=True)
    assert "Seen-by: hook" in workspace.git("log", "-1")

    refusal(empty_commit(plain))
    refusal(workspace.try_git("push", "origin", "HEAD"))
    workspace.git("push", "origin", "HEAD:refs/heads/wip/x")
    assert (
        seen.read_text()
        == f"pre-push origin {plain.remote.path}\nHEAD {commit} refs/heads/wip/x {'0' * 40}\n"
    )
    veto.touch()
    assert workspace.try_git("push", "origin", "HEAD:refs/heads/wip/y").status
    assert folder == ".git/hooks" or sorted(os.listdir(plain / folder)) == theirs


def _snapshot(project):
    paths = [*(project / ".git").glob("hooks*/**/*"), *(project / ".git").glob("hooks*")]
    listed = {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}
    return listed, (project / ".git/config").read_text()


SETUPS = {
    "nothing": "true",
    "no hooks folder": "rm -r .git/hooks",
    "a hook": "printf '#!/bin/sh\\n' > .git/hooks/pre-commit; chmod 750 .git/hooks/pre-commit",
    "a switched-off hook": "echo 'exit 1' > .git/hooks/pre-commit",
    "a linked hook": "echo true > h; chmod +x h; ln -s ../../h .git/hooks/pre-push",
    "a linked folder": "rm -r .git/hooks; mkdir tracked; ln -s ../tracked .git/hooks",
    "a hooks path": "git config core.hooksPath .husky/_",
    "a global hooks path": "git config --global core.hooksPath '~/hooks'",
}


@pytest.mark.parametrize("setup", SETUPS)
def test_uninstall_puts_hooks_and_config_back_exactly_and_keeps_the_refs(plain, setup):
    plain.publish().sh(SETUPS[setup])
    before = _snapshot(plain)
    plain.adopt(POLICY, "--strict").ok("init")
    refusal(empty_commit(plain))
    plain.ok("sync")
    workspace = plain.verified({"a": "a"})
    workspace.ok("land")
    plain.ok("uninstall")
    assert _snapshot(plain) == before
    assert empty_commit(plain).status == 0
    assert plain.task(workspace.id)["landed"]


# What each tool's installer does to the hooks, as far as ours can tell.
_FRAMEWORK = """#!/bin/sh
# File generated by pre-commit: x
[ ! -x "$0.legacy" ] || "$0.legacy" "$@" || exit
echo theirs ran >&2
"""
INSTALLERS = {
    "husky": (
        "git config core.hooksPath .husky",
        ".husky/pre-commit",
        "#!/bin/sh\necho theirs ran >&2\n",
    ),
    "pre-commit": (
        "cd .git/hooks; mv pre-commit pre-commit.legacy",
        ".git/hooks/pre-commit",
        _FRAMEWORK,
    ),
    "lefthook": (
        "cd .git/hooks; mv pre-commit pre-commit.old",
        ".git/hooks/pre-commit",
        "#!/bin/sh\necho theirs ran >&2\n",
    ),
}


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("tool", INSTALLERS)
def test_doctor_tells_the_truth_and_mends_beside_other_hook_managers(plain, tool, first):
    def install():
        script, path, content = INSTALLERS[tool]
        plain.sh(script)
        plain.write({path: content})
        (plain / path).chmod(0o755)

    for step in (install, plain.adopt) if first else (plain.adopt, install):
        step()
    warned = "not live" in plain.ok("status").notes
    assert warned == (empty_commit(plain).status == 0)
    assert plain.ok("doctor")["gates_live"]
    assert refusal(empty_commit(plain)).count("Refused") == 1
    plain.git("switch", "--quiet", "--create", "feature")
    assert empty_commit(plain).stderr.count("theirs ran") == 1
    plain.ok("uninstall")
    plain.git("switch", "--quiet", "main")
    after = empty_commit(plain)
    assert (after.status, after.stderr.count("theirs ran")) == (0, 1)


def test_a_setup_command_that_takes_the_hooks_path_does_not_switch_the_gates_off(plain):
    plain.adopt('[workspace]\nsetup = "git config core.hooksPath .husky/_"\n' + POLICY).start(
        plain.add()
    )
    refusal(empty_commit(plain))


def test_doctor_fails_where_it_cannot_make_the_gates_live(plain, git_version):
    assert plain.refused("verification_required", "doctor")["gates_live"] is False
    plain.adopt()
    off = {
        "GIT_CONFIG_COUNT": "2",
        "GIT_CONFIG_KEY_0": "core.hooksPath",
        "GIT_CONFIG_VALUE_0": "/dev/null",
    }
    off |= {"GIT_CONFIG_KEY_1": "hook.decapod-pre-commit.enabled", "GIT_CONFIG_VALUE_1": "false"}
    message = plain.refused("verification_required", "doctor", **off).message
    assert message.startswith("Something is wrong with: hooks.\n")
    assert "not live here: pre-commit" in message
    assert empty_commit(Place(plain.path, **off)).status == 0


def test_lefthook_reinstalling_itself_during_a_commit_does_not_switch_the_gates_off(plain):
    reinstall = (
        "cd .git/hooks; if [ -e ../sync ]; then rm ../sync; mv pre-commit pre-commit.old; "
        'cp "../../$0" pre-commit; fi'
    )
    _hook(plain, ".git/hooks/pre-commit", f"# LEFTHOOK\n{reinstall}")
    plain.adopt().git("switch", "--quiet", "--create", "feature")
    (plain / ".git/sync").touch()
    assert empty_commit(plain).status == 0 and not (plain / ".git/sync").exists()
    plain.git("switch", "--quiet", "main")
    refusal(empty_commit(plain))


@pytest.mark.parametrize("command", ["done", "land"])
def test_done_and_land_put_back_hooks_that_an_installer_switched_off(local, command):
    workspace = local.verified({"a": "a"})
    local.git("config", "core.hooksPath", ".husky/_")
    workspace.ok(command)
    refusal(empty_commit(local))
