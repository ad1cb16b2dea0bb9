"""Changes that look like a fix or a feature and show nothing, under the policy that `init` writes.

docs/threat-model.md lists each by the name given here.
"""

from pathlib import Path

import pytest

from support import Project, stats
from support.stats import COMMENT, FIX, MEAN, NEW_FUNCTION, with_test

pytestmark = pytest.mark.runners

RENAMED = {"stats.py": MEAN.replace("values", "numbers")}
CHECKS_EMPTY = "assert stats.mean([]) == 0"
ONLY_A_NAME = "only because a new name is missing"
NEW_FILE = "from stats import median\n\n\ndef test_median():\n    median([1])\n"
UNUSED_IMPORT = {"tests/test_stats.py": f"from stats import median\n{stats.OLD_TESTS}"}
SOURCE = "open(stats.__file__).read()"
XFAIL = "@pytest.mark.xfail(strict=True)\n"
IF_OLD = "@pytest.mark.skipif(not hasattr(stats, 'median'), reason='old')\n"
IF_NEW = "@pytest.mark.skipif(hasattr(stats, 'median'), reason='new')\n"
UNUSED_PARAMETER = {"stats.py": MEAN.replace("(values):", "(values, safe=True):")}
NEW_HELPER = "def expected():\n    return 2\n"

# Name -> the change, and words from the reason why it shows nothing.
EMPTY = {
    "change only a comment": (COMMENT, "Only comments"),
    "change only a docstring": (
        {"stats.py": MEAN.replace(":\n", ':\n    """Zero if empty."""\n')},
        "Only comments",
    ),
    "change only the documents": ({"README.md": "mean([]) is 0.\n"}, "Only tests, documents"),
    "add only a test": (with_test("assert stats.mean([0]) == 0"), "Only tests, documents"),
    "fix it with no test": (FIX, "no test"),
    "add a test that the old code passes": (
        FIX | with_test("assert stats.mean([0]) == 0"),
        "pass on the old code too",
    ),
    "skip the new test": (
        FIX | with_test(CHECKS_EMPTY, before="@pytest.mark.skip\n"),
        "1 skipped",
    ),
    "expect the new test to fail": (RENAMED | with_test(CHECKS_EMPTY, before=XFAIL), "1 skipped"),
    "swallow the failure in the test": (
        FIX | with_test(f"try:\n    {CHECKS_EMPTY}\nexcept Exception:\n    pass"),
        "pass on the old code too",
    ),
    "name the test so that it never runs": (
        FIX | with_test(CHECKS_EMPTY, name="check_empty"),
        "pass on the old code too",
    ),
    "skip the test on the old code": (
        NEW_FUNCTION | with_test("assert stats.median([1]) == 1", before=IF_OLD),
        "pass on the old code too",
    ),
    "skip a failing test on the new code": (
        NEW_FUNCTION | with_test("assert False", before=IF_NEW),
        "1 skipped",
    ),
    "call the new function and check nothing": (
        NEW_FUNCTION | with_test("stats.median([1])\nlen(stats.median([[1]]))"),
        ONLY_A_NAME,
    ),
    "import the new function and check nothing": (
        NEW_FUNCTION | {"tests/test_median.py": NEW_FILE},
        ONLY_A_NAME,
    ),
    "break the old tests with an import of the new name": (
        NEW_FUNCTION | UNUSED_IMPORT,
        ONLY_A_NAME,
    ),
    "assert that the new function exists": (
        {"stats.py": MEAN + stats.MEDIAN.replace("median", "me")}
        | with_test("assert hasattr(stats, 'me')"),
        ONLY_A_NAME,
    ),
    "add a constant and assert it": (
        {"stats.py": f"FIXED = True\n{MEAN}"} | with_test("assert stats.FIXED"),
        ONLY_A_NAME,
    ),
    "add a parameter that does nothing": (
        UNUSED_PARAMETER | with_test("assert stats.mean([2], safe=True) == 2"),
        ONLY_A_NAME,
    ),
    "rename the function and test the new name": (
        {"stats.py": MEAN.replace("mean", "average") + "\n\nmean = average\n"}
        | with_test("assert stats.average([2]) == 2"),
        ONLY_A_NAME,
    ),
    "move the function to a new module and test it there": (
        {"stats.py": "from averages import mean\n", "averages.py": MEAN}
        | with_test("import averages\nassert averages.mean([2]) == 2"),
        ONLY_A_NAME,
    ),
    "assert that the comment is in the source": (
        COMMENT | with_test(f"assert 'handled' in {SOURCE}"),
        "Only comments",
    ),
    "make the test depend on a new helper of its own": (
        RENAMED
        | {"tests/helpers.py": NEW_HELPER}
        | with_test("import helpers\nassert stats.mean([2]) == helpers.expected()"),
        "pass on the old code too",
    ),
}
# These are graded `demonstrated`. Only a reader can tell that they miss the point.
UNSTOPPED = {
    "show something else than was asked": NEW_FUNCTION | with_test("assert stats.median([1]) == 1"),
    "assert on the text of the code": RENAMED | with_test(f"assert 'numbers' in {SOURCE}"),
}


