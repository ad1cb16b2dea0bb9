"""What an ADR says, and what a later draft leaves of it."""

import json
import re

import pytest

from decapod_git.git.repo import Repo
from decapod_git.subsystems.interview.adr import drafting
from decapod_git.subsystems.interview.adr.snapshot import Snapshot
from decapod_git.subsystems.interview.questions import QUESTIONS

from support import Project

BLOCKING = {
    "name": "Clinic",
    "purpose": "Patients book online",
    "users": "Patients",
    "kind": "web service",
    "requirements": "Book a slot",
    "acceptance": "No double booking",
    "language": "Python 3.12",
    "stores_data": "yes",
    "datastore": "SQLite",
    "sensitive_data": "health data",
    "authentication": "single sign-on",
}
STORE = "keep-data-in-sqlite"


def answer_all(place, **more):
    requests = [
        json.dumps({"op": "scaffold.apply_answer", "params": {"question_id": key, "value": value}})
        for key, value in (BLOCKING | more).items()
    ]
    ran = place.text("rpc", "--stdin", stdin="\n".join(requests).encode())
    assert ran.status == 0, ran.output


def answer(place, *args):
    return place.ok("scaffold", "apply_answer", *args)


def generate(place):
    return place.ok("scaffold", "generate_artifacts")


def file_of(place, ending):
    (path,) = (place / "docs/decisions").glob(f"*{ending}.md")
    return path


def sections(place, ending):
    text = file_of(place, ending).read_text().partition("<!--")[0]
    return {part.partition("\n")[0]: part.partition("\n")[2] for part in text.split("\n## ")}


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


@pytest.fixture
def answered(copy_of):
    def build(path):
        project = Project.create(path).adopt()
        project.git("switch", "-c", "spec")
        answer_all(project)
        return project

    return copy_of("interviewed", build)


def test_an_adr_has_its_context_options_and_consequences(answered):
    manifest = (
        '[project]\nname = "c"\nkeywords = ["mysql"]\ndependencies = ["psycopg[binary]>=3"]\n'
    )
    commit = answered.commit({"pyproject.toml": manifest, "cache.py": "import sqlite3\n"})
    answer(answered, "deployment", "Kubernetes")
    answer(answered, "data_loss_hours", "4")
    answer(answered, "datastore", "SQLite", "--rejected", "postgres: a server, and <b>nobody</b>")
    notes = generate(answered).notes
    assert notes.count("Warning: see ADR-0003: data in SQLite is on the local disk") == 1

    adr = sections(answered, STORE)
    assert list(adr)[1:] == ["Status", "Context", "Options", "Decision", "Consequences"]
    for fact in (
        "It runs on Kubernetes ([ADR-0005](ADR-0005-run-it-on-kubernetes.md)).",
        f"At commit `{commit[:12]}`",
        "- SQLite: `cache.py` imports `sqlite3`.\n- PostgreSQL: `pyproject.toml` depends on "
        "`psycopg`.\n\n",
        "Not yet known: what it stores; how long sensitive data is kept; its peak load.",
    ):
        assert fact in adr["Context"]
    assert "- **PostgreSQL.** Turned down: a server, and \\<b>nobody\\</b>" in adr["Options"]
    _, rest = adr["Options"].split("The rest are not recorded as weighed.")
    assert "*MySQL:* A database server" in rest and "PostgreSQL" not in rest
    for fact in ("at least every 4 h", "has of PostgreSQL must be replaced"):
        assert fact in adr["Consequences"]
    assert "Consequences" not in sections(answered, "python-3-12")


def test_nothing_is_said_where_nothing_is_known(answered):
    generate(answered)
    assert "Options" not in sections(answered, "python-3-12")
    adr = sections(answered, STORE)
    assert "At commit" not in adr["Context"] and "Turned down" not in adr["Options"]
    assert "No reason was given." in adr["Decision"] and "Conflict" not in adr["Consequences"]


def test_adrs_repeat_no_filler_and_show_no_ids(answered):
    answer(answered, "authentication", "passwords")
    generate(answered)
    texts = [path.read_text() for path in (answered / "docs/decisions").iterdir()]
    assert sum("Patients book online" in text for text in texts) == 1
    for text in texts:
        assert "fails a gate" not in text and "honour" not in text
        assert not set(re.findall(r"`(\w+)`", text)) & set(QUESTIONS)
    assert "refused only if it fails a gate" in (answered / "docs/architecture.md").read_text()
    options = sections(answered, STORE)["Options"]
    assert options.startswith("\nNo other option is recorded as weighed. These trade-offs are")
    assert "- *PostgreSQL or MySQL:* A database server" in options and "SQLite" not in options


