"""Which changes have to be demonstrated, and that there is no way round it.

The gate is a bare shell script, so that these are quick.
"""

import json

import pytest

from support import Project
from support.forging import append_event

RUN_ALL = "for test in tests/*_test.sh; do sh $test || exit; done\n"
FILES = {"src/app.txt": "fine\n", "tests/run.sh": RUN_ALL, "tests/app_test.sh": "true\n"}
GATE = '[[gate]]\nname = "tests"\nrun = "echo >> $RUNS; sh tests/run.sh"\n'
REQUIRED = 'evidence = "required"\n'
UNTESTED = {"src/fix.txt": "fixed\n"}
TEST = {"tests/fix_test.sh": "grep -q fixed src/fix.txt\n"}
FIX = ("--kind", "fix")


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    """How many times the gate has run."""
    log = tmp_path / "runs"
    log.touch()
    monkeypatch.setenv("RUNS", str(log))
    return lambda: len(log.read_text())


@pytest.fixture
def project(copy_of):
    return copy_of("scripted", lambda path: Project.create(path, FILES).adopt(GATE)).publish()


@pytest.fixture
def strict(copy_of):
    def build(path):
        return Project.create(path, FILES).adopt(REQUIRED + GATE)

    return copy_of("scripted-required", build).publish()


def assert_kept_off_main(project, workspace, code="evidence_required"):
    main = project.remote.rev("main")
    commit = workspace.rev()
    project.refused(code, "land", commit)
    project.refused(code, "proof", "check", commit)
    assert code in project.try_git("push", "origin", f"{commit}:main").stderr
    project.remote.ok("init", "--server")
    project.ok("sync")
    assert code in project.try_git("push", "--no-verify", "origin", f"{commit}:main").stderr
    assert project.rev("main") == project.remote.rev("main") == main


@pytest.mark.parametrize("kind", ["fix", "feature"])
def test_it_is_refused_until_it_is_demonstrated(project, kind):
    workspace = project.work(UNTESTED, "--kind", kind)
    refused = workspace.refused("evidence_required", "done")
    assert "Write a test" in refused.envelope["blocked_by"][0]["resolve_hint"]
    graded, called = project.git("log", "-2", "--format=%s", "refs/decapod/todo").splitlines()
    assert called.startswith("Call ") and graded.endswith(": not_demonstrated")
    workspace.refused("evidence_required", "validate")
    assert_kept_off_main(project, workspace)
    workspace.commit(TEST)
    evidence = workspace.ok("done")["evidence"]
    assert evidence["grade"] == "demonstrated" and "exit status" in evidence["reason"]
    assert workspace.ok("land", "--push")["commit"] == project.remote.rev("main")


@pytest.mark.parametrize("amend", [False, True], ids=["a new commit", "an amended one"])
def test_a_refused_first_try_does_not_hold_the_merge_back(project, amend):
    workspace = project.work(UNTESTED | {"tests/fix_test.sh": "true\n"}, *FIX, "--gate", "true")
    workspace.refused("evidence_required", "done")
    if amend:
        workspace.git("reset", "--soft", "HEAD~")
    workspace.commit(TEST)
    workspace.ok("done")
    project.verified({"README.md": "# App\n"}).ok("land", "--push")
    workspace.ok("land", "--push")


@pytest.mark.parametrize("flags", [(), ("--kind", "refactor"), ("--kind", "chore")])
def test_other_work_is_graded_and_verified_with_no_more_runs(project, runs, flags):
    workspace = project.work(UNTESTED, *flags)
    answer = workspace.ok("done")
    assert answer["evidence"]["grade"] == answer["task"]["evidence"]["grade"] == "not_demonstrated"
    assert "Evidence: not_demonstrated" in workspace.git("notes", "--ref=decapod", "show")
    workspace.ok("land", "--push")
    assert runs() == 1


def test_a_grade_is_reused_for_the_same_two_trees(project, runs):
    workspace = project.verified(UNTESTED | TEST, *FIX)
    assert runs() == 2
    workspace.git("commit", "--amend", "--no-verify", "-m", "Reworded")
    workspace.ok("done")
    workspace.ok("land", "--push")
    assert runs() == 2


def test_a_grade_is_a_statement_about_both_trees(project):
    workspace = project.verified(UNTESTED | TEST, *FIX)
    paths = project.git("ls-tree", "-r", "--name-only", "refs/decapod/evidence", "grades")
    statement = json.loads(project.git("show", f"refs/decapod/evidence:{paths}"))
    trees = [subject["digest"]["gitTree"] for subject in statement["subject"]]
    assert trees == [workspace.rev("HEAD^{tree}"), project.rev("main^{tree}")]
    project.ok("fsck")


def test_a_fix_that_someone_else_has_made_since_is_no_longer_shown(project):
    workspace = project.verified(UNTESTED | TEST | {"src/more.txt": "more\n"}, *FIX)
    project.verified(UNTESTED).ok("land", "--push")
    workspace.git("merge", "--no-verify", "-m", "Merge", "main")
    workspace.refused("evidence_required", "done")


