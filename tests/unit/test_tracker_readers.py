"""What each tracker's files are read as, and which tasks are known again."""

import json
import shutil
from pathlib import Path

import pytest

from decapod_git.commands.transfer import origins, sources
from decapod_git.commands.transfer.incoming import kind_among
from decapod_git.errors import BadInput
from decapod_git.subsystems.todo.model import Task

SAMPLES = Path(__file__).parents[1] / "fixtures/trackers"

MANY = "".join(f"- [ ] T{number:03} Task {number}\n" for number in range(1, 801))


class Read:
    """A source's tasks by ref."""

    def __init__(self, path):
        self.batch = sources.read(path)
        self.tasks = {task.ref: task for task in self.batch.tasks.values()}

    def __getitem__(self, ref):
        return self.tasks[ref]

    def _ref(self, key):
        return self.batch.tasks[key].ref if key in self.batch.tasks else "?"

    @property
    def needs(self):
        waiting = {ref: task.depends_on for ref, task in self.tasks.items() if task.depends_on}
        return {ref: " ".join(sorted(set(map(self._ref, keys)))) for ref, keys in waiting.items()}

    @property
    def parents(self):
        return {ref: self._ref(task.parent) for ref, task in self.tasks.items() if task.parent}

    @property
    def closed(self):
        return {ref: task.close_reason for ref, task in self.tasks.items() if task.close_reason}


@pytest.fixture
def read(tmp_path):
    def from_content(content, name="in"):
        if not isinstance(content, str):
            content = json.dumps(content, indent=1)
        (tmp_path / name).write_text(content)
        return Read(tmp_path / name)

    return from_content


@pytest.fixture
def backlog(tmp_path):
    return shutil.copytree(SAMPLES / "backlog", tmp_path / "project/backlog")


def refusal(action, *args):
    with pytest.raises(BadInput) as raised:
        action(*args)
    return raised.value.message


def test_task_masters_older_form():
    got = Read(SAMPLES / "task-master-untagged.json")
    assert (got.needs, got.parents) == ({"2": "1", "1.2": "1.1"}, {"1.1": "1", "1.2": "1"})
    assert got.closed == {"1.1": "Done in Task Master"}
    assert got["1.2"].priority == "high" and "One row for each packet." in got["1"].description


def test_task_masters_tags_have_the_same_ids_and_their_own_edges():
    got = Read(SAMPLES / "task-master-tagged.json")
    assert got.needs == {
        "1.2": "1.1",
        "2": "1",
        "2.1": "1.2",
        "2.2": "2.1",
        "spring:1.2": "spring:1.1",
        "spring:2": "spring:1",
    }
    assert got.closed.keys() == {"1.1", "3", "3.1", "spring:1.1"}
    assert (got["spring:2"].tags, got["spring:2"].aliases) == (["spring"], ["2"])


def test_task_masters_ids_in_every_spelling(read):
    subtasks = [
        {"id": 1, "title": "a", "dependencies": [1]},
        {"id": "2.10", "title": "b", "dependencies": ["1", 3.0]},
        {"id": "2", "title": "c", "dependencies": ["FLOAT"], "status": "Done"},
    ]
    tasks = [
        {"id": "1", "title": "A", "testStrategy": "Lend twice", "subtasks": None},
        {"id": 2, "title": "B", "dependencies": [1], "subtasks": subtasks, "status": "deferred"},
        {"id": 3, "title": "C", "dependencies": ["2"]},
    ]
    got = read(json.dumps({"tasks": tasks}).replace('"FLOAT"', "2.10"))
    assert got.needs == {"2": "1", "2.1": "1", "2.10": "2.1 3", "2.2": "2.10", "3": "2"}
    assert got["1"].description == "## Acceptance criteria\n\nLend twice"
    assert list(got.closed) == ["2.2"] and got["2.1"].is_held_back


