"""make and just, whose `test` recipe may run anything."""

import re

from decapod_git.subsystems.policy.model import Gate, WorkspacePolicy
from decapod_git.subsystems.setup.runners.project import Detected, Project

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
MAKE_MARKS = "|".join(_MAKEFILES)
JUST_MARKS = r"(?i:\.?justfile)"
_TARGETS = ("test", "tests", "check")
_TEST_PINS = ("**/tests/**", "**/test/**")
# A recipe can be run by its name alone if each parameter has a default or may be empty.
_JUST_PARAMETERS = r"""( +(\*\$?[\w-]+|\+?\$?[\w-]+ *= *("[^"]*"|'[^']*'|[\w-]+)))*"""


def make(project: Project) -> Detected | None:
    texts = [project.text(name) for name in _MAKEFILES if name in project.names]
    # make reads the first makefile that exists, so all are pinned.
    pinned = [*_MAKEFILES, "**/*.mk", *_TEST_PINS]
    for target in _TARGETS:
        rule = rf"^([\w-]+ +)*{target}( +[\w-]+)*\s*:(?!:?=)"
        if any(re.search(rule, text, re.MULTILINE) for text in texts):
            gate = Gate("tests", f"make {target}", pinned=pinned)
            because = f"the Makefile's {target} target"
            return Detected(gate, WorkspacePolicy(), because, programs=["make"])
    return None


def just(project: Project) -> Detected | None:
    names = project.matching(rf"^{JUST_MARKS}\Z")
    pinned = [*names, "**/*.just", *_TEST_PINS]
    for target in _TARGETS:
        rule = rf"^@?{target}{_JUST_PARAMETERS} *:(?!=)"
        if any(re.search(rule, project.text(name), re.MULTILINE) for name in names):
            gate = Gate("tests", f"just {target}", pinned=pinned)
            because = f"the justfile's {target} recipe"
            return Detected(gate, WorkspacePolicy(), because, programs=["just"])
    return None
