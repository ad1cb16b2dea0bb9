"""The constitution: true to the tool, sealed, and cited."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from blake3 import blake3

from decapod_git.subsystems.constitution import documents, gates, sealed

from support import Place, seal, tool
from support.commands import parses

DOCS = [documents.read(ref) for ref in documents.installed()]


def test_the_seal_is_current():
    assert Path(sealed.__file__).read_text() == seal.module(), "run `make generate`"


@pytest.mark.parametrize("doc", DOCS, ids=lambda doc: doc.ref)
def test_a_document_states_its_standing_and_its_commands_parse(doc):
    assert doc.states("Authority") and doc.states("Layer") == doc.ref.partition("/")[0]
    assert doc.states("Binding") == (
        "yes" if any(section.binding for section in doc.sections) else "no"
    )
    for command in re.findall(r"`git decapod ([^`]+)`", doc.text):
        assert parses(shlex.split(command)), command


def test_the_check_of_commands_can_fail():
    assert not any(map(parses, [["todo", "finish"], ["todo", "add"], ["done", "--force"]]))


def test_each_gate_has_one_clause_and_each_section_its_topics():
    sections = documents.sections()
    assert sorted(documents.gate_of(one.excerpt) for one in sections if one.binding) == sorted(
        gates.GATES
    )
    topics = [line.partition(": ")[0] for line in documents.read("topics.txt").text.splitlines()]
    assert sorted(topics) == sorted(one.ref for one in sections)
    assert {doc.states("Layer") for doc in DOCS} == set(seal.FAMILIES)


def test_a_receipt_cites_clauses_by_anchor_and_hash(local):
    anchors = local.verified({"a": "a"}).ok("done").envelope["receipt"]["governing_anchors"]
    (cited,) = [anchor for anchor in anchors if "done-is-earned" in anchor]
    (clause,) = local.ok("docs", "show", cited)["sections"]
    assert blake3(clause["excerpt"].encode()).hexdigest().startswith(cited.partition("@")[2])


@pytest.mark.parametrize("altered", ["core/CONTRACT.md", "core/EXTRA.md", "methodology/GIT.md"])
def test_validate_notices_an_altered_copy(local, tmp_path, altered):
    workspace, copy = (
        local.work({"a": "a"}),
        Place(shutil.copytree(documents.FOLDER, tmp_path / "copy")),
    )

    def validate():
        return tool.forked(
            ["validate", "--json"],
            workspace.path,
            {},
            before=lambda: setattr(documents, "FOLDER", copy.path),
        )

    copy.write({"core/ASKING.md": (copy / "core/ASKING.md").read_text().replace("\n", "\r\n")})
    assert validate().outcomes["Constitution Integrity Gate"] == "passed"
    copy.write({altered: None if "GIT" in altered else "# Anything goes\n"})
    assert (refused := validate()).outcomes["Constitution Integrity Gate"] == "failed"
    assert (
        refused.evidence["documents"] == [altered] and refused.gate == "Constitution Integrity Gate"
    )


def test_docs_can_be_read_outside_a_repository(tmp_path):
    here = Place(tmp_path)
    assert len(here.ok("docs", "list")["docs"]) == len(DOCS)
    assert (
        here.ok("docs", "show", "contract")["text"]
        == documents.read("core/CONTRACT.md").text.rstrip()
    )
    assert (
        here.ok("docs", "search", 'flaky "test')["sections"][0]["ref"]
        == "methodology/TESTING.md#flaky-tests"
    )
    assert "core/CONTRACT.md" in here.bad("docs", "show", "core/CONTRAKT.md").message
    assert here.bad("docs", "show", "../pyproject.toml").code == "unknown_id"
