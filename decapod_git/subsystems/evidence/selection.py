"""Running only some of a gate's tests."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from msgspec.structs import replace

from decapod_git.subsystems.evidence import paths
from decapod_git.subsystems.policy.model import OWN_OUTPUT, Gate
from decapod_git.subsystems.proof import gate_folder
from decapod_git.subsystems.syntax import languages

_LANGUAGE_OF_RUNNER = {
    r"\b(pytest|unittest)\b": "python",
    r"\b(node|npm|npx|pnpm|yarn|vitest|jest|mocha|bun|deno)\b": "javascript",
    r"\bgo test\b": "go",
    r"\bcargo\b": "rust",
}
# For runners of languages that are not parsed here: the files that they can be given.
_FILES_OF_RUNNER = {
    r"\b(rspec|ruby)\b": r"(^|/)((test|tc|spec)_(?!helper\.)[^/]*|[^/]*_(test|spec))\.rb\Z",
    r"\bmvnw?\b": r"(^|/)(Test[^/]*|[^/]*(Tests?|TestCase))\.(java|kt|groovy|scala)\Z",
}
# Where `select` leaves its report if the gate has no `junit`.
_JUNIT_REPORT = "decapod-junit.xml"
_JEST_REPORT = "decapod-jest.json"
_NAMED_REPORT = re.compile(
    r"--(?:junit-?xml|outputFile|test-reporter-destination)[= ]((?:[\w-]+/)*[\w-]+\.(?:xml|json))"
)
_PRINTS_EACH_TEST = re.compile(r"\b(unittest|go test)\b.* -v\b|\bcargo test\b(?!.* (-q|--quiet)\b)")
# More would come near the limit of a command line, and save little.
_MOST_FILES = 200


def languages_of(command: str) -> list[str]:
    """Those whose runners the command names."""
    named = _LANGUAGE_OF_RUNNER.items()
    return [language for pattern, language in named if re.search(pattern, command)]


def _is_runnable(path: str, language: str | None) -> bool:
    if path.rpartition("/")[2] in ("conftest.py", "__init__.py"):
        return False
    if language is None:
        return paths.has_a_tests_name(path)
    if languages.name_of(path) != language:
        return False
    # Python's and Go's runners know a test by its name, and the others by its folder too.
    if language in ("python", "go"):
        return paths.has_a_tests_name(path)
    return True


def files_for(gate: Gate, tests: Sequence[str], with_inline_tests: Sequence[str]) -> list[str]:
    """Those of the changed files that the gate's `select` can be given."""
    if gate.select is None:
        return []
    language = next(iter(languages_of(gate.select)), None)
    files = [path for path in tests if _is_runnable(path, language)]
    for runner, runnable in _FILES_OF_RUNNER.items():
        if language is None and re.search(runner, gate.select):
            files = [path for path in tests if re.search(runnable, path)]
    files += [path for path in with_inline_tests if languages.name_of(path) == language]
    files = [path for path in files if gate_folder.holds(gate, path)]
    if len(files) > _MOST_FILES:
        return []
    return files


def _as_argument(path: str) -> str:
    if path.startswith("-"):
        path = f"./{path}"  # or it would be taken for an option
    return shlex.quote(path)


def command(gate: Gate, files: Sequence[str]) -> str:
    """The gate's own command if there are no files."""
    if not files or gate.select is None:
        return gate.run
    files = [gate_folder.relative(gate, path) for path in files]
    folders = sorted({f"./{posixpath.dirname(path)}" for path in files})
    words = {"{files}": map(_as_argument, files), "{dirs}": map(shlex.quote, folders)}
    filled = {placeholder: " ".join(parts) for placeholder, parts in words.items()}
    # In one pass, so that a file named like a placeholder stays text.
    return re.sub(r"\{files\}|\{dirs\}", lambda found: filled[found[0]], gate.select)


def with_its_report(gate: Gate) -> Gate:
    """A command that was given by itself, with the `junit` that its words show, if any."""
    if named := _NAMED_REPORT.search(gate.run):
        return replace(gate, junit=named[1])
    if _PRINTS_EACH_TEST.search(gate.run):
        return replace(gate, junit=OWN_OUTPUT)
    return gate


def report(gate: Gate, files: Sequence[str]) -> str | None:
    """Where that command leaves its report, if it makes one."""
    if gate.junit or not files or gate.select is None:
        return gate.junit
    for name in (_JEST_REPORT, _JUNIT_REPORT):
        if name in gate.select:
            return name
    return None
