"""`why`: the task behind a line, by every route onto the trunk."""

from support.place import POLICY, Place, Project
from support.stacks import stack_on


def task_behind(place, where):
    task = place.ok("why", where)["task"]
    return task and task["id"]


def two_commits(place, name):
    work = place.work({f"src/{name}.txt": f"{name} one\n"})
    work.commit({f"src/{name}.txt": f"{name} one\n{name} two\n"})
    work.ok("done")
    return work


def test_a_line_is_traced_through_merges_squashes_rebases_and_renames_in_a_plain_clone(shared):
    works = {name: two_commits(shared, name) for name in ("ff", "merge", "squash", "rebase")}
    works["ff"].ok("land")
    works["merge"].ok("land")
    shared.git("merge", "--quiet", "--squash", works["squash"].branch)
    shared.commit({})
    shared.git("cherry-pick", f"{works['rebase'].branch}~2..{works['rebase'].branch}")
    forged = shared.commit({"src/hand.txt": "by hand\n"}, f"Task: {works['ff'].id}")
    shared.git("mv", "src", "lïb")
    shared.commit({})
    shared.git("push", "--quiet", "--no-verify")
    shared.ok("sync")

    fresh = shared.clone("fresh", "--single-branch", init=False)
    for name, work in works.items():
        for line in (1, 2):
            assert task_behind(fresh, f"lïb/{name}.txt:{line}") == work.id, (name, line)
    by_hand = Place(fresh / "lïb").ok("why", "hand.txt:1")
    assert (by_hand["commit"], by_hand["task"], by_hand["text"]) == (forged, None, "by hand")
    assert "No task made this." in fresh.text("why", "lïb/app.txt:1").stdout


def test_it_gives_the_evidence_the_approver_and_the_decisions(tmp_path):
    local = Project.create(tmp_path / "project").adopt('guarded = ["src/pay*"]\n' + POLICY)
    in_scope = local.decide("--scope", "src/pay*", title="Money is in cents")
    local.decide("--scope", "docs/**")
    work = local.work({"src/pay.txt": "cents\n"}, title="Take payments")
    assert task_behind(work, "src/pay.txt:1") == work.id
    work.refused("approval_required", "done")
    assert local.by("pat").approve(work.id).status == 0
    evidence = work.ok("done")["evidence"]
    work.ok("land")

    why = local.ok("why", "src/pay.txt")
    assert (why["commit"], why["task"]["id"], why["evidence"]) == (work.rev(), work.id, evidence)
    assert [node["id"] for node in why["decisions"]] == [in_scope]
    assert [(one["approver"], one["reason"]) for one in why["approvals"]] == [("pat", "Reviewed")]
    shown = local.text("why", "src/pay.txt:1").stdout
    for fact in ("Take payments", "Evidence: ", "Approved by pat", "Money is in cents"):
        assert fact in shown


def test_a_task_that_merged_the_trunk_has_its_own_lines_and_not_the_trunks(local):
    work = local.work({"src/app.txt": "ours\n"})
    local.commit({"src/app.txt": "theirs\n", "src/hand.txt": "by hand\n"})
    work.try_git("merge", "main")
    work.commit({"src/app.txt": "ours\nresolved\n"})
    work.commit({"src/more.txt": "more\n"})
    work.ok("done")
    work.ok("land")
    assert [task_behind(local, f"src/app.txt:{line}") for line in (1, 2)] == [work.id] * 2
    assert task_behind(local, "src/hand.txt:1") is None


def test_a_squash_that_was_edited_is_the_tasks_with_a_warning(local):
    work = local.verified({"src/a.txt": "a\n"})
    local.git("merge", "--quiet", "--squash", work.branch)
    local.commit({"src/extra.txt": "extra\n"})
    why = local.ok("why", "src/extra.txt:1")
    assert (why["task"]["id"], why["edited"]) == (work.id, True)


def test_each_line_of_a_stack_that_was_squashed_as_one_has_its_own_task(local):
    base = local.by("ann").verified({"src/a.txt": "base\n"})
    above = stack_on(local.by("bob"), base, {"src/a.txt": "base\nabove\n", "src/b.txt": "b\n"})
    above.ok("done")
    local.git("merge", "--quiet", "--squash", above.branch)
    local.commit({}, "Both")
    found = [task_behind(local, where) for where in ("src/a.txt:1", "src/a.txt:2", "src/b.txt")]
    assert found == [base.id, above.id, above.id]


def test_a_clone_that_only_pulled_fetches_the_ledger(shared):
    other = shared.clone("other")
    work = shared.verified({"src/a.txt": "a\n"})
    work.ok("land", "--push")
    other.git("pull", "--quiet")
    assert task_behind(other, "src/a.txt:1") == work.id


def test_odd_names_uncommitted_lines_and_bad_input(plain):
    commit = plain.commit({"a:1": "colon\n", '-q "é".txt': b"caf\xe9\r\n", "gone.txt": "x\n"})
    removal = plain.commit({"gone.txt": None})
    plain.write({"src/app.txt": "new\nfine\n", "untracked.txt": "x\n"})
    for typed in ("a:1", "a:1:1", '-q "é".txt:1', '-q "é".txt:1:7:'):
        assert plain.ok("why", "--", typed)["commit"] == commit
    assert plain.ok("why", ".")["commit"] == removal
    assert plain.ok("why", "src/app.txt:1")["commit"] is None
    assert plain.ok("why", "src/app.txt:2")["text"] == "fine"
    for typed, cause in {
        "src/app.txt:3": "has only 2 lines",
        "src/app.txt:0": "counted from 1",
        "src/app.txt:-1": "not a line number",
        "src/app.txt:x": "not a line number",
        "src:1": "is a folder",
        "nowhere.txt:1": "no file `nowhere.txt`",
        "gone.txt": removal[:12],
        "untracked.txt": "no history",
        "untracked.txt:1": "no history",
        "../outside": "outside the repository",
        " ": "is empty",
    }.items():
        assert cause in plain.bad("why", typed).message, typed
