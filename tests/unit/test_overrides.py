import pytest

from decapod_git.subsystems.standards.overrides import CAVEAT, Setting, parse


@pytest.mark.parametrize(
    ("line", "key", "value"),
    [
        ("- Line length: 100", "line_length", 100),
        ("1. coverage: 0.8  # for now", "coverage", 0.8),
        ("- [x] strict: Yes.", "strict", True),
        ("**Runner:** `pytest`", "runner", "pytest"),
        ("**Runner**: **tox** <!-- why -->", "runner", "tox"),
        ('answer: "no"', "answer", "no"),
        ("python: 3.10", "python", "3.10"),
        ("mode: 0755", "mode", "0755"),
        ("tools:\n- ruff\n- mypy", "tools", ["ruff", "mypy"]),
    ],
)
def test_a_setting_is_read_as_people_type_it(line, key, value):
    settings = parse(f"## Code style\n{line}\n").settings
    assert settings == [Setting("code_style", key, value, 2)]
    assert type(settings[0].value) is type(value)


@pytest.mark.parametrize(
    "text",
    [
        "## Testing\nSee https://example.com/tests\n",
        "## Testing\nThere is one thing that we all care about: speed\n",
        "## Testing\n```\nkey: value\n```\n",
        "## Testing\nkey:\n",
        "# Our overrides\nkey: value\n",
    ],
)
def test_prose_and_code_set_nothing(text):
    assert parse(text).settings == []


def test_text_under_a_documents_name_is_added_to_it():
    found = parse("### core/CONTRACT.md\nkey: value\n\nMore.\n\n## Git\nsign: on\n")
    assert found.additions == {"core/CONTRACT.md": "key: value\n\nMore."}
    assert found.settings == [Setting("git", "sign", True, 7)]
    assert CAVEAT in found.fragments[0].title


def test_a_document_that_does_not_exist_is_a_problem():
    found = parse("\n## core/CONTRCT.md\nText.\n")
    assert found.additions == {}
    assert ":2: there is no document `core/CONTRCT.md`" in found.problems[0]
