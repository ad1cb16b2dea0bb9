"""The gates and setup for Python projects. test_python_tools.py runs them."""

from contextlib import closing

import pytest

from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.model import WorkspacePolicy
from decapod_git.subsystems.proof.preparation import setup_key
from decapod_git.subsystems.setup.runners.python import task

from support import Project
from support.js_projects import found_in
from support.python_projects import CODE, a_test_of, package, pyproject

CALC = {"calc.py": CODE, "tests/test_calc.py": a_test_of("calc")}
DJANGO = {
    "manage.py": 'import django\nos.environ.setdefault("DJANGO_SETTINGS_MODULE", "site.settings")',
    "requirements.txt": "django\n",
    "app/__init__.py": "",
    "app/tests.py": "class A(TestCase):\n    def test_a(self): ...\n",
}


@pytest.fixture
def top(tmp_path):
    return lambda files: found_in(tmp_path, files)[0]["."]


def test_a_project_that_declares_nothing_has_no_setup(top):
    assert top(package("calc")).workspace.setup is None


@pytest.mark.parametrize(
    ("files", "in_setup"),
    [
        (["requirements.txt", "requirements-docs.txt"], "-q -r requirements.txt &&"),
        (["requirements-dev.txt", "requirements-test.txt"], "-q -r requirements-test.txt &&"),
        (["requirements/base.txt", "requirements/local.txt"], "base.txt -r requirements/local.txt"),
        (["tests/requirements.in", "tests/requirements.txt"], "-q -r tests/requirements.txt &&"),
        (["Pipfile"], "install --dev --skip-lock"),
        (["Pipfile", "Pipfile.lock"], "install --dev --deploy"),
        (["pyproject.toml", "uv.lock", "requirements.txt"], "uv sync --all-extras --locked"),
    ],
)
def test_the_files_that_the_environment_is_made_from(top, files, in_setup):
    assert in_setup in top(CALC | dict.fromkeys(files, "")).workspace.setup


@pytest.mark.parametrize(
    ("files", "in_setup"),
    [
        (package("calc", more="[dependency-groups]\ntest = []\ndocs = []"), "-e . --group test &&"),
        (package("calc", more='[project.scripts]\ncalc = "calc:main"'), "-e ."),
        ({"pyproject.toml": '[project]\nname = "a"\ndependencies = ["six"]'}, "-r .venv/listed"),
        ({"setup.py": "import setuptools\nsetup(extras_require={'dev': ['a']})"}, "'.[dev]'"),
        ({"setup.py": "import setuptools\nsetup(tests_require=['mock>1'])"}, "'mock>1'"),
        ({"requirements.txt": "", "pytest.ini": "[pytest]\naddopts = --cov=a"}, "pytest-cov"),
    ],
)
def test_what_a_manifest_declares_is_installed(top, files, in_setup):
    assert in_setup in top(CALC | files).workspace.setup


def test_an_extra_is_installed_if_tests_import_it_and_is_a_gap_if_not(top):
    extras = '[project.optional-dependencies]\nyaml = ["PyYAML"]\ngpu = ["torch"]\ntests = ["a"]'
    detected = top(package("calc", more=extras) | {"tests/test_b.py": "import yaml"})
    assert "-e '.[tests,yaml]'" in detected.workspace.setup
    assert detected.gaps[0].endswith(": gpu.")


def test_of_extras_that_conflict_the_one_that_tests_need_is_chosen(top):
    more = '[project.optional-dependencies]\na = ["x"]\nb = ["y"]\nc = ["z"]\n'
    more += '[tool.uv]\nconflicts = [[{extra = "a"}, {extra = "b"}]]'
    detected = top(package("calc", more=more) | {"uv.lock": "", "tests/test_b.py": "import y"})
    assert "sync --no-default-groups --extra b --extra c --locked" in detected.workspace.setup
    assert detected.gaps[0].endswith(": a.")


def test_an_inner_project_has_its_own_gate_and_the_outer_leaves_it_alone(tmp_path):
    untested = {"tools/x/pyproject.toml": pyproject("x"), "tools/x/x.py": ""}
    found, left = found_in(
        tmp_path, CALC | untested | package("b", ["six"], folder="libs/b") | {"pytest.ini": ""}
    )
    assert list(found) == [".", "libs/b"] and left == ["tools/x/x.py"]
    assert "--ignore=libs/b" in found["."].gate.run
    assert "../../pytest.ini" in found["libs/b"].pinned_above


