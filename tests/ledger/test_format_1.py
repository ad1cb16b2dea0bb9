"""A repository in format 1, with every type of event. Every later release must open it, whole."""

import json
from pathlib import Path

import pytest

from support import Project

BUNDLE = Path(__file__).parents[1] / "fixtures/format-1.bundle"
EVENTS = {"proofs": 14, "audit": 1, "federation": 10, "todo": 34}
EVENTS |= {"internalize": 4, "interview": 4, "health": 3, "reflex": 7}


@pytest.fixture
def released(tmp_path):
    project = Project(tmp_path)
    project.git("clone", "--quiet", BUNDLE, "project")
    project = Project(tmp_path / "project")
    project.git(
        "fetch", "--quiet", "origin", "refs/decapod/*:refs/decapod/*", "refs/notes/*:refs/notes/*"
    )
    return project


def stored(project, stream, folder):
    paths = project.git("ls-tree", "-r", "--name-only", f"refs/decapod/{stream}", folder).split()
    return [json.loads(project.git("show", f"refs/decapod/{stream}:{path}")) for path in paths]


def test_it_replays_and_every_stored_field_is_still_given(released):
    checked = released.ok("fsck")
    assert (checked["events"], checked["verified_tasks"]) == (EVENTS, 2)
    for task in stored(released, "todo", "tasks"):
        assert released.task(task["id"]).items() >= task.items()
    for node in stored(released, "federation", "nodes"):
        assert (
            released.ok("federation", "show", node["id"])["node"].items()
            >= (node | {"stale": False}).items()
        )
    assert released.task("EXT-1").items() >= {"title": "Landed: größe", "landed": True}.items()
    assert released.ok("audit")["overrides"] == 1


def test_its_answers_artifacts_claims_and_reflexes_are_still_given(released):
    assert released.ok("scaffold", "next_question")["answers"]["datastore"] == "SQLite"
    (artifact,) = stored(released, "internalize", "artifacts")
    replayed = released.ok("internalize", "replay", artifact["id"])
    assert replayed["identical"] and replayed["artifact"].items() >= artifact.items()
    (claim,) = stored(released, "health", "claims")
    assert (
        released.ok("health", "get", "green")["claim"].items()
        >= (claim | {"state": "VERIFIED"}).items()
    )
    for reflex in stored(released, "reflex", "reflexes"):
        assert released.ok("reflex", "get", reflex["id"])["reflex"].items() >= reflex.items()
    assert released.task("gh-7")["children"] == [released.task("bd-1.1")["id"]]


def test_its_proofs_signatures_approval_and_decision_still_count(released):
    assert released.ok("proof", "check", "origin/verified")["gates"][0]["witnesses"] == ["ci"]
    assert released.ok("proof", "check", "main", "--base", "main~").outcomes == {
        "tests": "passed",
        "tests (pinned)": "passed",
    }
    assert released.ok("land", "origin/verified")["gates"][0]["cached"]
    released.work({"src/a.py": "pickle"}).refused("decision_required", "done")
    released.ok("fsck")
