"""A Gradle build, with the projects that its settings include."""

import posixpath
import re
from collections.abc import Iterator

from decapod_git.subsystems.policy.model import Gate, WorkspacePolicy
from decapod_git.subsystems.setup.runners import jvm
from decapod_git.subsystems.setup.runners.project import (
    Detected,
    Project,
    glob_for,
    pins_above,
    pins_inside,
)
from decapod_git.text import some

MARKS = r"(build|settings)\.gradle(\.kts)?"
_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_WRAPPER_JAR = "gradle/wrapper/gradle-wrapper.jar"
# Every task is run, as a result that is up to date or cached may rest on undeclared inputs.
_OPTIONS = "--continue --rerun-tasks --no-build-cache --no-daemon --console=plain"
_REPORTS = "**/build/test-results/**/TEST-*.xml"
_TESTS = rf"^(src/(test|\w+Test)|test)/.*{jvm.CODE}"

_NAME = r"""["']([^"'$\n]+)["']"""
# One that is indented is in a loop or under a condition.
_INCLUDE = re.compile(rf"^include[ (]\s*((?:{_NAME}\s*,?\s*)+)(?![^\n]*\+)", re.MULTILINE)
_MOVED = re.compile(rf"project\({_NAME}\)\.projectDir *= *(.*)")
_INCLUDED_BUILD = re.compile(rf"includeBuild[ (]*{_NAME}")
_COMMENT = re.compile(r"^[ \t]*/\*.*?\*/|(?:^|[ \t])//[^\n]*", re.MULTILINE | re.DOTALL)
_OTHER_REPORTS = re.compile(r"buildDir(ectory)? *(=|\.set)|junitXml|testResultsDir")
_TESTS_OFF = re.compile(
    r"(?i:\btest\b)[^{}\n]*(\{[^{}]*|\.)\b(enabled *=? *false|isEnabled *= *false|onlyIf)"
    r"|excludedTaskNames"
)
_OTHER_SUITE = re.compile(r"(?:^|/)src/((?!common|jvm|js|native)\w+Test|it|e2e)/")


def detect(project: Project) -> Detected | None:
    """It has no `select`: `--tests` fails in each project where nothing matches."""
    if not _is_a_build(project):
        return None
    settings = _script(project, *_SETTINGS)
    built = [".", *_included(settings)]
    if not any(jvm.has_code(project.at(folder)) for folder in built):
        return None
    scripts = {name: _script(project, name) for name in project.matching(r"\.gradle(\.kts)?\Z")}
    tested = [folder for folder in built if project.at(folder).matching(_TESTS)]
    every_script = "\n".join(scripts.values())
    # Kotlin's multiplatform plugin makes no task called `test`.
    task = "check" if "multiplatform" in every_script else "test"
    program, programs = jvm.launcher(project, "gradlew", _WRAPPER_JAR, "gradle")
    run = f"{program} {task} {_OPTIONS}"
    junit = None
    if tested and not _OTHER_REPORTS.search(every_script):
        junit = _REPORTS
    logic = _build_logic(project, settings)
    # With tests of its own, such a build gets its own gate.
    compiled = [folder for folder in logic if not project.at(folder).matching(r"(^|/)src/test/")]
    members = built[1:]
    for folder in compiled:
        members += [posixpath.join(folder, one) for one in project.at(folder).folders_with(MARKS)]
    gaps = [*jvm.gaps(project, built, tested), *_gaps(project, scripts, task, junit)]
    pinned = _pinned(built, logic)
    gate = Gate("tests", run, pinned=pins_inside(pinned), junit=junit)
    return Detected(
        gate,
        WorkspacePolicy(),
        "a Gradle build",
        run,
        programs,
        members,
        gaps=gaps,
        pinned_above=pins_above(project, pinned),
    )


def _script(project: Project, *names: str) -> str:
    return _COMMENT.sub("", "\n".join(map(project.text, names)))


def _has_settings(project: Project) -> bool:
    return any(name in project.names for name in _SETTINGS)


def _is_a_build(project: Project) -> bool:
    """Gradle refuses to run in a folder that the settings above it do not include."""
    if _has_settings(project) or posixpath.basename(project.dir) == "buildSrc":
        return True
    return not any(map(_has_settings, project.above()))


def _included(settings: str) -> list[str]:
    folders = {}
    for include in _INCLUDE.finditer(settings):
        for name in re.findall(_NAME, include[1]):
            folders[name.lstrip(":")] = name.lstrip(":").replace(":", "/")
    for name, place in _MOVED.findall(settings):
        literal = re.search(_NAME, re.sub(r"\$\{?(root|settings)Dir\}?/", "", place))
        if folders.pop(name.lstrip(":"), None) and literal:
            folders[name.lstrip(":")] = literal[1]
    return [posixpath.normpath(folder) for folder in folders.values()]


def _build_logic(project: Project, settings: str) -> list[str]:
    """The builds whose code runs inside this one's scripts."""
    folders = []
    if project.matching(r"^buildSrc/"):
        folders.append("buildSrc")
    for folder in map(posixpath.normpath, _INCLUDED_BUILD.findall(settings)):
        included = project.at(folder)
        scripts = _script(included, *included.matching(rf"(^|/){MARKS}\Z"))
        is_a_plugin = re.search(r"kotlin-dsl|(java|groovy)-gradle-plugin", scripts)
        if is_a_plugin and not folder.startswith("."):
            folders.append(folder)
    return folders


def _pinned(built: list[str], logic: list[str]) -> list[str]:
    """A script's plain dependencies stay free (see proof/build_files), as does the catalog."""
    pinned = ["**/src/test/**", "**/src/*Test/**", "test/**", "**/*.gradle", "**/*.gradle.kts"]
    pinned += ["**/gradle.properties", "gradlew", "gradle/wrapper/**", "buildSrc/**"]
    pinned += [f"{glob_for(folder)}/**" for folder in logic if folder != "buildSrc"]
    for folder in built:
        if folder.startswith(".."):
            place = glob_for(folder)
            pinned += [f"{place}/src/test/**", f"{place}/*.gradle", f"{place}/*.gradle.kts"]
    return pinned


def _gaps(project: Project, scripts: dict[str, str], task: str, junit: str | None) -> Iterator[str]:
    def saying(pattern: re.Pattern[str] | str) -> str:
        names = [name for name, text in scripts.items() if re.search(pattern, text)]
        return some([project.from_top(name) for name in names])

    if files := saying(_TESTS_OFF):
        yield f"Some tests may be turned off by {files}."
    if not junit and (files := saying(r"(?i)ignoreFailures *=? *true")):
        yield f"Failing tests may not fail the build, by a setting in {files}."
    suites = {found[1] for found in map(_OTHER_SUITE.search, project.names) if found}
    if suites and task == "test":
        yield f"`gradle test` does not run these source sets: {some(sorted(suites))}."