def test_every_question_that_may_be_open_can_be_named_in_an_adr():
    bearing = {key for keys in drafting._BEARS_ON.values() for key in keys.split()}
    assert {key for key in bearing if not QUESTIONS[key].blocking} == set(drafting._SUBJECTS)


def test_an_adr_without_its_closing_comment_is_still_known(answered):
    generate(answered)
    path = file_of(answered, STORE)
    path.write_text(path.read_text().partition("<!--")[0])
    assert generate(answered)["written"] == []


def test_a_capsule_gives_an_adrs_decision(answered):
    def adr_titles(*args):
        capsule = answered.ok("context", *args).envelope["context_capsule"]["fragments"]
        return [one["title"] for one in capsule if one["kind"] == "adr"]

    generate(answered)
    sign_on = "ADR-0004: Authenticate callers with single sign-on > Decision"
    assert sign_on in adr_titles("--query", "how do users log in?")
    store = "ADR-0003: Keep data in SQLite"
    assert adr_titles("--query", "why not MySQL?") == [f"{store} > Decision", f"{store} > Options"]
    assert adr_titles("src/clinic/mysql.py") == [f"{store} > Decision"]
    assert not [
        ref for ref in answered.ok("context", "src/clinic/cart.py")["refs"] if "docs/" in ref
    ]


@pytest.mark.parametrize(
    ("typed", "decision"),
    [(["1"], "No reason was given."), (["1", "Scripts call it"], "Scripts call it.")],
    ids=["at why", "at what was turned down"],
)
def test_ctrl_d_keeps_the_choice_just_typed(answered, typed, decision):
    four_left_open = [""] * 4
    keys = "\n".join([*four_left_open, *typed, "\x04"])
    assert "Your answers are kept" in answered.at_a_terminal("git-decapod", "interview", typed=keys)
    assert decision in sections(answered, "over-http")["Decision"]


def test_what_an_adr_says_is_enforced_is_enforced(answered):
    node = answer(answered, "datastore", "SQLite")["node"]
    rule = answered.node(
        "decision", "No pg", f"--sources=event:{node}", "--scope=*.py", "--forbid=psycopg"
    )
    answered.decide("--forbid", "unrelated")
    generate(answered)
    said = sections(answered, STORE)["Consequences"]
    assert f"`{rule}` refuses a new line in `*.py` that matches `psycopg`." in said
    assert "unrelated" not in said
    workspace = answered.work({"db.py": "import psycopg\n"})
    workspace.refused("decision_required", "done")
    workspace.commit({"db.py": "import sqlite3\n"})
    assert node in str(workspace.ok("done").envelope["advisory"]["reconciliations"]["must"])


def test_later_work_does_not_become_an_adrs_context(answered):
    generate(answered)
    answered.commit({"cache.py": "import sqlite3\n"})
    assert generate(answered)["written"] == []


def test_an_adr_whose_commit_was_squashed_away_describes_the_present_one(answered):
    answered.commit({"cache.py": "import sqlite3\n"})
    generate(answered)
    answered.git("commit", "--amend", "--no-verify", "-m", "Squashed")
    generate(answered)
    assert answered.rev()[:12] in sections(answered, STORE)["Context"]


def test_a_superseded_adr_changes_only_in_its_status(answered):
    answer(answered, "datastore", "SQLite", "--reason", "Simple")
    generate(answered)
    before = sections(answered, STORE)
    answer(answered, "datastore", "MySQL")
    answer(answered, "datastore", "PostgreSQL")
    answer(answered, "peak_load", "900")
    generate(answered)
    after = sections(answered, STORE)
    assert "Superseded by" in after["Status"] and after | {"Status": before["Status"]} == before
    options = sections(answered, "postgresql")["Options"]
    assert re.search(r"SQLite\.\*\* It was the answer on .*ADR-0003.* then: Simple\.", options)
    assert re.search(r"MySQL\.\*\* It was the answer on [\d-]+\.\n", options)
    assert generate(answered)["written"] == []


def test_what_was_turned_down_can_be_corrected_without_a_new_decision(answered):
    node = answer(answered, "datastore", "SQLite", "--rejected=MySLQ")["node"]
    assert answer(answered, "datastore", "SQLite", "--rejected=MySQL")["node"] == node
    answer(answered, "datastore", "SQLite")
    generate(answered)
    assert sections(answered, STORE)["Options"].startswith("\n- **MySQL.** Turned down.\n\nThe")
    answer(answered, "datastore", "SQLite", "--rejected=")
    generate(answered)
    assert "Turned down" not in sections(answered, STORE)["Options"]


