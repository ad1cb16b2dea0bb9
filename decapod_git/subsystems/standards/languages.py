"""Which languages a project is written in, and the conventions that are usual for each."""

import os
import re
from collections import Counter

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
_LEAST_SHARE = 0.1
_BESIDE = r"(^|/)(node_modules|vendor|scripts|static|docs?|\.\w+)/"
_KEYS = (
    *(("code_style", key) for key in ("formatter", "linter", "naming")),
    ("testing", "framework"),
    ("documentation", "doc_comments"),
    ("security", "dependency_audit"),
)
_NODE = (
    "prettier",
    "eslint",
    "camelCase; PascalCase for classes",
    "the test script of package.json",
    "JSDoc",
    "npm audit",
)
_USUAL = {
    "python": (
        "ruff format",
        "ruff",
        "snake_case; PascalCase for classes",
        "pytest",
        "docstrings",
        "pip-audit",
    ),
    "javascript": _NODE,
    "typescript": (*_NODE[:4], "TSDoc", _NODE[5]),
    "rust": (
        "rustfmt",
        "clippy",
        "snake_case; PascalCase for types",
        "cargo test",
        "rustdoc",
        "cargo audit",
    ),
    "go": ("gofmt", "go vet", "MixedCaps", "go test", "godoc", "govulncheck"),
    "java": (None, "checkstyle", "camelCase; PascalCase for classes", "JUnit", "Javadoc", None),
    "ruby": (
        "rubocop",
        "rubocop",
        "snake_case; PascalCase for classes",
        "rspec or minitest",
        "RDoc",
        "bundler-audit",
    ),
}


def detect(repo: Repo) -> list[str]:
    """Those with a manifest at the top or a tenth of the source files, the most used first."""
    names = workfiles.files_under(repo, []) if repo.has_worktree else []
    by_suffix = {
        suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()
    }
    files = Counter(
        by_suffix.get(os.path.splitext(name)[1].lower())
        for name in names
        if not re.search(_BESIDE, name)
    )
    files.pop(None, None)
    found = {
        language
        for language, number in files.items()
        if language and number >= _LEAST_SHARE * files.total()
    }
    found |= {_MANIFESTS[name] for name in names if name in _MANIFESTS}
    if "typescript" in found and files["javascript"] <= _LEAST_SHARE * files.total():
        found.discard("javascript")
    return sorted(found, key=lambda language: (-files[language], language))


def usual(language: str) -> dict[tuple[str, str], str]:
    return {
        key: value for key, value in zip(_KEYS, _USUAL.get(language, ()), strict=False) if value
    }
