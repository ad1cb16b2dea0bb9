"""Where a gate's report may be, what is kept of it, and which failures make a gate flaky."""

import sys
from contextlib import closing

import pytest

from decapod_git.git.repo import Repo
from decapod_git.subsystems.proof.results import kept
from decapod_git.subsystems.proof.results.model import TestCase

PASS = '<testsuite><testcase classname="a" name="one"/></testsuite>'
FAIL = '<testsuite><testcase classname="a" name="two"><failure/></testcase></testsuite>'


def policy(run, junit=None):
    text = f"[[gate]]\nname = 'tests'\nrun = '''{run}'''\n"
    if junit:
        text += f"junit = '{junit}'\n"
    return text


@pytest.mark.parametrize("junit", ["out", "out/", "./out", "out/**/*.xml"])
def test_a_folder_or_glob_gives_this_runs_reports_and_no_committed_one(plain, junit):
    plain.commit({"pass": PASS, "out/old.xml": FAIL, "out/README": "Reports go here."})
    plain.adopt(policy("mkdir out/b; cp pass out/a.xml; cp pass out/b/b.xml", junit))
    counts = plain.ok("proof", "run")["gates"][0]["counts"]
    assert counts == {"tests": 2, "failures": 0, "skipped": 0}


@pytest.mark.parametrize(
    ("run", "junit", "reason"),
    [
        ("true", "out", "no readable test report"),
        ("cp pass out/a.xml; echo '<cut' > out/b.xml", "out", "no readable test report"),
        ("cp pass out/a.xml; echo x > out/README", "out", "changed tracked files: out/README"),
        ("echo all is well", "-", "printed no test results"),
    ],
)
def test_what_is_no_report(plain, run, junit, reason):
    plain.commit({"pass": PASS, "out/old.xml": PASS, "out/README": ""})
    plain.adopt(policy(run, junit))
    assert reason in plain.refused("verification_required", "proof", "run").message


@pytest.mark.parametrize("junit", ["out", "out/*.xml", "out/a.xml"])
def test_reports_beyond_a_link_are_neither_read_nor_removed(plain, tmp_path, junit):
    (tmp_path / "a.xml").write_text(PASS)
    (plain / "out").symlink_to(tmp_path)
    plain.commit({})
    plain.adopt(policy("true", junit))
    assert "no readable" in plain.refused("verification_required", "proof", "run").message
    assert (tmp_path / "a.xml").exists()


@pytest.mark.parametrize(
    ("first_run", "junit", "is_flaky"),
    [
        ("no-such-program", None, False),
        (f"{sys.executable} -m no_such_module", None, False),
        ("exit 1", "report.xml", False),
        (f"{sys.executable} -m pytest --junitxml=report.xml test_a.py", "report.xml", False),
        ("exit 1", None, True),
        ("cp fail report.xml; exit 1", "report.xml", True),
        ("kill -SEGV $$", "report.xml", True),
    ],
    ids=["no program", "no module", "no report", "no import", "bare", "a test", "a crash"],
)
def test_a_pass_is_flaky_only_after_tests_that_ran(plain, tmp_path, first_run, junit, is_flaky):
    plain.commit({"pass": PASS, "fail": FAIL, "test_a.py": "import no_such_module\n"})
    ready = tmp_path / "ready"
    plain.adopt(policy(f"if test -e {ready}; then cp pass report.xml; else {first_run}; fi", junit))
    assert plain.call("proof", "run").status
    ready.touch()
    assert plain.ok("proof", "run")["gates"][0]["flaky"] is is_flaky


def test_a_logs_tail_has_no_colour_codes_and_they_hide_no_secret(plain):
    plain.adopt(policy(r"printf '\033[1;31mred\033[0m hun\033[0mter2\033[K\n'; false"))
    refusal = plain.refused("verification_required", "proof", "run", MY_TOKEN="hunter2")
    assert refusal["gates"][0]["log_tail"] == "red [redacted]"


@pytest.mark.parametrize(("limit", "value"), [("MOST_RUNS", 2), ("MOST_BYTES", 50)])
def test_only_the_newest_results_are_kept(plain, monkeypatch, limit, value):
    monkeypatch.setattr(kept, limit, value)
    cases = [TestCase("a", "failed", "why")]
    with closing(Repo(plain.path)) as repo:
        for run in "abc":
            kept.keep(repo, run, cases)
        assert [kept.kept(repo, run) for run in "abc"] == [None, cases, cases]
        (repo.private_dir / "results/c.json").write_bytes(b"[\xff")
        assert kept.kept(repo, "c") is None
