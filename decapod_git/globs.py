"""Matching paths that need not exist yet. It takes time linear in the path, whatever the glob."""

from fnmatch import fnmatchcase


def _parts(glob: str, anywhere: bool) -> list[str]:
    parts = [part for part in glob.replace("[^", "[!").split("/") if part not in ("", ".")]
    return ["**", *parts] if anywhere and "/" not in glob.rstrip("/") else parts


def first_folder(glob: str) -> str:
    """The name that every path in this scope begins with, or "" if there is none."""
    first = next(iter(_parts(glob, True)), "")
    return "" if set("*?[") & set(first) else first


def as_pathspec(glob: str) -> str:
    return "/".join(_parts(glob, True)) or "**"


def matches(glob: str, path: str, *, anywhere: bool = True) -> bool:
    """A glob also matches all that is under what it names. With `anywhere`, one with no slash matches at any depth."""
    parts = _parts(glob, anywhere)

    def with_skips(places: set[int]) -> set[int]:
        for place, part in enumerate(parts):
            if part == "**" and place in places:
                places.add(place + 1)
        return places

    places = with_skips({0})
    for name in path.split("/"):
        if len(parts) in places:
            return True
        places = with_skips(
            {p if parts[p] == "**" else p + 1 for p in places if fnmatchcase(name, parts[p])}
        )
    return len(parts) in places
