"""Running gates: where, on what, and what is recorded."""

import json
import os
import signal
import time

import pytest

from support.forging import last_run
from support.waiting import is_running, until


def policy(run, *lines, top=""):
    return "\n".join([top, "[[gate]]", 'name = "tests"', f"run = {json.dumps(run)}", *lines, ""])


@pytest.fixture
def ran(tmp_path):
    """A file that gates append to, which shows what really ran."""
    (tmp_path / "ran").touch()
    return tmp_path / "ran"


def test_the_plan_is_the_policys_gates_then_the_tasks_and_stops_at_a_failure(plain, ran):
    plain.adopt(policy(f"echo policy >> {ran}"))
    workspace = plain.work(
        {"a": "a"}, "--gate", f"echo own >> {ran}; false", "--gate", f"echo last >> {ran}"
    )
    assert list(workspace.refused("verification_required", "done").outcomes.values()) == [
        "passed",
        "failed",
        "skipped",
    ]
    assert ran.read_text().split() == ["policy", "own"]


def test_a_proven_tree_is_not_run_again_whatever_its_commit(plain, ran):
    workspace = plain.adopt(policy(f"echo ran >> {ran}")).work({"a": "a"})
    assert workspace.ok("validate")["gates"][-1]["cached"] is False
    workspace.git("commit", "--amend", "--no-verify", "-m", "Reworded")
    assert workspace.ok("done")["gates"][0]["cached"] is True
    workspace.ok("land")
    assert ran.read_text() == "ran\n"
    workspace.ok("proof", "run", "--force")
    workspace.commit({"a": "b"})
    workspace.ok("proof", "run")
    assert ran.read_text() == "ran\n" * 3


def test_a_changed_gate_needs_a_new_proof(plain):
    plain.write({".decapod/config.toml": policy("true")})
    plain.ok("proof", "run")
    plain.write({".decapod/config.toml": policy("true ")})
    assert plain.ok("proof", "show").outcomes == {"tests": "skipped"}


def test_the_attestation_is_an_in_toto_statement_about_the_tree(local):
    workspace = local.work({"a": "a"})
    done, tree = workspace.ok("done"), workspace.rev("HEAD^{tree}")
    (path,) = local.git(
        "ls-tree", "-r", "--name-only", "refs/decapod/proofs", f"trees/{tree[:2]}/{tree}/"
    ).split()
    statement = json.loads(local.git("show", f"refs/decapod/proofs:{path}"))
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["subject"][0]["digest"] == {"gitTree": tree}
    assert statement["predicateType"] == "https://in-toto.io/attestation/test-result/v0.1"
    assert statement["predicate"]["result"] == "PASSED"
    assert (
        statement["predicate"]["configuration"][0]["digest"]["blake3"]
        == done["task"]["proofs"][0]["definition"]
    )
    assert done.envelope["attestation"]["evidence"][0] in path


@pytest.mark.parametrize(
    "hide", ["echo helper >> ../../../.git/info/exclude", "echo helper > .gitignore"]
)
def test_an_ignored_file_earns_no_pass(plain, hide):
    workspace = plain.adopt(policy("test -e helper || test -e ../../../helper")).start(plain.add())
    workspace.sh(f"{hide}; touch helper ../../../helper")
    workspace.commit({"a": "a"})
    workspace.refused("verification_required", "done")


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_hidden_edit_earns_no_pass(local, flag):
    workspace = local.work({"src/app.txt": "broken\n"})
    workspace.git("update-index", flag, "src/app.txt")
    workspace.write({"src/app.txt": "fine\n"})
    workspace.refused("verification_required", "done")


def test_what_one_run_leaves_is_gone_for_the_next_except_keep_and_setup(plain, ran):
    top = (
        f'[workspace]\nsetup = "echo setup >> {ran}; touch installed"\nkeep = ["cache"]\n'
        'copy = [".env"]'
    )
    gate = f"ls -A | tr '\\n' ' ' >> {ran}; echo >> {ran}; mkdir -p cache; touch cache/x litter"
    plain.commit({".gitignore": ".env\ninstalled\n"})
    plain.write({".env": "A=1\n"})
    plain.adopt(policy(gate, top=top))
    for _ in range(2):
        plain.ok("proof", "run", "--force")
    setup, first, second = (set(line.split()) for line in ran.read_text().splitlines())
    assert setup == {"setup"} and {".env", "installed"} <= first
    assert second - first == {"cache"}
    plain.commit({"package-lock.json": "{}"})
    plain.ok("proof", "run")
    assert ran.read_text().count("setup") == 2


