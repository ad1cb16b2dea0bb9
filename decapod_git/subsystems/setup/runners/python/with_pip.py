"""An environment that pip fills from requirements files and the package's own lists."""

import json
import shlex
from collections.abc import Sequence

from decapod_git.subsystems.setup.runners.project import table
from decapod_git.subsystems.setup.runners.python import needs, requirements, venv
from decapod_git.subsystems.setup.runners.python.manifest import Manifest, names_in
from decapod_git.subsystems.setup.runners.python.task import Task, TomlList
from decapod_git.subsystems.setup.runners.python.venv import Install
from decapod_git.text import some

_LISTED = ".venv/listed.txt"


def _write_out(lists: Sequence[TomlList]) -> str:
    """A step that reads lists which pip cannot, so that each commit gets its own."""
    reads = []
    for file, *tables, key in lists:
        way = "".join(f".get({json.dumps(name)}, {{}})" for name in tables)
        reads.append(f'*tomllib.load(open("{file}", "rb")){way}.get({json.dumps(key)}, [])')
    code = f"import tomllib; print({', '.join(reads)}, sep=chr(10))"
    return f"{venv.PYTHON} -c {shlex.quote(code)} > {_LISTED}"


def _is_needed(manifest: Manifest, task: Task, files: Sequence[str]) -> bool:
    if files or task.lists or manifest.needs_installing or manifest.tests_require:
        return True
    return bool(needs.extras(manifest) or needs.for_testing(manifest.groups))


def install(manifest: Manifest, task: Task, by_name: Sequence[str]) -> Install | None:
    """None if nothing is declared. `by_name` are folders to install in place of a registry's."""
    project = manifest.project
    files = task.requirements or requirements.for_tests(project)
    if not _is_needed(manifest, task, files):
        return None
    extras = list(dict.fromkeys([*task.extras, *needs.extras(manifest)]))
    groups = list(task.groups) or needs.for_testing(manifest.groups, manifest.extras)
    lines = requirements.lines(project, files)
    lists = list(task.lists)
    steps = list(venv.CREATE)
    if files:
        # With hashes, pip takes nothing else in the same command.
        is_hashed = any("--hash" in line for line in lines)
        beside = "" if is_hashed else venv.editable(by_name)
        steps.append(venv.PIP + venv.options("-r", files) + beside)

    rest = ""
    if manifest.is_package:
        rest = venv.editable([f".[{','.join(extras)}]" if extras else "."])
    elif table(manifest.pyproject, "project"):
        lists.append(("pyproject.toml", "project", "dependencies"))
        lists += [("pyproject.toml", "project", "optional-dependencies", name) for name in extras]
    if lists:
        steps.append(_write_out(lists))
        rest += f" -r {_LISTED}"
    if groups:
        steps.append(f"{venv.PIP} 'pip>=25.1'")  # the first to know `--group`
        rest += venv.options("--group", groups)
    rest += "".join(f" {shlex.quote(line)}" for line in manifest.tests_require)
    if rest:
        steps.append(venv.PIP + rest + venv.editable(by_name))

    there = names_in(lines).union(*(manifest.groups.get(name, ()) for name in groups))
    gaps = needs.extras_left_out(manifest, extras, there)
    sources = [*files, *project.matching(r"^(pyproject\.toml|setup\.py)$")[:1]] if rest else files
    return Install(
        steps, f"set up by pip from {some(sources)}", venv.PIP, manifest.is_package, gaps
    )
