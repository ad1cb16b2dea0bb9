import pytest

from decapod_git.subsystems.setup.commit_messages import worded
from decapod_git.subsystems.setup.commit_style import Style, inferred

GITLINT = """[general]
contrib=contrib-title-conventional-commits
[title-max-length]
line-length=20
[contrib-title-conventional-commits]
types = bugfix,epic
"""


@pytest.mark.parametrize(
    ("settings", "history", "subject"),
    [
        ({}, [], "Adopt git decapod"),
        ({}, ["net: fix a leak", "mm: free it", "fix: it"], "Adopt git decapod"),
        ({}, ["feat(a)!: one", "fix: two", "Begin"], "chore: adopt git decapod"),
        ({".commitlintrc.json": "{}"}, ["Begin"], "chore: adopt git decapod"),
        ({"pyproject.toml": "[tool.commitizen]"}, [], "chore: adopt git decapod"),
        (
            {".pre-commit-config.yaml": "- id: conventional-pre-commit"},
            [],
            "chore: adopt git decapod",
        ),
        ({".gitlint": "# contrib=CT1"}, [], "Adopt git decapod"),
        ({".gitlint": GITLINT}, [], "bugfix: adopt git"),
    ],
)
def test_the_style_is_read_from_settings_or_history(settings, history, subject):
    assert worded(inferred(settings, history), "Adopt git decapod").split("\n")[0] == subject


def test_a_sign_off_is_demanded_by_a_rule_or_by_nearly_every_commit():
    signed = "One\n\nSigned-off-by: A <a@example.test>"
    assert inferred({}, [signed]).sign_off and not inferred({}, [signed, "Two"]).sign_off
    assert inferred({".gitlint": "contrib=CC1"}, []).sign_off
    assert not inferred({".commitlintrc": "signed-off-by: [0, always, Signed-off-by]"}, []).sign_off


def test_a_title_that_is_conventional_already_is_kept():
    assert worded(Style(conventional=True), "fix(ui): mend it", "feat") == "fix(ui): mend it"
