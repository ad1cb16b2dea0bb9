"""What Maven and Gradle projects have in common."""

import posixpath
import re
from collections.abc import Collection, Iterator

from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.runners.project import Project
from decapod_git.text import some

CODE = r"\.(java|kt|groovy|scala|clj)\Z"
_MANIFESTS = r"pom\.xml|(build|settings)\.gradle(\.kts)?"


def has_code(project: Project) -> bool:
    return bool(project.matching(CODE))


def launcher(project: Project, wrapper: str, needed: str, program: str) -> tuple[str, list[str]]:
    """The command that starts the build, and what it needs on PATH.

    A source archive often has the wrapper's script without the `needed` file, or without its mode.
    """
    for home in [project, *project.above()]:
        if wrapper in home.names and needed in home.names:
            shell = "bash" if "bash" in home.text(wrapper).partition("\n")[0] else "sh"
            return f"{shell} {project.way_to(home)}/{wrapper}", ["java"]
    return program, [program]


def gaps(project: Project, built: Collection[str], tested: Collection[str]) -> Iterator[str]:
    """About the folders with a `src/main`, given those that are built and those with tests."""
    with_code = set()
    for name in filter(source_files.is_source, project.matching(CODE)):
        if place := re.match(r"(|.*?/)src/(main|test)/", name):
            with_code.add(posixpath.normpath(place[1]))
    # What has a manifest is a project, and is reported as one if it gets no gate.
    strays = with_code.difference(built, project.folders_with(_MANIFESTS))
    if strays:
        yield f"These folders are in no module, and are not built: {_listed(project, strays)}."
    if not tested:
        yield f"The build in {_listed(project, ['.'])} has no tests, so its gate only compiles."
    elif untested := with_code.intersection(built).difference(tested):
        yield f"These modules have no tests of their own: {_listed(project, untested)}."


def _listed(project: Project, folders: Collection[str]) -> str:
    return some(sorted(f"{project.from_top(folder)}/" for folder in folders))
