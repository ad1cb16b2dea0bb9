"""Telling code from tests and from documents, by a file's path alone."""

import re

from decapod_git import globs
from decapod_git.subsystems.policy import ci_services

_TEST_NAME = re.compile(
    r"tests?\.\w+|test[_-].*|.*[_.-]tests?\.\w+|.*Tests?\.\w+|conftest\.py|.*\.snap"
    r"|.*[_.-]spec\.([cm]?[jt]sx?|rb|lua|cr)",
    re.DOTALL,
)
_TEST_FOLDERS = frozenset({"test", "tests", "testdata", "__tests__", "__snapshots__", "__mocks__"})
_DOCUMENT_NAME = re.compile(
    r"(readme|changelog|changes|history|news|licen[cs]e|copying|notice|authors|contributors|todo"
    r"|codeowners|agents|claude)(-\w+)?(\.txt|\.md|\.rst)?",
    re.IGNORECASE,
)
_MARKUP = (".md", ".markdown", ".rst", ".adoc")
# Markdown in these is a template or a prompt, and so a part of what the project does.
_PRODUCT_FOLDERS = frozenset({"src", "lib", "templates", "prompts"})
_SETTINGS_NAME = re.compile(
    r"pyproject\.toml|package\.json|setup\.cfg|.*\.ini|.*\.config\.\w+|\..*"
)
# What is about the project, and no part of what it does.
_NOT_THE_PRODUCT = (
    "doc",
    "docs",
    "benchmarks",
    "**/*.bench.*",
    ".decapod",
    ".github",
    ".gitea",
    ".forgejo",
    *ci_services.EVERY_GLOB,
    ".readthedocs.y*ml",
    ".pre-commit-config.yaml",
    "**/.editorconfig",
    "**/.gitignore",
    ".mailmap",
)


def has_a_tests_name(path: str) -> bool:
    return _TEST_NAME.fullmatch(path.rpartition("/")[2]) is not None


def is_of_the_tests(path: str) -> bool:
    """A test, or a helper or data that tests use."""
    folders = path.split("/")[:-1]
    if "src/main/" in path:  # where Maven and Gradle keep the code, whatever it is called
        return not _TEST_FOLDERS.isdisjoint(path.partition("src/main/")[0].split("/"))
    if "spec" in folders and _PRODUCT_FOLDERS.isdisjoint(folders[: folders.index("spec")]):
        return True
    if any(folder.endswith((".Tests", ".Test", ".UnitTests")) for folder in folders):  # .NET
        return True
    return has_a_tests_name(path) or not _TEST_FOLDERS.isdisjoint(folders)


def is_a_document(path: str) -> bool:
    *folders, name = path.split("/")
    if _DOCUMENT_NAME.fullmatch(name):
        return True
    if name.lower().endswith(_MARKUP) and _PRODUCT_FOLDERS.isdisjoint(folders):
        return True
    # All of them together are slow to compile, and most are ruled out by their first letter.
    possible = [glob for glob in _NOT_THE_PRODUCT if glob.startswith(("*", "?", "[", path[:1]))]
    return globs.matches_any(possible, path)


def is_a_runners_settings(path: str) -> bool:
    """For a pinned file: whether it only says how the tests run."""
    return _SETTINGS_NAME.fullmatch(path.rpartition("/")[2]) is not None