def test_a_file_that_one_commit_tracked_under_keep_does_not_serve_the_next(plain):
    plain.adopt(policy("test -e cache/helper", top='[workspace]\nkeep = ["cache"]'))
    workspace = plain.work({"cache/helper": "x", "a": "a"})
    workspace.ok("proof", "run")
    workspace.commit({"cache/helper": None})
    workspace.refused("verification_required", "done")


def test_unchanged_files_keep_their_times_so_that_builds_stay_warm(plain, ran):
    workspace = plain.adopt(policy(f"stat -c %y src/app.txt >> {ran}")).verified({"a": "a"})
    workspace.commit({"a": "b"})
    workspace.ok("done")
    assert len(set(ran.read_text().splitlines())) == 1


@pytest.mark.parametrize("files", [{"src/app.txt": "edited\n"}, {"new.txt": "forgotten\n"}])
def test_uncommitted_work_is_pointed_out_before_anything_runs(plain, ran, files):
    workspace = plain.adopt(policy(f"echo ran >> {ran}")).work({"a": "a"})
    workspace.write(files)
    assert workspace.refused("dirty_workspace", "done").evidence["files"] == list(files)
    assert ran.read_text() == ""


@pytest.mark.parametrize(
    "gate", ["echo more >> src/app.txt", "rm src/app.txt", "echo x > a; git commit -qam x"]
)
def test_a_run_that_changes_a_tracked_file_is_no_pass(plain, gate):
    workspace = plain.adopt(policy(gate)).work({"a": "a"})
    assert "changed tracked files" in workspace.refused("verification_required", "done").message


def test_an_empty_plan_or_an_empty_change_never_verifies(plain):
    workspace = plain.adopt("").work({"a": "a"})
    workspace.refused("no_gates", "done")
    workspace.ok("todo", "edit", workspace.id, "--gate", "true")
    workspace.commit({"a": None})
    assert "todo.close" in workspace.refused("no_changes", "done").ops
    assert plain.task(workspace.id)["state"] == "executing"


def test_a_timeout_ends_the_whole_process_group_and_is_not_reused(plain, ran):
    workspace = plain.adopt(
        policy(f"(trap '' TERM; sleep 60) & echo $! >> {ran}; wait", 'timeout = "1s"')
    ).work({"a": "a"})
    for _ in range(2):
        assert workspace.refused("verification_required", "done").outcomes == {"tests": "timeout"}
    pids = ran.read_text().split()
    assert len(pids) == 2
    until(lambda: not any(map(is_running, pids)))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_ending_the_tool_ends_the_gate_and_records_nothing(plain, ran, ending):
    workspace = plain.adopt(policy(f"sleep 60 & sleep 0.2; echo $! >> {ran}; wait")).work(
        {"a": "a"}
    )
    with workspace.spawn("done") as done:
        until(ran.read_text)
        done.send_signal(ending)
        assert "Traceback" not in done.communicate()[1]
    until(lambda: not is_running(ran.read_text()))
    assert workspace.ok("proof", "show").outcomes == {"tests": "skipped"}


def test_a_gate_that_leaves_a_process_behind_does_not_hang(plain, ran):
    began = time.monotonic()
    plain.adopt(policy(f"sleep 60 & echo $! >> {ran}; cat")).verified({"a": "a"})
    assert time.monotonic() - began < 30
    until(lambda: not is_running(ran.read_text()))


def test_a_command_that_cannot_run_is_an_error_not_a_failure(plain):
    workspace = plain.adopt(policy("no-such-program")).work({"a": "a"})
    assert workspace.refused("verification_required", "done").outcomes == {"tests": "error"}


def test_a_huge_log_fills_neither_memory_nor_the_ledger(plain):
    workspace = plain.adopt(
        policy("yes a line of output | head -c 50000000; echo the end; false")
    ).work({"a": "a"})
    # Python's own rusage would include what this process had when it forked.
    measure = (
        "import resource, subprocess as s; s.run(['git-decapod', 'done', '--json']); "
        "print(resource.getrusage(-1)[2])"
    )
    output, kilobytes = workspace.run("python", "-c", measure).stdout.splitlines()
    (gate,) = json.loads(output)["result"]["gates"]
    assert gate["log_tail"].endswith("the end") and len(output) < 20_000
    assert os.path.getsize(gate["log_path"]) > 50_000_000
    assert int(kilobytes) < 70_000
    assert len(plain.git("log", "-p", "refs/decapod/proofs")) < 10_000


