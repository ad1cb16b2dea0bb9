"""`workspace update` carries a stacked task's own commits over, whatever becomes of its base."""

import pytest

from support.stacks import stack_on


def merge_on_the_forge(project, base, how):
    forge = project.clone("forge", init=False)
    forge.commit({"src/other": "other\n"}, "Other")
    branch = f"origin/{base.branch}"
    if how == "squash":
        forge.git("merge", "--squash", branch)
        forge.git("commit", "-m", "Squashed")
    elif how == "rebase":
        forge.git("cherry-pick", f"origin/main..{branch}")
    else:
        forge.git("merge", "--no-edit", branch)
    forge.git("push")
    return forge.rev()


def own_subjects(workspace, start):
    return workspace.git("log", "--format=%s", f"{start}..HEAD").splitlines()


@pytest.mark.parametrize("how", ["squash", "rebase", "merge"])
def test_it_follows_a_base_that_a_forge_took(shared, how):
    base = shared.work({"src/a": "first\n"})
    base.commit({"src/a": "second\n"})
    base.ok("done")
    base.ok("workspace", "publish")
    top = stack_on(shared, base, {"src/b": "b\n"})
    top.ok("done")
    top.ok("workspace", "publish")
    trunk = merge_on_the_forge(shared, base, how)

    shared.ok("workspace", "prune")
    assert not base.path.exists()
    if how != "merge":
        assert top.refused("dependency_blocked", "land").ops[0] == "workspace.update"
        assert top.ok("status").ops[0] == "workspace.update"
    top.ok("workspace", "update")
    assert own_subjects(top, trunk) == ["On top"]
    task = top.ok("done")["task"]
    assert (task["stacked_on"], task["work"]["base"]) == (None, trunk)
    assert top.ok("workspace", "publish")["pull_request"]["base"] == "main"
    assert shared.remote.rev(top.branch) == top.rev()
    top.ok("land", "--push")


def test_it_follows_a_base_that_was_sent_back_and_brings_none_of_the_refused_work(local):
    base = local.verified({"src/a": "a\n", "src/unwanted": "no\n"})
    top = stack_on(local, base, {"src/b": "b\n"})
    top.ok("done")
    local.ok("reject", base.id, "--reason", "Not that file")
    assert "was sent back" in top.ok("status").notes
    top.refused("dependency_blocked", "land")

    base.git("rm", "src/unwanted")
    base.git("commit", "--amend", "--no-verify", "--no-edit")
    base.ok("done")
    assert "verified again" in top.ok("status").notes
    base.ok("land")
    assert top.refused("dependency_blocked", "land").ops[0] == "workspace.update"
    for args in (["workspace", "update"], ["done"], ["land"]):
        top.ok(*args)
    assert local.git("ls-files", "src").split() == ["src/a", "src/app.txt", "src/b"]


def test_a_conflict_can_be_undone_or_resolved(local):
    base = local.verified({"src/a": "one\n"})
    top = stack_on(local, base, {"src/a": "top\n"})
    before = top.commit({"src/b": "b\n"}, "#2 Second")
    base.commit({"src/a": "two\n"})
    base.ok("done")

    assert top.refused("merge_conflict", "workspace", "update").evidence["files"] == ["src/a"]
    top.git("rebase", "--abort")
    assert top.rev() == before
    top.refused("merge_conflict", "workspace", "update")
    top.refused("merge_conflict", "workspace", "commit")
    top.commit({"src/a": "two and top\n"}, "On top")
    assert top.refused("merge_conflict", "done").ops == ["workspace.commit"]
    top.git("rebase", "--abort")
    top.refused("merge_conflict", "workspace", "update")
    top.write({"src/a": "two and top\n"})
    top.ok("workspace", "commit")
    assert own_subjects(top, base.rev()) == ["#2 Second", "On top"]
    assert top.git("branch", "--show-current") == top.branch
    assert local.task(top.id)["stacked_on"]["commit"] == base.rev()


def test_a_move_made_with_git_is_followed_or_undone(local):
    base = local.verified({"src/a": "a\n"})
    top = stack_on(local, base, {"src/b": "b\n"})
    base.commit({"src/a": "more\n"})
    base.ok("done")
    top.git("rebase", base.branch)
    assert top.ok("done")["task"]["work"]["base"] == base.rev()

    local.verified({"src/other": "other\n"}).ok("land")
    top.git("rebase", "main")
    assert top.refused("dependency_blocked", "done").ops[0] == "workspace.update"
    top.ok("workspace", "update")
    start = top.ok("done")["task"]["work"]["base"]
    assert top.git("diff", "--name-only", start) == "src/b" and (top / "src/other").exists()
    assert top.ok("workspace", "update")["changed"] is False
    base.ok("land")
    top.ok("land")


def test_what_was_written_in_a_merge_is_not_lost(local):
    base = local.verified({"src/a": "a\n"})
    top = stack_on(local, base, {"src/b": "b\n"})
    local.verified({"src/other": "other\n"}).ok("land")
    top.git("merge", "--no-commit", "main")
    top.commit({"src/in-merge": "kept\n"}, "Merge")
    top.refused("dependency_blocked", "done")
    top.ok("workspace", "update")
    start = top.ok("done")["task"]["work"]["base"]
    assert top.git("diff", "--name-only", start).split() == ["src/b", "src/in-merge"]


def test_an_ignored_file_is_not_overwritten(local):
    base = local.verified({"src/a": "a\n"})
    top = stack_on(local, base, {".gitignore": "notes\n"})
    top.write({"notes": "mine\n"})
    base.commit({"notes": "theirs\n"})
    base.ok("done")
    top.refused("dirty_workspace", "workspace", "update")
    assert (top / "notes").read_text() == "mine\n"


def test_a_stack_of_three_closes_up_when_its_middle_is_closed(local):
    base = local.verified({"src/a": "a\n"})
    middle = stack_on(local, base, {"src/b": "b\n"})
    middle.ok("done")
    top = stack_on(local, middle, {"src/c": "c\n"})
    top.ok("done")
    assert top.refused("dependency_blocked", "land").steps[0]["params"]["id"] == base.id

    middle.ok("todo", "close", middle.id, "--reason", "Not wanted")
    local.ok("workspace", "prune")
    assert "was closed" in top.ok("status").notes
    top.ok("workspace", "update")
    assert top.ok("done")["task"]["stacked_on"]["task"] == base.id
    base.ok("land")
    top.ok("land")
    assert local.git("ls-files", "src").split() == ["src/a", "src/app.txt", "src/c"]


def test_a_stack_of_three_lands_in_order_and_is_pushed_at_once(shared):
    stack = [shared.verified({"src/a": "a\n"})]
    for name in "bc":
        stack.append(stack_on(shared, stack[-1], {f"src/{name}": "more\n"}))
        stack[-1].ok("done")
    shared.verified({"src/other": "other\n"}).ok("land")
    stack[0].ok("land")
    stack[2].refused("dependency_blocked", "land")
    stack[1].ok("land")
    stack[2].ok("land")
    shared.git("push")


def test_it_can_do_without_a_base_that_was_reopened(local):
    base = local.verified({"src/a": "a\n"})
    top = stack_on(local, base, {"src/b": "b\n"})
    base.ok("todo", "reopen", base.id, "--reason", "Think again")
    assert "no longer verified" in top.ok("done").notes
    assert {"unstack": True} in [
        step["params"] for step in top.refused("dependency_blocked", "land").steps
    ]
    for args in (["workspace", "update", "--unstack"], ["done"], ["land"]):
        top.ok(*args)
    assert not (local / "src/a").exists()
