"""The tools that both build and test: cargo, go and make."""

import re

from msgspec.structs import replace

from decapod_git.subsystems.policy.model import OWN_OUTPUT, Gate, WorkspacePolicy
from decapod_git.subsystems.setup.runners.project import Detected, Project

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_RUST_TEST = re.compile(r"#\[(\w+::)?\w*test\b|^\s*//[/!] ?```(rust)?\s*$", re.MULTILINE)
# -v names the tests that pass, and -count=1 keeps go from repeating a result that it remembers.
_GO_OPTIONS = "-v -count=1"


def cargo(project: Project) -> Detected | None:
    """It has no `select`: cargo picks tests by their names or targets, and not by their files."""
    if "Cargo.toml" not in project.names:
        return None
    # Cargo.toml is not pinned: code that needs a new dependency would not build with the old one.
    gate = Gate("tests", "cargo test", pinned=["**/tests/**", ".cargo/**"])
    # With a report, a project that has no tests yet could not pass by building.
    if any(_RUST_TEST.search(project.text(name)) for name in project.matching(r"\.rs$")):
        gate = replace(gate, run="cargo test --no-fail-fast", junit=OWN_OUTPUT)
    return Detected(gate, WorkspacePolicy(keep=["target"]), "Cargo.toml", "cargo test")


def go(project: Project) -> Detected | None:
    if "go.mod" not in project.names:
        return None
    bare_run = "go test ./..."
    gate = Gate("tests", bare_run, pinned=["**/*_test.go", "**/testdata/**"])
    if project.matching(r"_test\.go$"):
        select = f"go test {{dirs}} {_GO_OPTIONS}"
        gate = replace(gate, run=f"{bare_run} {_GO_OPTIONS}", junit=OWN_OUTPUT, select=select)
    return Detected(gate, WorkspacePolicy(), "go.mod", bare_run)


def make(project: Project) -> Detected | None:
    texts = [project.text(name) for name in _MAKEFILES if name in project.names]
    # make reads the first makefile that exists, so all are pinned.
    pinned = [*_MAKEFILES, "**/*.mk", "**/tests/**", "**/test/**"]
    for target in ("test", "check"):
        rule = rf"^{target}\s*:(?!=)"
        if any(re.search(rule, text, re.MULTILINE) for text in texts):
            gate = Gate("tests", f"make {target}", pinned=pinned)
            return Detected(gate, WorkspacePolicy(), f"the Makefile's {target} target")
    return None
