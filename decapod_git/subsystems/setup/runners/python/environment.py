"""The Python that a gate runs, and the `setup` that makes it from what the commit declares."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.subsystems.setup.runners.project import Project
from decapod_git.subsystems.setup.runners.python import layout, managers, siblings, venv, with_pip
from decapod_git.subsystems.setup.runners.python.manifest import Manifest
from decapod_git.subsystems.setup.runners.python.task import Task
from decapod_git.subsystems.setup.runners.python.venv import Install

_IGNORE_EGG_INFO = (
    "find . -maxdepth 4 -type d -name '*.egg-info' "
    "-exec sh -c 'echo \"*\" > \"$0/.gitignore\"' {} ';'"
)
# Or a build that fails could leave the last one's to be tested.
_REMOVE_EXTENSIONS = "git ls-files -oz '*.so' ':!.venv*' | xargs -0 rm -f"
_PRINT_PACKAGE_FOLDERS = (
    'import sys; print(*[p for p in sys.path if p.endswith("-packages")], sep="\\n")'
)


class Environment(NamedTuple):
    """`prefix` goes before a command, and `python` is the interpreter."""

    prefix: str
    python: str
    source: str
    steps: Sequence[str] = ()
    setup_in: str = "."
    # The other projects whose code is in it. None if that is not known.
    uses: Sequence[str] | None = None
    also_tests: Sequence[str] = ()
    gaps: Sequence[str] = ()

    @property
    def is_built(self) -> bool:
        return self.python != "python3"


def of(project: Project, task: Task, packages: Sequence[str]) -> Environment:
    """`packages` are what the runner needs, and are added if the project does not declare them."""
    root = siblings.workspace_root(project)
    manifest = Manifest(project)
    used = siblings.of(manifest)
    install = managers.install(Manifest(root)) or task.install
    # Of those, a copy may have been installed, from the tree or a registry. It would go stale.
    to_link = used.folders
    if install is None:
        install = with_pip.install(manifest, task, used.by_name)
        to_link = used.by_path
    if install is None:
        return _borrowed(project, task)

    if siblings.workspace_members(root):
        # Its members share one environment, so all must come to the same steps.
        packages = ["pytest"]
        to_link = siblings.outside_the_workspace(root)
    steps = _steps(root, install, packages, to_link)
    is_installed = install.has_the_project if root is project else manifest.is_package
    roots = [] if is_installed else _roots(project)
    folder = venv.folder(project.way_to(root))
    prefix = _variables(f"$PWD/{folder}/bin", roots, task)
    environment = Environment(
        prefix,
        f"{folder}/bin/python",
        install.source,
        steps,
        project.way_to(root),
        used.folders,
        gaps=[*install.gaps, *task.gaps],
    )
    return _rebuilding(environment, manifest, install)


def shared(project: Project, task: Task, holder: Project, setup: str) -> Environment:
    """The environment that `setup` builds in a folder above, for a project that declares none."""
    way = project.way_to(holder)
    folder = venv.folder(way)
    prefix = _variables(f"$PWD/{folder}/bin", _roots(project), task)
    return Environment(prefix, f"{folder}/bin/python", f"from {folder}", [setup], way)


def _steps(
    root: Project, install: Install, packages: Sequence[str], to_link: Sequence[str]
) -> list[str]:
    steps = list(install.steps)
    if packages:
        steps.append(f"{install.add} {' '.join(packages)}")
        # If one of them depends on this project, a registry's copy may just have replaced it.
        to_link = [*_own_packages(root, install), *to_link]
    if to_link:
        steps.append(f"{install.add} --no-deps{venv.editable(to_link)}")
    if not install.has_the_project:
        steps.append(_put_on_the_path(root))
    installed = [".", *siblings.workspace_members(root), *to_link]
    if any(_leaves_egg_info(root.at(folder)) for folder in installed):
        steps.append(_IGNORE_EGG_INFO)
    return steps


def _own_packages(root: Project, install: Install) -> list[str]:
    folders = []
    if install.has_the_project:
        folders.append(".")
    for folder in siblings.workspace_members(root):
        if "build-system" in Manifest(root.at(folder)).pyproject:
            folders.append(folder)
    return folders


def _put_on_the_path(project: Project) -> str:
    folders = " ".join(f'"{root}"' for root in _roots(project))
    return f"printf '%s\\n' {folders} > {venv.SITE}/sources.pth"


def _roots(project: Project) -> list[str]:
    return ["$PWD", *(f"$PWD/{root}" for root in layout.source_roots(project))]


def _variables(programs: str, roots: Sequence[str], task: Task) -> str:
    variables = dict(task.variables)
    search = [f'"{":".join(roots)}:$PYTHONPATH"'] if roots else []
    if told := variables.pop("PYTHONPATH", None):
        search = [told, *(search or ['"$PYTHONPATH"'])]
    variables["PATH"] = f'"{programs}:$PATH"'
    if search:
        variables["PYTHONPATH"] = ":".join(search)
    return " ".join(f"{name}={value}" for name, value in variables.items())


def _leaves_egg_info(project: Project) -> bool:
    """setuptools writes that folder among the sources, where git would show it."""
    manifest = Manifest(project)
    backend = str(manifest.pyproject.get("build-system", "setuptools"))
    if not manifest.is_package or "setuptools" not in backend:
        return False
    return not any("*.egg" in one.text(".gitignore") for one in [project, *project.above()])


def _rebuilding(environment: Environment, manifest: Manifest, install: Install) -> Environment:
    """`setup` does not run again when C or Rust changes, so the gate itself builds extensions."""
    project = manifest.project
    gaps = list(environment.gaps)
    for folder in environment.uses or ():
        if Manifest(project.at(folder)).compiles:
            gaps.append(f"The gate {project.place} does not rebuild {project.from_top(folder)}.")
    if not manifest.compiles:
        return environment._replace(gaps=gaps)
    if re.search(r"optional\s*=\s*[Tt]rue|CCompilerError|BuildFailed", manifest.build_text):
        name = manifest.name or project.dir
        gaps.append(
            f"The extensions of {name} are optional, so one that does not compile may go unnoticed."
        )
    root = project.at(environment.setup_in)
    build = f"{install.add} --no-deps{venv.editable([root.way_to(project)])}"
    if install.add != venv.PIP:
        build += " --reinstall"
    if environment.setup_in != ".":
        build = f"(cd {shlex.quote(environment.setup_in)} && {build})"
    prefix = f"{_REMOVE_EXTENSIONS} && {build} && {environment.prefix}"
    return environment._replace(prefix=prefix, also_tests=["C", "Rust"], gaps=gaps)


def _borrowed(project: Project, task: Task) -> Environment:
    """For a project that declares nothing to install. It takes no network and no time."""
    found = [name for name in (".venv", "venv") if (project.folder / name / "bin/python").exists()]
    name = found[0] if found else ".venv"
    # The folder's name is the user's text, and this goes between double quotes.
    place = re.sub(r'([\\"$`])', r"\\\1", project.from_top(name))
    programs = f"$DECAPOD_PRIMARY/{place}/bin"
    roots = _roots(project)
    prefix = _variables(programs, roots, task)
    if not found:
        return Environment(prefix, "python3", "from PATH")
    # A workspace gets that environment's packages, but not its editable installs.
    python = f'PATH="{programs}:$PATH" python3'
    steps = [
        venv.REMOVE,
        f"{python} -m venv --without-pip .venv",
        venv.IGNORE,
        _put_on_the_path(project),
        f"{python} -c '{_PRINT_PACKAGE_FOLDERS}' >> {venv.SITE}/sources.pth",
    ]
    return Environment(prefix, "python3", f"from the project's {name}", steps)
