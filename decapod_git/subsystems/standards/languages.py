"""Which languages a project is written in, and the conventions that are usual for each."""

import os
import re
from collections import Counter
from typing import NamedTuple

from decapod_git.git import workfiles
from decapod_git.git.repo import Repo

_SUFFIXES = {
    "python": ".py",
    "typescript": ".ts .tsx .mts",
    "javascript": ".js .jsx .mjs .cjs",
    "rust": ".rs",
    "go": ".go",
    "java": ".java",
    "kotlin": ".kt",
    "ruby": ".rb",
    "c": ".c",
    "c++": ".cc .cpp .cxx",
    "c#": ".cs",
    "php": ".php",
    "swift": ".swift",
}
_MANIFESTS = {
    "pyproject.toml": "python",
    "setup.py": "python",
    "requirements.txt": "python",
    "tsconfig.json": "typescript",
    "package.json": "javascript",
    "Cargo.toml": "rust",
    "go.mod": "go",
    "Gemfile": "ruby",
    "pom.xml": "java",
}
_SPELLED = {"javascript": "JavaScript", "typescript": "TypeScript", "php": "PHP"}
_LEAST_SHARE = 0.1
# Files in these folders say little about what the project itself is written in.
_BESIDE = r"(^|/)(node_modules|vendor|scripts|static|docs?|\.\w+)/"


class _Tools(NamedTuple):
    formatter: str | None
    linter: str
    naming: str
    framework: str
    doc_comments: str
    dependency_audit: str | None


_SECTION_OF = {
    "formatter": "code_style",
    "linter": "code_style",
    "naming": "code_style",
    "framework": "testing",
    "doc_comments": "documentation",
    "dependency_audit": "security",
}
_NODE = _Tools(
    "prettier",
    "eslint",
    "camelCase; PascalCase for classes",
    "the test script of package.json",
    "JSDoc",
    "npm audit",
)
_USUAL = {
    "python": _Tools(
        "ruff format",
        "ruff",
        "snake_case; PascalCase for classes",
        "pytest",
        "docstrings",
        "pip-audit",
    ),
    "javascript": _NODE,
    "typescript": _NODE._replace(doc_comments="TSDoc"),
    "rust": _Tools(
        "rustfmt",
        "clippy",
        "snake_case; PascalCase for types",
        "cargo test",
        "rustdoc",
        "cargo audit",
    ),
    "go": _Tools("gofmt", "go vet", "MixedCaps", "go test", "godoc", "govulncheck"),
    "java": _Tools(
        None, "checkstyle", "camelCase; PascalCase for classes", "JUnit", "Javadoc", None
    ),
    "ruby": _Tools(
        "rubocop",
        "rubocop",
        "snake_case; PascalCase for classes",
        "rspec or minitest",
        "RDoc",
        "bundler-audit",
    ),
}


def count_files(names: list[str]) -> Counter[str]:
    """How many of the files are in each language."""
    by_suffix = {}
    for language, suffixes in _SUFFIXES.items():
        by_suffix.update(dict.fromkeys(suffixes.split(), language))
    counts: Counter[str] = Counter()
    for name in names:
        suffix = os.path.splitext(name)[1].lower()
        if suffix in by_suffix and not re.search(_BESIDE, name):
            counts[by_suffix[suffix]] += 1
    return counts


def detect(repo: Repo) -> list[str]:
    if not repo.has_worktree:
        return []
    return used_in(workfiles.files_under(repo, []))


def used_in(names: list[str]) -> list[str]:
    """The languages with a manifest at the top or a tenth of the files, the most used first."""
    counts = count_files(names)
    least = _LEAST_SHARE * counts.total()
    found = {language for language, number in counts.items() if number >= least}
    found |= {_MANIFESTS[name] for name in names if name in _MANIFESTS}
    if "typescript" in found and counts["javascript"] <= least:
        found.discard("javascript")
    return sorted(found, key=lambda language: (-counts[language], language))


def spelled(language: str) -> str:
    """Its name as people write it."""
    return _SPELLED.get(language, language.title())


def usual(language: str) -> dict[tuple[str, str], str]:
    """(section, key) -> what is usual in a language."""
    if language not in _USUAL:
        return {}
    tools = _USUAL[language]._asdict()
    return {(_SECTION_OF[key], key): value for key, value in tools.items() if value}
