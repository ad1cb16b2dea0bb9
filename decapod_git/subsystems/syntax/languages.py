"""Which language a file is written in, going by its name."""

import posixpath

_GRAMMAR_OF_SUFFIX = {
    ".py": "python",
    ".js": "javascript",
    ".mjs": "javascript",
    ".cjs": "javascript",
    ".jsx": "javascript",
    ".ts": "typescript",
    ".mts": "typescript",
    ".cts": "typescript",
    ".tsx": "tsx",
    ".go": "go",
    ".rs": "rust",
}


def grammar_of(path: str) -> str | None:
    suffix = posixpath.splitext(path)[1]
    return _GRAMMAR_OF_SUFFIX.get(suffix.lower())


def is_typescript(path: str) -> bool:
    return grammar_of(path) in ("typescript", "tsx")


def name_of(path: str) -> str | None:
    """TypeScript counts as "javascript", because the same runners test it."""
    if is_typescript(path):
        return "javascript"
    return grammar_of(path)
