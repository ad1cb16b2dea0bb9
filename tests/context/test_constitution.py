"""The constitution: true to the tool, sealed, and cited."""

import shutil

import pytest
from blake3 import blake3

from decapod_git.subsystems.constitution import documents

from support import Place, tool

DOCS = [documents.read(ref) for ref in documents.installed()]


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
