"""A Maven project, with its modules."""

import posixpath
import re
from collections.abc import Iterator

from msgspec.structs import replace

from decapod_git.subsystems.policy.model import Gate, WorkspacePolicy
from decapod_git.subsystems.proof.build_files import xml_tree
from decapod_git.subsystems.proof.build_files.xml_tree import Element
from decapod_git.subsystems.setup.runners import jvm
from decapod_git.subsystems.setup.runners.project import (
    Detected,
    Project,
    glob_for,
    pins_above,
    pins_inside,
)
from decapod_git.text import some

MARKS = r"pom\.xml"
_REPORTS = "**/target/surefire-reports/TEST-*.xml"
_SKIPPING = ("skipTests", "maven.test.skip", "maven.test.skip.exec")
_SKIPPING_SETTINGS = ("skip", "skipTests", "skipExec")
_TEST_CLASS = r"(Test[^/]*|[^/]*(Tests?|TestCase))\.(java|kt|groovy|scala)\Z"
# Surefire takes the names of classes, with commas between them.
_SELECTING = (
    "-Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false"
    " -Dtest=\"$(printf '%s\\n' {files} | sed 's|.*/||; s|[.][^.]*$||' | paste -sd, -)\""
)


def detect(project: Project) -> Detected | None:
    poms = _reactor(project)
    if not any(jvm.has_code(project.at(folder)) for folder in poms):
        return None
    if _is_only_in_a_profile_above(project):
        return None
    program, programs = jvm.launcher(
        project, "mvnw", ".mvn/wrapper/maven-wrapper.properties", "mvn"
    )
    run = f"{program} --batch-mode --fail-at-end test"
    skipping = _skipping_at_the_top(project, poms["."])
    run += "".join(f" -D{name}=false" for name in skipping)
    skipped = [folder for folder, pom in poms.items() if _skips_its_tests(pom, skipping)]
    pinned = _pinned(poms)
    gate = Gate("tests", run, pinned=pins_inside(pinned))
    tested = [folder for folder, pom in poms.items() if _has_tests(project.at(folder), pom)]
    gaps = [*jvm.gaps(project, poms, tested), *_gaps(project, poms, skipped)]
    if "." not in skipped and set(tested) - set(skipped) and _reports_as_usual(poms):
        gate = replace(gate, junit=_REPORTS, select=f"{run} {_SELECTING}")
    members = [folder for folder in poms if folder != "."]
    return Detected(
        gate,
        WorkspacePolicy(),
        "pom.xml",
        run,
        programs,
        members,
        gaps=gaps,
        pinned_above=pins_above(project, pinned),
    )


def _pom(project: Project, name: str = "pom.xml") -> Element:
    return xml_tree.parse(project.text(name), recover=True)


def _modules(holder: Element) -> list[str]:
    """Their pom files. Maven 4 calls them subprojects."""
    listed = xml_tree.find(holder, "modules/module") + xml_tree.find(holder, "subprojects/*")
    paths = [xml_tree.text(module).replace("\\", "/") for module in listed]
    return [path if path.endswith(".xml") else f"{path}/pom.xml" for path in paths]


def _is_on_by_default(profile: Element) -> bool:
    return xml_tree.text(profile, "activation/activeByDefault") == "true"


def _reactor(project: Project) -> dict[str, Element]:
    """The pom of each folder that a plain `mvn test` builds."""
    poms = {".": _pom(project)}
    waiting = ["."]
    while waiting:
        folder = waiting.pop()
        profiles = filter(_is_on_by_default, xml_tree.find(poms[folder], "profiles/profile"))
        for holder in [poms[folder], *profiles]:
            for module in _modules(holder):
                file = posixpath.normpath(f"{folder}/{module}")
                inner = posixpath.dirname(file) or "."
                if inner not in poms and project.text(file):
                    poms[inner] = _pom(project, file)
                    waiting.append(inner)
    return poms


def _profile_modules(project: Project, pom: Element) -> list[str]:
    """Their folders, from the top."""
    files = [file for one in xml_tree.find(pom, "profiles/profile") for file in _modules(one)]
    return [project.from_top(posixpath.dirname(file)) for file in files]


def _is_only_in_a_profile_above(project: Project) -> bool:
    """Built alone it would lack its siblings, or take the ones that were last installed."""
    holders = [project, *project.above()]
    folders = {holder.dir for holder in holders}
    return any(folders & set(_profile_modules(above, _pom(above))) for above in holders[1:])


