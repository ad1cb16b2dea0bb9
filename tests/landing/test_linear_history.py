"""`merge = "squash"` and `"rebase"`: no merge commit, and all else as it is with one."""

import pytest

from support import landers
from support.landers import land_at_once, runs, verified
from support.place import POLICY, Place
from support.stacks import stack_on

ANN = {"GIT_AUTHOR_NAME": "Ann Ö", "GIT_AUTHOR_EMAIL": "ann@example.test"}
BOB = {"GIT_AUTHOR_NAME": "Bob", "GIT_AUTHOR_EMAIL": "bob@example.test"}
DATES = ["2020-01-02T03:04:05+05:30", "2021-01-02T03:04:05-08:00"]


def built(copy_of, style):
    project = copy_of(style, lambda path: landers.build(path, f'merge = "{style}"\n'))
    project.style = style
    project.start_commit = project.rev("main")
    return project


@pytest.fixture(params=["squash", "rebase"])
def project(request, copy_of):
    return built(copy_of, request.param)


@pytest.fixture
def squashing(copy_of):
    return built(copy_of, "squash")


@pytest.fixture
def rebasing(copy_of):
    return built(copy_of, "rebase")


def commit_as(place, author, date, files, message):
    place.write(files)
    place.git("add", "--all")
    place.git("commit", "--no-verify", "-m", message, GIT_AUTHOR_DATE=date, **author)


def of_two_commits(place, name, *flags):
    work = place.by(name).start(place.add(f"Add {name}", *flags))
    commit_as(work, ANN, DATES[0], {f"src/{name}": f"{name} 1\n"}, f"Begin {name}\n\nWhy.")
    commit_as(work, BOB, DATES[1], {f"src/{name}": f"{name} 1\n{name} 2\n"}, f"Finish {name}")
    work.ok("done")
    return work


def log(project, layout, since=None):
    """Oldest first. No commit is a merge."""
    span = f"{since or project.start_commit}..main"
    assert project.git("rev-list", "--merges", span) == ""
    return project.git("log", "--reverse", f"--format={layout}", span).splitlines()


def audited_tasks(place, since):
    """Oldest first. Every commit is proven."""
    commits = place.ok("proof", "audit", f"{since}..main")["commits"]
    assert {one["standing"] for one in commits} == {"proven"}, commits
    return [one["task"] for one in reversed(commits)]


def per_commit(project, *works):
    """The tasks of the trunk's commits, for works of two commits each."""
    return [work.id for work in works for _ in range(1 if project.style == "squash" else 2)]


def move_remote(project, files):
    other = project.clone("other")
    work = other.by("other").verified(files)
    work.ok("land", "--push")
    return work


def test_a_branch_that_merged_the_trunk_lands_in_line_on_its_own_proof(project, private_home):
    work = of_two_commits(project, "a")
    (other,) = verified(project, "b")
    other.ok("land")
    assert project.rev("main") == other.rev()  # one commit on the tip stays as it is
    work.ok("workspace", "update")
    work.ok("done")
    head = work.rev()
    runs(private_home)
    landing = work.ok("land")

    assert runs(private_home) == []
    assert (project.rev("main^{tree}"), work.rev()) == (work.rev("HEAD^{tree}"), head)
    made = log(project, "%an|%aI|%cn|%s", other.rev())
    if project.style == "squash":
        assert made == [f"Ann Ö|{DATES[0]}|Test|Add a"]
        body = "* Begin a\n\nWhy.\n\n* Finish a\n\nCo-authored-by: Bob <bob@example.test>"
        assert project.git("log", "-1", "--format=%b") == body
    else:
        assert made == [f"Ann Ö|{DATES[0]}|Test|Begin a", f"Bob|{DATES[1]}|Test|Finish a"]
    assert landing["task"]["landed_commit"] == project.rev("main")
    assert audited_tasks(project, other.rev()) == per_commit(project, work)
    assert len(project.ok("workspace", "prune")["removed"]) == 2
    assert project.git("branch", "--list", "task/*") == ""


