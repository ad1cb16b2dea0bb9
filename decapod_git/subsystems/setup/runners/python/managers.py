"""Environments that uv, poetry, pdm or pipenv makes. Each refuses a stale lockfile."""

import re

from decapod_git.subsystems.setup.runners.project import strings, table
from decapod_git.subsystems.setup.runners.python import needs, siblings, venv
from decapod_git.subsystems.setup.runners.python.manifest import Manifest, names_in, normal
from decapod_git.subsystems.setup.runners.python.venv import Install

# Whether it is an "extra" or a "group", and its name.
_Set = tuple[str, str]


def install(manifest: Manifest) -> Install | None:
    """A lockfile decides. Without one, a tool is used only for what pip cannot read."""
    names = manifest.project.names
    by_lockfile = {
        "uv.lock": _uv,
        "poetry.lock": _poetry,
        "pdm.lock": _pdm,
        "Pipfile.lock": _pipenv,
    }
    for lockfile, installer in by_lockfile.items():
        if lockfile in names:
            return installer(manifest)
    if manifest.tool("uv").keys() & {"workspace", "sources", "dev-dependencies", "conflicts"}:
        return _uv(manifest)
    poetry = manifest.tool("poetry")
    packages = table(poetry, "dependencies").keys() - {"python"}
    if packages or poetry.keys() & {"group", "dev-dependencies"}:
        return _poetry(manifest)
    if manifest.tool("pdm", "dev-dependencies"):
        return _pdm(manifest)
    if "Pipfile" in names:
        return _pipenv(manifest)
    return None


def _source(manifest: Manifest, lockfile: str, tool: str) -> str:
    if lockfile in manifest.project.names:
        return f"set up from {lockfile}"
    return f"set up by {tool}"


def _conflicts(manifests: list[Manifest]) -> list[set[_Set]]:
    found = []
    for manifest in manifests:
        declared = manifest.tool("uv").get("conflicts")
        for conflict in declared if isinstance(declared, list) else []:
            entries = conflict if isinstance(conflict, list) else []
            pairs = [pair for entry in entries for pair in table(entry).items()]
            found.append({(kind, normal(str(name))) for kind, name in pairs if kind != "package"})
    return found


def _without_conflicts(wanted: list[_Set], conflicts: list[set[_Set]]) -> list[_Set]:
    """Of those that exclude each other, the first."""
    chosen: list[_Set] = []
    for kind, name in wanted:
        one = (kind, normal(name))
        is_excluded = any(one in rivals and not rivals.isdisjoint(chosen) for rivals in conflicts)
        if one not in chosen and not is_excluded:
            chosen.append(one)
    return chosen


def _uv_selection(manifests: list[Manifest]) -> tuple[str, list[str]]:
    """The options that choose extras and groups, and the gaps that they leave."""
    groups = [name for one in manifests for name in needs.for_testing(one.groups)]
    conflicts = _conflicts(manifests)
    if not conflicts:
        return " --all-extras" + venv.options("--group", sorted(set(groups) - {"dev"})), []
    wanted = [("group", name) for name in groups]
    wanted += [("extra", name) for one in manifests for name in needs.extras(one)]
    root = manifests[0]
    if "dev" in root.groups or "dev-dependencies" in root.tool("uv"):
        wanted.append(("group", "dev"))
    wanted += [("group", name) for name in strings(root.tool("uv").get("default-groups"))]
    # Code that offers a choice, as of `cpu` or `gpu`, mostly needs one. An extra that only gathers
    # the project's others could bring in both.
    for one in manifests:
        wanted += [("extra", name) for name, held in one.extras.items() if one.name not in held]
    chosen = _without_conflicts(wanted, conflicts)
    extras = [name for kind, name in chosen if kind == "extra"]
    gaps = [gap for one in manifests for gap in needs.extras_in_conflict(one, extras)]
    flags = "".join(venv.options(f"--{kind}", [name]) for kind, name in chosen)
    return f" --no-default-groups{flags}", gaps


def _uv(manifest: Manifest) -> Install:
    project = manifest.project
    steps, uv = venv.tool("uv")
    members = [Manifest(project.at(folder)) for folder in siblings.workspace_members(project)]
    selection, gaps = _uv_selection([manifest, *members])
    if members:
        selection = f" --all-packages{selection}"
    sync = f"UV_PROJECT_ENVIRONMENT=.venv {uv} sync{selection}"
    if "uv.lock" in project.names:
        sync += " --locked"
    else:
        sync = venv.leaving_no_lockfile("uv.lock", f"{sync} --locked", sync)
    add = f"{uv} pip install -q --python .venv"
    is_installed = "build-system" in manifest.pyproject and manifest.is_package
    return Install(
        [*steps, venv.REMOVE, sync], _source(manifest, "uv.lock", "uv"), add, is_installed, gaps
    )


def _poetry(manifest: Manifest) -> Install:
    steps, poetry = venv.tool("poetry")
    groups = manifest.tool("poetry", "group")
    optional = {
        name: names_in(table(group, "dependencies"))
        for name, group in groups.items()
        if table(group).get("optional")
    }
    command = f"{venv.ACTIVE} {poetry} install --no-interaction --all-extras"
    command += venv.options("--with", needs.for_testing(optional))
    if not _has_poetrys_package(manifest):
        command += " --no-root"
    if "poetry.lock" not in manifest.project.names:
        command = venv.leaving_no_lockfile("poetry.lock", command, command)
    source = _source(manifest, "poetry.lock", "poetry")
    return Install(
        [*steps, *venv.CREATE, command], source, has_the_project=_has_poetrys_package(manifest)
    )


def _has_poetrys_package(manifest: Manifest) -> bool:
    """Many an application names a package that it does not have, which poetry 2 refuses."""
    if not manifest.is_package:
        return False
    module = "[-_./]".join(map(re.escape, (manifest.name or "").split("-")))
    sources = manifest.project.matching(rf"(?i)^(src/)?{module}(/|\.py$)")
    return bool(sources) or "packages" in manifest.tool("poetry")


def _pdm(manifest: Manifest) -> Install:
    project = manifest.project
    steps, pdm = venv.tool("pdm")
    own_groups = {
        name: names_in(strings(lines))
        for name, lines in manifest.tool("pdm", "dev-dependencies").items()
    }
    groups = manifest.groups | own_groups
    wanted = needs.for_testing(groups) + needs.extras(manifest)
    check = "--frozen-lockfile"
    if "pdm.lock" in project.names:
        check = "--check"
        # It installs no group that was left out of the lockfile.
        locked = strings(table(project.toml("pdm.lock"), "metadata").get("groups"))
        wanted = [name for name in locked or wanted if name in wanted or name in manifest.extras]
    command = f'PDM_PYTHON="$PWD/{venv.PYTHON}" {pdm} install {check}'
    command += venv.options("-G", list(dict.fromkeys(wanted)))
    gaps = needs.extras_left_out(manifest, wanted, ())
    source = _source(manifest, "pdm.lock", "pdm")
    return Install([*steps, *venv.CREATE, command], source, venv.PIP, manifest.is_package, gaps)


def _pipenv(manifest: Manifest) -> Install:
    steps, pipenv = venv.tool("pipenv")
    check = "--skip-lock"
    if "Pipfile.lock" in manifest.project.names:
        check = "--deploy"
    command = f"{venv.ACTIVE} {pipenv} install --dev {check}"
    steps += [*venv.CREATE, command]
    if manifest.is_package:
        steps.append(f"{venv.PIP} -e .")
    return Install(
        steps, _source(manifest, "Pipfile.lock", "pipenv"), venv.PIP, manifest.is_package
    )
