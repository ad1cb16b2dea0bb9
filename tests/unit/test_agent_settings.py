"""Our entries in an agent's settings file."""

import json
import tomllib

import pytest

from decapod_git.errors import BadInput
from decapod_git.subsystems.agents.settings import edited

HOOKS = ".claude/settings.json"
TOML = ".codex/config.toml"
OURS = {"type": "command", "command": "git-decapod hook claude"}
THEIRS = {"type": "command", "command": "lint"}


def with_stop_hooks(*groups):
    return json.dumps({"hooks": {"Stop": list(groups)}}).encode()


@pytest.mark.parametrize(
    ("name", "file"), [("claude", HOOKS), ("claude", ".mcp.json"), ("codex", TOML)]
)
def test_adding_twice_adds_once_and_removing_leaves_nothing(name, file):
    added = edited(b"", name, file, present=True)
    assert b"git-decapod" in added
    assert edited(added, name, file, present=True) == added
    assert edited(added, name, file, present=False) == b""


def test_a_hook_that_shares_our_group_stays():
    left = edited(with_stop_hooks({"hooks": [OURS, THEIRS]}), "claude", HOOKS, present=False)
    assert json.loads(left) == {"hooks": {"Stop": [{"hooks": [THEIRS]}]}}


@pytest.mark.parametrize("group", [3, {}, {"hooks": None}, {"hooks": 4}])
def test_a_group_of_an_unknown_shape_is_left_alone(group):
    added = edited(with_stop_hooks(group), "claude", HOOKS, present=True)
    left = edited(added, "claude", HOOKS, present=False)
    assert json.loads(left) == {"hooks": {"Stop": [group]}}


def test_the_mark_the_indent_and_the_line_ends_are_kept():
    added = edited(b'\xef\xbb\xbf{\r\n\t"model": "x"\r\n}\r\n', "claude", HOOKS, present=True)
    assert added.startswith(b'\xef\xbb\xbf{\r\n\t"model": "x",\r\n\t"hooks"')


def test_toml_keeps_its_comments():
    theirs = b"# Mine\nmodel = 'x'\n"
    added = edited(theirs, "codex", TOML, present=True)
    assert tomllib.loads(added.decode())["mcp_servers"]["decapod"]["args"] == ["mcp"]
    assert edited(added, "codex", TOML, present=False) == theirs


@pytest.mark.parametrize(
    ("name", "file", "content", "cause"),
    [
        ("claude", HOOKS, b"[]", "not a JSON object"),
        ("claude", HOOKS, b'{"hooks": []}', "`hooks` is not an object"),
        ("claude", HOOKS, b'{"hooks": {"Stop": {}}}', "`Stop` is not a list"),
        ("claude", HOOKS, b"{ // mine\n}", "Comments in it would be lost"),
        ("claude", ".mcp.json", b'{"mcpServers": {"decapod": {}}}', "another server"),
        ("codex", TOML, b"[mcp_servers.decapod]\ncommand = 'x'", "another server"),
        ("codex", TOML, b"mcp_servers = {}", "cannot be edited"),
    ],
)
def test_a_file_that_cannot_be_edited_says_why(name, file, content, cause):
    with pytest.raises(BadInput, match=cause):
        edited(content, name, file, present=True)
