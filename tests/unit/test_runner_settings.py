"""Which parts of a project's manifest are the test runner's."""

import configparser
import json
import tomllib

import pytest

from decapod_git.subsystems.proof.runner_settings import differ, restored

PYTEST = "uv run python -m pytest"
PYPROJECT = """\
[project]
version = "1"
dependencies = ["a"]

[tool.uv]
dev-dependencies = ["b"]

[tool.hatch.version]
path = "v.py"

[tool.hatch.envs.default.scripts]
test = "pytest"

[tool.ruff]
line-length = 80

[tool.pytest.ini_options]
xfail_strict = true

[tool.coverage.report]
fail_under = 90
"""
PACKAGE = json.dumps(
    {
        "version": "1.0.0",
        "devDependencies": {"jest": "^29"},
        "scripts": {
            "test": "run-s unit:*",
            "unit:fast": "jest fast",
            "preunit:fast": "tsc",
            "docs": "typedoc",
        },
        "jest": {"moduleNameMapper": {"a": "x", "b": "y"}},
        "some-runner": {"bail": 1},
    }
)
SETUP = "[metadata]\nversion = 1\n\n[flake8]\nselect = E\n\n[tool:pytest]\naddopts = -q\n"
TOX = "[testenv]\ncommands = pytest\n\n[pytest]\naddopts = -q\n"
FILES = {"pyproject.toml": PYPROJECT, "package.json": PACKAGE, "setup.cfg": SETUP, "tox.ini": TOX}


def differs(name, command, old, new):
    assert old in FILES[name]
    return differ(name, FILES[name], FILES[name].replace(old, new), command)


@pytest.mark.parametrize(
    "edit",
    [
        ("pyproject.toml", PYTEST, '"1"', '"2"'),
        ("pyproject.toml", PYTEST, '["a"]', '["a", "c"]'),
        ("pyproject.toml", PYTEST, '["b"]', '["b>2"]'),
        ("pyproject.toml", PYTEST, "80", "100"),
        ("pyproject.toml", PYTEST, "\n", "\r\n"),
        ("pyproject.toml", PYTEST, "= true", "=true # why"),
        ("pyproject.toml", "make test", '"1"', '"2"'),
        ("pyproject.toml", "hatch run test", "v.py", "w.py"),
        ("package.json", "npm test", "1.0.0", "1.0.1"),
        ("package.json", "npm test", "^29", "^30"),
        ("package.json", "npm test", "typedoc", "jsdoc"),
        ("setup.cfg", PYTEST, "version = 1", "version = 2"),
        ("setup.cfg", PYTEST, "select = E", "select = F"),
        ("setup.cfg", PYTEST, "\n", "\r\n"),
        ("tox.ini", PYTEST, "commands = pytest", "commands = true"),
    ],
)
def test_not_the_runners(edit):
    assert not differs(*edit)


@pytest.mark.parametrize(
    "edit",
    [
        ("pyproject.toml", PYTEST, "true", "1"),
        ("pyproject.toml", PYTEST, "90", "0"),
        ("pyproject.toml", PYTEST, "[project]", 'tool.pytest_env.A = "b"\n[project]'),
        ("pyproject.toml", PYTEST, '["a"]', '["a"]\nentry-points.pytest11.mine = "mine"'),
        ("pyproject.toml", PYTEST, '"1"', '"1'),
        ("pyproject.toml", PYTEST, PYPROJECT, "tool = 1"),
        ("pyproject.toml", "ruff check && pytest", "80", "100"),
        ("pyproject.toml", "make test", "80", "100"),
        ("pyproject.toml", "hatch run test", '"pytest"', '"true"'),
        ("package.json", "npm test", "run-s unit:*", "true"),
        ("package.json", "npm test", "jest fast", "true"),
        ("package.json", "npm test", "tsc", "rm -r tests"),
        ("package.json", "npm test", '"docs"', '"pretest"'),
        ("package.json", "npm test", '"docs"', '"postinstall"'),
        ("package.json", "npm run docs", "typedoc", "true"),
        ("package.json", "npm test", '"a": "x", "b": "y"', '"b": "y", "a": "x"'),
        ("package.json", "npm test", '"bail": 1', '"bail": 0'),
        ("package.json", "npm test", '"version"', '"mocha": {}, "version"'),
        ("package.json", "npm test", PACKAGE, "[]"),
        ("package.json", "npm test", PACKAGE, "[" * 100_000),
        ("setup.cfg", PYTEST, "-q", "-k other"),
        ("setup.cfg", PYTEST, "-q\n", "-q\n[a#b]\n  -k other\n"),
        ("setup.cfg", PYTEST, "version = 1", "version = 1\n[options.entry_points]\npytest11 = a"),
        ("setup.cfg", PYTEST, "version = 1", "version = 1\f[pytest]\faddopts = -x"),
        ("setup.cfg", PYTEST, "select = E", "  [coverage:report]\n  fail_under = 0"),
        ("tox.ini", "tox", "commands = pytest", "commands = true"),
    ],
    ids=lambda edit: edit[3][:30],
)
def test_the_runners(edit):
    assert differs(*edit)


def test_only_the_settings_are_restored():
    bumped = PYPROJECT.replace('"1"', '"2"')
    after = bumped.replace("90", "0") + '[tool.pytest_env]\nA = "b"\n'
    text = restored("pyproject.toml", PYPROJECT, after, PYTEST)
    assert tomllib.loads(text) == tomllib.loads(bumped)

    bumped = PACKAGE.replace("1.0.0", "2.0.0")
    text = restored("package.json", PACKAGE, bumped.replace("jest fast", "true"), "npm test")
    assert json.loads(text) == json.loads(bumped)

    parser = configparser.ConfigParser()
    parser.read_string(restored("setup.cfg", SETUP, "[metadata]\nversion = 2", PYTEST))
    assert (parser["metadata"]["version"], parser["tool:pytest"]["addopts"]) == ("2", "-q")


def test_restored_settings_keep_their_places():
    scripts = {"build": "a", "prepare": "b", "pretest": "c", "test": "d", "watch": "e"}
    before = {"name": "x", "jest": {"z": 1, "a": 2}, "scripts": scripts, "version": "1"}
    after = {"name": "x", "scripts": {"build": "a", "prepare": "b", "test": "f", "watch": "e"}}
    text = restored("package.json", json.dumps(before), json.dumps(after | {"version": "2"}), "npm")
    assert text == json.dumps(before | {"version": "2"}, indent=2) + "\n"


@pytest.mark.parametrize("after", ["[broken", PYPROJECT.replace("90", "0")])
def test_the_old_file_serves_where_the_new_one_has_nothing_to_keep(after):
    assert restored("pyproject.toml", PYPROJECT, after, PYTEST) is None
