"""A .NET solution, or a project that is in none."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from msgspec.structs import replace

from decapod_git.subsystems.policy.model import Gate, WorkspacePolicy
from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.runners.dotnet_projects import (
    PROJECT,
    SOLUTION,
    Projects,
    in_tree,
)
from decapod_git.subsystems.setup.runners.project import (
    Detected,
    Project,
    glob_for,
    pins_above,
    pins_inside,
)
from decapod_git.text import some

MARKS = f"{SOLUTION}|{PROJECT}"
_RESULTS = "TestResults"
# The newer test platform has other options, and writes a report only with one more package.
_NEWER_PLATFORM = re.compile(
    r"Microsoft\.Testing\.Platform\"|<TestingPlatformDotnetTestSupport>\s*true|MSTest\.Sdk|\"TUnit\""
)
# A server that an earlier build left running would do the work outside the gate's run.
_NO_SERVERS = "-nodeReuse:false -p:UseSharedCompilation=false"


def detect(project: Project) -> Detected | None:
    """It has no `select`: `--filter` takes the names of tests, and not their files."""
    known = in_tree(project.tree)
    here = [project.from_top(name) for name in project.matching(rf"^({MARKS})\Z")]
    solutions = [file for file in here if file in known.solutions and known.in_solution(file)]
    if solutions:
        solution = max(solutions, key=lambda file: len(known.in_solution(file)))
        listed = known.in_solution(solution)
        return _detected(project, known, [solution], listed)

    own = [file for file in here if file in known.files]
    in_solutions = [file for one in known.solutions for file in known.in_solution(one)]
    if not own or any(_is_built_elsewhere(known, file) for file in own):
        return None
    tests = sorted({test for file in own for test in known.tests_of(file)})
    if tests:
        return _detected(project, known, tests, tests)
    if in_solutions:
        return None  # left out of the solution, it may not even build
    return _detected(project, known, own, own)


def _is_built_elsewhere(known: Projects, file: str) -> bool:
    """By a solution in another folder, which gets a gate of its own."""
    for solution in known.solutions:
        if file in known.in_solution(solution) and not source_files.is_beside_the_product(solution):
            return True
    return False


def _detected(project: Project, known: Projects, targets: list[str], listed: list[str]) -> Detected:
    """`targets` are given to dotnet, which then builds the `listed` projects."""
    tests = list(filter(known.has_tests, listed))
    built = known.reached_from(listed)
    settings = "\n".join(known.text(test) + known.shared_settings(test) for test in tests)
    is_newer = _NEWER_PLATFORM.search(settings) is not None
    bare_steps = []
    steps = []
    for target in targets:
        argument = shlex.quote(f"./{_from(project, target)}")
        # `dotnet test` alone builds only what the tests use, and passes if there are none.
        build = f"dotnet build {argument} {_NO_SERVERS}"
        test = f"dotnet test {_option_before(target, settings)}{argument} --no-build"
        bare_steps += [build, test] if tests else [build]
        steps += [build, f"{test} --logger trx --results-directory {_RESULTS}"]
    bare_run = " && ".join(bare_steps)
    pinned = _pinned(project, targets, tests, built)
    gate = Gate("tests", bare_run, pinned=pins_inside(pinned))
    if tests and not is_newer:
        gate = replace(gate, run=" && ".join(steps), junit=f"{_RESULTS}/*.trx")
    # A project that has other tests too, which this gate does not run, still needs a gate.
    members = built
    if targets[0] in known.files:
        members = [file for file in built if set(known.tests_of(file)) <= set(tests)]
    return Detected(
        gate,
        WorkspacePolicy(),
        posixpath.basename(targets[0]),
        bare_run,
        programs=["dotnet"],
        members=[_from(project, posixpath.dirname(file)) for file in members],
        gaps=list(_gaps(known, targets, tests, built)),
        pinned_above=pins_above(project, pinned),
    )


def _from(project: Project, path: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{project.dir}")


def _option_before(target: str, settings: str) -> str:
    if not re.search(r'"runner"\s*:\s*"Microsoft\.Testing\.Platform"', settings):
        return ""
    if re.search(rf"{SOLUTION}\Z", target):
        return "--solution "
    return "--project "


def _pinned(project: Project, targets: list[str], tests: list[str], built: list[str]) -> list[str]:
    """A project's references stay free (see proof/build_files), but not a test project's."""
    pinned = []
    for test in tests:
        folder = posixpath.dirname(test)
        holds_code = any(file not in tests and file.startswith(folder) for file in built)
        if folder and not holds_code:
            pinned.append(f"{glob_for(_from(project, folder))}/**")
        else:
            pinned += ["**/*Test.*", "**/*Tests.*"]
    for target in targets:
        if target not in tests and re.search(rf"{SOLUTION}\Z", target):
            pinned.append(glob_for(_from(project, target)))
    suffixes = sorted({posixpath.splitext(file)[1] for file in built})
    pinned += [f"**/*{suffix}" for suffix in [*suffixes, ".props", ".targets", ".runsettings"]]
    pinned += ["**/Directory.Build.rsp", "Directory.Solution.*", "global.json"]
    for above in project.above():
        way = project.way_to(above)
        pinned += [f"{way}/*.props", f"{way}/*.targets", f"{way}/*.rsp", f"{way}/global.json"]
    return list(dict.fromkeys(pinned))


def _gaps(known: Projects, targets: list[str], tests: list[str], built: list[str]) -> Iterator[str]:
    if not tests:
        yield f"{some(targets)} has no test project, so its gate only builds."
        return
    reached = known.reached_from(tests)
    if untested := [file for file in built if file not in reached]:
        yield f"No test project refers to these, so they are only built: {some(untested)}."
    if targets[0] not in known.solutions:
        return
    left_out = [file for file in known.files if file not in tests and known.has_tests(file)]
    left_out = [file for file in left_out if set(known.reached_from([file])) & set(built)]
    if left_out:
        yield f"{some(targets)} does not run these test projects: {some(left_out)}."