def test_a_batch_is_signed_and_traced_and_passes_both_hooks(project, private_home, make_key):
    project.publish().ok("sync")
    project.remote.ok("init", "--server")
    works = [of_two_commits(project, name) for name in "abc"]
    key, _ = make_key("lander")
    signers = private_home / "signers"
    signers.write_text(f"test@example.test {key.with_suffix('.key.pub').read_text()}")
    settings = {"gpg.format": "ssh", "user.signingKey": key, "gpg.ssh.allowedSignersFile": signers}
    for name, value in {**settings, "commit.gpgSign": "true"}.items():
        project.git("config", name, value)
    runs(private_home)
    assert [answer.status for answer in land_at_once(project, works)] == [0, 0, 0]

    assert runs(private_home) == [project.rev("main^{tree}")]
    assert set(log(project, "%G?")) == {"G"}
    works[0].git("push")
    assert project.remote.rev("main") == project.rev("main")
    reader = project.clone("reader")
    expected = per_commit(project, *works)
    assert audited_tasks(reader, project.start_commit) == expected
    for commit, task in zip(log(project, "%H"), expected, strict=True):
        assert task in project.git("notes", "--ref=decapod", "show", commit)
    for line in (1, 2):
        why = reader.ok("why", f"src/b:{line}")
        assert (why["task"]["id"], why["edited"]) == (works[1].id, False)


def test_a_resolved_conflict_is_kept(project):
    work = project.start(project.add("Mine"))
    work.commit({"src/own": "1\n"}, "Apart")
    commit_as(work, ANN, DATES[0], {"src/app.txt": "mine\n"}, "Clash")
    project.by("other").verified({"src/app.txt": "theirs\n"}).ok("land")
    before = project.rev("main")
    work.refused("merge_conflict", "workspace", "update")
    work.commit({"src/app.txt": "both\n"}, "Resolve")
    work.ok("done")
    work.ok("land")
    assert project.rev("main^{tree}") == work.rev("HEAD^{tree}")
    subjects = {"squash": ["Mine"], "rebase": ["Apart", "Clash"]}[project.style]
    assert log(project, "%s", before) == subjects
    assert audited_tasks(project, before) == [work.id] * len(subjects)
    why = project.ok("why", "src/app.txt:1")
    assert (why["task"]["id"], why["edited"]) == (work.id, False)


def test_landings_that_were_not_pushed_are_rebased_on_the_remote(project):
    project.publish().ok("sync")
    project.remote.ok("init", "--server")
    first = of_two_commits(project, "a")
    first.ok("land")
    second = project.by("b").verified({"src/a": "changed\n"})
    third = project.by("c").verified({"src/a": "changed\n", "src/c": "1\n"})
    theirs = move_remote(project, {"src/theirs": "1\n"})
    second.ok("land", "--push")

    assert project.remote.rev("main") == project.rev("main")
    assert project.git("status", "--porcelain") == ""
    assert project.task(first.id)["landed_commit"] == project.rev("main^")
    third.ok("land", "--push")  # it began on a commit that the trunk has no longer
    assert log(project, "%an")[-2:] == ["Test", "Test"]
    expected = [theirs.id, *per_commit(project, first), second.id, third.id]
    assert audited_tasks(project.clone("reader"), project.start_commit) == expected
    assert len(project.ok("workspace", "prune")["removed"]) == 3
    project.ok("fsck")


def test_a_local_trunk_that_was_left_behind_by_its_own_push_adds_nothing(rebasing):
    project = rebasing
    project.publish().ok("sync")
    first = of_two_commits(project, "a")
    first.ok("land")
    old = project.rev("main")
    second = project.by("b").verified({"src/a": "changed\n"})
    move_remote(project, {"src/theirs": "1\n"})
    project.write({"src/a": "in the way\n"})
    assert "stays behind" in second.ok("land", "--push").notes
    pushed = project.remote.rev("main")
    assert project.rev("main") == old
    project.git("restore", "src/a")
    second.ok("land", "--push")
    assert project.rev("main") == project.remote.rev("main") == pushed
    assert project.task(first.id)["landed_commit"] == project.rev("main^")


def test_the_same_work_lands_once_and_later_commits_land_alone(project):
    project.git("switch", "--create", "topic")
    project.commit({"src/new": "1\n"}, "One")
    landed = project.commit({"src/new": "2\n"}, "Two")
    project.git("switch", "main")
    verified(project, "a")[0].ok("land")
    project.ok("land", "topic")
    before = project.rev("main")
    project.ok("land", "topic")
    assert project.rev("main") == before

    project.git("switch", "topic")
    project.commit({"src/new": "3\n"}, "Three")
    project.git("switch", "main")
    project.ok("land", "topic")
    project.ok("land", landed)
    assert log(project, "%s", before) == ["Three"]
    assert set(audited_tasks(project, project.start_commit)[1:]) == {None}