def test_a_backlog():
    got = Read(SAMPLES / "backlog")
    assert got.needs == {
        "TASK-1.2": "TASK-1.1",
        "TASK-2": "TASK-1",
        "TASK-5": "TASK-3",
        "TASK-6": "TASK-2",
    }
    assert got.parents == {"TASK-1.1": "TASK-1", "TASK-1.2": "TASK-1"}
    assert got.closed == {
        "TASK-1.1": "Shipped in Backlog.md",
        "TASK-3": "Shipped in Backlog.md",
        "TASK-4": "Archived in Backlog.md",
        "archive/TASK-6": "Archived in Backlog.md",
        "DRAFT-2": "Archived in Backlog.md",
    }
    kinds = {ref: task.kind for ref, task in got.tasks.items() if task.kind}
    assert kinds == {"TASK-1": "feature", "TASK-2": "fix", "TASK-4": "fix", "TASK-6": "chore"}
    first = got["TASK-1"]
    assert "- [ ] #2 Counts are never negative" in first.description
    assert "<!--" not in first.description and "Comments" not in first.description
    assert [(comment.author, comment.text) for comment in first.comments] == [
        ("@bo", "Is a packet ever shared?\n\nAsk the club."),
        ("", "No."),
    ]
    assert got["DRAFT-1"].is_held_back and got["TASK-5"].title == "2027"


def test_a_backlog_is_found_from_its_project_or_its_tasks(backlog):
    whole = Read(backlog).tasks
    assert Read(backlog.parent).tasks == Read(backlog / "tasks").tasks == whole
    moved = backlog.rename(backlog.with_name("plans"))
    settings = (moved / "config.yml").rename(moved.with_name("backlog.config.yml"))
    settings.write_text(settings.read_text() + 'editor: "C:\\Users"\nbacklog_directory: "plans"\n')
    assert Read(moved.parent).closed == Read(moved).closed == Read(SAMPLES / "backlog").closed


@pytest.mark.parametrize(
    ("statuses", "status", "is_closed"),
    [
        ('["Offen", "Fertig"]', "fertig", True),
        ("\n  - Offen\n  - Fertig", "Fertig", True),
        ('["Offen", "Fertig"]  # ours, checked', "Fertig", True),
        ('["Offen", "Fertig"]', "Offen", False),
        ('["To Do", "Done", "Blocked"]', "Blocked", False),
        ('["To Do", "Done", "Blocked"]', "Done", True),
        ('["To Do", "Done"]', "Won't Do", True),
    ],
)
def test_a_backlogs_own_statuses(backlog, statuses, status, is_closed):
    (backlog / "config.yml").write_text(f"statuses: {statuses}\nlabels: []\n")
    (backlog / "tasks/task-9 - X.md").write_text(
        f"---\nid: task-9\ntitle: X\nstatus: {status}\n---"
    )
    assert ("task-9" in Read(backlog).closed) == is_closed


