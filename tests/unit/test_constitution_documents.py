"""The constitution's documents are true to the tool, and sealed."""

import re
import shlex
from pathlib import Path

import pytest

from decapod_git.subsystems.constitution import documents, gates, sealed

from support import seal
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