def test_a_landing_that_was_never_recorded_is_found(project):
    work = of_two_commits(project, "a")
    verified(project, "b")[0].ok("land")
    before = project.rev("refs/decapod/todo")
    work.ok("land")
    tip = project.rev("main")
    project.git("update-ref", "refs/decapod/todo", before)  # as a kill after the move leaves it
    assert work.ok("land")["task"]["landed_commit"] == tip == project.rev("main")


def test_a_branch_cannot_shed_the_gates_or_the_review_of_a_task(squashing):
    project = squashing
    gated = project.by("ann").work({"src/a": "1\n"}, "--gate", "false")
    refused = project.by("bob").verified({"src/b": "1\n"})
    project.ok("reject", refused.id, "--reason", "No")
    verified(project, "c")[0].ok("land")
    before = project.rev("main")
    for work, code in ((gated, "verification_required"), (refused, "changes_requested")):
        project.git("switch", "--create", f"on-{work.id}", work.branch)
        project.commit({"src/more": "1\n"})
        project.git("switch", "main")
        assert project.refused(code, "land", f"on-{work.id}").evidence["task"] == work.id
    assert project.rev("main") == before


def demand_evidence(plain, style):
    plain.commit({"tests/run.sh": "for test in tests/*_test.sh; do sh $test || exit; done\n"})
    plain.commit({"tests/app_test.sh": "true\n"})
    gate = '[[gate]]\nname = "tests"\nrun = "sh tests/run.sh"\n'
    plain.adopt(f'merge = "{style}"\nevidence = "required"\n{gate}').publish().ok("sync")
    plain.remote.ok("init", "--server")


@pytest.mark.parametrize("style", ["squash", "rebase"])
def test_a_server_that_never_sees_the_branches_finds_their_evidence(plain, style):
    demand_evidence(plain, style)
    works = []
    for name, kind in zip("abcd", ["refactor", "fix", "refactor", "fix"], strict=True):
        work = plain.by(name).work({f"src/{name}.py": "x = 1\n"}, "--kind", kind)
        work.commit({f"src/{name}.py": "x = 2\n"})
        if kind == "fix":
            work.commit({f"tests/{name}_test.sh": f"grep -q 2 src/{name}.py\n"})
        work.ok("done")
        works.append(work)
    graded = plain.rev("refs/decapod/evidence")
    works[3].ok("land", "--push")
    works[2].ok("land")
    assert [answer.status for answer in land_at_once(plain, works[:2])] == [0, 0]
    plain.git("push")
    assert plain.remote.try_git("cat-file", "-e", works[0].rev()).status
    assert plain.rev("refs/decapod/evidence") == graded

    plain.git("switch", "--create", "bare")
    plain.commit({"src/bare.py": "x = 1\n"})
    plain.refused("evidence_required", "land")


def test_work_whose_base_the_server_never_gets_is_shown_the_way(plain):
    demand_evidence(plain, "squash")
    plain.by("a").verified({"src/a.py": "x = 1\n"}, "--kind", "refactor").ok("land")
    work = plain.by("b").verified({"src/b.py": "x = 2\n"}, "--kind", "refactor")
    move_remote(plain, {"README.md": "Hello\n"})
    plain.ok("land", "main", "--push")
    assert work.refused("verification_required", "land", "--push").ops[0] == "workspace.update"
    work.ok("workspace", "update")
    work.ok("done")
    work.ok("land", "--push")
    assert log(plain, "%T", "main~3")[-1] == plain.remote.rev("main^{tree}")


def test_a_stacked_task_follows_its_base_and_never_brings_it(squashing):
    project = squashing
    base = of_two_commits(project, "a")
    top = stack_on(project.by("top"), base, {"src/a": "changed above\n"})
    top.ok("done")
    top.refused("dependency_blocked", "land")
    verified(project, "b")[0].ok("land")
    base.ok("land")
    before = project.rev("main")
    assert top.call("land").ops[0] == "workspace.update"
    top.ok("workspace", "update")
    top.ok("done")
    top.ok("land")
    assert log(project, "%s", before) == ["On top"]


def test_a_squash_does_not_bring_a_base_that_was_closed(squashing):
    base = of_two_commits(squashing, "a")
    top = stack_on(squashing.by("top"), base, {"src/top": "1\n"})
    top.ok("done")
    base.ok("todo", "close", base.id, "--reason", "Not wanted")
    assert "will not land" in top.refused("dependency_blocked", "land").message


