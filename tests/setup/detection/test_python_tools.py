"""The gates that `init` writes for Python projects, run with the real installers and runners."""

import sys
import tomllib
from pathlib import Path

import iniconfig
import pytest

from support import Project, programs
from support.advice import followed
from support.python_projects import BROKEN, CODE, a_test_of, go_offline, package, pyproject

pytestmark = pytest.mark.runners

IGNORED = {".gitignore": "__pycache__/\n_version.py\n*.so\n"}
CALC = {"calc.py": CODE, "tests/test_calc.py": a_test_of("calc")}
SOURCE = "src/calc/__init__.py"


@pytest.fixture
def create(tmp_path, monkeypatch, private_home):
    def create(files, *tools):
        go_offline(monkeypatch, private_home, *tools)
        return Project.create(tmp_path / "project", IGNORED | files)

    return create


def passes_then_refuses(project, broken, output="assert 0 == 42"):
    project.ok("init", "--commit")
    project.ok("proof", "run")
    workspace = project.work(broken)
    assert workspace.git("status", "--porcelain") == ""
    assert sorted(workspace.git("diff", "--name-only", "main").split()) == sorted(broken)
    gates = workspace.refused("verification_required", "done")["gates"]
    failed = [gate for gate in gates if gate["outcome"] == "failed"]
    assert output in failed[0]["log_tail"]
    return workspace


def fails_to_set_up(workspace, output):
    answer = workspace.call("done")
    assert answer.status and output in answer.stdout


def test_the_environment_is_that_of_the_commits_requirements(create):
    requirements = {"requirements.txt": "-r more.list\n", "more.list": "six\n"}
    project = create(CALC | requirements | {"calc.py": f"import six\n{CODE}"})
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    project.write({".venv/.gitignore": "*"})
    project.ok("init", "--commit")
    project.ok("proof", "run")
    project.ok("todo", "add", "--title", "Drop six")
    started = project.ok("start")
    assert ".venv/bin/python" in started.notes
    workspace = Project(started["workspace"]["path"])
    assert workspace.run(".venv/bin/python", "-m", "pytest").status == 0
    assert workspace.git("status", "--porcelain") == ""

    workspace.commit({"more.list": ""})
    gate = workspace.refused("verification_required", "done")["gates"][0]
    assert "No module named 'six'" in gate["log_tail"]
    workspace.commit({"requirements.txt": "six\npytest==999\n"})
    fails_to_set_up(workspace, "pytest==999")


def test_a_project_that_pytest_depends_on_is_not_replaced_by_the_registrys_copy(create):
    real = Path(iniconfig.__file__).parent
    files = {f"src/iniconfig/{path.name}": path.read_text() for path in real.glob("*.py")}
    # pytest asks for a later version than this.
    files["pyproject.toml"] = pyproject("iniconfig", ["six"]).replace('= "1"', '= "0.1"')
    files["tests/test_it.py"] = a_test_of("iniconfig")
    source = "src/iniconfig/__init__.py"
    project = create(files | {source: files[source] + CODE})
    passes_then_refuses(project, {source: files[source] + BROKEN})


def test_an_inner_project_that_declares_nothing_uses_the_outer_ones_environment(create):
    files = CALC | {"requirements.txt": "six\n"} | package("inner", folder="inner")
    files["inner/tests/test_inner.py"] = "import six\n" + a_test_of("inner")
    passes_then_refuses(create(files), {"inner/src/inner/__init__.py": BROKEN})


def test_a_project_that_declares_nothing_lends_its_packages_to_a_workspace(tmp_path):
    project = Project.create(tmp_path / "project", IGNORED | package("calc"))
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (site,) = project.path.glob(".venv/lib/*/site-packages")
    (site / "calc.pth").write_text(f"{project / 'src'}\n{pytest.__path__[0].rpartition('/')[0]}\n")
    project.write({".venv/.gitignore": "*"})
    workspace = passes_then_refuses(project, {SOURCE: BROKEN})
    assert "assert 0 == 42" in workspace.run(".venv/bin/python", "-m", "pytest").output


