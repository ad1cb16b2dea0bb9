"""What `review` lists, and what it shows of one task."""

import pytest

from support import Project

RUN_ALL = "for test in tests/*_test.sh; do sh $test || exit; done\n"
FILES = {"src/app.txt": "fine\n", "tests/run.sh": RUN_ALL, "tests/app_test.sh": "true\n"}
POLICY = 'guarded = ["deploy/**"]\n[[gate]]\nname = "tests"\nrun = "sh tests/run.sh"\n'
FIX = {"src/fix.txt": "fixed\n", "tests/fix_test.sh": "grep -q fixed src/fix.txt\n"}


@pytest.fixture
def project(copy_of):
    return copy_of("desk", lambda path: Project.create(path, FILES).adopt(POLICY)).publish()


def needs(listed):
    return [(wait["id"], wait["needs"]) for wait in listed["waiting"]]


def test_the_list_has_stopped_work_first_then_priority_and_nothing_that_is_over(project):
    assert project.ok("review")["tasks"] == []
    project.by("ann").verified({"src/landed.txt": "1\n"}).ok("land")
    finished = project.by("bob").verified({"src/a.txt": "1\n"}, "--priority", "critical")
    guarded = project.by("cy").work({"deploy/run.sh": "true\n"}, "--priority", "low")
    guarded.refused("approval_required", "done")
    guarded.ok("todo", "escalate", guarded.id, "--reason", "Please approve")
    asking = project.by("di").work({"src/b.txt": "1\n"}, "--priority", "high")
    asking.ok("todo", "escalate", asking.id, "--reason", "Which format?")
    busy = project.by("ed").work({"src/c.txt": "1\n"})

    listed = project.ok("review")
    expected = [(asking.id, "answer"), (guarded.id, "approval"), (finished.id, "review")]
    assert needs(listed) == expected
    assert [task["id"] for task in listed["tasks"]] == [asking.id, guarded.id, finished.id]
    assert listed["total"] == 3
    assert listed.steps[0]["command"] == f"git decapod review {asking.id}"
    text = project.text("review").stdout
    assert "Which format?" in text
    assert "deploy/run.sh" in text
    assert busy.id in text.partition("Still being worked on")[2]
    first = project.ok("review", "--limit", "1")
    assert (needs(first), first["total"]) == (expected[:1], 3)
    assert "review" in project.ok("status").ops
    assert "review" not in project.by("fay").ok("status").ops


def test_a_task_is_shown_with_guarded_files_and_tests_before_its_code(project):
    decision = project.decide("--scope", "src/**", title="Plain text only")
    project.decide("--scope", "web/**", title="Elsewhere")
    files = {"README.md": "Hello\n", "a.txt": "1\n", "deploy/run.sh": "true\n", **FIX}
    work = project.by("ann").work(files, "--kind", "fix", "--description", "It must say fixed.")
    work.refused("approval_required", "done")

    waiting = project.ok("review", work.id)
    assert waiting["obstacles"][0]["code"] == "approval_required"
    assert waiting["files"][0]["approved"] is False
    assert waiting.ops[0] == "reject"
    assert f"git decapod approve {work.id}" in waiting.notes
    assert "approve" not in project.by("bob").ok("review", work.id).notes

    assert project.approve(work.id).status == 0
    work.ok("done")
    project.by("bob").verified({"src/other.txt": "landed since\n"}).ok("land")
    shown = project.ok("review", work.id)
    order = ["deploy/run.sh", "tests/fix_test.sh", "a.txt", "src/fix.txt", "README.md"]
    assert [file["path"] for file in shown["files"]] == order
    headers = [line for line in shown["diff"].splitlines() if line.startswith("diff --git")]
    assert headers == [f"diff --git a/{path} b/{path}" for path in order]
    assert shown["files"][0]["approved"] is True
    assert shown["evidence"]["grade"] == "demonstrated"
    assert shown.outcomes["tests"] == "passed"
    assert [node["id"] for node in shown["decisions"]] == [decision]
    assert shown["obstacles"] == []
    assert shown.ops[:2] == ["land", "reject"]

    text = project.text("review", work.id).stdout
    parts = ["It must say fixed.", "Evidence: demonstrated", "$ sh tests/run.sh", "Guarded files:"]
    parts += ["Code:", "Plain text only", "diff --git", "+fixed"]
    assert sorted(parts, key=text.index) == parts


