"""From questions to documents."""

import pytest

from decapod_git.subsystems.interview.questions import QUESTIONS

from support import Place

SERVICE = {
    "name": "Clinic",
    "purpose": "Patients book online",
    "users": "Patients",
    "kind": "Web Service",
    "requirements": "- List slots\r\n- Book one",
    "acceptance": "No double booking => test -e booked\nIt feels quick",
    "language": "Go",
    "stores_data": "Yes",
    "datastore": "sqlite",
    "sensitive_data": "health data, personal data",
    "authentication": "other: smart cards",
}


def answer(place, question, value, *flags):
    return place.ok("scaffold", "apply_answer", question, f"--value={value}", *flags)


def generate(place):
    return place.ok("scaffold", "generate_artifacts")


def documents(place):
    return {path.name: path.read_bytes().decode() for path in (place / "docs").rglob("*.md")}


@pytest.fixture
def answered(local):
    for question, value in SERVICE.items():
        answer(local, question, value)
    return Place(local.ok("workspace", "ensure")["workspace"]["path"])


@pytest.mark.parametrize("pick", [0, 2], ids=["a tool", "a service"])
def test_every_answer_is_used_and_blocking_questions_come_first(local, pick):
    local.git("switch", "-c", "spec")
    assert (
        local.refused("decision_required", "scaffold", "generate_artifacts").gate
        == "Open Questions Gate"
    )
    asked, given, state = [], [], local.ok("scaffold", "next_question")
    while not state["complete"]:
        question = state["question"]
        assert question["why_it_matters"] and question["lands_in"].startswith("docs/")
        typed = {
            "text": f"about {question['id']}",
            "number": str(40 + len(asked)),
            "boolean": "yes",
        }
        given.append(typed.get(question["answer_type"]) or question["options"][pick])
        asked.append(question)
        state = answer(local, question["id"], given[-1])
    blocking, ids = [one["is_blocking"] for one in asked], {one["id"] for one in asked}
    assert blocking == sorted(blocking, reverse=True) and "checks" not in ids
    assert ("authentication" in ids, "distribution" in ids) == (bool(pick), not pick)
    assert generate(local)["open_questions"] == []
    for question, value in zip(asked, given, strict=True):
        assert (
            value == "yes"
            or value in documents(local)[QUESTIONS[question["id"]].lands_in.partition("#")[0]]
        )


def test_what_the_repository_shows_is_not_asked(local):
    local.write(
        {"package.json": '\ufeff{"name": "shop", "description": "Sells things"}', "a.ts": ""}
    )
    state = local.ok("scaffold", "next_question")
    assert state["question"]["id"] == "users" and state["answers"]["name"] == "shop"
    assert "name" not in answer(local, "name", "Shop")["from_repository"]


@pytest.mark.parametrize(
    ("question", "value"),
    [
        *[
            ("kind", "spaceship"),
            ("stores_data", "maybe"),
            ("availability", "101"),
            ("peak_load", "nan"),
        ],
        *[
            ("users", " "),
            ("users", "ghp_" + "a" * 36),
            ("sensitive_data", "none, credentials"),
            ("nonsense", "x"),
            ("users", "x" * 30_000),
        ],
    ],
    ids=lambda text: text[:12],
)
def test_a_wrong_answer_is_refused_and_not_stored(local, question, value):
    local.bad("scaffold", "apply_answer", question, value)
    assert not local.git("for-each-ref", "refs/decapod/")


def test_open_questions_are_listed_and_nothing_is_invented(local, answered):
    local.refused("workspace_required", "scaffold", "generate_artifacts")
    local.bad("scaffold", "apply_answer", "name", "--skip")
    assert "does not apply" in local.bad("scaffold", "apply_answer", "platforms", "Linux").message
    assert (
        local.ok("scaffold", "apply_answer", "non_goals", "--skip")["question"]["id"]
        == "constraints"
    )
    answer(local, "threats", "<script>\n## Open questions\n```")
    assert "non_goals" in generate(answered)["open_questions"] and not (local / "docs").exists()
    written = documents(answered)
    assert (
        "What is deliberately left out?" in written["spec.md"]
        and "## Out of scope" not in written["spec.md"]
    )
    assert "- \\<script>\n- \\## Open questions\n- \\```" in written["security.md"]
    (naming,) = [line for line in "".join(written.values()).split("\n") if "PostgreSQL" in line]
    assert naming.startswith("- *PostgreSQL or MySQL:*") and generate(answered)["written"] == []


