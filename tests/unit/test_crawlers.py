"""Recognising the tools that trip over workspaces inside the repository."""

import pytest

from decapod_git.subsystems.setup import crawlers


@pytest.mark.parametrize(
    ("name", "manifest", "expected"),
    [
        ("vitest.config.mts", "", ["vitest"]),
        (".eslintrc", "", ["eslint"]),
        ("Cargo.toml", "", ["cargo"]),
        ("", '{"dependencies": {"react-scripts": "5"}}', ["jest"]),
        ("", '{"scripts": {"test": "eslint . && jest"}}', ["jest", "eslint"]),
        ("", '{"keywords": ["jest"], "description": "Like prettier but small"}', []),
        ("pyproject.toml", '{"scripts": {"test": "node --test"}}', []),
    ],
)
def test_by_a_file_or_by_the_manifest(name, manifest, expected):
    assert crawlers.in_files([name], [manifest]) == expected