def test_doctor_gives_the_lines_that_end_a_released_gates_use_of_the_primary(create, released):
    project = create(CALC | {"requirements.txt": "six\n"})
    released(project).ok("init")
    policy = (project / ".decapod/config.toml").read_text()
    project.commit({".decapod/config.toml": followed(policy, project.text("doctor").stdout)})
    assert "old environment" not in project.text("doctor").stdout
    project.ok("proof", "run")
    fails_to_set_up(project.work({"requirements.txt": "pytest==999\n"}), "pytest==999")


@pytest.mark.parametrize("tag", [None, "v3.0"])
def test_a_version_file_that_the_build_makes_is_there(create, tag):
    manifest = pyproject(
        "calc",
        more='[tool.setuptools_scm]\nwrite_to = "src/calc/_version.py"\n',
        backend="setuptools",
    )
    manifest = manifest.replace('version = "1"', 'dynamic = ["version"]')
    manifest = manifest.replace('["setuptools"]', '["setuptools", "setuptools-scm"]')
    check = f"from calc._version import version\nassert version.startswith('{3 if tag else 0}.')\n"
    project = create(package("calc") | {"pyproject.toml": manifest, SOURCE: check + CODE})
    if tag:
        project.git("tag", tag)
    workspace = passes_then_refuses(project, {SOURCE: check + BROKEN})
    assert (workspace / "src/calc/_version.py").is_file()


EXTENSION = """\
#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "calc"};
PyMODINIT_FUNC PyInit_calc(void) {
    PyObject *made = PyModule_Create(&module);
    PyModule_AddIntConstant(made, "ANSWER", 42);
    return made;
}
"""


def test_an_extension_is_built_from_each_commit(create):
    programs.need("cc")
    script = (
        "from setuptools import *\nsetup(name='calc', ext_modules=[Extension('calc', ['a.c'])])"
    )
    project = create({"setup.py": script, "a.c": EXTENSION, "tests/test_a.py": a_test_of("calc")})
    passes_then_refuses(project, {"a.c": EXTENSION.replace("42", "0")})


PLUGIN = """\
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""


def test_a_plugin_that_the_change_registers_is_not_installed_for_the_pinned_run(create):
    project = create(package("calc", more="[tool.uv]\ndev-dependencies = []\n"), "uv")
    project.ok("init", "--commit")
    entry = '[project.entry-points.pytest11]\nlenient = "calc.lenient"\n'
    manifest = (project / "pyproject.toml").read_text() + entry
    files = {SOURCE: BROKEN, "src/calc/lenient.py": PLUGIN, "pyproject.toml": manifest}
    assert project.work(files).call("done").outcomes == {
        "tests": "passed",
        "tests (pinned)": "failed",
    }


CONFLICTS = """
[project.optional-dependencies]
old = ["six<1.17; python_version < '3'"]
new = ["six>=1.17"]
[dependency-groups]
test = ["pytest"]
[tool.uv]
environments = ["sys_platform != 'win32'"]
conflicts = [[{extra = "old"}, {extra = "new"}]]
"""


def test_uv_with_extras_that_conflict_and_a_lockfile_that_goes_stale(create):
    project = create(package("calc", more=CONFLICTS), "uv")
    assert project.run("uv", "lock").status == 0
    project.commit({})
    workspace = passes_then_refuses(project, {SOURCE: BROKEN})
    workspace.commit({SOURCE: CODE, "pyproject.toml": pyproject("calc", ["sqlparse"], CONFLICTS)})
    fails_to_set_up(workspace, "--locked")


def two_packages(sources=""):
    files = package("calc", folder="libs/calc") | package(
        "app", ["calc"], sources, folder="libs/app"
    )
    del files["libs/calc/tests/test_calc.py"]
    return files | {"libs/app/src/app/__init__.py": "from calc import ANSWER\n"}


def test_a_uv_workspace_with_no_lockfile(create):
    root = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]\n'
        '[tool.pytest.ini_options]\ntestpaths = ["libs"]\n'
    }
    project = create(root | two_packages("[tool.uv.sources]\ncalc = {workspace = true}\n"), "uv")
    passes_then_refuses(project, {f"libs/calc/{SOURCE}": BROKEN})


def test_a_sibling_that_is_named_comes_from_the_tree(create):
    passes_then_refuses(create(two_packages()), {f"libs/calc/{SOURCE}": BROKEN})


@pytest.mark.parametrize(
    ("tool", "backend", "stale"),
    [("poetry", "poetry-core", "poetry lock"), ("pdm", "pdm-backend", "ockfile")],
)
def test_a_lockfile_is_installed_by_its_own_tool(create, tool, backend, stale):
    more = '[[tool.pdm.source]]\nname = "pypi"\ntype = "find_links"\nurl = "file://{}"\n'
    more = more.format(programs.TOOLS.resolve() / "wheels")
    project = create(package("calc", more=more, backend=backend), tool)
    assert project.run(tool, "lock").status == 0
    project.git("add", f"{tool}.lock")
    project.git("clean", "-xdf")
    project.commit({})
    workspace = passes_then_refuses(project, {SOURCE: BROKEN})
    workspace.commit({SOURCE: CODE, "pyproject.toml": pyproject("calc", ["six"], more, backend)})
    fails_to_set_up(workspace, stale)


TOX = "[tox]\nenvlist = py27, py3{11,12,13}\nskipsdist = true\n[testenv]\ndeps =\n  pytest\n  six\n"
NOX = """\
import nox

