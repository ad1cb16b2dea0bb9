"""Which edits to a workflow change only the versions of its actions."""

import pytest

from decapod_git.subsystems.proof.action_bumps import differ_only_in_versions

WORKFLOW = """\
name: Tésts
on: push
jobs:
  test:
    steps:
      - uses: actions/checkout@v4
      - name: Python
        uses: "actions/setup-python@v5" # v5.0.0
        with:
          uses: an/input@v1
      - {uses: 'actions/cache/restore@v3', id: cache}
      - uses: https://forge.example.test/actions/node@v2
      - uses: docker://alpine@sha256
      - uses: ./local/action@v1
      - uses: &shared an/anchor@v1
      - run: |
          uses: in/literal@v1
      - run: >-
          - uses: in/folded@v1
      - run: "echo
          uses: in/quotes@v1
          "
      # uses: in/comment@v1
  shared:
    uses: org/repo/.github/workflows/build.yml@v1
"""


def edited(old, new):
    assert WORKFLOW.count(old) == 1
    return WORKFLOW.replace(old, new)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("checkout@v4", "checkout@v5"),
        ("checkout@v4", "checkout@release/v1"),
        ("checkout@v4", f"checkout@{'0a' * 20}  # v4.2.2"),
        ('@v5" # v5.0.0', '@v6" # v6.1.0'),
        ('@v5" # v5.0.0', '@v6"'),
        ("restore@v3", "restore@v4"),
        ("node@v2", "node@v3"),
        ("build.yml@v1", "build.yml@v2"),
    ],
)
def test_a_bump(old, new, line_end):
    before = WORKFLOW.replace("\n", line_end)
    assert differ_only_in_versions(before, edited(old, new).replace("\n", line_end))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("actions/checkout@v4", "mine/checkout@v4"),
        ("checkout@v4", "checkout/sub@v4"),
        ("checkout@v4", "checkout"),
        ("checkout@v4", "checkout@refs/pull/1/head"),
        ("checkout@v4", "checkout@${{ github.head_ref }}"),
        ("checkout@v4", "checkout@v5\n        if: false"),
        ("checkout@v4", "checkout@v5 # v5\r        if: false"),
        ("checkout@v4", "checkout@v5 # v5\u2028        if: false"),
        ("checkout@v4", "checkout@v5\n          more"),
        ("checkout@v4", "checkout@v5: ["),
        ("checkout@v4", "checkout@v5\0"),
        ("restore@v3', id: cache", "restore@v4', if: false"),
        ("forge.example.test", "other.example.test"),
        ("input@v1", "input@v2"),
        ("alpine@sha256", "alpine@other"),
        ("local/action@v1", "local/action@v2"),
        ("anchor@v1", "anchor@v2"),
        ("literal@v1", "literal@v2"),
        ("folded@v1", "folded@v2"),
        ("quotes@v1", "quotes@v2"),
        ("comment@v1", "comment@v2"),
        ("on: push", "on: pull_request"),
    ],
)
def test_more_than_a_bump(old, new):
    assert not differ_only_in_versions(WORKFLOW, edited(old, new))


def test_steps_that_change_places_are_no_bump():
    steps = "runs:\n  steps:\n    - uses: {}\n    - uses: {}\n"
    before = steps.format("a/a@v1", "b/b@v1")
    assert differ_only_in_versions(before, steps.format("a/a@v2", "b/b@v2"))
    assert not differ_only_in_versions(before, steps.format("b/b@v1", "a/a@v1"))


@pytest.mark.parametrize(
    "text", ["", "[" * 2000, "jobs: 1", "jobs: {a: {steps: 1, uses: []}}", "&a {jobs: *a}", "? []"]
)
def test_any_other_text_is_no_bump(text):
    assert not differ_only_in_versions(WORKFLOW, text)
