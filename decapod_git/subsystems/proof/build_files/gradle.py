"""A Gradle script is a program, so only lines that do nothing but name a dependency are free."""

import re

_CONFIGURATION = (
    r"(?:api|implementation|compileOnly(?:Api)?|runtimeOnly|annotationProcessor|kapt|ksp)"
)
# A variable may be put in, but no call.
_STRING = r"""(?:'[^'\\\n]*'|"(?:[^"\\$\n]|\$\w|\$\{[\w.]+\})*")"""
_NAMED = rf"\w+ *[:=] *{_STRING}"
_PLAIN = rf"(?:{_STRING}|libs(?:\.\w+)+|projects(?:\.\w+)+|{_NAMED}(?: *, *{_NAMED})*)"
_NOTATION = rf"(?:{_PLAIN}|(?:project|platform|enforcedPlatform|kotlin)\({_PLAIN}\))"
_DEPENDENCY = re.compile(rf"{_CONFIGURATION}(?: +{_NOTATION}| *\({_NOTATION}\));?(?: +//.*)?")
_VERSION = re.compile(r"""version *=? *(['"])[\w.+-]+\1""")
_FRAMEWORK = re.compile(r"(?i)junit|testng|spock|kotest")
_OPENING = re.compile(r"dependencies *\{")
_VERSION_PROPERTY = re.compile(r"(?i)[\w.-]*version *= *[\w.+-]+\s*")


def _is_a_dependency(line: str) -> bool:
    return bool(_DEPENDENCY.fullmatch(line)) and not _FRAMEWORK.search(line)


def settings(text: str) -> list[str]:
    lines: list[str] = []
    for line in filter(None, map(str.strip, text.splitlines())):
        if line == "}" and lines and _OPENING.fullmatch(lines[-1]):
            lines.pop()
        elif not _is_a_dependency(line) and not _VERSION.fullmatch(line):
            lines.append(line)
    return lines


def _dependencies(text: str) -> list[str]:
    """Those of the script's own project, whose block is not indented."""
    found = []
    is_inside = False
    for line in text.splitlines():
        if line[:1].strip():
            is_inside = _OPENING.fullmatch(line.strip()) is not None
        elif is_inside and _is_a_dependency(line.strip()):
            found.append(line)
    return found


def with_new_dependencies(before: str, after: str) -> str:
    """Of two versions of one dependency, Gradle takes the higher."""
    had = _dependencies(before)
    added = [line for line in _dependencies(after) if line not in had]
    if not added:
        return before
    return "\n".join([before, "dependencies {", *added, "}", ""])


def properties_but_versions(text: str) -> list[str]:
    lines = []
    is_continued = False
    for line in text.splitlines():
        if is_continued or (line.strip() and not _VERSION_PROPERTY.fullmatch(line)):
            lines.append(line)
        is_continued = line.endswith("\\")
    return lines


def with_new_versions(before: str, after: str) -> str:
    """The last value of a property counts."""
    return "\n".join([before, *filter(_VERSION_PROPERTY.fullmatch, after.splitlines()), ""])
