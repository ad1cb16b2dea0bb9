"""Signs in a project's files that its tests read documents.

A false sign only costs a run, so a document that is merely named counts as read.
"""

import posixpath
import re
from typing import NamedTuple

from decapod_git.subsystems.evidence.paths import has_a_tests_name, is_a_document
from decapod_git.subsystems.setup import gate_commands, source_files
from decapod_git.subsystems.setup.runners.project import table

# To install one of these, or to set it, is enough to have the tests read documents.
_PLUGINS = (
    *("doctest-glob", "doctest_glob", "doctest-rst", "doctest_rst", "doctestplus", "doctest_plus"),
    *("sybil", "mktestdocs", "phmdoctest", "skeptic", "pytest-markdown", "pytest-codeblock"),
    *("pytest-examples", "pytest_examples", "pytest-readme", "pytest-sphinx", "-plugin-doctest"),
    *("@eslint/markdown", "eslint-plugin-markdown", "eslint-plugin-mdx"),
)
# These read documents without being told which, if a test or a script runs them.
_TOOLS = (
    *("markdownlint", "mdl", "remark", "prettier", "dprint", "mdformat", "textlint", "vale"),
    *("cspell", "codespell", "typos", "doc8", "rstcheck", "lychee", "markdown-link-check"),
    *("sphinx", "mkdocs", "mdbook", "pre-commit", "spotless", "deno fmt", "ruff format", "--doc"),
)
_TOOL = re.compile(rf"(?<!\w)({'|'.join(_TOOLS)})\b")
# Every sign holds one of these. Searching only their lines is many times quicker.
_HINTS = (
    *_PLUGINS,
    *_TOOLS,
    *("md", "markdown", ".rst", ",rst", "{rst", "doc", "readme", "change", "contributing"),
)
# A suffix with no name before it is in a glob, or is added to a name that is computed.
_ANY_DOCUMENT = re.compile(r"(?<![\w-])\.(\{[\w,]{0,80})?(md|markdown|rst|adoc)\b")
_NAMED_DOCUMENT = re.compile(r"(?<![\w.-])[\w.-]{1,100}\.(?:md|markdown|rst|adoc)\b")
_NAMED_WITHOUT_SUFFIX = re.compile(r"""["'/](readme|changelog|changes|contributing)[.*"']""")
_FOLDER_IN_CODE = re.compile(
    r"""["'`/\\](docs?)["'`/\\]|\b(docs?)/|^//go:embed .*\b(docs?)\b""", re.M
)
_FOLDER_IN_A_COMMAND = re.compile(r"(?<![\w.-])(docs?)(?![\w.-])")
# A comment, a URL, or a word about prettier that does not run it.
_NO_SIGN = re.compile(
    r"^[ \t]*(#|//[/!]?|\*)[ \t].*|https?://[^\s\"']+|prettier-ignore|-prettier|prettier/", re.M
)
_PYTEST_SECTION = re.compile(r"^\[(?:tool[.:])?pytest\b.*?(?=^\[|\Z)", re.M | re.S)
# They name documents to pack, publish or ignore them, or in steps that a gate need not run.
_SETTINGS = re.compile(
    r"pyproject\.toml|setup\.cfg|tox\.ini|noxfile\.py|MANIFEST\.in|Cargo\.toml|package\.json"
    r"|deno\.jsonc?|.*\.gemspec|.*\.lock|.*-lock\.\w+|.*requirements.*\.(txt|in)|Pipfile"
    r"|(GNU)?[Mm]akefile|\.?[Jj]ustfile|Dockerfile|mkdocs\.ya?ml|\..*ignore|\.gitattributes"
)
# A program -> the settings that say what it then runs.
RECIPES_OF = {
    "tox": ("tox.ini", "tox.toml", "setup.cfg", "pyproject.toml"),
    "nox": ("noxfile.py",),
    "hatch": ("pyproject.toml",),
    "pdm": ("pyproject.toml",),
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}


class Signs(NamedTuple):
    """`names` are of files and folders, in lower case."""

    reads_any: bool = False
    names: frozenset[str] = frozenset()


def may_hold_signs(path: str) -> bool:
    if not is_a_document(path) or has_a_tests_name(path):
        return True
    is_for_sphinx = posixpath.basename(path) == "conf.py"
    is_code = source_files.ecosystem_of(path) is not None
    return is_code and not is_for_sphinx and not path.startswith(".")


def _has_a_plugin(text: str) -> bool:
    lowered = text.lower()
    return any(plugin in lowered for plugin in _PLUGINS)


def _lines_with_hints(text: str) -> str:
    lines = text.split("\n")
    found: set[str] = set()
    for hint in _HINTS:
        if hint in text:
            found.update(line for line in lines if hint in line)
    return "\n".join(found)


def _signs(text: str, folders: re.Pattern[str]) -> Signs:
    text = _NO_SIGN.sub("", _lines_with_hints(text.lower()))
    if _has_a_plugin(text) or _TOOL.search(text) or _ANY_DOCUMENT.search(text):
        return Signs(reads_any=True)
    names = {*_NAMED_DOCUMENT.findall(text), *_NAMED_WITHOUT_SUFFIX.findall(text)}
    names.update("".join(found.groups("")) for found in folders.finditer(text))
    return Signs(names=frozenset(names))


def in_command(text: str) -> Signs:
    return _signs(text, _FOLDER_IN_A_COMMAND)


def in_file(path: str, text: str) -> Signs:
    if "\0" in text:
        return Signs()
    if _SETTINGS.fullmatch(posixpath.basename(path)):
        if _has_a_plugin(text):
            return Signs(reads_any=True)
        return in_command("".join(_PYTEST_SECTION.findall(text)))
    ecosystem = source_files.ecosystem_of(path)
    if ecosystem == "shell":
        return in_command(text)
    # The settings of a linter, which name it and its files, do not show that a gate runs it.
    if ecosystem is None and posixpath.basename(path).startswith("."):
        return Signs(reads_any=_has_a_plugin(text))
    return _signs(text, _FOLDER_IN_CODE)


def scripts_run_by(command: str, manifest: object) -> list[str]:
    """The scripts of a package.json or deno.json that the command may run, at any remove."""
    scripts = {**table(manifest, "scripts"), **table(manifest, "tasks")}
    reached = [command]
    for text in reached:  # it grows as each script names others
        for word in gate_commands.words_of(text):
            called = word.removeprefix("npm:")
            for name in list(scripts):
                is_in_a_group = called.endswith("*") and name.startswith(called.rstrip("*"))
                if is_in_a_group or name in (called, f"pre{called}", f"post{called}"):
                    reached.append(str(scripts.pop(name)))
    return reached[1:]