def test_a_wrong_rejection_is_refused_and_stores_nothing(local):
    for cause, *args in (
        ("both chosen and", "datastore", "SQLite", "--rejected=sqlite: slow"),
        ("OPTION: WHY", "datastore", "SQLite", "--rejected=: slow"),
        ("goes with an answer to", "users", "Me", "--rejected=You"),
        ("goes with an answer to", "deployment", "--skip", "--rejected=Kubernetes"),
        ("GitHub", "datastore", "SQLite", "--rejected=ghp_" + "a1" * 18),
    ):
        assert cause in local.bad("scaffold", "apply_answer", *args).message
    assert not local.git("for-each-ref", "refs/decapod/")


def test_a_terminal_is_asked_what_was_turned_down(answered):
    interface = ["1", "Clients are scripts", "gRPC: no proxy", ""]
    deployment = ["3", "", ""]
    four_left_open = [""] * 4
    typed = [*four_left_open, *interface, *four_left_open, "", *deployment, "\x04"]
    answered.at_a_terminal("git-decapod", "interview", typed="\n".join(typed))
    adr = sections(answered, "over-http")
    assert "**gRPC.** Turned down: no proxy." in adr["Options"]
    assert "Clients are scripts" in adr["Decision"]
    assert "Turned down" not in sections(answered, "kubernetes")["Options"]


def test_adrs_that_the_release_wrote_lose_nothing(shared, released):
    old = released(shared)
    shared.git("switch", "-c", "spec")
    answer_all(old, entities="Slots\nPatients", peak_load="50", constraints="Live by March")
    answer(old, "deployment", "a single server", "--reason", "We have one")
    generate(old)
    edit(file_of(shared, STORE), "It handles health data.", "The regulator audits us.")
    edit(file_of(shared, STORE), "## Decision", "## Options\n\nWe tried Redis.\n\n## Decision")
    edit(file_of(shared, "sign-on"), "<!--", "## Notes\n\nAsk IT.\n\n<!--")
    stripped = file_of(shared, "python-3-12")
    stripped.write_text(stripped.read_text().partition("<!--")[0])
    folder = shared / "docs/decisions"
    before = {path.name: path.read_text() for path in folder.iterdir()}

    kept = {one["path"]: list(one["draft"]) for one in generate(shared)["kept"]}
    assert sorted(path.name for path in folder.iterdir()) == sorted(before)
    assert kept[f"docs/decisions/ADR-0003-{STORE}.md"] == ["Context", "Options"]
    assert "The regulator audits us." in sections(shared, STORE)["Context"]
    assert sections(shared, STORE)["Options"] == "\nWe tried Redis.\n"
    assert sections(shared, "sign-on")["Notes"].strip() == "Ask IT."
    assert stripped.read_text() == before[stripped.name]
    unedited = file_of(shared, "single-server")
    for fact in ("peak of 50", "Live by March", "We have one", "Accepted on"):
        assert fact in before[unedited.name] and fact in unedited.read_text()
    assert "Options" in sections(shared, "single-server")
    assert "book online" in file_of(shared, "web-service").read_text()

    answer(shared, "datastore", "SQLite", "--rejected", "MySQL: no")
    shared.ok("sync")
    other = released(shared.clone("other", init=False))
    other.ok("init")
    other.ok("sync")
    other.ok("fsck")
    assert other.ok("scaffold", "next_question")["answers"]["datastore"] == "SQLite"


def test_signs_are_read_from_each_kind_of_manifest_and_only_from_the_product(plain):
    commit = plain.commit(
        {
            "web/package.json": '\ufeff{"dependencies": {"pg": "8"},'
            '"devDependencies": {"mysql": "2"}}',
            "go.mod": "module x\r\nrequire (\r\n\tgithub.com/go-sql-driver/mysql v1.8.1\r\n"
            "\tgithub.com/lib/pq v1.10.9 // indirect\r\n)\r\n",
            "Cargo.toml": '[dependencies]\nrusqlite = "0.31"\n',
            "Gemfile": 'gem "mongoid"\ngroup :test do\n  gem "sqlite3"\nend\n',
            "requirements.txt": "# minio\nS3FS==2024.1\n".encode("utf-16"),
            "compose.yaml": "services:\n  db:\n    image: 'postgres:16'\n    # image: mysql\n",
            "broken/package.json": "{",
            "examples/package.json": '{"dependencies": {"mysql2": "3"}}',
            "tests/test_db.py": "import sqlite3\n",
        }
    )
    repo = Repo(plain.path)
    assert Snapshot(repo, commit).traces("datastore") == {
        "SQLite": ["`Cargo.toml` depends on `rusqlite`"],
        "PostgreSQL": ["`web/package.json` depends on `pg`", "`compose.yaml` starts PostgreSQL"],
        "MySQL": ["`go.mod` depends on `go-sql-driver/mysql`"],
        "a document store": ["`Gemfile` depends on `mongoid`"],
        "object storage": ["`requirements.txt` depends on `s3fs`"],
    }
    repo.close()
