"""Our entries in an agent's settings file."""

import json
import tomllib

import pytest

from decapod_git.errors import BadInput
from decapod_git.subsystems.agents import known
from decapod_git.subsystems.agents.entries import Items, Server
from decapod_git.subsystems.agents.settings import editing

HOOKS = ".claude/settings.json"
TOML = ".codex/config.toml"
OURS = {"type": "command", "command": "git-decapod hook claude"}
THEIRS = {"type": "command", "command": "lint"}


ENTRIES = {
    HOOKS: known.named("claude").hooks(HOOKS),
    ".mcp.json": [Server(".mcp.json", "mcpServers")],
    TOML: [Server(TOML, "mcp_servers", required=True), Items(TOML, ("box", "roots"), ["/ours"])],
}


def added_to(content, file):
    return editing.with_entries(content, file, ENTRIES[file])


def removed_from(content, file):
    return editing.without_entries(content, file, ENTRIES[file])


def with_stop_hooks(*groups):
    return json.dumps({"hooks": {"Stop": list(groups)}}).encode()


@pytest.mark.parametrize("file", ENTRIES)
def test_adding_twice_adds_once_and_removing_leaves_nothing(file):
    added = added_to(b"", file)
    assert b"git-decapod" in added
    assert added_to(added, file) == added
    assert removed_from(added, file) == b""


def test_a_hook_that_shares_our_group_stays():
    left = removed_from(with_stop_hooks({"hooks": [OURS, THEIRS]}), HOOKS)
    assert json.loads(left) == {"hooks": {"Stop": [{"hooks": [THEIRS]}]}}


@pytest.mark.parametrize("group", [3, {}, {"hooks": None}, {"hooks": 4}])
def test_a_group_of_an_unknown_shape_is_left_alone(group):
    added = added_to(with_stop_hooks(group), HOOKS)
    left = removed_from(added, HOOKS)
    assert json.loads(left) == {"hooks": {"Stop": [group]}}


def test_the_mark_the_indent_and_the_line_ends_are_kept():
    added = added_to(b'\xef\xbb\xbf{\r\n\t"model": "x"\r\n}\r\n', HOOKS)
    assert added.startswith(b'\xef\xbb\xbf{\r\n\t"model": "x",\r\n\t"hooks"')


@pytest.mark.parametrize(
    "theirs", [b"# Mine\nmodel = 'x'\n", b"[box]\nroots = ['/a'] # Mine\n", b"[box]\nnet = true\n"]
)
def test_toml_keeps_its_comments(theirs):
    added = added_to(theirs, TOML)
    assert tomllib.loads(added.decode())["mcp_servers"]["decapod"]["args"] == ["mcp"]
    assert removed_from(added, TOML) == theirs


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        (HOOKS, b"[]", "not a JSON object"),
        (HOOKS, b'{"hooks": []}', "`hooks` is not an object"),
        (HOOKS, b'{"hooks": {"Stop": {}}}', "`Stop` is not a list"),
        (HOOKS, b"{ mine\n}", "line 1"),
        (".mcp.json", b'{"mcpServers": {"decapod": {}}}', "another server"),
        (TOML, b"[mcp_servers.decapod]\ncommand = 'x'", "another server"),
        (TOML, b"mcp_servers = 3", "not an object"),
    ],
)
def test_a_file_that_cannot_be_edited_says_why(file, content, cause):
    with pytest.raises(BadInput, match=cause):
        added_to(content, file)


@pytest.mark.parametrize(
    "theirs",
    [
        '{"a":1e3,"b":"\\u00e9 é // x"}',
        '{ "a" : [ 1 ,2 ] , "hooks" : { "Stop" : [ {"x": 1} ] } }\n\n',
        '// Top\n{\n\t/* é */ "a": 1 // Why\n\t// Last\n}\n// End',
        "{\n  // Nothing yet\n}\n",
        '{"a": 1 /* Why */}',
        '{"a": 1, "a": 2}',
    ],
)
def test_json_gets_only_our_text_and_loses_only_that(theirs):
    added = added_to(theirs.encode(), HOOKS)
    assert editing.outdated(added, HOOKS, ENTRIES[HOOKS]) == []
    assert removed_from(added, HOOKS).decode() == theirs


def test_a_comment_inside_our_entry_outlives_it():
    added = added_to(b"", HOOKS).replace(b'"Stop": [', b'"Stop": [ // Mine')
    left = removed_from(added, HOOKS)
    assert b"// Mine" in left
    assert editing.parsed(left, HOOKS) == {}


def test_a_comment_outlives_a_list_that_becomes_a_string_again():
    names = [Items(HOOKS, ("names",), ["ours"])]
    edited = b'{"names": ["theirs", // Mine\n "ours"]}'
    left = editing.without_entries(edited, HOOKS, names, b'{"names": "theirs"}')
    assert left == b'{"names": // Mine\n "theirs"}'
