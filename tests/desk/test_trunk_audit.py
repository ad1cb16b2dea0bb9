"""`proof audit`: the standing of each commit, by every route onto the trunk."""

import pytest


def standings(place, *args):
    audit = place.call("proof", "audit", *args)
    found = {one["commit"]: (one["standing"], one["task"]) for one in audit["commits"]}
    has_unproven = any(standing == "unproven" for standing, _ in found.values())
    assert audit.status == int(has_unproven)
    return found


def push(place):
    place.git("push", "--quiet", "--no-verify", "origin", "HEAD:main")
    return place.rev()


def squash(place, branch):
    place.git("merge", "--quiet", "--squash", branch)
    return place.commit({}, "Squashed")


@pytest.fixture
def begun(shared):
    """One task has landed."""
    shared.verified({"src/first.txt": "first\n"}).ok("land", "--push")
    return shared


def test_every_route_has_its_standing_in_a_plain_clone(shared):
    first = shared.work({"src/one.txt": "1\n"})
    below_the_tip = first.rev()
    first.commit({"src/one.txt": "1\n2\n"})
    first.ok("done")
    landed, squashed, merged, rebased = (
        shared.verified({f"src/{name}.txt": f"{name}\n"}) for name in "abcd"
    )
    rebased.commit({"src/more.txt": "more\n"})
    rebased.ok("done")
    expected = {below_the_tip: ("proven", first.id)}
    expected[first.ok("land")["commit"]] = ("proven", first.id)
    expected[landed.ok("land")["commit"]] = ("proven", landed.id)
    expected[squash(shared, squashed.branch)] = ("branch_proven", squashed.id)
    shared.git("merge", "--quiet", "--no-verify", "--no-edit", merged.branch)
    expected[shared.rev()] = ("branch_proven", merged.id)
    shared.git("cherry-pick", f"{rebased.branch}~2..{rebased.branch}")
    expected[shared.rev("HEAD~")] = expected[shared.rev()] = ("branch_proven", rebased.id)
    sneaked = shared.commit({"src/x.txt": "x\n"}, f"Land {first.id}\n\nTask: {first.id}")
    expected[sneaked] = ("unproven", None)
    push(shared)
    shared.ok("sync")

    fresh = shared.clone("fresh", "--single-branch", init=False)
    assert list(standings(fresh).items()) == list(reversed(expected.items()))
    shown = fresh.text("proof", "audit")
    assert f"{sneaked[:12]}  unproven" in shown.stdout
    assert "8 commits: 3 proven, 4 branch_proven, 1 unproven." in shown.stdout
    # A range that ends inside a landing is judged by that landing's tip.
    assert standings(fresh, f"{below_the_tip}^!") == {below_the_tip: ("proven", first.id)}
    assert standings(fresh, "main..main") == {}

    step = fresh.refused("verification_required", "proof", "audit").steps[0]
    assert (step["op"], step["params"]) == ("proof.run", {"rev": sneaked})
    fresh.ok("proof", "run", sneaked)
    assert standings(fresh)[sneaked] == ("proven", None)


@pytest.mark.parametrize(
    "edit",
    [
        {"src/extra.txt": "broken\n"},
        {"src/first.txt": "first\nother\n"},
        {"src/first.txt": "new\nfirst\n"},
    ],
    ids=["a file added", "the line changed", "the line moved"],
)
def test_a_pull_request_that_was_edited_and_squashed_is_unproven(begun, edit):
    work = begun.verified({"src/first.txt": "first\nnew\n"})
    begun.verified({"src/other.txt": "other\n"}).ok("land")
    work.commit(edit)
    commit = squash(begun, work.branch)
    push(begun)
    begun.ok("sync")
    assert standings(begun)[commit][0] == "unproven"
    assert standings(begun.clone("fresh", "--single-branch", init=False))[commit][0] == "unproven"