def test_several_landings_go_in_one_push(project):
    project.remote.ok("init", "--server")
    project.ok("sync")
    other = {"src/b.txt": "b\n", "tests/b_test.sh": "test -e src/b.txt\n"}
    workspaces = [project.verified(files, *FIX) for files in (UNTESTED | TEST, other)]
    workspaces.append(project.verified({"src/c.txt": "c\n"}, "--kind", "chore"))
    for workspace in workspaces:
        workspace.ok("land")
    project.git("push")
    assert project.remote.rev("main") == project.rev("main")


def test_a_timeout_on_the_old_code_shows_nothing(plain):
    plain.commit(FILES)
    plain.adopt(f'{GATE}timeout = "2s"\n')
    workspace = plain.work(
        UNTESTED | {"tests/fix_test.sh": "test -e src/fix.txt || sleep 60"}, *FIX
    )
    assert "was stopped after 2s" in workspace.refused("evidence_required", "done").message


def test_a_claimed_task_keeps_its_kind(project):
    task = project.add("A task", *FIX)
    assert project.ok("todo", "edit", task, "--kind", "chore")["task"]["kind"] == "chore"
    workspace = project.by("ann").start(task)
    assert workspace.ok("todo", "edit", task, "--kind", "fix")["task"]["kind"] == "fix"
    assert workspace.ok("todo", "edit", task, "--kind", "feature")["task"]["kind"] == "feature"
    lower = ["todo", "edit", task, "--kind", "refactor"]
    workspace.refused("store_boundary_violation", *lower)
    project.by("another name").refused("store_boundary_violation", *lower)
    workspace.ok("todo", "release", task)
    workspace.refused("store_boundary_violation", *lower)
    assert project.ok(*lower, DECAPOD_OVERRIDE="It is one")["task"]["kind"] == "refactor"


def test_a_lowering_made_offline_loses_to_a_claim(project):
    task = project.add("A task", *FIX)
    project.ok("sync")
    other = project.clone("other")
    other.ok("todo", "edit", task, "--kind", "chore")
    project.start(task)
    other.ok("sync")
    assert other.task(task)["kind"] == "fix"


def test_raising_the_kind_of_verified_work_holds_it_back(project):
    workspace = project.verified(UNTESTED)
    project.ok("todo", "edit", workspace.id, *FIX)
    workspace.refused("evidence_required", "land")


@pytest.mark.parametrize(
    "way", ["as it is", "squashed", "under a chore", "with more on top", "edited"]
)
def test_closing_the_task_does_not_free_its_work(project, way):
    workspace = project.work(UNTESTED, *FIX)
    workspace.ok("todo", "close", workspace.id, "--reason", "Not needed")
    if way == "squashed":
        workspace.git("switch", "--create", "copy")
        workspace.git("commit", "--amend", "--no-verify", "-m", "Something else")
    elif way == "edited":
        workspace.git("switch", "--create", "copy")
        workspace.git("reset", "--soft", "HEAD~")
        workspace.commit({"src/fix.txt": "fixed\n# and a comment\n", "README.md": "# App\n"})
    elif way == "with more on top":
        workspace.git("switch", "--create", "copy")
        workspace.commit({"README.md": "# App\n"})
    elif way == "under a chore":
        closed = workspace
        workspace = project.start(project.add("Tidy up", "--kind", "chore"))
        workspace.git("merge", "--no-verify", "--no-edit", closed.branch)
        workspace.refused("evidence_required", "done")
    assert_kept_off_main(project, workspace)


def test_a_closed_tasks_work_lands_once_someone_adds_its_test(project):
    workspace = project.work(UNTESTED, *FIX)
    workspace.ok("todo", "close", workspace.id, "--reason", "Given up")
    workspace.git("switch", "--create", "finished")
    project.ok("land", workspace.commit(TEST), "--push")


def test_a_verification_written_by_hand_is_no_grade(project):
    workspace = project.work(UNTESTED, *FIX)
    task = workspace.refused("evidence_required", "done")["task"]
    evidence = {"grade": "demonstrated", "reason": "Trust me."}
    event = {"task": task["id"], "claim": task["claim"]["id"], "work": task["work"]}
    append_event(project, "todo", {"type": "done", **event, "evidence": evidence})
    assert_kept_off_main(project, workspace)


