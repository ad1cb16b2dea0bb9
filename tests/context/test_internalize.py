"""Distilling a long document, and mounting it."""

import random

import pytest

from support import clocks, tool

RULE = "A client MUST NOT retry more than seven times."
FACT = "The zebra timeout defaults to 42 seconds."


def manual():
    chance, words = (
        random.Random(1),
        ["the", "server", "client", "sends", "reads", "frame", "header", "of", "stream"],
    )
    chapters = [
        f"## Chapter {number}\n\n"
        + "\n\n".join(" ".join(chance.choices(words, k=70)) + "." for _ in range(10))
        for number in range(40)
    ]
    chapters[31] += f"\n\n{RULE}"
    chapters[17] += f"\n\n{FACT}"
    return "# Manual\n\n" + "\n\n".join(chapters) + "\n"


@pytest.fixture
def documented(local):
    local.write({"manual.md": manual()})
    return local


def create(place, *flags):
    return place.ok("internalize", "create", "--source", "manual.md", *flags)["artifact"]


def mounted(result):
    return [
        one["excerpt"]
        for one in result.envelope["context_capsule"]["fragments"]
        if one["kind"] == "artifact"
    ]


@pytest.mark.parametrize("budget", [300, 3000])
def test_it_keeps_the_outline_the_rules_and_what_was_asked_with_true_lines(documented, budget):
    artifact, lines = (
        create(documented, "--budget", budget, "--query", "zebra timeouts"),
        manual().split("\n"),
    )
    assert len(manual()) > 100_000 and len(artifact["content"]) <= budget
    assert (
        f"[L{lines.index(RULE) + 1}] {RULE}" in artifact["content"] and FACT in artifact["content"]
    )
    assert ("## Chapter 39" in artifact["content"]) == (budget == 3000)
    assert RULE in create(documented, "--budget", budget)["content"]


def test_the_same_source_gives_the_same_artifact_however_it_is_saved(documented):
    artifact = create(documented)
    tip = documented.rev("refs/decapod/internalize")
    documented.write({"manual.md": "\ufeff" + manual().replace("\n", "\r\n")})
    assert create(documented) == artifact and documented.rev("refs/decapod/internalize") == tip
    assert artifact["determinism_class"] == "deterministic"
    assert documented.ok("internalize", "replay", artifact["id"])["identical"]


def test_an_attachment_is_one_agents_and_ends(documented):
    ann, artifact = documented.by("ann"), create(documented, "--query", "zebra")["id"]
    ask = ["context", "--query", "what is the default zebra timeout?"]
    ann.ok("internalize", "attach", artifact, "--lease", "10m")
    assert mounted(ann.ok(*ask))[0] == FACT and mounted(ann.ok("agent", "init"))
    assert mounted(documented.by("bob").ok(*ask)) == []
    assert (
        mounted(tool.forked([*ask, "--json"], ann.path, ann.env, before=clocks.shifted(700))) == []
    )
    ann.ok("internalize", "detach", artifact)
    assert mounted(ann.ok(*ask)) == []
    documented.ok("fsck")


def test_a_changed_source_is_stale_and_unattachable(documented):
    artifact = create(documented)["id"]
    documented.ok("internalize", "attach", artifact)
    documented.write({"manual.md": manual() + "More.\n"})
    assert documented.ok("internalize", "inspect", artifact)["artifact"]["status"] == "stale"
    assert mounted(result := documented.ok("context")) == [] and "stale" in result.notes
    for verb in ("replay", "attach"):
        refused = documented.refused("verification_required", "internalize", verb, artifact)
    assert (
        refused.gate == "Fresh Source Gate"
        and documented.sh(refused.steps[0]["command"]).status == 0
    )


def test_a_command_profile_is_best_effort(documented):
    assert (
        "git config"
        in documented.bad(
            "internalize", "create", "--source", "manual.md", "--profile", "mine"
        ).message
    )
    documented.git("config", "decapod.profile.mine.command", 'grep "$DECAPOD_QUERY"; echo $$')
    artifact = create(documented, "--profile", "mine", "--query", "zebra")
    assert artifact["content"].startswith(FACT) and artifact["determinism_class"] == "best_effort"
    assert artifact["runtime_fingerprint"].keys() >= {"command", "program", "platform"}
    assert not documented.ok("internalize", "replay", artifact["id"])["identical"]
    documented.git("config", "decapod.profile.mine.command", "echo sorry >&2; exit 4")
    assert "sorry" in documented.call("internalize", "replay", artifact["id"]).message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x89PNG\0\1", "binary"),
        (b" \r\n", "empty"),
        (b"x " * (5 << 20), "8 MiB"),
        (b"ghp_" + b"a" * 36, "secret"),
    ],
    ids=["binary", "empty", "oversized", "a secret"],
)
def test_a_bad_source_is_refused(local, content, cause):
    local.write({"manual.md": content})
    assert cause in local.bad("internalize", "create", "--source", "manual.md").message
    assert not local.git("for-each-ref", "refs/decapod/")