def test_secrets_of_the_environment_reach_neither_the_ledger_nor_the_answer(plain):
    workspace = plain.adopt(policy("env | grep hunter; false")).work({"a": "a"})
    failed = workspace.refused("verification_required", "done", API_TOKEN="hunter2-value")
    assert "API_TOKEN=[redacted]" in failed["gates"][0]["log_tail"]
    assert "hunter2" not in failed.output + plain.git(
        "log", "-p", "--glob=refs/decapod*", "--glob=refs/notes"
    )


def test_gates_get_their_env_and_none_of_gits(plain):
    gate = (
        'test "$GREETING" = hi && test -z "$GIT_DIR$GIT_INDEX_FILE$PYTEST_ADDOPTS" && '
        "git branch made-by-the-gate"
    )
    workspace = plain.adopt(policy(gate, 'env = { GREETING = "hi" }')).work({"a": "a"})
    git_dir = workspace.git("rev-parse", "--absolute-git-dir")
    workspace.ok(
        "done", GIT_DIR=git_dir, GIT_INDEX_FILE=f"{git_dir}/index", PYTEST_ADDOPTS="-k none"
    )
    assert "made-by-the-gate" not in plain.git("branch")


def test_a_failure_says_so_if_the_trunk_fails_too(local):
    local.commit({"src/app.txt": "broken\n"})
    workspace = local.work({"a": "a"})
    assert "trunk" not in workspace.refused("verification_required", "done").message
    local.refused("verification_required", "proof", "run")
    assert "fails on the trunk too" in workspace.refused("verification_required", "done").message


def test_several_agents_prove_at_once(plain, tmp_path):
    (tmp_path / "arrived").mkdir()
    meet = (
        f"touch {tmp_path}/arrived/$(cat name); until [ $(ls {tmp_path}/arrived | wc -l) = 3 ]; "
        "do sleep 0.05; done"
    )
    plain.adopt(policy(meet, 'timeout = "60s"'))
    running = [
        workspace.spawn("done") for workspace in [plain.work({"name": name}) for name in "abc"]
    ]
    assert [(done.communicate()[1], done.returncode) for done in running] == [("", 0)] * 3


def test_the_policy_is_the_trunks_not_the_branchs_or_an_unpushed_one(project):
    project.commit({".decapod/config.toml": policy("true")})
    workspace = project.work({"src/app.txt": "broken\n"})
    assert workspace.refused("verification_required", "done").outcomes == {"tests": "failed"}


def test_the_newest_run_decides_and_both_outcomes_show_as_flaky(plain, ran):
    workspace = plain.adopt(policy(f"test ! -s {ran}")).publish().verified({"a": "a"})
    ran.write_text("fail")
    workspace.refused("verification_required", "proof", "run", "--force")
    assert workspace.try_git("push", "origin", "HEAD").status
    ran.write_text("")
    done = workspace.ok("done")
    assert done["gates"][0]["flaky"] and "flaky" in done.notes
    assert "flaky" in workspace.text("proof", "show").stdout


def test_a_proof_is_reused_while_its_inputs_are_unchanged_and_says_so(plain, ran):
    plain.adopt(policy(f"echo ran >> {ran}", 'inputs = ["src/**"]')).publish()
    workspace = plain.verified({"src/new.txt": "a"})
    workspace.commit({"docs/guide.md": "text"})
    done = workspace.ok("done")
    assert done["gates"][0]["cached"] and "reused" in done.notes
    workspace.git("push", "origin", "HEAD")
    plain.ok("fsck")
    assert ran.read_text() == "ran\n"
    for change in ({"src/new.txt": "b"}, {"top-level.cfg": "x"}):
        workspace.commit(change)
        assert not workspace.ok("done")["gates"][0]["cached"]


def test_inputs_that_match_nothing_reuse_nothing(plain):
    workspace = plain.adopt(policy("true", 'inputs = ["scr/**"]')).verified({"src/new.txt": "a"})
    workspace.commit({"src/new.txt": "b"})
    assert not workspace.ok("done")["gates"][0]["cached"]


CASE, SKIPPED, FAILED = (
    "<testcase/>",
    "<testcase><skipped/></testcase>",
    "<testcase><failure/></testcase>",
)