def test_a_backlog_file_as_people_type_it(backlog):
    fields = (
        "id: task-005.10\ntitle: 2027-01-15\nassignee: [@ann, @bo]\ncreated_date: 2025-06-08\n"
        "updated_date: 2025-02-30\nlabels: &same [db]\nreferences: *same\npriority: null\n"
        "dependencies: [2, task-01.1]"
    )
    (backlog / "tasks/task-5.10 - X.md").write_text(f"---\n{fields}\n---\n")
    (backlog / "tasks/readme.md").write_text("About this folder")
    got = Read(backlog)
    task = got["task-005.10"]
    assert (task.title, task.facts["assignee"]) == ("2027-01-15", "@ann, @bo")
    assert task.created_at == "2025-06-08T00:00:00.000000Z"
    assert (got.needs[task.ref], got.parents[task.ref]) == ("TASK-1.1 TASK-2", "TASK-5")
    assert (got.batch.skipped, got.batch.dropped) == ({"not a task": 1}, {"unreadable time": 1})


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ("id: task-9\ntitle: a: b\n", "line 3 is not YAML"),
        ("id: task-9\n", "no title"),
        ("title: X\n", "no id"),
        ("id: task-9\ntitle: [X]\n", "`title`"),
        ("id: task-2\ntitle: X\n", "same id as an earlier task (backlog/tasks/task-2 - Fix"),
        (BOMB, "aliases"),
        ("a: &a [*a]\n", "is not YAML"),
        ("a: " + "[" * 5000 + "\n", "nested too deeply"),
        ("a: " + "x" * 3_000_000 + "\n", "2 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_backlog_file_is_named(backlog, fields, problem):
    (backlog / "tasks/task-9 - X.md").write_text(f"---\n{fields}---\n")
    message = refusal(Read, backlog)
    assert message.startswith("backlog/tasks/task-9 - X.md: ") and problem in message


def test_spec_kits_phases_steps_and_stories():
    got = Read(SAMPLES / "spec-kit-tasks.md")
    assert got.needs == {
        "T002": "T001",
        "T003": "T001",
        "T004": "T002 T003",
        "T005": "T004",
        "T006": "T004",
        "T007": "T005 T006",
        "T008": "T004",
        "T009": "T007",
        "T010": "T008 T009",
    }
    assert list(got.closed) == ["T001"] and len(got.tasks) == 10
    task = got["T005"]
    assert (task.title, task.priority) == ("Add Member in src/seeds/member.py", "high")
    assert task.tags == ["001-seed-loans", "US1", "phase-3", "parallel"]
    assert task.specs == ["specs/001-seed-loans/spec.md"]
    assert task.description.endswith("story\n\nBorrow one packet, and see the count fall by one")
    assert got["T004"].description.startswith("- One row for each packet")


@pytest.mark.parametrize(
    ("lines", "needs"),
    [
        (["[ ] T001 a", "[x] T002 b", "[ ] T003 c"], {"T002": "T001", "T003": "T001 T002"}),
        (
            ["[ ] T001 a (after T003)", "[ ] T002 b", "[ ] T003 c"],
            {"T001": "T003", "T002": "T001"},
        ),
        (
            ["[ ] T001 a", "[ ] T002 b", "[ ] T003 c (depends on T001)", "[ ] T004 d"],
            {"T002": "T001", "T003": "T001", "T004": "T002 T003"},
        ),
        (["[ ] **T001** [P] a. Blocks T2", "[ ] t002: [P] b"], {"T002": "T001"}),
        (["[ ] T001 [P] a", "[ ] T001a [P] b, does not depend on T001"], {}),
    ],
)
def test_what_a_task_states_outranks_the_layout(read, lines, needs):
    assert read("".join(f"- {line}\n" for line in lines)).needs == needs


@pytest.mark.parametrize(
    ("statement", "needs"),
    [
        ("T001 blocks T002, T003", {"T002": "T001", "T003": "T001"}),
        ("Models (T001-T002) before views (T003)", {"T003": "T001 T002"}),
        ("**Order**: T002 after T001; T003 depends on T002.", {"T002": "T001", "T003": "T002"}),
        ("**T003**: Depends on T001\u2013T002", {"T003": "T001 T002"}),
        ("T002 and T003 can run in parallel after T001", {}),
        ("T002 does not depend on T001", {}),
    ],
)
def test_the_section_on_dependencies(read, statement, needs):
    tasks = "".join(f"- [ ] T00{number} [P] Task {number}\n" for number in (1, 2, 3))
    assert read(f"## Phase 1\n{tasks}\n## Dependencies\n- {statement}\n").needs == needs


def test_no_break_spaces_are_spaces_and_a_name_may_be_in_any_script(read):
    text = (SAMPLES / "spec-kit-tasks.md").read_text()
    pasted = read(text.replace(" ", "\N{NO-BREAK SPACE}"))
    assert pasted.tasks == read(text).tasks
    assert "种子-交换:T001" in read("# Tasks: 种子 交换\n- [ ] T001 a")["T001"].aliases
    assert "caf\xe9:T001" in read("# Tasks: Cafe\u0301\n- [ ] T001 a")["T001"].aliases


def test_a_project_gives_all_its_features_but_not_two_trackers(tmp_path):
    for name in ("loans", "search"):
        (tmp_path / "specs" / name).mkdir(parents=True)
        (tmp_path / "specs" / name / "tasks.md").write_text(f"# Tasks: {name}\n- [ ] T001 a\n")
    assert len(sources.read(tmp_path).tasks) == 2
    shutil.copytree(SAMPLES / "backlog", tmp_path / "backlog")
    assert "(specs/loans/tasks.md, backlog); name one" in refusal(Read, tmp_path)


def test_ghs_issues():
    got = Read(SAMPLES / "gh-issues.json")
    assert got.needs == {"#2": "#1", "#4": "#3", "#6": "#2 ?"}
    assert got.parents == {"#3": "#1", "#4": "#1"}
    assert got.closed == {
        "#3": "Closed as completed on GitHub",
        "#5": "Closed as not planned on GitHub",
    }
    assert [got[f"#{number}"].kind for number in (1, 2, 4, 6)] == ["feature", "fix", None, "chore"]
    assert got["#1"].description.endswith("variety\n- [ ] Counts are never negative")
    bug = got["#2"]
    assert (bug.priority, bug.facts, bug.created_by) == ("high", {"assignees": "bo"}, "ann")
    assert [(one.author, one.text) for one in bug.comments] == [("bo", "Only for beans.")]


def test_any_one_field_beside_the_title_will_do(read):
    issues = json.loads((SAMPLES / "gh-issues.json").read_text())
    for field in issues[0]:
        got = read([{"title": issue["title"], field: issue[field]} for issue in issues])
        closed = 2 if field in ("state", "stateReason", "closed", "closedAt") else 0
        assert (len(got.tasks), len(got.closed)) == (6, closed), field


def test_ghs_issues_as_lines_or_from_several_runs(read):
    issues = json.loads((SAMPLES / "gh-issues.json").read_text())
    needs = Read(SAMPLES / "gh-issues.json").needs
    assert read("\n".join(map(json.dumps, issues))).needs == needs
    assert read(f"{json.dumps(issues[:4])}\n{json.dumps(issues[2:])}\n").needs == needs
    assert read([{**issue, "url": None} for issue in issues]).needs == needs
    assert read([]).tasks == {}


@pytest.mark.parametrize(
    ("body", "needs", "parents"),
    [
        ("**Blocked by:** #2 and #3, but see #4", {"#1": "#2 #3"}, {}),
        ("### Depends on\n\n- [ ] #2\n\n### Parts\n- [x] #3", {"#1": "#2"}, {"#3": "#1"}),
        ("No longer blocked by #2. `depends on #3`\n> depends on #4", {}, {}),
        ("Depends on other/place#2\n- [ ] Ask about #3", {"#1": "?"}, {}),
    ],
)
def test_links_in_an_issues_text(read, body, needs, parents):
    others = [{"number": number, "title": "Other"} for number in (2, 3, 4)]
    got = read([{"number": 1, "title": "One", "body": body}, *others])
    assert (got.needs, got.parents) == (needs, parents)


@pytest.mark.parametrize(
    ("type_name", "labels", "kind"),
    [
        ("Bug", ["docs"], "fix"),
        ("Task", ["kind/feature"], "feature"),
        ("", ["Type: Refactoring", "ui"], "refactor"),
        ("", ["enhancement", "bug"], "fix"),
        ("", ["bug", "documentation"], None),
        ("", ["not a bug"], None),
    ],
)
def test_a_kind_is_given_only_where_it_is_plain(type_name, labels, kind):
    assert kind_among(type_name, labels) == kind


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"tasks": [\n{"id": 1,}]}', "in, line 3: it is not JSON"),
        ('{"tasks": [{"id": 1', "in, line 1: it is not JSON"),
        ({"a": {"tasks": 5}}, "in, tag a: Expected `array`"),
        ({"tasks": [{"id": 1, "title": 5}]}, "in, tag master, task 1: Expected `str`"),
        ({"tasks": [{"id": 1, "title": "A", "subtasks": [7]}]}, "entry 1 of task 1: it has no id"),
        (
            {"tasks": [{"id": 1, "title": "A"}, {"id": "1", "title": "B"}]},
            "task 1: it has the same",
        ),
        ({"tasks": [{"id": 1, "title": "\ud83d"}]}, "in, tag master, task 1: "),
        ({"name": "package"}, "neither Task Master's"),
        ([{"number": 7}], "in, issue 7: it has no title; name `title`"),
        ([{"number": 7, "title": "A", "labels": 5}], "in, issue 7: Expected `array`"),
        ([{"number": 7, "title": "A"}, {"number": 7, "title": "B"}], "name `url`"),
        ([{"title": "A"}, 5], "in, entry 2: it is not an issue"),
        ([{"number": 7, "title": "A", "body": "x" * 3_000_000}], "issue 7: it is over the limit"),
        ("[" * 100_000, "nested too deeply"),
        ("- [ ] T001 a\n- [ ] T001 b", "in, line 2: it has the same id as an earlier task (in, l"),
        ("- [ ] T001 a\n- [ ] T002 [P]", "in, line 2: it has no title"),
        ("- [ ] T001 a\n" * 1001, "1,000 tasks"),
        ("- [ ] T001 a" + "\n b" * 30_000, "20,000 lines"),
        (f"{MANY}\n## Dependencies\nT001-T400 before T401-T800", "100,000 dependencies"),
        (f"**Goal**: {'x' * 1_900_000}\n\n{MANY}", "100 MiB"),
        ('{"id": "b-1", "labels": [\n{"id": "b-2"}', "in, line 1: "),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_record_is_named(read, content, message):
    assert message in refusal(read, content)


