"""A change to documents alone reuses the trunk's proof, unless a gate reads them."""

import json
import sys
from contextlib import closing

import pytest

from decapod_git import globs
from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.setup.detect import detect

from support import Project

DOCS = {"README.md": "Hi\n", "CHANGELOG.md": "", "docs/guide.md": "", "docs/conf.py": "'README.md'"}
EVERY = {"README.md", "CHANGELOG.md", "docs/guide.md"}
COUNTS = "import os\n\ndef test_counts():\n    open(os.environ['RUNS'], 'a').write('x')\n"
PYTHON = {"app.py": "", "tests/test_app.py": COUNTS}
CRATE = {"Cargo.toml": '[package]\nreadme = "README.md"\n', "src/lib.rs": "// See README.md\n"}
GO = {"go.mod": "module a\n", "a_test.go": ""}


def npm(**scripts):
    manifest = {"scripts": {"test": "node --test", **scripts}, "files": ["README.md", "docs"]}
    return {"package.json": json.dumps(manifest), "a.test.js": ""}


def python(test):
    return PYTHON | {"tests/test_more.py": test}


def pytest_option(line):
    return PYTHON | {"pyproject.toml": f"[tool.pytest.ini_options]\n{line}\n"}


# The project's files, and the documents that have to stay among its inputs.
PROJECTS = {
    "plain": (python("URL = 'https://example.test/docs/README.md'"), set()),
    "cargo": (CRATE, set()),
    "an unused linter": (npm(lint="prettier --check ."), set()),
    "a test reads one": (python("open('README.md')"), {"README.md"}),
    "a test lists a folder": (python("(TOP / 'docs').iterdir()"), {"docs/guide.md"}),
    "a test globs": (python("TOP.rglob('*.md')"), EVERY),
    "doctest": (pytest_option("addopts = '--doctest-glob=*.md'"), EVERY),
    "testpaths": (pytest_option("testpaths = [\n'tests',\n'README.md']"), {"README.md"}),
    "a plugin": (PYTHON | {"requirements-dev.txt": "pytest\npytest-markdown-docs\n"}, EVERY),
    "include_str": (
        CRATE | {"src/lib.rs": '#![doc = include_str!("../README.md")]'},
        {"README.md"},
    ),
    "go:embed": (GO | {"a.go": "//go:embed docs\nvar pages embed.FS\n"}, {"docs/guide.md"}),
    "a linter": (npm(pretest="npm run lint", lint="markdownlint ."), EVERY),
    "a group of scripts": (npm(posttest="run-s lint:*", **{"lint:a": "prettier -c ."}), EVERY),
    "a recipe": ({"Makefile": "test:\n\t./check\n", "a.c": ""}, EVERY),
}


def detected(path, files):
    project = Project.create(path / "project", files)
    with closing(Repo(project.path)) as repo:
        return detect(repo, project.rev()).gates


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """How many times the tests have run."""
    log = tmp_path / "runs"
    log.touch()
    monkeypatch.setenv("RUNS", str(log))
    return lambda: len(log.read_text())


@pytest.mark.parametrize(("files", "read"), PROJECTS.values(), ids=PROJECTS)
def test_only_documents_that_nothing_reads_are_left_out(tmp_path, files, read):
    (gate,) = detected(tmp_path, DOCS | files)
    assert set(globs.select(gate.left_out, DOCS | files)) == EVERY - read


def test_each_gate_goes_by_its_own_project(tmp_path):
    files = {f"{folder}/{name}": text for folder in "ab" for name, text in CRATE.items()}
    files |= {"a/README.md": "", "b/src/lib.rs": 'include_str!("../../README.md");'}
    a, b = detected(tmp_path, DOCS | files)
    assert (a.left_out, b.left_out) == (["a/*.md", "*.md"], ["CHANGELOG.md"])


@pytest.mark.parametrize("inputs", [["!docs"], ["**", "!"], ["**", "!../a"], ["**", "!!a"]])
def test_inputs_that_make_no_sense_are_refused(inputs):
    with pytest.raises(ValueError, match="`inputs`"):
        Gate("tests", "true", inputs=inputs)


def test_documents_land_with_no_run_and_anything_else_is_run(tmp_path, runs):
    project = Project.create(tmp_path / "project", DOCS | PYTHON)
    project.ok("init", "--commit")
    project.publish().ok("proof", "run")
    workspace = project.work({"README.md": "New\n", "docs/new/page.md": "New\n"})
    assert workspace.ok("done")["gates"][0]["reused"]
    project.ok("land", workspace.id, "--push")
    assert project.ok("proof", "audit")["commits"][0]["standing"] == "proven"
    assert runs() == 1
    for change in [{"docs/conf.py": ""}, {"new/data.md": ""}, {"README.md": None}]:
        before = runs()
        assert not project.work(change).ok("done")["gates"][0]["reused"]
        assert runs() > before
    assert "upgrade_if_older_than" in (project / ".decapod/config.toml").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells what a gate opens")
def test_a_test_that_comes_to_read_a_document_ends_the_reuse(tmp_path):
    project = Project.create(tmp_path / "project", DOCS | PYTHON | {"tests/test_app.py": ""})
    project.ok("init", "--commit")
    test = "def test_greets():\n    assert 'Hi' in open('README.md').read()\n"
    project.commit({"tests/test_app.py": test})
    assert "not reusable: it may have read README.md" in project.text("proof", "run").stdout
    workspace = project.work({"README.md": "Bye\n"})
    assert workspace.refused("verification_required", "done").outcomes["tests"] == "failed"


@pytest.mark.parametrize(
    "keys", ['inputs = ["src/**"]', 'inputs = ["**", "!*.md"]\npinned = ["README.md"]']
)
def test_a_readme_counts_unless_it_is_left_out_and_always_if_it_is_pinned(plain, runs, keys):
    plain.commit(DOCS)
    plain.adopt(f'[[gate]]\nname = "tests"\nrun = "printf x >> $RUNS"\n{keys}\n')
    plain.ok("proof", "run")
    assert not plain.work({"README.md": "New\n"}).ok("done")["gates"][0]["reused"]
    assert runs() > 1