def _plugins(pom: Element, name: str) -> list[Element]:
    plugins = xml_tree.find(pom, "build/plugins/plugin")
    plugins += xml_tree.find(pom, "build/pluginManagement/plugins/plugin")
    return [plugin for plugin in plugins if xml_tree.text(plugin, "artifactId") == name]


def _surefire_setting(pom: Element, name: str) -> str:
    for plugin in _surefires(pom):
        if value := xml_tree.text(plugin, f"configuration/{name}"):
            return value
    return ""


def _skipping_at_the_top(project: Project, pom: Element) -> list[str]:
    """The properties that turn every test off, which the command line can turn on again."""
    names = list(_SKIPPING)
    for setting in _SKIPPING_SETTINGS:
        names += re.findall(r"^\$\{([\w.-]+)\}$", _surefire_setting(pom, setting))
    options = project.text(".mvn/maven.config").split()
    skipping = []
    for name in dict.fromkeys(names):
        is_an_option = f"-D{name}" in options or f"-D{name}=true" in options
        if is_an_option or xml_tree.text(pom, f"properties/{name}") == "true":
            skipping.append(name)
    return skipping


def _skips_its_tests(pom: Element, overridden: list[str]) -> bool:
    values = [_surefire_setting(pom, name) for name in _SKIPPING_SETTINGS]
    values += [xml_tree.text(pom, f"properties/{n}") for n in _SKIPPING if n not in overridden]
    return "true" in values


def _test_folder(pom: Element) -> str:
    folder = xml_tree.text(pom, "build/testSourceDirectory")
    folder = re.sub(r"^\$\{(project\.)?basedir\}/", "", folder)
    if not folder or "$" in folder or folder.startswith(("/", "src/test/")):
        return "src/test"
    return posixpath.normpath(folder)


def _has_tests(module: Project, pom: Element) -> bool:
    tests = module.at(_test_folder(pom))
    if any(xml_tree.find(one, "configuration/includes") for one in _surefires(pom)):
        return jvm.has_code(tests)
    return bool(tests.matching(f"(^|/){_TEST_CLASS}"))


def _surefires(pom: Element) -> list[Element]:
    return _plugins(pom, "maven-surefire-plugin")


def _reports_as_usual(poms: dict[str, Element]) -> bool:
    for pom in poms.values():
        is_moved = _surefire_setting(pom, "reportsDirectory") or xml_tree.text(
            pom, "build/directory"
        )
        if is_moved or _surefire_setting(pom, "disableXmlReport") == "true":
            return False
    return True


def _pinned(poms: dict[str, Element]) -> list[str]:
    """A pom's dependencies stay free: see proof/build_files."""
    pinned = ["**/src/test/**", "**/pom.xml", ".mvn/**", "mvnw"]
    for folder, pom in poms.items():
        is_outside = folder.startswith("..")
        if is_outside:
            pinned.append(f"{glob_for(folder)}/pom.xml")
        if is_outside or _test_folder(pom) != "src/test":
            tests = posixpath.normpath(f"{folder}/{_test_folder(pom)}")
            pinned.append(f"{glob_for(tests)}/**")
    return pinned


def _ignores_failures(pom: Element) -> bool:
    in_a_property = xml_tree.text(pom, "properties/maven.test.failure.ignore")
    return "true" in (in_a_property, _surefire_setting(pom, "testFailureIgnore"))


def _gaps(project: Project, poms: dict[str, Element], skipped: list[str]) -> Iterator[str]:
    def files(folders: list[str]) -> str:
        return some([project.from_top(f"{folder}/pom.xml") for folder in folders])

    in_profiles = set()
    for folder, pom in poms.items():
        in_profiles.update(_profile_modules(project.at(folder), pom))
    if left := sorted(in_profiles.difference(map(project.from_top, poms))):
        yield f"Maven builds these modules only in a profile, which may be off: {some(left)}."
    if skipped := [folder for folder in skipped if project.at(folder).matching("src/test/")]:
        yield f"Tests are skipped by a setting in {files(skipped)}."
    with_failsafe = [one for one, pom in poms.items() if _plugins(pom, "maven-failsafe-plugin")]
    if with_failsafe:
        yield f"`mvn test` does not run the integration tests of {files(with_failsafe)}."
    ignoring = [folder for folder, pom in poms.items() if _ignores_failures(pom)]
    if ignoring and not _reports_as_usual(poms):  # otherwise the report fails the gate
        yield f"Failing tests do not fail the build, by a setting in {files(ignoring)}."
