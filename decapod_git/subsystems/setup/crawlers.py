"""Tools that look into every folder, and so trip over workspaces inside the repository.

Those that pass over a folder whose name begins with a dot, as pytest, go and tsc do, are not here.
"""

import re

from decapod_git.git.repo import Repo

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
_INSTALLED = re.compile(r"(^|/)(\.?venv|node_modules|site-packages)/")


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
    listed = repo.git_fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names = set()
    manifests = []
    for path in listed:
        if _INSTALLED.search(path):
            continue
        name = path.rpartition("/")[2]
        names.add(name)
        if name == "package.json" and (repo.path / path).is_file():
            manifests.append((repo.path / path).read_text(errors="replace"))
    return in_files(list(names), manifests)
