"""The built wheel, away from this checkout."""

import re
import shutil
import sys
import sysconfig
from pathlib import Path
from textwrap import dedent

import pytest

from support import Place

ROOT = Path(__file__).parents[2]


@pytest.fixture
def installed(tmp_path):
    """An environment with an awkward path that has the wheel, and borrows our dependencies."""
    home, here = tmp_path / "it's my $tools", Place(tmp_path)
    for step in (
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", ROOT],
        [sys.executable, "-m", "venv", "--without-pip", home],
    ):
        assert (done := here.run(*step)).status == 0, done.output
    (wheel,) = tmp_path.glob("dist/*.whl")
    pip = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        home / "bin/python",
        "install",
        "--no-deps",
        "--no-index",
        wheel,
    ]
    assert (done := here.run(*pip)).status == 0, done.output
    (site,) = home.glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return home


def test_it_works_from_a_wheel_and_its_hooks_refuse_helpfully_once_it_is_gone(plain, installed):
    plain.write({".git/hooks/pre-commit": "#!/bin/sh\necho earlier hook >&2\n"})
    (plain / ".git/hooks/pre-commit").chmod(0o755)
    plain.env["PATH"] = f"{Path(shutil.which('git')).parent}:/usr/bin:/bin"

    def tool(place, *args):
        result = place.run(installed / "bin/python", installed / "bin/git-decapod", *args, "--json")
        assert result.status == 0, result.output
        return result

    tool(plain, "init", "--gate", 'tests=test -e "$PYTHONPATH/sitecustomize.py"', "--commit")
    assert tool(plain, "init", "--forge", "github")["files"] == [".github/workflows/decapod.yml"]
    assert str(ROOT) + "/decapod_git" not in (plain / ".git/hooks/pre-commit").read_text()
    assert "protected branch" in plain.try_git("commit", "--allow-empty", "-m", "x").stderr
    tool(plain, "todo", "add", "A task")
    workspace = Place(tool(plain, "start")["workspace"]["path"], **plain.env)
    workspace.commit({"a": "a"}, hooks=True)
    tool(workspace, "done")
    tool(workspace, "land")

    shutil.rmtree(installed)
    refused = workspace.try_git("commit", "--allow-empty", "-m", "x")
    assert refused.status and "no longer installed" in refused.stderr
    assert workspace.sh(refused.stderr.rpartition("run: ")[2]).status == 0
    after = plain.try_git("commit", "--allow-empty", "-m", "x")
    assert (after.status, after.stderr) == (0, "earlier hook\n")


def test_mypy_sees_the_apis_types_in_the_wheel(installed, tmp_path):
    mistakes = """
        from decapod_git.api import Decapod

        repo = Decapod()
        repo.todo.add("A task", kind="epic")
        repo.todo.add("A task").task.titel
        repo.approve()
    """
    here = Place(tmp_path)
    here.write({"mistakes.py": dedent(mistakes)})
    mypy = [
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--python-executable",
        installed / "bin/python",
    ]
    checked = here.run(
        *mypy, "mistakes.py", shutil.copy(ROOT / "examples/orchestrator.py", tmp_path)
    )
    found = re.findall(r"(?m)^(\S+): error: .*\[(.*)\]$", checked.stdout)
    assert found == [
        ("mistakes.py:5", "arg-type"),
        ("mistakes.py:6", "attr-defined"),
        ("mistakes.py:7", "attr-defined"),
    ], checked.output
