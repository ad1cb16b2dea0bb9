"""Tools that look into every folder, and so trip over workspaces inside the repository.

Those that pass over a folder whose name begins with a dot, as pytest, go and tsc do, are not here.
"""

import posixpath
import re

from decapod_git.git.repo import Repo
from decapod_git.subsystems.setup.runners.project import Project
from decapod_git.subsystems.setup.runners.tree import Tree

# Tool -> the names of the files that show that a project uses it.
_OWN_FILES = {
    "jest": r"jest\.config\.\w+",
    "vitest": r"vitest\.(config|workspace)\.\w+",
    "eslint": r"eslint\.config\.\w+|\.eslintrc(\.\w+)?",
    "prettier": r"prettier\.config\.\w+|\.prettierrc(\.\w+)?",
    "cargo": r"Cargo\.toml",
}
# Tool -> the packages that bring it.
_PACKAGES = {
    "jest": "jest|ts-jest|jest-expo|react-scripts",
    "vitest": "vitest",
    "eslint": "eslint",
    "prettier": "prettier",
}


def in_files(names: list[str], manifests: list[str]) -> list[str]:
    """The tools that these file names show, or these texts of `package.json` files."""
    found = []
    for tool, own_files in _OWN_FILES.items():
        is_own = re.compile(own_files).fullmatch
        if any(map(is_own, names)) or any(_is_used(tool, text) for text in manifests):
            found.append(tool)
    return found


def _is_used(tool: str, manifest: str) -> bool:
    """As a dependency, as a key of settings, or as a command in a script."""
    if tool not in _PACKAGES:
        return False
    as_key = rf'"({_PACKAGES[tool]})"\s*:'
    as_command = rf'(:\s*"|npx |&& |; ){tool}[ "]'
    return re.search(f"{as_key}|{as_command}", manifest) is not None


def find(repo: Repo) -> list[str]:
    """Those that the project in this worktree uses, at any depth."""
    top = Project(Tree(repo, None))
    names = {posixpath.basename(path) for path in top.names}
    manifests = top.texts(top.matching(r"(^|/)package\.json\Z"))
    return in_files(list(names), list(manifests))