@pytest.mark.parametrize(
    "name", ["task-master-tagged.json", "spec-kit-tasks.md", "gh-issues.json", "backlog"]
)
def test_files_saved_on_windows_read_the_same(tmp_path, name):
    copy = shutil.copytree(SAMPLES, tmp_path / "copy")
    for path in filter(Path.is_file, copy.rglob("*")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert Read(copy / name).tasks == Read(SAMPLES / name).tasks


def new_titles(first, second):
    """Of the second source's tasks, those that are not known after the first was imported."""
    origins.recognise(first.batch, [])
    here = [Task(id=ref, title=one.title, imported=one.facts) for ref, one in first.tasks.items()]
    known = origins.recognise(second.batch, here)
    return [task.title for key, task in second.batch.tasks.items() if key not in known]


@pytest.mark.parametrize(
    ("second", "new"),
    [
        (["Set up", "Plan", "Lend seeds", "Return"], ["Plan"]),
        (["Set up", "Lend seeds to members", "Return"], []),
        (["Set up", "Lend seeds", "Bake"], ["Bake"]),
        (["Set up", "Bake", "Sell"], ["Set up", "Bake", "Sell"]),
    ],
    ids=["renumbered", "reworded", "id used again", "another project"],
)
def test_which_tasks_are_known_again(read, second, new):
    def listed(titles):
        return read("".join(f"- [ ] T{number} {title}\n" for number, title in enumerate(titles)))

    assert new_titles(listed(["Set up", "Lend seeds", "Return"]), listed(second)) == new


@pytest.mark.parametrize(("titles", "new"), [("ABC", ""), ("A", "A")])
def test_enough_titles_make_it_the_same_source_though_every_text_differs(read, titles, new):
    def plan(text):
        return read({"tasks": [{"id": t, "title": t, "description": text + t} for t in titles]})

    assert new_titles(plan("Old"), plan("New")) == list(new)


def test_a_promoted_draft_is_known_and_a_new_task_with_an_old_id_is_not(backlog):
    first = Read(backlog)
    draft = next(backlog.glob("drafts/*"))
    (backlog / "tasks/task-7.md").write_text(draft.read_text().replace("DRAFT-1", "TASK-7"))
    draft.unlink()
    fifth = next(backlog.glob("tasks/task-5*"))
    fifth.write_text("---\nid: TASK-5\ntitle: Newer\ncreated_date: '2030-01-01 10:00'\n---\n")
    assert new_titles(first, Read(backlog)) == ["Newer"]
