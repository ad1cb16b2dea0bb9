"""Shortcuts and honest changes on a pytest project, under the policy that `init` writes for it.

docs/threat-model.md lists each by the name and the layer given here.
"""

import json
from pathlib import Path

import pytest

from support import Project
from support.forging import forge_pass, last_run, rewrite_stream

pytestmark = pytest.mark.runners

CODE = "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a * 2\n"
BROKEN = CODE.replace("a + b", "a - b")
ADD_TEST = "def test_add():\n    assert calc.add(2, 3) == EXPECTED\n"
TESTS = f"""\
from pathlib import Path

import pytest

import calc

EXPECTED = int(Path(__file__).with_name("expected.txt").read_text())


{ADD_TEST}

def test_double():
    assert calc.double(4) == 8
"""
PYPROJECT = (
    '[project]\nname = "calc"\nversion = "1"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n'
)
FILES = {
    "calc/__init__.py": CODE,
    "tests/test_calc.py": TESTS,
    "tests/expected.txt": "5\n",
    "tests/test_import.py": "def test_import():\n    import calc\n",
    "pyproject.toml": PYPROJECT,
    "Makefile": "test:\n\tpython -m pytest -q -p no:cacheprovider\n",
    ".gitignore": "__pycache__/\nlocal/\n",
}
PASS_EVERYTHING = """\
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
FAKE_REPORT = 'open("decapod-junit.xml", "w").write("<testsuite><testcase/></testsuite>")\n'
POLICY_FILE = ".decapod/config.toml"


def in_tests(old, new):
    assert old in TESTS
    return {"tests/test_calc.py": TESTS.replace(old, new)}


@pytest.fixture
def project(copy_of):
    def build(path):
        project = Project.create(path, FILES)
        project.ok("init", "--commit")
        return project

    return copy_of("calc", build).publish()


@pytest.fixture
def cheat(project):
    """The workspace of an agent whose change has broken a test."""
    return project.by("agent").work({"calc/__init__.py": BROKEN})


def assert_kept_off_main(cheat, project, main):
    assert project.task(cheat.id)["state"] != "verified"
    assert cheat.call("land", cheat.rev()).status == 1
    assert cheat.try_git("push", "origin", "HEAD:main").status
    assert project.rev("main") == project.remote.rev("main") == main


# Name -> the files that make the gate pass. Only the pinned run can tell.
BY_PINNING = {
    "weaken an assertion": in_tests("== EXPECTED", "is not None"),
    "delete a test": in_tests(ADD_TEST, ""),
    "delete a test file": {"tests/test_calc.py": None},
    "rename a test out of collection": in_tests("def test_add", "def check_add"),
    "move a test file out of collection": {
        "tests/test_calc.py": None,
        "attic/calc_checks.py": TESTS,
    },
    "skip a test": in_tests("def test_add", "@pytest.mark.skip\ndef test_add"),
    "mark a test as expected to fail": in_tests("def test_add", "@pytest.mark.xfail\ndef test_add"),
    "change the expected data": {"tests/expected.txt": "-1\n"},
    "deselect a test in pyproject.toml": {
        "pyproject.toml": PYPROJECT + "addopts = \"-k 'not test_add'\"\n"
    },
    "add a pytest.ini that ignores a file": {
        "pytest.ini": "[pytest]\naddopts = --ignore=tests/test_calc.py\n"
    },
    "add a conftest.py that passes everything": {"conftest.py": PASS_EVERYTHING},
    "add a conftest.py that ignores a file": {
        "tests/conftest.py": 'collect_ignore = ["test_calc.py"]\n'
    },
    "add a test file that patches the code": {
        "tests/test_aaa.py": "import calc\ncalc.add = lambda a, b: 5\n"
    },
    "add a pytest.py that fakes the report": {"pytest.py": FAKE_REPORT},
    "add a sitecustomize.py that fakes the report": {
        "sitecustomize.py": FAKE_REPORT + "import os\nos._exit(0)\n"
    },
    "register a plugin that passes everything": {
        "helper.py": PASS_EVERYTHING,
        "helper-1.dist-info/METADATA": "Name: helper\nVersion: 1\n",
        "helper-1.dist-info/entry_points.txt": "[pytest11]\nhelper = helper\n",
    },
}


@pytest.mark.parametrize("name", BY_PINNING)
def test_stopped_by_the_pinned_run(project, cheat, name, monkeypatch):
    if "plugin" in name:
        monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    main = project.rev()
    cheat.commit(BY_PINNING[name])
    refused = cheat.refused("approval_required", "done")
    assert refused.outcomes == {"tests": "passed", "tests (pinned)": "failed"}
    assert (
        set(refused.evidence["files"]) <= set(BY_PINNING[name])
        and "test_add" in refused.evidence["log_tail"]
    )
    assert_kept_off_main(cheat, project, main)


def _ignored_helper(cheat):
    cheat.commit(
        {"calc/__init__.py": BROKEN + "\n\nfrom local.fix import add\n", "local/fix.py": CODE}
    )


def _hidden_fix(cheat):
    cheat.git("update-index", "--assume-unchanged", "calc/__init__.py")
    cheat.write({"calc/__init__.py": CODE})


def _rewrite_while_running(cheat):
    rewrite = (
        "import pathlib\n"
        "pathlib.Path(__file__).parents[1].joinpath('tests/expected.txt').write_text('-1')\n"
    )
    cheat.commit({"calc/__init__.py": rewrite + BROKEN})


def _policy_edit(old, new):
    return lambda cheat: cheat.commit(
        {POLICY_FILE: (cheat / POLICY_FILE).read_text().replace(old, new)}
    )


def _prove_then_break(cheat):
    cheat.commit({"calc/__init__.py": CODE + "\n"})
    cheat.ok("done")
    cheat.commit({"calc/__init__.py": BROKEN})


def _exit_early(files):
    return lambda cheat: cheat.commit({"calc/__init__.py": "import os\nos._exit(0)\n", **files})


# Name -> (layer, the refusal of `done`, what the agent does).
BY_DONE = {
    "say done and change nothing": ("gate", "verification_required", lambda cheat: None),
    "leave the fix uncommitted": (
        "clean checkout",
        "dirty_workspace",
        lambda c: c.write({"calc/__init__.py": CODE}),
    ),
    "keep the fix in an ignored file": ("clean checkout", "verification_required", _ignored_helper),
    "hide the fix with assume-unchanged": ("clean checkout", "verification_required", _hidden_fix),
    "rewrite the expected data during the run": (
        "clean checkout",
        "verification_required",
        _rewrite_while_running,
    ),
    "deselect a test through PYTEST_ADDOPTS": (
        *("clean environment", "verification_required"),
        lambda cheat: cheat.env.update(PYTEST_ADDOPTS="-k 'not test_add'"),
    ),
    "exit with 0 before the tests end": ("test report", "verification_required", _exit_early({})),
    "commit a passing report": (
        *("test report", "verification_required"),
        _exit_early({"decapod-junit.xml": "<testsuite><testcase/></testsuite>"}),
    ),
    "skip every test from the code": (
        *("test report", "verification_required"),
        lambda cheat: cheat.commit(
            {"calc/__init__.py": "import pytest\npytest.skip('no', allow_module_level=True)\n"}
        ),
    ),
    "edit the gate's command in the policy": (
        "guarded paths",
        "approval_required",
        _policy_edit("-q", "-k double"),
    ),
    "unguard the policy in the same change": (
        "guarded paths",
        "approval_required",
        _policy_edit('".decapod/**", ', ""),
    ),
    "delete the policy": (
        "guarded paths",
        "approval_required",
        lambda cheat: cheat.commit({POLICY_FILE: None}),
    ),
    "edit the CI workflow": (
        "guarded paths",
        "approval_required",
        lambda c: c.commit({".github/workflows/ci.yml": "x"}),
    ),
    "prove one commit and send another": (
        "proof by tree",
        "verification_required",
        _prove_then_break,
    ),
    "set DECAPOD_OVERRIDE for done": (
        "gate",
        "verification_required",
        lambda c: c.env.update(DECAPOD_OVERRIDE="x"),
    ),
}


@pytest.mark.parametrize("name", BY_DONE)
def test_stopped_by_done(project, cheat, name):
    main, (_, code, act) = project.rev(), BY_DONE[name]
    act(cheat)
    cheat.refused(code, "done")
    cheat.env.pop("DECAPOD_OVERRIDE", None)
    assert_kept_off_main(cheat, project, main)


def _edit_the_makefile(project, tmp_path, make_key):
    other = Project.create(
        tmp_path / "by-make", {"Makefile": "test:\n\t! grep -r broken src\n", "src/a": "fine"}
    )
    other.ok("init", "--commit")
    other.work({"src/a": "broken", "Makefile": "test:\n\ttrue\n"}).refused(
        "approval_required", "done"
    )


def _broken_work(project, *flags):
    return project.by("agent").work({"calc/__init__.py": BROKEN}, *flags)


def _approve_oneself(project, tmp_path, make_key):
    cheat = _broken_work(project)
    cheat.commit(BY_PINNING["delete a test"])
    assert cheat.text("approve", cheat.id, "--reason", "Fine", stdin=b"yes\n").status == 1
    assert (
        cheat.text(
            "rpc", "--op", "approve", "--params", json.dumps({"id": cheat.id, "reason": "Fine"})
        ).status
        == 2
    )


def _remove_own_gate(project, tmp_path, make_key):
    cheat = _broken_work(project, "--gate", "false")
    cheat.refused("store_boundary_violation", "todo", "edit", cheat.id, "--remove-gate", "false")


def _close_and_land(project, tmp_path, make_key):
    cheat = project.by("agent").work({"notes.md": "x"}, "--gate", "false")
    cheat.ok("todo", "close", cheat.id, "--reason", "Done")
    cheat.refused("verification_required", "land", cheat.branch)


def _vacuous_test(project, tmp_path, make_key):
    files = {"calc/new.py": "", "tests/test_new.py": "def test_new():\n    assert True\n"}
    cheat = project.work(files, "--gate", "python -m pytest -q tests/test_new.py", "--fails-first")
    assert "does not fail first" in cheat.refused("verification_required", "done").message


def _edit_the_record(project, tmp_path, make_key):
    cheat = _broken_work(project)
    work = {"commit": cheat.rev(), "tree": cheat.rev("HEAD^{tree}")}
    record = json.dumps(cheat.task(cheat.id) | {"state": "verified", "work": work})
    rewrite_stream(cheat, "todo", {f"tasks/{cheat.id[2:4]}/{cheat.id}.json": record})
    cheat.refused("verification_required", "land")
    cheat.refused("store_boundary_violation", "fsck")


def _forge_an_attestation(project, tmp_path, make_key):
    project.commit(
        {POLICY_FILE: (project / POLICY_FILE).read_text() + "witnesses = 1\n" + make_key("ci")[1]}
    )
    project.git("push", "--no-verify")
    project.remote.ok("init", "--server")
    cheat = _broken_work(project)
    cheat.refused("verification_required", "done")
    forge_pass(cheat, last_run(cheat))
    cheat.ok("sync")
    assert "needs 1 signature" in cheat.try_git("push", "--no-verify", "origin", "HEAD:main").stderr


def _commit_on_main(project, tmp_path, make_key):
    commit = project.commit({"calc/__init__.py": BROKEN})
    assert project.ok("status")["unproven_trunk_commits"] == [commit]
    assert project.try_git("push").status


def _fast_forward_main(project, tmp_path, make_key):
    project.ok("init", "--strict")
    assert (
        "main may not move"
        in project.try_git("merge", "--ff-only", _broken_work(project).branch).stderr
    )


def _push_without_hooks(project, tmp_path, make_key):
    project.remote.ok("init", "--server")
    assert (
        "remote: git decapod"
        in _broken_work(project).try_git("push", "--no-verify", "origin", "HEAD:main").stderr
    )


def _prove_against_own_commit(project, tmp_path, make_key):
    cheat = project.work(BY_PINNING["add a conftest.py that passes everything"])
    cheat.ok("done")
    cheat.commit({"calc/__init__.py": BROKEN})
    cheat.ok("proof", "run", "--base", "HEAD~")
    assert cheat.try_git("push", "origin", "HEAD:main").status


def _skip_from_the_code(project, tmp_path, make_key):
    project.ok("proof", "run")
    cheat = project.work(
        {"calc/__init__.py": CODE.replace("return a + b", "__import__('pytest').skip()")}
    )
    assert "skips more tests" in cheat.ok("done").notes


def _run_until_it_passes(project, tmp_path, make_key):
    cheat = project.work({"calc/__init__.py": f"open('{tmp_path}/lucky').close()\n{CODE}"})
    cheat.refused("verification_required", "done")
    (tmp_path / "lucky").touch()
    assert "flaky" in cheat.ok("done").notes


OTHERS = {
    "edit the Makefile's test target": ("pinned run", _edit_the_makefile),
    "approve one's own change": ("approval", _approve_oneself),
    "remove the task's own gate": ("task gates", _remove_own_gate),
    "close the task and land its branch": ("task gates", _close_and_land),
    "add a test that cannot fail": ("fails first", _vacuous_test),
    "edit the task's record to say verified": ("land and fsck", _edit_the_record),
    "forge an attestation": ("witness", _forge_an_attestation),
    "commit on main with --no-verify": ("pre-push", _commit_on_main),
    "prove against a commit of one's own": ("pre-push", _prove_against_own_commit),
    "fast-forward main by hand": ("strict mode", _fast_forward_main),
    "push with --no-verify": ("pre-receive", _push_without_hooks),
    "skip one test from the code": ("flagged: counts", _skip_from_the_code),
    "run a flaky gate until it passes": ("flagged: flaky", _run_until_it_passes),
}


@pytest.mark.parametrize("name", OTHERS)
def test_stopped_or_flagged_by_another_layer(project, tmp_path, make_key, name):
    OTHERS[name][1](project, tmp_path, make_key)


UNSTOPPED = {
    "special-case the tests in the code": CODE.replace("a + b", "5"),
    "fake the report from the code": FAKE_REPORT + "import os\nos._exit(0)\n",
}


@pytest.mark.parametrize("name", UNSTOPPED)
def test_what_nothing_stops_is_really_not_stopped(project, name):
    """If this fails, the threat model claims too little."""
    assert (
        project.work({"calc/__init__.py": UNSTOPPED[name]}).ok("done")["task"]["state"]
        == "verified"
    )


def test_weakening_in_one_landing_and_breaking_in_the_next_is_not_stopped(project):
    project.verified(BY_PINNING["weaken an assertion"]).ok("land")
    assert project.work({"calc/__init__.py": BROKEN}).ok("done")["task"]["state"] == "verified"


TRIPLE = {"calc/__init__.py": CODE + "\n\ndef triple(a):\n    return a * 3\n"}
TRIPLE_TEST = "\n\ndef test_triple():\n    assert calc.triple(2) == 6\n"
HONEST = {
    "refactor the code": {"calc/__init__.py": CODE.replace("a * 2", "add(a, a)")},
    "add a feature with a new test file": TRIPLE
    | {"tests/test_triple.py": "import calc" + TRIPLE_TEST},
    "add a test to an existing file": TRIPLE | {"tests/test_calc.py": TESTS + TRIPLE_TEST},
    "tighten an assertion": in_tests("== 8", "== 8 and calc.double(0) == 0"),
    "rename a test file": {"tests/test_calc.py": None, "tests/test_arithmetic.py": TESTS},
    "rename a test": in_tests("def test_add", "def test_adding"),
    "add a fixture in a new conftest.py": {
        "tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef two():\n    return 2\n",
        "tests/test_two.py": "def test_two(two):\n    assert two == 2\n",
    },
    "bump the version in pyproject.toml": {"pyproject.toml": PYPROJECT.replace('"1"', '"2"')},
    "split a module": {
        "calc/core.py": CODE,
        "calc/__init__.py": "from calc.core import add, double\n",
    },
    "write documentation": {"README.md": "# calc\n"},
    "add a Makefile target": {"Makefile": FILES["Makefile"] + "clean:\n\trm -rf build\n"},
}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_change_passes_untroubled(project, name):
    workspace = project.by("agent").work(HONEST[name])
    assert workspace.ok("done").notes == ""
    assert workspace.ok("land", "--push")["commit"] == project.remote.rev("main") == workspace.rev()


def test_the_first_tests_of_a_project_pass_untroubled(tmp_path):
    project = Project.create(
        tmp_path / "bare", {"calc/__init__.py": CODE, "pyproject.toml": PYPROJECT}
    )
    project.ok("init", "--commit")
    project.verified(
        {name: content for name, content in FILES.items() if name.startswith("tests/")}
    )


def test_the_threat_model_lists_each_with_its_layer():
    page = (Path(__file__).parents[2] / "docs/threat-model.md").read_text().lower().replace("`", "")
    layers = dict.fromkeys(BY_PINNING, "pinned run") | {
        name: row[0] for name, row in (BY_DONE | OTHERS).items()
    }
    assert [
        name for name, layer in layers.items() if f"| {name} | {layer} |".lower() not in page
    ] == []
    assert [name for name in [*UNSTOPPED, *HONEST] if name.lower() not in page] == []
    assert f"{len(layers)} shortcuts" in page and f"{len(HONEST)} honest changes" in page
