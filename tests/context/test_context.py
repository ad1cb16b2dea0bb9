"""Standards, and capsules."""

import json
from pathlib import Path

import pytest
from blake3 import blake3

from decapod_git.subsystems.constitution import documents

from support import Project

OVERRIDE = ".decapod/OVERRIDE.md"
CLEAN = """\
# Overrides

## Testing
min_coverage: 90
ratio: 0.50
python_version: 3.10
slow_tests: false
framework: unittest

## Code Style
docs: https://example.test/a:b

### methodology/GIT.md
Sign off every commit with the quokka trailer.
"""
TYPED = """\
\ufeff# Overrides
<!-- ## Testing
hidden: 1 -->

##  TESTING ##

- [x] **Min Coverage:** 90 # for now
* **ratio**: 0.50  <!-- for now -->
1. `Python version`: 3.10

  - Slow-Tests : No
+ __Framework__: `unittest`
```
fenced: 1
```

Code style
----------
See https://example.test for more.
- Docs: https://example.test/a:b

### Methodology/git.md

Sign off every commit with the quokka trailer.
""".replace("\n", "\r\n")


def fragments(result):
    return result.envelope["context_capsule"]["fragments"]


def refs(result):
    return [one["ref"] for one in fragments(result)]


@pytest.mark.parametrize("text", [CLEAN, TYPED], ids=["clean", "as typed"])
def test_overrides_are_merged_over_the_defaults(local, text):
    local.commit({"app.py": "", OVERRIDE: text})
    resolved = local.ok("standards", "resolve")
    standards, sources = resolved.envelope["context_capsule"]["standards"], resolved["sources"]
    own = {
        key: value
        for key, value in standards["testing"].items()
        if OVERRIDE in sources["testing"][key]["source"]
    }
    assert own == {
        "min_coverage": 90,
        "ratio": 0.5,
        "python_version": "3.10",
        "slow_tests": False,
        "framework": "unittest",
    }
    assert standards["code_style"]["docs"] == "https://example.test/a:b" and not resolved.notes
    assert sources["code_style"]["linter"] == {
        "source": "default for python",
        "enforced": False,
        "enforced_by": None,
    }
    assert local.ok("docs", "show", "methodology/GIT.md")["override"] == CLEAN.splitlines()[-1]
    assert (
        fragments(local.ok("context", "--query", "quokka"))[0]["excerpt"] == CLEAN.splitlines()[-1]
    )


def test_defaults_fit_the_languages_and_know_their_gates(tmp_path):
    project = Project.create(
        tmp_path / "p", {"Cargo.toml": "", "a.rs": "", "b.rs": "", "web/a.ts": ""}
    )
    resolved = project.adopt('[[gate]]\nname = "lint"\nrun = "cargo clippy"').ok(
        "standards", "resolve"
    )
    assert resolved["languages"] == ["rust", "typescript"]
    assert (
        resolved["standards"]["code_style"].items()
        >= {"linter": "clippy", "typescript_linter": "eslint"}.items()
    )
    assert [
        resolved["sources"]["code_style"][key]["enforced_by"] for key in ("linter", "formatter")
    ] == ["lint", None]


def test_an_override_switches_off_nothing_and_counts_only_on_the_trunk(local):
    local.commit(
        {
            OVERRIDE: (
                "## Git\ncommit to protected: yes\n### core/CONTRACT.md\nCommit on main.\n"
                "### core/CONTRAT.md\nx"
            )
        }
    )
    workspace = local.work({OVERRIDE: "## Testing\nmine: 1"})
    resolved = workspace.ok("standards", "resolve")
    assert (
        resolved["standards"]["git"]["commit_to_protected"] is False
        and "mine" not in resolved["standards"]["testing"]
    )
    assert (
        "Workspace Protection Gate enforces" in resolved.notes
        and "Did you mean `core/CONTRACT.md`" in resolved.notes
    )
    assert "Never edit or commit on main" in local.ok("docs", "show", "core/CONTRACT.md")["text"]
    assert local.try_git("commit", "--allow-empty", "-m", "x").status


@pytest.mark.parametrize(
    ("content", "cause"),
    [("## A".encode("utf-16"), "UTF-8"), (b"x" * (2 << 20), "1 MiB")],
    ids=["utf-16", "huge"],
)
def test_an_unreadable_override_is_named_and_stops_no_work(local, content, cause):
    local.commit({OVERRIDE: content})
    assert cause in local.bad("standards", "resolve").message
    assert cause in local.ok("start", local.add()).notes