def test_a_changed_answer_supersedes_node_and_adr(answered):
    answered.write({"docs/decisions/ADR-0007-mine.md": "# Mine\n"})
    generate(answered)
    old = answer(answered, "datastore", "SQLite")["node"]
    new = answer(answered, "datastore", "PostgreSQL", "--reason", "Two writers")["node"]
    assert answered.ok("federation", "show", old)["current"]["id"] == new
    generate(answered)
    written = documents(answered)
    assert "Superseded by [ADR-0012]" in written["ADR-0010-keep-data-in-sqlite.md"]
    assert (
        "Two writers" in written["ADR-0012-keep-data-in-postgresql.md"]
        and "SQLite" not in written["architecture.md"]
    )
    old_adr = "docs/decisions/ADR-0010-keep-data-in-sqlite.md"
    answered.write(
        {
            old_adr: written[old_adr.split("/")[2]].replace(
                "Superseded by", "Accepted by Ann, unlike"
            )
        }
    )
    assert not [
        ref
        for ref in answered.ok("context", "--query", "SQLite")["refs"]
        if ref.startswith(old_adr)
    ]
    answer(answered, "stores_data", "no")
    generate(answered)
    assert answered.ok("federation", "show", new)["node"]["status"] == "deprecated"
    assert "Withdrawn" in documents(answered)["ADR-0012-keep-data-in-postgresql.md"]


def test_a_persons_edits_survive(answered):
    answered.write({"docs/ops.md": "My own page\n"})
    generate(answered)
    spec = (
        documents(answered)["spec.md"].replace("Patients.", "Patients, mostly old.")
        + "A last word\n"
    )
    spec = spec.replace("## Requirements", "## Glossary\n\nMine\n\n## Requirements").replace(
        "\n", "\r\n"
    )
    answered.write({"docs/spec.md": spec})
    assert generate(answered)["written"] == []
    answer(answered, "users", "Doctors")
    answer(answered, "non_goals", "Billing")
    kept = {one["path"]: one["draft"] for one in generate(answered)["kept"]}
    assert (
        kept["docs/spec.md"] == {"Users": "Doctors."}
        and "## Checks" in documents(answered)["ops.draft.md"]
    )
    written = documents(answered)
    assert written["ops.md"] == "My own page\n"
    assert all(
        text in written["spec.md"]
        for text in ("mostly old", "Mine\r\n", "A last word", "- Billing\r\n")
    )


def test_criteria_become_tasks_with_gates_once(answered):
    for _ in range(2):
        tasks = answered.ok("scaffold", "create_tasks")["tasks"]
    assert [[gate["run"] for gate in task["gates"]] for task in tasks] == [["test -e booked"], []]
    answer(answered, "acceptance", "No double booking=>true\nNo double booking => false")
    again = answered.ok("scaffold", "create_tasks")
    assert [gate["run"] for gate in again["tasks"][0]["gates"]] == ["true", "false"] and tasks[1][
        "id"
    ] in again.notes
    assert answered.ok("todo", "list")["total"] == 2


def test_nested_and_repeated_lines_are_all_kept(answered):
    answer(answered, "requirements", "Orders:\n  - create\nRefunds:\n  - create")
    generate(answered)
    assert "1. Orders:\n    - create\n2. Refunds:\n    - create" in documents(answered)["spec.md"]


def test_two_clones_that_answer_apart_end_with_one_decision(shared):
    other = shared.clone("other")
    answer(shared, "datastore", "SQLite")
    answer(other, "datastore", "MySQL")
    shared.ok("sync")
    assert other.ok("sync")["conflicts"][0]["replaced"] == {"datastore": "SQLite"}
    shared.ok("sync")
    assert shared.ok("scaffold", "next_question")["answers"]["datastore"] == "MySQL"
    assert [
        one["title"] for one in shared.ok("federation", "list", "--status", "active")["nodes"]
    ] == ["Keep data in MySQL"]


def test_the_interview_at_a_terminal_can_be_left_and_taken_up(local):
    assert local.text("interview", stdin=b"Sorter\nSorts\nMe\n9\n1\n").status == 1
    finished = local.text("interview", stdin=b"Sort\nCount\n\nSorted\n\nC\nno\nnone\n")
    workspace = Place(local.ok("workspace", "list")["workspaces"][0]["path"])
    assert (
        finished.status == 0
        and "Sorter is a command-line tool." in documents(workspace)["architecture.md"]
    )
    assert "2. Count" in documents(workspace)["spec.md"]


def test_leaving_early_keeps_a_list_and_refuses_nobody(local):
    left = local.text("interview", stdin=b"Sorter\nSorts\nMe\n1\nSort\nCount\n")
    assert left.status == 1 and "No document is written yet" in left.stdout
    assert "Refused" not in left.output and "the person" not in left.output
    assert local.ok("scaffold", "next_question")["answers"]["requirements"] == "Sort\nCount"


def test_leaving_on_a_bad_answer_does_not_say_that_it_is_kept(local):
    typed = "Sorter\nSorts\nMe\n9\n\x04"
    shown = local.at_a_terminal("git-decapod", "interview", typed=typed)
    assert "not `9`" in shown and "Your answers before that one are kept" in shown
