"""The constitution: true to the tool, sealed, and cited."""

import json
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


def shown(place, ids):
    requests = "\n".join(json.dumps({"op": "docs.show", "params": {"id": id}}) for id in ids)
    ran = place.text("rpc", "--stdin", stdin=requests.encode())
    assert ran.status == 0, ran.output
    return [json.loads(line) for line in ran.stdout.splitlines()]


def test_every_released_document_and_section_still_resolves(local, released):
    old = released(local)
    names = [doc["ref"] for doc in old.ok("docs", "list")["docs"]]
    sections = [one for answer in shown(old, names) for one in answer["result"]["sections"]]
    assert (len(names), len(sections)) == (22, 84)

    # As a receipt cites them.
    cited = [f"{one['ref']}@{one['hash'][:16]}" for one in sections]
    for was, answer in zip(sections, shown(local, cited), strict=True):
        (now,) = answer["result"]["sections"]
        assert now["binding"] == was["binding"]
        assert documents.gate_of(now["excerpt"]) == documents.gate_of(was["excerpt"])
        notes = " ".join((answer["advisory"] or {}).get("notes", []))
        assert bool(notes) == (now != was), was["ref"]
        assert now["ref"] == was["ref"] or now["ref"] in notes

    override = "".join(f"### {name}\nOurs on {name}.\n\n" for name in names)
    local.commit({".decapod/OVERRIDE.md": override})
    assert local.ok("standards", "resolve")["ignored"] == []
    short_names = [name.partition("/")[2].removesuffix(".md").lower() for name in names]
    for name, answer in zip(names * 2, shown(local, names + short_names), strict=True):
        assert f"Ours on {name}." in answer["result"]["override"]


def test_an_unknown_section_of_a_merged_document_is_an_error(tmp_path):
    assert "migrate-stored-data" in Place(tmp_path).bad("docs", "show", "migrations#nope").message