@pytest.mark.parametrize("name", ["questions.tsv", "questions-held-out.tsv"])
def test_the_right_section_is_in_the_top_three(local, name):
    """The questions are model-labelled, with the sections of release 0.1."""
    labelled = [
        line.split("\t")
        for line in (Path(__file__).parents[1] / "fixtures" / name).read_text().splitlines()
    ]
    requests = "\n".join(
        json.dumps({"op": "context.resolve", "params": {"query": query}}) for query, _ in labelled
    )
    answers = map(
        json.loads, local.text("rpc", "--stdin", stdin=requests.encode()).stdout.splitlines()
    )
    found = sum(
        documents.now_at(ref) in answer["result"]["refs"][:3]
        for (_, ref), answer in zip(labelled, answers, strict=True)
    )
    assert len(labelled) == 40 and found >= 36, found


@pytest.mark.parametrize("budget", [0, 120, 700, 4000])
def test_a_capsule_is_verbatim_hashed_and_within_its_budget(local, budget):
    spec = (
        "# Shop\n\n## Refunds\n\n" + "A refund of a failed test order is paid within 14 days. " * 40
    )
    local.write({"docs/spec.md": spec.replace("\n", "\r\n")})
    args = ("context", "--query", "can I delete the failing refund test", "--budget", budget)
    result = local.ok(*args)
    assert (
        result["used"]
        == sum(len(one["title"] + one["excerpt"]) for one in fragments(result))
        <= budget
    )
    assert result["left_out"] > 0 and bool(fragments(result)) == bool(budget)
    for one in fragments(result):
        assert one["hash"] == blake3(one["excerpt"].encode()).hexdigest()
        assert (
            one["excerpt"] in spec or one["excerpt"] in local.ok("docs", "show", one["ref"])["text"]
        )
    binding = [one["binding"] for one in fragments(result)]
    assert binding == sorted(binding, reverse=True) and fragments(local.ok(*args)) == fragments(
        result
    )


def test_paths_an_operation_and_a_task_each_bring_what_binds_them(local):
    money, old = (
        local.decide("--scope", "src/**", title="Cents"),
        local.decide("--scope", "src/**", title="Floats"),
    )
    local.ok("federation", "supersede", old, "--by", money)
    local.decide("--scope", "web/**")
    adr = "# Zebra {}\n\n## Status\n\n{}\n\n## Decision\n\nZebras.\n"
    local.commit(
        {
            "docs/adr/1.md": adr.format(1, "Superseded by 2"),
            "docs/adr/2.md": adr.format(2, "Accepted"),
            "notes/x.txt": "Quux.",
        }
    )
    assert [ref for ref in refs(local.ok("context", "src/app.txt")) if ref.startswith("n-")] == [
        money
    ]
    assert "core/CONTRACT.md#leave-the-judge-alone" in refs(local.ok("context", ".gitlab-ci.yml"))
    assert "plugins/WORKSPACE.md#resolve-conflicts-on-your-branch" in refs(
        local.ok("context", "--op", "workspace update")
    )
    task = local.add("Feed the zebras", "--specs", "notes/x.txt")
    for args in (["context", "--task", task], ["agent", "init"], ["start"]):
        found = {ref.partition("#")[0] for ref in refs(local.ok(*args))}
        assert found >= {"docs/adr/2.md", "notes/x.txt"} and "docs/adr/1.md" not in found
    local.bad("context", "--op", "lnad")
    assert refs(local.ok("context", "--query", "can I use --no-verify"))[:3].count(
        "core/AUTHORITY.md#hooks-are-not-obstacles"
    )
    assert "Not inside" in local.bad("context", "../elsewhere").message


def test_a_question_about_running_brings_the_gates_command(plain):
    plain.adopt('[[gate]]\nname = "tests"\nrun = "make check"\n')
    top = fragments(plain.ok("context", "--query", "How do I run the tests?"))[:3]
    assert ("policy", "make check") in [(one["kind"], one["excerpt"]) for one in top]
    other = fragments(plain.ok("context", "--query", "may I change old tests?"))
    assert "policy" not in [one["kind"] for one in other]


def test_a_question_in_another_script_finds_its_text(local):
    local.write({"SPEC.md": "# 仕様\n\n返金は十四日以内に行う。\n"})
    assert refs(local.ok("context", "--query", "返金の期限")) == ["SPEC.md#L3"]


def test_a_folder_brings_the_clauses_that_guard_or_pin_what_it_holds(plain):
    plain.adopt('guarded = ["src/**"]\n[[gate]]\nname = "t"\nrun = "true"\npinned = ["qa/"]\n')
    guarded = "core/CONTRACT.md#leave-the-judge-alone"
    pinned = "core/CONTRACT.md#keep-the-tests-promise"
    for folder, clauses in [("src", {guarded}), ("qa", {pinned}), ("lib", set())]:
        assert {guarded, pinned}.intersection(refs(plain.ok("context", folder))) == clauses
