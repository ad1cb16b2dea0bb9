"""Which ecosystems a gate's command can test, going by the programs that it names."""

import re
from functools import cache

_PROGRAMS = {
    "Python": "pytest py.test unittest manage.py django django-admin tox nox hatch pdm ruff mypy",
    "JavaScript": "npm npx pnpm yarn bun bunx deno vitest jest mocha tsc eslint prettier",
    "Rust": "cargo",
    "Go": "go gotestsum golangci-lint",
    "JVM": "mvn mvnw gradle gradlew sbt lein",
    ".NET": "dotnet",
    "Ruby": "rspec rails rubocop",
    "PHP": "phpunit pest",
    "Swift": "swift",
    "Dart": "dart flutter",
    "Elixir": "mix",
}
_ECOSYSTEM_OF_PROGRAM = {
    program: ecosystem for ecosystem, programs in _PROGRAMS.items() for program in programs.split()
}
# A recipe or a script beside a known runner may test anything else.
_RUNS_ANYTHING = re.compile(r"make|just|task|bazel|ctest|sh|bash|\S+\.sh|\./[\w/-]+")
_SEPARATOR = re.compile(r"[;&|()\n]")


def words_of(command: str) -> list[str]:
    return re.findall(r"""[^\s;&|()"'=]+""", command)


def _named_in(words: list[str]) -> set[str]:
    programs = [word.rpartition("/")[2] for word in words]
    if "node" in programs and "--test" in words:
        return {"JavaScript"}
    # Only the first, since `pytest tests/go` runs no Go.
    for program in programs:
        if program in _ECOSYSTEM_OF_PROGRAM:
            return {_ECOSYSTEM_OF_PROGRAM[program]}
    return set()


@cache  # it is asked for each changed file
def ecosystems_of(command: str) -> set[str] | None:
    """None if it may test any."""
    ecosystems: set[str] = set()
    for part in _SEPARATOR.split(command):
        words = words_of(re.sub(r"^(\s*\w+=\S*)+", "", part))
        if not words or words[0] == "cd":
            continue
        is_a_runner = _named_in(words[:1]) or "/python" in words[0]
        if _RUNS_ANYTHING.fullmatch(words[0]) and not is_a_runner:
            return None
        ecosystems |= _named_in(words)
    return ecosystems or None
