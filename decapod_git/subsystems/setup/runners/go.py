"""A Go module. `./...` stops at a module inside it, so each has a gate of its own."""

from msgspec.structs import replace

from decapod_git.subsystems.policy.model import OWN_OUTPUT, Gate, WorkspacePolicy
from decapod_git.subsystems.setup.runners.project import Detected, Project, folders_above

MARKS = r"go\.mod"
# -v names the tests that pass, and -count=1 keeps go from repeating a result that it remembers.
_OPTIONS = "-v -count=1"


def detect(project: Project) -> Detected | None:
    inner = set(project.folders_with(MARKS)) - {"."}
    own = [name for name in project.matching(r"\.go$") if inner.isdisjoint(folders_above(name))]
    if not own and (inner or project.dir != "."):
        return None  # a module that only lists tools: `go test` fails where it has no package
    bare_run = "go test ./..."
    gate = Gate("tests", bare_run, pinned=["**/*_test.go", "**/testdata/**"])
    if any(name.endswith("_test.go") for name in own):
        select = f"go test {{dirs}} {_OPTIONS}"
        gate = replace(gate, run=f"{bare_run} {_OPTIONS}", junit=OWN_OUTPUT, select=select)
    return Detected(gate, WorkspacePolicy(), "go.mod", bare_run, programs=["go"])
