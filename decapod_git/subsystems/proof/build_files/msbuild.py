"""A .NET project file. Any property or target could skip tests, so the rest is what is listed."""

import re

from decapod_git.subsystems.proof.build_files import xml_tree
from decapod_git.subsystems.proof.build_files.xml_tree import Element

_ABOUT_THE_PACKAGE = re.compile(
    r"(Assembly|File|Informational)?Version(Prefix|Suffix)?|Package\w+|Repository\w+"
    r"|Authors|Company|Copyright|Description|Product|Title"
)
# F# lists each source file, so `Compile` changes with the code.
_ITEMS = re.compile(r"(Package|Project|Framework)Reference|PackageVersion|Compile|EmbeddedResource")
_FRAMEWORK = re.compile(r"(?i)test|xunit|nunit|tunit|expecto|\$")


def _is_free(item: Element) -> bool:
    name = xml_tree.name(item)
    if not _ITEMS.fullmatch(name) or item.get("Include") is None or item.get("Exclude"):
        return False
    return not (name.startswith("Package") and _FRAMEWORK.search(item.get("Include")))


def _free(project: Element) -> list[Element]:
    """The elements that a change may alter. A test project is pinned whole, by its folder."""
    free = []
    for setting in xml_tree.find(project, "PropertyGroup/*"):
        if _ABOUT_THE_PACKAGE.fullmatch(xml_tree.name(setting)):
            free.append(setting)
    return free + list(filter(_is_free, xml_tree.find(project, "ItemGroup/*")))


def _without_the_free(text: str) -> Element:
    project = xml_tree.parse(text)
    for element in _free(project):
        xml_tree.take(element)
    for group in xml_tree.find(project, "PropertyGroup") + xml_tree.find(project, "ItemGroup"):
        if not xml_tree.find(group, "*"):
            xml_tree.take(group)
    return project


def settings(text: str) -> object:
    return xml_tree.meaning(_without_the_free(text))


def with_new_dependencies(before: str, after: str) -> str:
    old = _without_the_free(before)
    for element in _free(xml_tree.parse(after)):
        group = element.getparent()
        with_its_condition = old.makeelement(group.tag, group.attrib)
        with_its_condition.append(element)
        old.append(with_its_condition)
    return xml_tree.write(old)
