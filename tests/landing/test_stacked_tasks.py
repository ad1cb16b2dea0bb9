"""`start ID --base TASK`: work that goes on above a verified task that has not landed."""

from support.place import POLICY
from support.stacks import stack_on

SCRIPTS = '[[gate]]\nname = "tests"\nrun = "for t in tests/*.sh; do sh $t || exit 1; done"\n'
PINNED = f'{SCRIPTS}pinned = ["tests/**"]\n'


def test_a_stacked_task_is_measured_from_its_base_and_lands_after_it(shared):
    base = shared.verified({"src/a": "a\n"})
    top = stack_on(shared, base)
    assert top.rev() == base.rev()
    top.refused("no_changes", "done")
    top.commit({"src/b": "b\n"}, hooks=True)
    done = top.ok("done")
    assert done["task"]["stacked_on"] == {"task": base.id, "commit": base.rev()}
    assert done["task"]["work"]["base"] == base.rev()
    assert done.steps[0]["params"]["id"] == base.id
    assert base.id in shared.text("todo", "show", top.id).stdout
    assert f"stacked on {base.id}" in top.text("status").stdout

    for name in (top.id, top.branch, top.rev()):
        step = shared.refused("dependency_blocked", "land", name).steps[0]
        assert (step["op"], step["params"]["id"]) == ("land", base.id)
    shared.refused("dependency_blocked", "proof", "check", top.rev())
    shared.refused("dependency_blocked", "proof", "check", top.rev(), "--base", base.branch)
    assert "dependency_blocked" in top.try_git("push", "origin", "HEAD:main").stderr

    published = top.ok("workspace", "publish")
    assert published["pull_request"]["base"] == base.branch
    assert published.steps[0]["params"] == {"id": base.id}
    shared.verified({"src/other": "other\n"}).ok("land")
    base.ok("land")
    assert top.ok("workspace", "publish")["pull_request"]["base"] == "main"
    top.ok("land")
    shared.git("push")
    assert shared.remote.git("show", "main:src/b") == "b"


def test_the_remote_refuses_it_first_and_takes_both_together(shared):
    shared.remote.ok("init", "--server")
    base = shared.verified({"src/a": "a\n"})
    top = stack_on(shared, base, {"src/b": "b\n"})
    top.ok("done")
    assert "dependency_blocked" in top.try_git("push", "--no-verify", "origin", "HEAD:main").stderr
    base.ok("land")
    top.ok("land")
    shared.git("push")
    assert shared.remote.rev("main") == top.rev()


def test_its_commits_do_not_land_first_as_a_copy(local):
    base = local.verified({"src/a": "a\n"})
    top = stack_on(local, base, {"src/b": "b\n"})
    top.ok("done")
    copy = local.by("copier").ok("workspace", "ensure")["workspace"]
    local.git("-C", copy["path"], "cherry-pick", top.rev())
    local.refused("dependency_blocked", "land", copy["branch"])


def test_what_cannot_be_built_on_is_refused_before_the_claim(local):
    task, unverified = local.add(), local.work({"src/a": "a\n"})
    assert local.refused("dependency_blocked", "start", task, "--base", unverified.id).ops[0] == (
        "start"
    )
    assert local.bad("start", task, "--base", task).code == "dependency_cycle"
    assert local.bad("start", task, "--base", "main").code == "unknown_id"
    assert local.bad("start", "--base", unverified.id).code == "bad_params"
    unverified.ok("done")
    top = stack_on(local, unverified, {"src/b": "b\n"})
    top.ok("done")
    assert unverified.bad("start", unverified.id, "--base", top.id).code == "dependency_cycle"
    assert local.task(task)["state"] == "draft"

    unverified.ok("land")
    started = local.ok("start", task, "--base", unverified.id)
    assert started["task"]["stacked_on"] is None and "has landed" in started.notes


def test_only_the_verified_commit_is_built_on(local):
    base = local.verified({"src/a": "a\n"})
    verified = base.rev()
    base.commit({"src/later": "unproven\n"})
    top = stack_on(local, base)
    assert top.rev() == verified
    top.git("merge", "--quiet", base.branch)
    assert top.ok("done")["task"]["work"]["base"] == verified


