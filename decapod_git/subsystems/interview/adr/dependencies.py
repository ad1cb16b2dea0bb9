"""The packages that a repository's manifests need at run time."""

import json
import posixpath
import re

from decapod_git.subsystems.setup.runners.project import Project, table
from decapod_git.subsystems.setup.runners.python import requirements
from decapod_git.subsystems.setup.runners.python.manifest import Manifest, names_in

MANIFEST = r"(^|/)(pyproject\.toml|setup\.py|setup\.cfg|requirements\.txt|package\.json"
MANIFEST += r"|Cargo\.toml|go\.mod|Gemfile)$"
_GO_MODULE = r"(?m)^(?:require)?[ \t]+[\w.-]+/(\S+?)(?:/v\d+)? v\S+[ \t]*$"
# Those of a group, such as the tests', are indented.
_GEM = r"(?m)^gem[ (]+[\"']([\w-]+)"


def named_by(top: Project, path: str) -> set[str]:
    """What one manifest needs. Empty if it does not parse."""
    folder, name = posixpath.split(path)
    project = top.at(folder)
    match name:
        case "package.json":
            return set(table(project.parsed(name, json.loads), "dependencies"))
        case "Cargo.toml":
            return set(table(project.toml(name), "dependencies"))
        case "go.mod":
            return set(re.findall(_GO_MODULE, project.text(name)))
        case "Gemfile":
            return set(re.findall(_GEM, project.text(name)))
        case "requirements.txt":
            return names_in(requirements.lines(project, [name]))
    # Python's three manifests are read together, so each gets those that its own text has.
    words = re.findall(r"[\w.-]+", project.text(name))
    return Manifest(project).dependencies & names_in(words)
