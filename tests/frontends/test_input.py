"""Bad input gets one clear message, and odd input stays text."""

import time

import pytest

from support import Place


def test_a_report_in_shift_jis_is_counted(plain):
    report = '<?xml version="1.0" encoding="Shift_JIS"?><s><testcase name="表"/></s>'
    plain.adopt('[[gate]]\nname = "tests"\nrun = "cp source report"\njunit = "report"\n')
    done = plain.work({"source": report.encode("shift_jis")}).ok("done")
    assert {"tests": 1, "failures": 0, "skipped": 0} in [gate["counts"] for gate in done["gates"]]


@pytest.mark.parametrize("make", ["mkdir", "mkfifo"])
def test_a_report_that_is_no_file_fails_the_gate(plain, make):
    plain.adopt(f'[[gate]]\nname = "tests"\nrun = "{make} report"\njunit = "report"\n')
    workspace = plain.work({"a": "a"})
    for _ in range(2):  # the second run finds what the first left
        refusal = workspace.refused("verification_required", "done")
        assert "no readable test report" in refusal.message


def test_a_broken_policy_stops_commands_with_one_message_and_no_change(local):
    task = local.add()
    local.commit({".decapod/config.toml": "leese = 1"})
    refs = local.git("for-each-ref")
    for args in (["status"], ["start", task], ["validate"], ["proof", "run"], ["init"]):
        assert "Did you mean `lease`?" in local.bad(*args).message
    assert local.git("for-each-ref") == refs


@pytest.mark.parametrize(
    "args", [["status"], ["init"], ["todo", "add", "x"], ["doctor"], ["done"], ["sync"]]
)
def test_outside_a_repository(tmp_path, args):
    (tmp_path / "nowhere").mkdir()
    nowhere = Place(tmp_path / "nowhere")
    assert nowhere.bad(*args).code == "not_a_repository"
    assert nowhere.text(*args).stderr.count("\n") == 1
    assert list(nowhere.path.iterdir()) == []


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["stauts"], "Did you mean `status`?"),
        (["todo"], "add, edit"),
        (["todo", "add"], "needs `title`"),
        (["todo", "add", "  "], "empty"),
        (["todo", "add", "a", "b"], "extra argument"),
        (["todo", "add", "a", "--priorty", "high"], "--priority"),
        (["todo", "add", "a", "--priority", "urgent"], "critical, high"),
        (["todo", "add", "a", "--fails-first"], "--gate"),
        (["todo", "add", "caf\udce9"], "UTF-8"),
        (["todo", "add", "x" * 1001], "limit of 1,000"),
        (["todo", "add", "a", "--agent", "x" * 201], "at most 200"),
        (["todo", "list", "--limit", "-1"], "limit"),
        (["todo", "show", "a", "--id", "b"], "twice"),
        (["todo", "claim"], "--next"),
        (["land", "nothing"], "neither a task nor a commit"),
        (["proof", "show", "--rev=--all"], "not a commit"),
        (["proof", "run", "--sign", "absent"], "Cannot sign"),
        (["init", "--gate", "pytest"], "NAME=COMMAND"),
        (["sync"], "no remote"),
        (["schema", "--subsystem", "nope"], "todo"),
    ],
)
def test_bad_usage_names_its_cause_and_changes_nothing(local, args, says):
    assert says in local.bad(*args).message
    assert local.git("for-each-ref", "refs/decapod") == local.git("status", "--porcelain") == ""


ODD = [
    'It\'s "quoted"',
    "two\nlines",
    "--force",
    "-v prints nothing",
    "\x1b[2J\x07",
    "修复 錯誤",
    "$(touch pwned); `id`",
    "%s\u2028",
]


@pytest.mark.parametrize("text", ODD)
def test_odd_titles_and_names_stay_text_all_the_way(project, text):
    task = project.ok("todo", "add", "--", text)["task"]["id"]
    assert project.task(task)["title"] == text
    assert [found["id"] for found in project.ok("todo", "search", "--", text)["tasks"]] == [task]
    started = project.ok("start", f"--agent={text}")
    workspace = Place(started["workspace"]["path"])
    workspace.write({"a": "a"})
    project.verified({"b": "b"}).ok("land")
    for step in reversed(started.steps):
        assert project.sh(step["command"]).status == 0, step["command"]
    landed = project.ok("land", task)["task"]
    assert landed["holder"] == text.strip() and landed["landed"]
    for args in (
        ["todo", "show", task],
        ["todo", "list", "--all"],
        ["todo", "log", task],
        ["status"],
        ["audit"],
    ):
        assert "\x1b" not in project.text(*args).output
    assert "\x1b" not in project.git("log", "--merges", "main") + project.git(
        "log", "refs/decapod/todo"
    )
    assert not list(project.path.parent.rglob("pwned"))
    project.git("fsck", "--strict")


def test_a_file_name_that_is_not_utf8_breaks_nothing(plain):
    plain.adopt('[[gate]]\nname = "tests"\nrun = "true"\npinned = ["t/**"]\ninputs = ["t/**"]\n')
    workspace = plain.start(plain.add())
    workspace.write({"t/caf\udce9": "x", "caf\udce9 \n": "x"})
    workspace.refused("dirty_workspace", "done")
    workspace.commit({})
    assert workspace.ok("done").outcomes == {"tests": "passed", "tests (pinned)": "passed"}
    workspace.ok("land")


def test_input_past_a_limit_is_refused_quickly(local):
    began = time.monotonic()
    result = local.text(
        "rpc",
        "--stdin",
        stdin=b'{"op": "todo.add", "params": {"title": "%b"}}\n' % (b"x" * (20 << 20)),
    )
    assert (result.status, result.code) == (2, "too_large")
    assert time.monotonic() - began < 10