def test_stacking_is_offered_where_one_landing_is_all_that_a_task_waits_for(local):
    base = local.verified({"src/a": "a\n"})
    task = local.add("Next", "--depends-on", base.id)
    offer = {"id": task, "base": base.id}
    assert offer in [step["params"] for step in local.refused("dependency_blocked", "start").steps]
    assert offer in [step["params"] for step in local.ok("todo", "show", task).steps]
    params = local.ok("start", task).steps[0]["params"]
    workspace = type(local)(params.pop("cwd"))
    assert params == offer
    workspace.ok("start", task, "--base", base.id)
    assert workspace.rev() == base.rev()


def test_a_base_from_another_clone_has_to_be_published(shared):
    base = shared.verified({"src/a": "a\n"})
    task = shared.add()
    shared.ok("sync")
    other = shared.clone("other")
    refused = other.refused("dependency_blocked", "start", task, "--base", base.id)
    assert "not published" in refused.message and other.task(task)["state"] == "draft"
    base.ok("workspace", "publish")
    assert other.start(task, "--base", base.id).rev() == base.rev()


def test_the_bases_tests_neither_demonstrate_it_nor_can_be_weakened_by_it(plain):
    plain.commit({"tests/old.sh": "true\n", "src/a.py": "a = 0\n", "src/b.py": "b = 0\n"})
    plain.adopt(PINNED)
    base = plain.verified({"src/a.py": "a = 1\n", "tests/a.sh": "grep -q 1 src/a.py\n"})
    top = stack_on(plain, base, {"src/b.py": "b = 1\n"}, "--kind", "feature")
    top.refused("evidence_required", "done")
    top.commit({"tests/b.sh": "grep -q 1 src/b.py\n"})
    assert top.ok("done")["evidence"]["grade"] == "demonstrated"
    shown = top.rev()

    top.commit({"src/a.py": "a = 2\n", "tests/a.sh": "true\n"})
    assert "tests/a.sh" in top.refused("approval_required", "done").evidence["files"]
    top.refused("approval_required", "validate")
    top.git("reset", "--hard", shown)
    top.ok("done")
    base.ok("land")
    top.ok("land")


def test_only_its_own_guarded_files_need_an_approval(plain):
    plain.adopt(f'guarded = ["ci/**"]\n{POLICY}')
    base = plain.work({"ci/a": "a\n"})
    assert plain.approve(base.id).status == 0
    base.ok("done")
    top = stack_on(plain, base, {"src/b": "b\n"})
    top.ok("done")
    top.commit({"ci/a": "b\n"})
    assert top.refused("approval_required", "done").evidence["files"] == ["ci/a"]
    assert plain.approve(top.id).status == 0
    top.ok("done")
    base.ok("land")
    top.ok("land")


def test_a_stack_passes_to_the_next_holder(shared):
    base = shared.verified({"src/a": "a\n"})
    base.ok("workspace", "publish")
    top = stack_on(shared.by("ann"), base)
    top.ok("todo", "release", top.id)
    other = shared.clone("other")
    second = other.by("bob").start(top.id)
    assert second.rev() == base.rev()
    second.commit({"src/b": "b\n"})
    second.ok("todo", "handoff", top.id, "--to", "cy", "--summary", "Nearly done")
    third = other.by("cy").start(top.id)
    assert third.ok("done")["task"]["work"]["base"] == base.rev()
    third.refused("dependency_blocked", "land")


def test_the_release_shares_a_ledger_that_has_a_stack(shared, released):
    base = shared.verified({"src/a": "a\n"})
    top = stack_on(shared, base, {"src/b": "b\n"})
    old = released(shared.clone("old", init=False))
    old.ok("sync")
    old.ok("todo", "comment", top.id, "From the release")
    old.ok("sync")
    assert top.ok("done")["task"]["stacked_on"]["task"] == base.id
    top.ok("workspace", "update", "--unstack")
    for place in (old, shared):
        place.ok("sync")
        place.ok("fsck")
