"""Which files are source code, and of which ecosystem, by their paths alone."""

import posixpath

_SUFFIXES = {
    "Python": ".py .pyx",
    "JavaScript": ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro",
    "Rust": ".rs",
    "Go": ".go",
    "JVM": ".java .kt .scala .groovy .clj",
    ".NET": ".cs .fs .vb",
    "Ruby": ".rb",
    "C": ".c .h .cc .cpp .cxx .hpp .hh .hxx .cu",
    "PHP": ".php",
    "Swift": ".swift",
    "Dart": ".dart",
    "Elixir": ".ex .exs",
    "Erlang": ".erl",
    "Haskell": ".hs",
    "OCaml": ".ml",
    "Lua": ".lua",
    "Perl": ".pl .pm",
    "R": ".r",
    "Julia": ".jl",
    "Zig": ".zig",
    "Objective-C or MATLAB": ".m .mm",
    "Fortran": ".f90 .f95",
    "Solidity": ".sol",
    "Elm": ".elm",
    "Nim": ".nim",
    "Crystal": ".cr",
    "PowerShell": ".ps1 .psm1",
    "shell": ".sh .bash",
}
_ECOSYSTEM_OF_SUFFIX = {
    suffix: ecosystem for ecosystem, suffixes in _SUFFIXES.items() for suffix in suffixes.split()
}
_FOLDERS_BESIDE = frozenset(
    {
        *("doc", "docs", "example", "examples", "sample", "samples", "demo", "demos"),
        *("bench", "benches", "benchmark", "benchmarks", "fuzz"),
        *("fixture", "fixtures", "__fixtures__", "testdata", "test-data", "test_data"),
        *("vendor", "third_party", "third-party", "thirdparty", "node_modules"),
    }
)
# Below one of these, a folder is a part of the code whatever its name: `src/com/example/`.
_CODE_FOLDERS = frozenset({"src", "lib", "app", "pkg", "internal", "cmd"})


def ecosystem_of(path: str) -> str | None:
    """The languages that one runner tests are one ecosystem. None if the file is not source."""
    return _ECOSYSTEM_OF_SUFFIX.get(posixpath.splitext(path)[1].lower())


def is_beside_the_product(path: str) -> bool:
    """Whether the file is in documents, examples, test data, others' code or a tool's folder."""
    for folder in path.lower().split("/")[:-1]:
        if folder in _CODE_FOLDERS:
            return False
        if folder in _FOLDERS_BESIDE or folder.startswith("."):
            return True
    return False


def is_source(path: str) -> bool:
    """Whether the file is code that some gate ought to test."""
    return ecosystem_of(path) is not None and not is_beside_the_product(path)
