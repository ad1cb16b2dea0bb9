"""The files of small JavaScript projects, and what is detected in them."""

import json
from contextlib import closing

from decapod_git.git.repo import Repo
from decapod_git.subsystems.setup.projects import Projects
from decapod_git.subsystems.setup.runners.tree import Tree

from support.place import Place


def package(name=None, test=None, *, uses=(), scripts=None, **fields):
    """The text of a package.json."""
    manifest = {"version": "1.0.0", "scripts": dict(scripts or {}), **fields}
    if name:
        manifest["name"] = name
    if test:
        manifest["scripts"]["test"] = test
    if uses:
        manifest["dependencies"] = dict.fromkeys(uses, "*")
    return json.dumps(manifest)


def found_in(folder, files):
    """What was detected for each folder, and the source files that nothing tests."""
    place = Place(folder)
    place.write(files)
    place.git("init", "--quiet")
    with closing(Repo(folder)) as repo:
        projects = Projects(Tree(repo, None))
        detected = {one.project.dir: one.detected for one in projects.found}
        return detected, projects.untested(projects.found)
