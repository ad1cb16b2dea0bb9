"""The kinds of build file, and how to compare and restore each."""

from collections.abc import Callable
from typing import NamedTuple

from decapod_git.subsystems.proof.build_files import cargo

_GRADLE = (".gradle", ".gradle.kts")
_MSBUILD = (".csproj", ".fsproj", ".vbproj", ".props")
# Files with these have any name, so a gate pins them as `*.csproj`.
SUFFIXES = (*_GRADLE, *_MSBUILD)


class Kind(NamedTuple):
    # All of the file that could decide which tests run, in a form that can be compared.
    settings: Callable[[str], object]
    # From the old text and the new: the old file with the new dependencies.
    with_new_dependencies: Callable[[str, str], str]

    def differ(self, before: str, after: str) -> bool:
        """They do if either file cannot be read."""
        try:
            return self.settings(before) != self.settings(after)
        except ValueError:
            return True

    def restored(self, before: str, after: str) -> str | None:
        """None where the old file has to serve."""
        try:
            text = self.with_new_dependencies(before, after)
        except ValueError:
            return None
        if self.differ(before, text):
            return None
        return text


def of(name: str) -> Kind | cargo.Manifest | None:
    """The others are imported when met, since their patterns are slow to compile."""
    if name == "Cargo.toml":
        return cargo.Manifest()
    if name == "pom.xml":
        from decapod_git.subsystems.proof.build_files import pom

        return Kind(pom.settings, pom.with_new_dependencies)
    if name == "gradle.properties":
        from decapod_git.subsystems.proof.build_files import gradle

        return Kind(gradle.properties_but_versions, gradle.with_new_versions)
    if name.endswith(_GRADLE):
        from decapod_git.subsystems.proof.build_files import gradle

        return Kind(gradle.settings, gradle.with_new_dependencies)
    if name.endswith(_MSBUILD):
        from decapod_git.subsystems.proof.build_files import msbuild

        return Kind(msbuild.settings, msbuild.with_new_dependencies)
    return None