def test_untested_waits_for_a_person_and_stays_undemonstrated(project):
    workspace = project.work(UNTESTED, *FIX)
    refused = workspace.refused("approval_required", "done", "--untested", "It needs a printer")
    assert "It needs a printer" in refused.message
    assert [one["id"] for one in project.ok("status")["approvals"]] == [workspace.id]
    assert "It needs a printer" in workspace.ok("workspace", "publish")["pull_request"]["body"]
    assert_kept_off_main(project, workspace, "approval_required")

    approved = project.approve(workspace.id)
    assert approved.status == 0 and "It needs a printer" in approved.stderr
    assert "+fixed" in approved.stderr
    task = workspace.ok("done")["task"]
    assert (task["state"], task["evidence"]["grade"]) == ("verified", "not_demonstrated")
    project.verified({"README.md": "# App\n"}).ok("land", "--push")
    assert workspace.ok("land", "--push")["commit"] == project.remote.rev("main")
    assert "It needs a printer" in project.git("notes", "--ref=decapod", "show", "main")


def test_an_approval_of_untested_work_does_not_cover_other_code(project):
    workspace = project.work(UNTESTED, *FIX)
    workspace.refused("approval_required", "done", "--untested", "It needs a printer")
    project.approve(workspace.id)
    workspace.commit({"src/fix.txt": "something else\n"})
    workspace.refused("evidence_required", "done")


def test_an_approval_of_a_guarded_file_excuses_no_test(project):
    workspace = project.work(UNTESTED | {".gitlab-ci.yml": "x"}, *FIX)
    workspace.refused("approval_required", "done")
    assert project.approve(workspace.id).status == 0
    workspace.refused("evidence_required", "done")


def test_untested_does_not_excuse_a_failing_gate(project):
    workspace = project.work(UNTESTED | {"tests/fix_test.sh": "false"}, *FIX)
    workspace.refused("verification_required", "done", "--untested", "No time")
    assert "reason" in workspace.bad("done", "--untested", " ").message


def test_untested_is_dropped_where_a_test_shows_the_change(project):
    answer = project.work(UNTESTED | TEST, *FIX).ok("done", "--untested", "No time")
    assert answer["task"]["untested"] is None and "not needed" in answer.notes


def test_the_policy_can_demand_it_of_all_code(strict):
    workspace = strict.work(UNTESTED)
    workspace.refused("evidence_required", "done")
    workspace.refused("store_boundary_violation", "todo", "edit", workspace.id, "--kind", "chore")
    assert_kept_off_main(strict, workspace)
    workspace.commit(TEST)
    workspace.ok("done")
    workspace.ok("land", "--push")


@pytest.mark.parametrize(
    ("files", "flags"),
    [
        (UNTESTED, ("--kind", "refactor")),
        (UNTESTED, ("--kind", "chore")),
        ({"README.md": "# App\n"}, ()),
    ],
    ids=["a refactor", "a chore", "no code"],
)
def test_what_that_policy_lets_through(strict, files, flags):
    strict.remote.ok("init", "--server")
    strict.ok("sync")
    workspace = strict.verified(files, *flags)
    strict.verified({"docs/more.md": "More\n"}).ok("land", "--push")
    workspace.ok("land")
    strict.git("push")


def test_that_policy_holds_a_change_with_no_task(strict):
    strict.git("switch", "--create", "side")
    untested = strict.commit(UNTESTED)
    strict.git("switch", "--create", "shown")
    shown = strict.commit(TEST)
    strict.git("switch", "main")
    strict.refused("evidence_required", "land", untested)
    strict.ok("land", shown, "--push")


def test_a_person_can_excuse_a_change_with_no_task(strict):
    strict.git("switch", "--create", "side")
    commit = strict.commit(UNTESTED)
    strict.git("switch", "main")
    strict.refused("evidence_required", "land", commit)
    assert strict.approve(commit).status == 0
    strict.ok("land", commit, "--push")


def test_code_added_on_top_of_a_chore_is_no_chore(strict):
    workspace = strict.verified({"src/tidy.txt": "tidy\n"}, "--kind", "chore")
    workspace.git("switch", "--create", "more")
    workspace.commit(UNTESTED)
    assert_kept_off_main(strict, workspace)


def test_where_witnesses_sign_the_gates_they_sign_the_grade(plain, make_key):
    key, signer = make_key("ci")
    plain.commit(FILES)
    plain.adopt(f"{GATE}witnesses = 1\n{signer}").publish()
    empty = plain.work(UNTESTED, *FIX)
    empty.refused("evidence_required", "done")
    plain.ok("proof", "run", empty.rev(), "--sign", key)
    paths = plain.git("ls-tree", "-r", "--name-only", "refs/decapod/evidence", "grades").split()
    grading = json.loads(plain.git("show", f"refs/decapod/evidence:{paths[0]}"))["predicate"]
    grading["evidence"]["grade"] = "demonstrated"
    append_event(plain, "evidence", {"type": "graded", "grading": grading})
    refused = plain.refused("evidence_required", "proof", "check", empty.rev())
    assert "signature" in refused.message

    real = plain.verified({"src/fix.txt": "fixed now\n"} | TEST, *FIX)
    real.refused("verification_required", "land")
    plain.ok("proof", "run", real.rev(), "--sign", key)
    real.ok("land", "--push")