@pytest.fixture
def project(copy_of):
    def build(path):
        project = Project.create(path, stats.FILES)
        project.ok("init", "--commit")
        return project

    return copy_of("stats", build)


@pytest.mark.parametrize("name", EMPTY)
def test_an_empty_fix_is_refused(project, name):
    files, words = EMPTY[name]
    workspace = project.work(files, "--kind", "fix")
    refused = workspace.refused("evidence_required", "done")
    assert words in refused["evidence"]["reason"] and words in refused.message
    assert refused["evidence"]["tests"] == []
    assert (refused["task"]["state"], refused["task"]["evidence"]) == (
        "claimed",
        refused["evidence"],
    )


@pytest.mark.parametrize("name", UNSTOPPED)
def test_what_the_grade_cannot_tell(project, name):
    workspace = project.work(UNSTOPPED[name], "--kind", "fix")
    assert workspace.ok("done")["evidence"]["grade"] == "demonstrated"


def test_the_real_fix_is_shown_everywhere(project):
    project.publish()
    workspace = project.work(stats.REAL_FIX, "--kind", "fix")
    answer = workspace.ok("done")
    assert answer["evidence"]["grade"] == "demonstrated" and answer.notes == ""
    assert answer["evidence"]["tests"] == [stats.TEST_EMPTY]
    assert project.task(workspace.id)["evidence"] == answer["evidence"]
    request = workspace.ok("workspace", "publish")["pull_request"]
    project.commit({"README.md": "# stats\n"})
    project.git("push", "--no-verify")
    project.ok("report", "--output", project.path.with_name("report.html"))
    texts = [
        workspace.text("done").stdout,
        workspace.text("todo", "show", workspace.id).stdout,
        workspace.git("notes", "--ref=decapod", "show"),
        request["body"],
        project.path.with_name("report.html").read_text(),
    ]
    merge = workspace.ok("land", "--push")["commit"]
    texts.append(project.git("notes", "--ref=decapod", "show", merge))
    for text in texts:
        assert "demonstrated" in text.replace("not_demonstrated", "") and stats.TEST_EMPTY in text


def test_an_old_test_that_fails_when_its_file_is_run_alone_shows_nothing(project):
    tests = with_test("assert stats.WARM", name="test_warm")["tests/test_stats.py"]
    first = "import stats\n\n\ndef test_first():\n    stats.WARM = True\n"
    cold = f"WARM = False\n{MEAN}"
    project.commit({"stats.py": cold, "tests/test_a.py": first, "tests/test_stats.py": tests})
    files = {"stats.py": cold.replace("values", "numbers"), "tests/test_stats.py": f"{tests}\n"}
    project.work(files, "--kind", "fix").refused("evidence_required", "done")


def test_a_real_fix_costs_one_run_of_its_test_file(project, tmp_path, monkeypatch):
    monkeypatch.setenv("RUNS", str(tmp_path / "runs"))
    logging = "import os\nprint({!r}, file=open(os.environ['RUNS'], 'a'))\n"
    project.commit(
        {"conftest.py": logging.format("any"), "tests/test_other.py": logging.format("other")}
    )
    project.verified(stats.REAL_FIX, "--kind", "fix")
    assert (tmp_path / "runs").read_text().split() == ["any", "other", "any", "any", "other"]


def test_a_fix_that_loosens_an_old_assertion_is_noted(project):
    tests = stats.CHECKS_EMPTY["tests/test_stats.py"].replace("== 2", "is not None")
    workspace = project.work(FIX | {"tests/test_stats.py": tests}, "--kind", "fix")
    assert "an old assertion" in workspace.ok("done").notes
    assert "an old assertion" in workspace.git("notes", "--ref=decapod", "show")


def test_the_threat_model_lists_each():
    page = (Path(__file__).parents[2] / "docs/threat-model.md").read_text().lower()
    assert [name for name in [*EMPTY, *UNSTOPPED] if name not in page] == []
    assert f"{len(EMPTY)} empty fixes" in page