def test_an_override_covers_the_commits_of_its_push_and_no_others(begun):
    sneaked = begun.commit({"src/a.txt": "a\n"})
    push(begun)
    let_through = [begun.commit({"src/b.txt": text}) for text in "12"]
    begun.git("push", "--quiet", DECAPOD_OVERRIDE="The site is down")
    begun.write({"src/c.txt": "c\n"})
    begun.git("add", ".")
    begun.git("commit", "--quiet", "-m", "Hotfix", DECAPOD_OVERRIDE="Still down")
    found = standings(begun)
    assert found[sneaked][0] == "unproven"
    assert [found[commit][0] for commit in [*let_through, begun.rev()]] == ["overridden"] * 3
    assert "The site is down" in begun.text("proof", "audit").stdout


def test_commits_are_unproven_even_while_none_is_proven(project):
    assert "unproven" not in {standing for standing, _ in standings(project).values()}
    commit = project.commit({"src/a.txt": "a\n"})
    assert standings(project)[commit] == ("unproven", None)


def test_a_shallow_clone_does_not_pass_over_the_commit_that_it_begins_with(begun):
    sneaked = begun.commit({"src/a.txt": "a\n"})
    push(begun)
    shallow = begun.clone("shallow", "--depth=1", init=False)
    assert standings(shallow) == {sneaked: ("unproven", None)}
    assert "--unshallow" in shallow.call("proof", "audit").notes


def test_a_commit_stays_unproven_when_landings_move_it_off_the_first_parents(begun):
    first, second = (begun.work({f"src/{name}.txt": "x\n"}) for name in "ab")
    sneaked = begun.commit({"src/x.txt": "x\n"})
    push(begun)
    for workspace in (first, second):
        workspace.ok("workspace", "update")
        workspace.ok("done")
        workspace.ok("land", "--push")
        assert sneaked not in begun.git("rev-list", "--first-parent", "main")
        assert begun.ok("status")["unproven_trunk_commits"] == [sneaked]
        assert standings(begun)[sneaked] == ("unproven", None)
    assert sneaked not in standings(begun, f"{sneaked}..main")
    begun.ok("proof", "run", sneaked)
    assert list(standings(begun)) == begun.git("rev-list", "--first-parent", "main").split()[:-2]
    assert begun.ok("status")["unproven_trunk_commits"] == []


def test_work_that_was_sent_back_and_pushed_anyway_is_pointed_out(begun):
    workspace = begun.by("ann").verified({"src/a.txt": "a\n"})
    begun.ok("reject", workspace.id, "--reason", "Not so")
    push(workspace)
    audit = begun.ok("proof", "audit")
    assert [one["sent_back"] for one in audit["commits"]] == [True, False]
    assert f"sent back has come in unchanged: {workspace.id}" in audit.notes


def test_bad_ranges_are_named(local):
    for typed in ("nowhere", "main..nowhere", "--all", "", "src/app.txt", "HEAD^{tree}"):
        assert local.bad("proof", "audit", "--", typed).code == "unknown_revision"
    assert "no single tip" in local.bad("proof", "audit", "HEAD~...HEAD").message


def test_status_tells_of_unproven_commits_that_arrive_until_they_are_proven(begun):
    assert "proof.audit" not in begun.ok("status").ops
    other = begun.clone("other", init=False)
    sneaked = other.commit({"src/x.txt": "x\n"})
    push(other)
    begun.ok("sync")
    begun.verified({"src/y.txt": "y\n"}).ok("land", "--push")
    for _ in range(2):
        status = begun.ok("status")
        assert status["unproven_trunk_commits"] == [sneaked]
        assert f"1 unproven commit arrived on main: {sneaked[:12]}" in status.notes
        assert status.ops[0] == "proof.audit"
    begun.ok("proof", "run", sneaked)
    assert begun.ok("status")["unproven_trunk_commits"] == []


def test_a_clone_that_shares_nothing_says_that_proofs_may_be_elsewhere(project):
    other = project.clone("other")
    other.ok("proof", "run")
    project.ok("land", project.verified({"a": "a"}).id, "--push")
    other.git("pull", "--quiet")
    assert "only its own proofs" in other.refused("verification_required", "proof", "audit").notes
    for clone in (project, other):
        clone.ok("sync")
    assert "only its own proofs" not in other.ok("proof", "audit").notes