@nox.session(python=["2.7", "3.99"])
def tests(session):
    session.install("pytest", "six")
    session.run("python", "-m", "pytest", *session.posargs)
"""
HATCH = '[tool.hatch.envs.test]\ndependencies = ["six"]\nscripts.run = "pytest {args:tests}"\n'
TASKS = {
    "tox's deps": ("tox", {"tox.ini": TOX + "commands = pytest {posargs:tests}\n"}),
    "tox itself": ("tox", {"tox.ini": TOX + "commands = python -m pytest -o cache_dir={envdir}/c"}),
    "nox itself": ("nox", {"noxfile.py": NOX}),
    "hatch's lists": ("hatch", {"pyproject.toml": HATCH}),
}


@pytest.mark.parametrize("name", TASKS)
def test_what_a_task_runner_would_install_is_there(create, name):
    tool, files = TASKS[name]
    project = create(CALC | files | {"calc.py": f"import six\n{CODE}"}, tool)
    passes_then_refuses(project, {"calc.py": f"import six\n{BROKEN}"})
    (gate,) = tomllib.loads((project / ".decapod/config.toml").read_text())["gate"]
    assert gate["junit"] and (f" {tool} " in gate["run"]) == name.endswith("itself")


MANAGE = """\
import os, sys
from django.core.management import execute_from_command_line

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
execute_from_command_line(sys.argv)
"""
SETTINGS = """\
SECRET_KEY = "a"
INSTALLED_APPS = ["django.contrib.contenttypes", "calc"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
"""
DJANGO_TEST = """\
from django.test import TestCase
import calc

class Calc(TestCase):
    def test_answer(self):
        self.assertEqual(calc.ANSWER, 42)
"""


def test_djangos_runner_in_a_folder_grades_a_change(create):
    files = {"manage.py": MANAGE, "settings.py": SETTINGS, "requirements.txt": "django\n"}
    files |= {"calc/__init__.py": CODE, "calc/tests.py": DJANGO_TEST}
    project = create({f"backend/{name}": text for name, text in files.items()})
    workspace = passes_then_refuses(project, {"backend/calc/__init__.py": BROKEN}, "0 != 42")
    more = DJANGO_TEST.replace("ANSWER, 42", "ANSWER.__class__, float")
    workspace.commit(
        {"backend/calc/__init__.py": "ANSWER = 42.0\n", "backend/calc/test_more.py": more}
    )
    assert workspace.ok("done")["evidence"]["tests"] == ["calc.test_more.Calc::test_answer"]
