"""The help that lists commands."""

import re

import pytest

from decapod_git.frontends import commands
from decapod_git.frontends.help import DAILY

from support import Place


def listed(text):
    return re.findall(r"(?m)^  ([a-z-]+(?: [a-z_-]+)?)(?:  |$)", text)


@pytest.mark.parametrize("args", [["-h"], ["--help"], ["help"], []])
def test_the_daily_help_fits_one_screen_with_the_prompt(tmp_path, args):
    shown = Place(tmp_path).text(*args)
    lines = shown.stdout.splitlines()
    assert (shown.status, shown.stderr) == (0, "")
    assert len(lines) <= 22 and max(map(len, lines)) < 80
    assert {"init", "start", "done", "land", "review"} <= set(listed(shown.stdout))


def test_the_daily_help_names_only_real_commands():
    assert set(listed(DAILY) + re.findall("`(.*?)`", DAILY)) <= set(commands.names())


def test_the_daily_help_imports_no_operation(tmp_path):
    shown = Place(tmp_path).run("git", "decapod", "-h", PYTHONPROFILEIMPORTTIME="1")
    assert "decapod_git.frontends.help" in shown.stderr
    assert not re.findall(r"click|msgspec|decapod_git\.(?:commands|subsystems)", shown.stderr)


@pytest.mark.parametrize("args", ["help --all", "help -a", "--all -h"])
def test_all_lists_every_command(tmp_path, args):
    shown = Place(tmp_path).text(*args.split())
    assert sorted(listed(shown.stdout)) == sorted(commands.names())


@pytest.mark.parametrize("args", ["todo -h", "help todo", "TODO --help"])
def test_a_group_lists_its_own_commands(tmp_path, args):
    shown = Place(tmp_path).text(*args.split())
    assert listed(shown.stdout) == [name for name in commands.names() if name.startswith("todo ")]


@pytest.mark.parametrize("name", ["todo add", "context", "mcp"])
def test_help_before_a_command_gives_its_flags(tmp_path, name):
    shown = Place(tmp_path).text("help", *name.split())
    assert shown.stdout.startswith(f"Usage: git decapod {name} [OPTIONS]")


def test_help_on_what_is_no_command_suggests_one(tmp_path):
    shown = Place(tmp_path).text("help", "stauts")
    assert shown.status == 2 and "Did you mean `status`?" in shown.stderr
