"""A pom.xml. Any plugin, profile or property could skip tests, so the rest is what is listed."""

import re

from decapod_git.subsystems.proof.build_files import xml_tree
from decapod_git.subsystems.proof.build_files.xml_tree import Element

_ABOUT_THE_PACKAGE = re.compile(
    r"groupId|artifactId|version|name|description|url|inceptionYear|organization|licenses"
    r"|developers|contributors|mailingLists|scm|issueManagement|ciManagement|repositories"
    r"|distributionManagement|dependencyManagement"
)
_VERSION_NAME = re.compile(r"(?i).*version.*|revision|changelist|maven\.compiler\.\w+")
_VERSION = re.compile(r"\d+\.\d[\w.-]*")
_CHOOSES_TESTS = re.compile(r"test|groups|excludedGroups|argLine|jvm|surefire\..*|(in|ex)cludes")
# Surefire picks its provider by these, and passes over the tests of any other framework.
_FRAMEWORK = re.compile(r"junit|testng|spock|kotest|surefire|\$")


def _is_a_version(setting: Element) -> bool:
    name = xml_tree.name(setting)
    if _CHOOSES_TESTS.fullmatch(name):
        return False
    return bool(_VERSION_NAME.fullmatch(name) or _VERSION.fullmatch(xml_tree.text(setting)))


def _is_for_the_tests(dependency: Element) -> bool:
    group = xml_tree.text(dependency, "groupId").replace("${project.groupId}", "")
    return xml_tree.text(dependency, "scope") == "test" or bool(_FRAMEWORK.search(group))


def _free(pom: Element) -> list[Element]:
    """The elements that a change may alter."""
    free = []
    for element in xml_tree.find(pom, "*"):
        if _ABOUT_THE_PACKAGE.fullmatch(xml_tree.name(element)):
            free.append(element)
    free += xml_tree.find(pom, "parent/version")
    free += filter(_is_a_version, xml_tree.find(pom, "properties/*"))
    for dependency in xml_tree.find(pom, "dependencies/dependency"):
        if not _is_for_the_tests(dependency):
            free.append(dependency)
    return free


def settings(text: str) -> object:
    pom = xml_tree.parse(text)
    for element in _free(pom):
        xml_tree.take(element)
    for holder in xml_tree.find(pom, "properties") + xml_tree.find(pom, "dependencies"):
        if not xml_tree.find(holder, "*"):
            xml_tree.take(holder)
    return xml_tree.meaning(pom)


def _same_place(old: Element, new: Element, element: Element) -> Element:
    """What would hold that element of the new file in the old one."""
    holder = element.getparent()
    if holder is new:
        return old
    name = xml_tree.name(holder)
    if not xml_tree.find(old, name):
        old.append(old.makeelement(holder.tag))
    return xml_tree.find(old, name)[0]


def with_new_dependencies(before: str, after: str) -> str:
    old = xml_tree.parse(before)
    new = xml_tree.parse(after)
    still_set = {xml_tree.name(setting) for setting in xml_tree.find(new, "properties/*")}
    for element in _free(old):
        is_a_property = xml_tree.name(element.getparent()) == "properties"
        # An old plugin or test dependency may need a version that the change dropped with it.
        if not is_a_property or xml_tree.name(element) in still_set:
            xml_tree.take(element)
    for element in _free(new):
        _same_place(old, new, element).append(element)
    return xml_tree.write(old)
