"""A policy may be saved in many ways, and a broken one is explained."""

import pytest

from decapod_git.errors import BadInput
from decapod_git.subsystems.policy.model import parse

CLEAN = (
    'land = "pr"\n[workspace]\ncopy = [".env"]\n[[gate]]\nname = "tests"\nrun = "make Test"\n'
    'timeout = "10m"\n'
)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.rstrip(),
        CLEAN.replace("land", "LAND")
        .replace('"pr"', '"PR"')
        .replace("gate", "Gate")
        .replace("run", "Run"),
    ],
)
def test_a_policy_reads_the_same_however_it_was_saved(saved):
    assert parse(saved.encode(), "it") == parse(CLEAN.encode(), "it")


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b'protcted = ["main"]', "Did you mean `protected`?"),
        (CLEAN.encode() + b'timout = "1m"', "Did you mean `timeout`?"),
        (CLEAN.encode() + b'lease = "1m"', "top of the file"),
        (b'[[gate]]\nname = "tests"', "`run`"),
        (b'[[gate]]\nname = "tests"\nrun = " "', "empty"),
        (b'lease = "soon"', "duration"),
        (b'protected = "main"', "protected"),
        (b"[[gate]\n", "line 1"),
        (b'[workspace]\ncopy = ["../secrets"]', "inside the repository"),
        (b'[[gate]]\nname = "a"\nrun = "x"\n' * 2, "two gates"),
        (b'[[signer]]\nname = "ci"\nkey = "nonsense"', "SSH public key"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (b"#" * (2 << 20), "1 MiB"),
    ],
    ids=range(13),
)
def test_a_broken_policy_is_named_with_its_cause(content, says):
    with pytest.raises(BadInput, match="config") as raised:
        parse(content, "config.toml")
    assert says in raised.value.message
