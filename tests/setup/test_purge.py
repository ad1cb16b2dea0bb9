"""`uninstall --purge` leaves a clone without the tool, and loses nothing."""

import fcntl
import os
import time
from pathlib import Path

from support.place import POLICY

PURGE = ("uninstall", "--purge")


def our_refs(place):
    names = place.git("for-each-ref", "--format=%(refname)").split()
    return [name for name in names if name.startswith(("refs/decapod", "refs/notes/decapod"))]


def test_it_removes_what_the_dry_run_listed_and_init_joins_again(any_kind, private_home):
    project = any_kind
    project.ok("sync")
    work = project.verified({"src/a": "a\n"})
    project.git("notes", "add", "-m", "Mine")
    at_home = project.remote.git("for-each-ref")
    refs = our_refs(project)

    planned = project.ok(*PURGE, "--dry-run")["purged"]
    assert planned["refs"] == refs == our_refs(project)
    assert [one["path"] for one in planned["workspaces"]] == [str(work.path)]
    assert (planned["unsent"], planned["unpushed_branches"]) == (0, [work.branch])
    assert all(map(os.path.exists, [work.path, *planned["caches"]]))
    assert not os.path.exists(planned["bundle"])
    assert "protected branch" in project.try_git("commit", "--allow-empty", "-m", "x").stderr

    assert work.ok(*PURGE)["purged"] == planned
    assert our_refs(project) == []
    assert not (project / ".git/decapod").exists()
    assert not (project / ".decapod/workspaces").exists()
    assert not list(private_home.glob(".cache/git-decapod/*"))
    assert "decapod" not in project.git("config", "--local", "--list")
    assert project.git("status", "--porcelain") == ""
    assert project.git("notes", "show") == "Mine"
    assert project.remote.git("for-each-ref") == at_home

    project.ok("init")
    project.ok("land", work.id)


def test_a_ledger_that_is_only_here_comes_back_from_the_bundle(local):
    task = local.add("Only here")
    # Events that plain git moved the stream away from are saved too.
    local.git("update-ref", "-d", "refs/decapod/todo")
    shown = local.text(*PURGE).stdout
    assert "1 event that no remote has" in shown
    local.ok("init")
    later = local.add("Later")
    second = local.ok(*PURGE)["purged"]
    assert [Path(path).name for path in second["kept_files"]] == ["ledger-1.bundle"]
    assert local.ok(*PURGE)["purged"]["bundle"] is None

    local.git("reflog", "expire", "--expire=now", "--all")
    local.git("gc", "--quiet", "--prune=now")
    local.ok("init")
    assert local.sh(shown.partition("To bring it back: ")[2].splitlines()[0]).status == 0
    local.ok("sync", "--remote", second["bundle"])
    assert [local.task(one)["title"] for one in (task, later)] == ["Only here", "Later"]
    local.ok("fsck")


def test_what_exists_nowhere_else_is_kept_and_named(local, tmp_path):
    dirty, ignored, detached, locked = (local.work({".gitignore": "*.env\n"}) for _ in range(4))
    dirty.write({"draft": "mine\n"})
    ignored.write({"keys.env": "mine\n"})
    detached.git("switch", "--detach")
    detached.commit({"src/a": "a\n"})
    local.git("worktree", "lock", locked.path)
    local.git("worktree", "add", "--detach", tmp_path / "own")
    local.write({".git/decapod/replaced/1-AGENTS.md": "mine\n"})

    purged = local.ok(*PURGE)["purged"]
    reasons = {one["workspace"]["task"]: one["reason"] for one in purged["kept_workspaces"]}
    assert "draft" in reasons[dirty.id]
    assert "keys.env" in reasons[ignored.id]
    assert "no branch" in reasons[detached.id]
    assert "locked" in reasons[locked.id]
    assert len(local.git("worktree", "list").splitlines()) == 6
    assert purged["kept_files"] == [str(local / ".git/decapod/replaced")]
    assert (local / ".git/decapod/replaced/1-AGENTS.md").exists()
    assert local.git("status", "--porcelain") == ""

    dirty.commit({}, hooks=True)
    again = local.ok(*PURGE)["purged"]
    assert [one["task"] for one in again["workspaces"]] == [dirty.id]
    assert local.git("show", f"{dirty.branch}:draft") == "mine"


def test_it_sends_nothing_though_a_lease_is_due(plain):
    project = plain.adopt(f'lease = "4s"\n{POLICY}').publish()
    project.ok("sync")
    ann = project.by("ann")
    task = ann.start(ann.add()).id
    at_home = project.remote.git("for-each-ref")
    time.sleep(2)
    ann.ok(*PURGE, "--dry-run")
    assert ann.ok(*PURGE)["purged"]["claimed_tasks"] == [task]
    assert project.remote.git("for-each-ref") == at_home


def test_nothing_goes_during_a_landing_or_if_the_ledger_cannot_be_saved(local):
    work = local.work({"src/a": "a\n"})
    refs = our_refs(local)
    with (local / ".git/decapod/land.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert local.call(*PURGE).code == "in_use"
    local.write({".git/decapod-saved": "in the way\n"})
    assert local.call(*PURGE).code == "io_error"
    assert local.ok("uninstall", "--dry-run")["hooks"]
    assert our_refs(local) == refs and work.path.exists()
    assert "protected branch" in local.try_git("commit", "--allow-empty", "-m", "x").stderr


def test_a_repository_that_never_had_the_tool_stays_as_it_is(plain):
    before = sorted(plain.path.rglob("*"))
    assert "no refs, caches or clean workspaces" in plain.text(*PURGE, "--dry-run").stdout
    plain.ok(*PURGE)
    assert sorted(plain.path.rglob("*")) == before


def test_a_damaged_ledger_and_a_broken_policy_do_not_hold_it_up(local):
    work = local.work({"src/a": "a\n"})
    task_tip = local.rev("refs/decapod/todo")
    local.commit({".decapod/config.toml": "[[gate"})
    local.git("update-ref", "refs/decapod/todo", "HEAD")
    purged = local.ok(*PURGE)["purged"]
    assert our_refs(local) == []
    assert local.git("show", f"{work.branch}:src/a") == "a"
    assert task_tip in local.git("bundle", "list-heads", purged["bundle"])


def test_the_agents_settings_can_still_be_undone(local):
    local.ok("agents", "install", "claude")
    assert local.ok(*PURGE).ops == ["agents.uninstall"]
    local.ok("agents", "uninstall")
    assert local.git("status", "--porcelain") == ""


def test_a_person_sees_the_list_and_is_asked_before_anything_goes(local):
    local.add()
    refs = our_refs(local)
    shown = local.at_a_terminal("git-decapod", *PURGE, typed="")
    assert "refs/decapod/todo" in shown
    assert "1 event that no remote has" in shown
    assert our_refs(local) == refs
    local.at_a_terminal("git-decapod", *PURGE, typed="Y")
    assert our_refs(local) == []
