import time

import pytest

from decapod_git import secret_formats
from decapod_git.secret_formats import MARKER, mask, unmarked

# Put together here, so that this file is no finding itself.
TOKEN = "ghp_" + "a1B2" * 9
BEGIN = "-----BEGIN RSA " + "PRIVATE KEY-----"
END = "-----END RSA " + "PRIVATE KEY-----"
BODY = "Ab1/" * 16
SAMPLES = {
    "private key": [BEGIN, "PuTTY-User-" + "Key-File-3:"],
    "AWS access key": [start + "Q2" * 8 for start in ("AKIA", "ASIA")],
    "GitHub token": [f"gh{kind}_" + "a" * 36 for kind in "pousr"] + ["github_pat_" + "a" * 82],
    "GitLab token": ["glpat-" + "x7" * 10],
    "Slack token": [f"xox{kind}-" + "1234567890-" * 3 for kind in "abeprs"],
    "Stripe key": [f"{kind}k_live_" + "a1" * 12 for kind in "sr"],
    "Google API key": ["AIza" + "b" * 35],
    "Anthropic or OpenAI key": [f"sk-{kind}-" + "a" * 90 for kind in ("ant", "proj", "svcacct")],
    "npm token": ["npm_" + "c3" * 18],
    "PyPI token": ["pypi-AgE" + "d" * 150],
    "Hugging Face token": ["hf_" + "e" * 34],
}


@pytest.mark.parametrize("kind", secret_formats._FORMATS)
def test_every_format_is_found_and_masked_whole(kind):
    for sample in SAMPLES[kind]:
        assert unmarked(f"one\r\nkey={sample}") == [(2, kind)]
        assert mask(f"key='{sample}' end") == "key='[redacted]' end"


def test_the_mark_covers_its_line_and_the_next():
    assert unmarked(f"{TOKEN} {MARKER.upper()}\n{TOKEN}\n{TOKEN}") == [(3, "GitHub token")]


@pytest.mark.parametrize(
    "escape",
    [r"\n", r"\x20", r"\u0022", "%3D", "\x1b[1m", "\x1b[01;31m", "\x1b[38;5;208m", "\x1b[m\x1b[K"],
)
def test_an_escape_before_it_hides_nothing(escape):
    assert unmarked(f"first{escape}{TOKEN}") == [(1, "GitHub token")]
    assert mask(f"first{escape}{TOKEN}") == f"first{escape}[redacted]"


def test_a_long_name_in_capitals_is_no_key():
    assert unmarked("Rename ASIA" + "PACIFICREGIONTOTALS") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{TOKEN} {MARKER}", f"[redacted] {MARKER}"),
        (f"a {BEGIN}\n{BODY}\nshort==\n{END} b {TOKEN}", "a [redacted] b [redacted]"),
        (f"E  {BEGIN}\nE  {BODY}\nE  {BODY}\n1 failed", "E  [redacted]\n1 failed"),
        (f"{BEGIN}\n1 failed", "[redacted]\n1 failed"),
        ("AKIAIOSFODNN7EXAMPLE ghp_short", "AKIAIOSFODNN7EXAMPLE ghp_short"),
    ],
    ids=["marked", "a key", "a key cut short", "only a key's heading", "lookalikes"],
)
def test_masking_takes_the_secret_and_leaves_the_rest(text, expected):
    assert mask(text) == expected


@pytest.mark.parametrize("piece", [BEGIN, f"{TOKEN} ", "ghp_", "AIza-"], ids=range(4))
def test_a_long_text_is_quick(piece):
    text = piece * (200_000 // len(piece))
    began = time.process_time()
    assert not unmarked(mask(text))
    assert time.process_time() - began < 2