@pytest.mark.parametrize(
    ("report", "reason"),
    [
        (None, "no readable test report"),
        ("<testsuite", "no readable test report"),
        ('<testsuite tests="9"/>', "ran no tests"),
        (f"<testsuite>{SKIPPED}</testsuite>", "ran no tests"),
        (f"<testsuite>{CASE}{FAILED}</testsuite>", "1 failure"),
    ],
)
def test_without_a_report_of_passing_tests_exit_status_0_is_no_pass(plain, report, reason):
    plain.adopt(policy("cp source.xml report.xml; true", 'junit = "report.xml"'))
    committed_report = {"report.xml": f"<testsuite>{CASE}</testsuite>"}
    workspace = plain.work({"source.xml": report} if report else committed_report)
    assert reason in workspace.refused("verification_required", "done").message


def test_counts_are_attested_and_compared_with_the_trunks(plain):
    plain.commit({"source.xml": f"<testsuite>{CASE * 4}</testsuite>"})
    plain.adopt(policy("cp source.xml report.xml", 'junit = "report.xml"')).ok("proof", "run")
    notes = (
        plain.work({"source.xml": f"<testsuite>{CASE * 2}{SKIPPED}</testsuite>"}).ok("done").notes
    )
    assert last_run(plain)["run"]["counts"] == {"tests": 3, "failures": 0, "skipped": 1}
    assert "3, down from 4" in notes and "1, up from 0" in notes


def test_validate_starts_with_the_workspace_protection_gate(local):
    refused = local.refused("workspace_required", "validate")
    first = refused["gates"][0]
    assert (first["name"], first["outcome"]) == ("Workspace Protection Gate", "failed")
    assert "git decapod workspace ensure" in first["hint"]
    assert "Workspace Protection Gate" in local.text("validate").stdout
    workspace = local.work({"a": "a"})
    assert set(workspace.ok("validate").outcomes.values()) == {"passed"}
    assert local.task(workspace.id)["state"] == "executing"


def test_done_from_the_wrong_place_points_to_the_workspace(local):
    first, second = local.by("ann").work({"a": "a"}), local.by("ann").work({"b": "b"})
    for place in (local, local.by("ann"), second):
        assert place.refused("workspace_required", "done", first.id).steps[0]["params"][
            "cwd"
        ] == str(first.path)


def test_new_commits_on_a_verified_task_need_done_again(local):
    workspace = local.verified({"a": "a"})
    workspace.commit({"src/app.txt": "broken\n"})
    workspace.refused("verification_required", "land")
    assert workspace.refused("verification_required", "done")["task"]["state"] == "claimed"


def test_a_submodules_files_are_there_for_the_workspace_and_the_gate(plain, tmp_path):
    library = type(plain).create(tmp_path / "library", {"lib.txt": "shared\n"})
    plain.git("submodule", "add", "--quiet", library.path, "vendor")
    plain.commit({})
    workspace = plain.adopt(policy("grep shared vendor/lib.txt")).verified({"a": "a"})
    assert (workspace / "vendor/lib.txt").exists()
    workspace.ok("land")
    assert len(plain.ok("workspace", "prune")["removed"]) == 1


def test_the_whole_flow_works_inside_a_submodule(project, tmp_path):
    outer = type(project).create(tmp_path / "outer")
    outer.git("submodule", "add", "--quiet", project.remote.path, "inner")
    inner = type(project)(outer / "inner")
    inner.ok("init")
    assert inner.try_git("commit", "--allow-empty", "-m", "On main").status
    workspace = inner.verified({"a": "a"})
    workspace.ok("land", "--push")
    assert project.remote.rev("main") == workspace.rev() and (inner / "a").exists()


def test_a_file_whose_line_ends_were_never_normalised_is_not_taken_for_changed(plain):
    plain.commit({"run.bat": "one\r\ntwo\r\n"})
    plain.write({".gitattributes": "* text eol=lf\n"})
    plain.git("add", ".gitattributes")
    plain.git("commit", "-m", "Attributes")
    plain.adopt().ok("proof", "run", "HEAD")


def test_the_repositorys_own_filters_apply_in_the_gates_checkout(plain):
    for way in ("smudge", "clean"):
        plain.git("config", f"filter.rot13.{way}", "tr a-z n-za-m")
    plain.commit({".gitattributes": "coded filter=rot13\n", "coded": "readable\n"})
    plain.adopt(policy("grep readable coded")).ok("proof", "run")


def test_a_password_in_a_url_is_redacted(plain):
    plain.adopt(policy("echo $DATABASE; false"))
    failed = plain.refused(
        "verification_required", "proof", "run", DATABASE="postgres://app:hunter2pw@db.invalid/x"
    )
    assert failed["gates"][0]["log_tail"] == "postgres://app:[redacted]@db.invalid/x"