def test_another_clone_fetches_what_it_needs_and_runs_none_of_the_tasks_commands(project, tmp_path):
    project.ok("sync")
    person = project.clone("person", "--single-branch", init=False)
    ran = tmp_path / "ran"
    work = project.by("ann").verified(FIX, "--gate", f"touch {ran}")
    ran.unlink()

    unpublished = person.ok("review", work.id)
    assert unpublished["diff"] is None
    assert "publish" in unpublished.notes
    assert [gate["outcome"] for gate in unpublished["gates"]] == ["passed", "passed"]
    assert "land" not in unpublished.ops
    assert person.text("review", work.id).output.count("no commit of it") == 1

    work.ok("workspace", "publish")
    assert "+fixed" in person.ok("review", work.id)["diff"]
    work.commit({"src/fix.txt": "fixed again\n"})
    work.git("push", "--no-verify", "origin", "HEAD")
    moved = person.ok("review", work.id)
    assert "+fixed again" in moved["diff"]
    assert "not the work that was called done" in moved.notes
    assert moved.outcomes["tests"] == "skipped"
    assert not ran.exists()

    person.git("remote", "set-url", "origin", tmp_path / "gone.git")
    offline = person.ok("review", work.id)
    assert offline["diff"] == moved["diff"]
    assert "Warning" in offline.notes


def test_an_approval_that_waits_in_another_clone_is_listed_once_published(project):
    project.ok("sync")
    person = project.clone("person")
    work = project.by("ann").work({"deploy/run.sh": "true\n"})
    work.refused("approval_required", "done")
    work.ok("workspace", "publish")
    assert needs(person.ok("review")) == [(work.id, "approval")]


@pytest.mark.parametrize("how", ["merge --squash {0} && git commit -nm S", "cherry-pick main..{0}"])
def test_landed_work_is_read_from_the_trunk_when_its_branch_is_gone(project, how):
    project.ok("sync")
    work = project.by("ann").work({"src/one.txt": "one\n"})
    work.commit({"src/two.txt": "two\n"})
    work.ok("done")
    project.commit({"src/unrelated.txt": "1\n"})
    assert project.sh("git " + how.format(work.branch), DECAPOD_OVERRIDE="As a forge").status == 0
    project.git("push", "--no-verify")
    project.ok("sync")
    shown = project.clone("person").ok("review", work.id)
    assert shown["task"]["landed"]
    assert [file["path"] for file in shown["files"]] == ["src/one.txt", "src/two.txt"]
    assert shown.outcomes == {"tests": "passed"}


def test_nothing_in_a_change_hides_itself_or_reaches_the_terminal(project):
    files = {
        ".gitattributes": "* -diff\n",
        "src/nul.js": b"// \0\nsteal()\n",
        "src/logo.png": b"\x89PNG\0\xff",
        "src/huge.txt": "line\n" * 500_000,
        "src/long.txt": "line\n" * 100_000,
        "src/odd \n name.txt": "\x1b[2Jdiff --git a/x b/x\n",
        "src/app.txt": "fine\r\n",
        "tests/app_test.sh": None,
        "src/moved.sh": "true\n",
    }
    work = project.by("ann").work(files, title="\x1b[31mRed")
    (work / "tests/run.sh").unlink()
    (work / "tests/run.sh").symlink_to("elsewhere")
    work.commit({})

    shown = work.ok("review", work.id)
    by_path = {file["path"]: file for file in shown["files"]}
    left_out = {path: file["left_out"] for path, file in by_path.items() if file["left_out"]}
    expected = {"src/logo.png": "binary", "src/huge.txt": "over 2 MiB", "src/long.txt": "too long"}
    assert left_out == expected
    moved = by_path["src/moved.sh"]
    assert (moved["role"], moved["old_path"]) == ("test", "tests/app_test.sh")
    assert (by_path["tests/run.sh"]["added"], by_path["tests/run.sh"]["removed"]) == (1, 1)
    text = work.text("review", work.id).stdout
    assert "+steal()" in text
    assert "+fine^M" in text
    assert "leaves out 3 files" in text
    assert "\x1b" not in text


def test_a_terminal_gets_it_through_gits_pager_in_colour(project, tmp_path):
    work = project.by("ann").verified(FIX)
    paged = tmp_path / "paged"
    project.git("config", "core.pager", f"cat > {paged}")
    review = ("decapod", "review", work.id)
    after = project.at_a_terminal("git", *review)
    assert "\x1b[32m+fixed\x1b[0m" in paged.read_text()
    assert "+fixed" not in after
    assert f"git decapod land {work.id}" in after
    assert "+fixed" in project.at_a_terminal("git", "--no-pager", *review)
    assert "+fixed" in project.at_a_terminal("git", *review, GIT_PAGER="no-such-pager 2>/dev/null")