def test_the_members_of_a_uv_workspace_ask_for_one_setup(tmp_path):
    root = CALC | {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]'}
    a = package("a", ["c"], '[tool.uv.sources]\nc = {path = "../../c"}', folder="libs/a")
    found, _ = found_in(
        tmp_path, root | a | package("b", folder="libs/b") | package("c", folder="c")
    )
    (setup,) = {found[folder].workspace.setup for folder in (".", "libs/a", "libs/b")}
    assert "--all-packages" in setup and "--no-deps -e ./libs/a -e ./libs/b -e ./c" in setup


def test_a_folder_of_tests_gets_the_package_that_it_imports(tmp_path):
    checks = {"e2e/requirements.txt": "six", "e2e/test_a.py": a_test_of("calc")}
    found, _ = found_in(tmp_path, package("calc") | checks)
    assert "-r requirements.txt -e .. &&" in found["e2e"].workspace.setup


def test_a_sibling_that_is_given_by_path_is_linked_and_not_copied(tmp_path):
    app = {"app/requirements.txt": "../b\n", "app/test_a.py": ""}
    found, _ = found_in(tmp_path, app | package("b", ["c"], folder="b") | package("c", folder="c"))
    assert "-r requirements.txt -e ../c &&" in found["app"].workspace.setup
    assert "--no-deps -e ../b" in found["app"].workspace.setup
    assert sorted(found["app"].uses) == ["../b", "../c"]


@pytest.mark.parametrize("setting", ["testpaths = tests", "addopts = --ignore=more"])
def test_tests_that_the_settings_leave_out_are_a_gap(top, setting):
    files = {"pytest.ini": f"[pytest]\n{setting}", "more/test_b.py": a_test_of("calc")}
    assert top(CALC | files).gaps[0].endswith(": more/test_b.py.")


@pytest.mark.parametrize(
    ("files", "in_run"),
    [
        (DJANGO, "python ./manage.py test --noinput -v 2"),
        (DJANGO | {"requirements.txt": "pytest-django"}, "DJANGO_SETTINGS_MODULE=site.settings "),
        (DJANGO | {"manage.py": None, "runtests.py": "import django"}, "python ./runtests.py"),
        (DJANGO | {"manage.py": None, "a/manage.py": "import django"}, "./a/manage.py test ./a"),
        (
            DJANGO | {"manage.py": None, "tests/settings.py": "INSTALLED_APPS = []"},
            "-m django test --settings=tests.settings",
        ),
    ],
)
def test_a_django_project(top, files, in_run):
    assert in_run in top({name: text for name, text in files.items() if text is not None}).gate.run


def test_tests_that_django_would_not_find_are_a_gap(top):
    assert "apps/b/tests.py" in top(DJANGO | {"apps/b/tests.py": DJANGO["app/tests.py"]}).gaps[0]


@pytest.mark.parametrize(
    ("commands", "in_run"),
    [
        ("pytest -m 'not slow' --cov calc {posargs:tests}", "pytest -q -m 'not slow' --junitxml"),
        ("\n coverage run -m pytest\n coverage report\n lint: make", "-m pytest -q --junitxml"),
        ("\n pytest a\n pytest b", "tox run -e py-dj5"),
        ("make test", "tox run -e py-dj5"),
    ],
)
def test_tox_is_run_only_where_pytest_alone_would_differ(top, commands, in_run):
    tox = "[tox]\nenvlist = py{38-39}-dj{4,5,main}, lint\n[testenv]\ndeps = dj5: django\n"
    detected = top(CALC | {"tox.ini": f"{tox}commands = {commands}"})
    assert in_run in detected.gate.run and "tox devenv -q -e py-dj5" in detected.workspace.setup


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("python -W error -bb -m pytest -x", ["pytest", "-x"]),
        ("python -Im coverage run --source calc -p -m pytest", ["pytest"]),
        ("coverage run runtests.py", ["runtests.py"]),
    ],
)
def test_what_a_command_runs(line, words):
    assert task.plain(line.split()) == words


@pytest.mark.parametrize(
    "name", ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "noxfile.py"]
)
def test_a_manifest_that_does_not_parse_still_gives_a_gate(top, name):
    assert "pytest" in top(CALC | {name: "[[ (\0"}).gate.run


def test_setup_runs_again_for_an_included_file_and_not_for_other_text(tmp_path):
    files = {"a/requirements.txt": "-c ../pins", "pins": "-r a/b.txt", "a/b.txt": "", "c.txt": ""}
    project = Project.create(tmp_path / "project", files)
    keys = []
    for change in ({"c.txt": "1"}, {"c.txt": "2"}, {"a/b.txt": "six"}):
        project.commit(change)
        with closing(Repo(project.path)) as repo:
            keys.append(setup_key(repo, project.rev(), WorkspacePolicy("pip install .")))
    assert keys[0] == keys[1] != keys[2]