def test_a_squash_is_worded_for_the_hook_or_by_the_user(squashing):
    first = of_two_commits(squashing, "a", "--kind", "refactor")
    second = of_two_commits(squashing, "b")
    hook = squashing / ".git/hooks/commit-msg"
    hook.write_text("#!/bin/sh\nhead -1 \"$1\" | grep -Eq '^(refactor: |AB-1 )'\n")
    hook.chmod(0o755)
    first.ok("land")
    assert "commit-msg hook" in second.refused("verification_required", "land").message
    second.ok("land", "--message", "AB-1 $(mine)")
    assert log(squashing, "%s") == ["refactor: add a", "AB-1 $(mine)"]
    assert squashing.git("log", "-1", "--format=%b") == "Co-authored-by: Bob <bob@example.test>"


def test_a_witness_signs_the_tree_on_the_branch(plain, make_key):
    key, signer = make_key("ci")
    plain.adopt(f'merge = "Squash"\n{POLICY}witnesses = 1\n{signer}').publish().ok("sync")
    work = plain.verified({"a": "a"})
    before = plain.commit({"b": "b"})
    plain.ok("proof", "run", "--sign", key)
    plain.git("push")
    assert work.refused("verification_required", "land").ops[0] == "workspace.publish"
    published = work.ok("workspace", "publish")["commit"]
    ci = plain.clone("ci")
    ci.ok("proof", "run", published, "--sign", key)
    ci.ok("sync")
    work.ok("land", "--push")
    assert log(plain, "%T", before) == [plain.rev(f"{published}^{{tree}}")]


def test_the_key_changes_no_gates_hash(local):
    work = local.verified({"a": "a"})
    local.commit({".decapod/config.toml": f'merge = "rebase"\n{POLICY}'})
    assert work.ok("proof", "run")["gates"][0]["cached"]


def test_landing_the_trunk_itself_straightens_its_merges_and_the_release_follows(copy_of, released):
    project = copy_of("queue", landers.build).publish()
    project.ok("sync")
    old = released(project).clone("old")
    works = verified(project, "ab")
    for work in works:
        work.ok("land")
    before = project.remote.rev("main")
    other = project.clone("other")
    other.commit({".decapod/config.toml": f'merge = "rebase"\n{landers.POLICY}'})
    other.git("push", "--no-verify")
    project.ok("land", "main", "--push")

    commits = log(project, "%H", before)[1:]
    assert [project.task(work.id)["landed_commit"] for work in works] == commits
    assert audited_tasks(project, other.rev()) == [work.id for work in works]
    old.ok("sync")
    old.ok("todo", "comment", works[0].id, "Seen")
    old.ok("sync")
    project.ok("sync")
    assert project.task(works[0].id)["landed_commit"] == commits[0]
    project.ok("fsck")


def test_work_that_settles_a_conflict_of_the_two_trunks_lands_in_line(project):
    project.publish().ok("sync")
    first = project.by("ann").verified({"src/app.txt": "mine\n"})
    first.ok("land")
    work = project.by("bob").verified({"src/b": "1\n"})
    move_remote(project, {"src/app.txt": "theirs\n"})
    assert work.refused("merge_conflict", "land", "--push").evidence["diverged"]
    work.refused("merge_conflict", "workspace", "update")
    work.commit({"src/app.txt": "both\n"}, "Resolve")
    work.ok("done")
    work.ok("land", "--push")
    assert log(project, "%T")[-1] == work.rev("HEAD^{tree}")
    assert project.remote.rev("main") == project.rev("main")
    assert audited_tasks(project, project.start_commit)[-1] == work.id
    assert project.task(first.id)["landed_commit"] == project.rev("main")


def test_branches_with_no_task_keep_odd_commits_in_a_batch(rebasing):
    project = rebasing
    places = []
    for name in "abc":
        project.git("worktree", "add", "-b", name, project.path.with_name(name))
        place = Place(project.path.with_name(name))
        place.commit({f"src/{name}": "1\n"}, "# Not a comment")
        place.commit({}, "Empty")
        place.write({f"src/{name}": "2\n"})
        latin = "-c i18n.commitEncoding=ISO-8859-1"
        assert not place.sh(
            f"printf 'Caf\\351' | git {latin} commit -naF - --date='@5 +0100'"
        ).status
        places.append(place)
    assert [answer.status for answer in land_at_once(project, places)] == [0, 0, 0]
    assert log(project, "%s") == ["# Not a comment", "Empty", "Café"] * 3
    assert log(project, "%at")[-1] == "5"
    assert audited_tasks(project, project.start_commit) == [None] * 9
