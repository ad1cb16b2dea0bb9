"""XML build files, read and written with their comments, whatever their namespace."""

from typing import Any

# An element of lxml's, which is loaded only when a file is parsed.
Element = Any


def parse(text: str, *, recover: bool = False) -> Element:
    """Raises ValueError. With `recover`, it gives what can be read, which may be nothing."""
    from lxml import etree

    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, no_network=True, recover=recover
    )
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        if not recover:
            raise ValueError(str(error)) from error
        root = None
    if root is None:
        return etree.Element("unreadable")
    if not recover and root.getroottree().docinfo.doctype:
        raise ValueError("an entity could stand for any setting")
    return root


def write(root: Element) -> str:
    from lxml import etree

    document: bytes = etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True)
    return document.decode() + "\n"


def name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def find(element: Element, path: str) -> list[Element]:
    """The elements at a path such as `modules/module`. `*` is any element."""
    return list(element.iterfind("/".join(f"{{*}}{step}" for step in path.split("/"))))


def text(element: Element, path: str | None = None) -> str:
    """Of the element, or of the last one at that path from it. Empty if there is none."""
    found = [element]
    if path:
        found = find(element, path)
    if not found:
        return ""
    return "".join(found[-1].xpath("text()")).strip()


def take(element: Element) -> None:
    element.getparent().remove(element)


def meaning(element: Element) -> object:
    """The element without its comments and layout."""
    children = [meaning(child) for child in find(element, "*")]
    return (name(element), sorted(element.attrib.items()), text(element), children)
