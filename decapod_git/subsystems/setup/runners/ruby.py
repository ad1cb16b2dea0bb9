"""A Ruby project: RSpec, or minitest or test-unit, under Bundler if there is a Gemfile."""

import re
from typing import NamedTuple

from decapod_git.subsystems.policy.model import OWN_OUTPUT, Gate, WorkspacePolicy
from decapod_git.subsystems.setup.runners.project import Detected, Project, is_within
from decapod_git.text import some

_LOCK_OF = {"Gemfile": "Gemfile.lock", "gems.rb": "gems.locked"}
_RAKEFILES = ("Rakefile", "rakefile", "Rakefile.rb", "rakefile.rb")
MARKS = r"Gemfile|gems\.rb|[^/]+\.gemspec|\.rspec|[Rr]akefile(\.rb)?"

_RSPEC_REPORT = "decapod-rspec.json"
_RSPEC_OPTIONS = f"--format progress --format json --out {_RSPEC_REPORT}"
_TEST_FILE = r"^(tests?|spec)/(.*/)?(test_[^/]*|tc_[^/]*|spec_[^/]*|[^/]*_(test|spec))\.rb\Z"
_HELPER = r"(^|/)(test|spec)_helper\.rb\Z|/(fixtures|support|dummy)/"
_TEST_GLOB = "{test,tests,spec}/**/{test_*,tc_*,spec_*,*_test,*_spec}.rb"
_TEST_TASK = re.compile(
    r"""TestTask\.(new|create)\b(?![ (]*[:"'](?!test\b))|^[ \t]*task[ (]*[:"']?test\b(?!:\w)"""
    r"|Hoe\.spec|\.load_tasks",
    re.MULTILINE,
)
_OTHER_FRAMEWORK = re.compile(r"""require[ (]*["'](minitest|maxitest|test[/-]unit|bacon)""")
_KNOWN_OUTPUT = re.compile(r"minitest|test[/-]unit")
# These print results in a form of their own.
_OWN_REPORTER = re.compile(r"minitest[/-](reporters|rg|sprint)|\b(turn|bacon|maxitest)[\"']")


class _Bundle(NamedTuple):
    """`home` has the Gemfile, and `text` is all that names its gems."""

    home: Project
    gemfile: str
    text: str

    def runs(self, gem: str) -> bool:
        """`bundle exec` refuses a program that is not in the bundle."""
        return re.search(rf"\b({gem}|eval_gemfile|instance_eval)\b", self.text) is not None


class _Suite(NamedTuple):
    gate: Gate
    because: str
    bare_run: str
    program: str


def detect(project: Project) -> Detected | None:
    bundle = _bundle(project)
    specs = _rspec_files(project)
    tests = [name for name in project.matching(_TEST_FILE) if not re.search(_HELPER, name)]
    if specs:
        tests = [name for name in tests if not is_within(name, "spec")]
    suites = []
    if specs:
        suites.append(_rspec(bundle))
    if tests:
        suites.append(_minitest(project, bundle, tests))
    if not suites:
        return None
    setup = None
    before = ""
    setup_in = "."
    programs = [suite.program for suite in suites]
    if bundle and "bundle" in programs:
        setup, before = _installing(bundle)
        setup_in = project.way_to(bundle.home)
    return Detected(
        _joined(suites, before),
        WorkspacePolicy(setup),
        " and ".join(suite.because for suite in suites),
        before + " && ".join(suite.bare_run for suite in suites),
        programs=sorted(set(programs)),
        setup_in=setup_in,
        also_tests=["C"] if "rake compile" in suites[-1].gate.run else [],
        gaps=_gaps(project),
    )


def _joined(suites: list[_Suite], before: str) -> Gate:
    pinned = list(dict.fromkeys(glob for suite in suites for glob in suite.gate.pinned))
    if len(suites) > 1:  # a gate has one report, and it would hide the other suite's tests
        run = " && ".join(suite.bare_run for suite in suites)
        return Gate("tests", before + run, pinned=pinned)
    gate = suites[0].gate
    select = gate.select and before + gate.select
    return Gate("tests", before + gate.run, pinned=pinned, junit=gate.junit, select=select)


def _bundle(project: Project) -> _Bundle | None:
    """Bundler looks for the Gemfile upwards too."""
    for home in [project, *project.above()]:
        for gemfile, lock in _LOCK_OF.items():
            if gemfile in home.names:
                names = [gemfile, lock, *home.matching(r"\.gemspec\Z")]
                text = "\n".join(map(home.text, names))
                return _Bundle(home, gemfile, re.sub(r"(?m)^[ \t]*#.*", "", text))
    return None


def _installing(bundle: _Bundle) -> tuple[str | None, str]:
    """The setup, and what goes before the gate's command."""
    home = bundle.home
    lock = _LOCK_OF[bundle.gemfile]
    install = "(bundle check || bundle install)"
    if lock in home.names:
        return f"(export BUNDLE_FROZEN=true; {install[1:-1]})", ""
    ignored = "\n".join(folder.text(".gitignore") for folder in [home, *home.above()])
    if re.search(rf"(?m)^/?({re.escape(lock)}|Gemfile\*\.lock|\*\.lock)\s*$", ignored):
        return install, ""
    return None, f"{install} && "  # as a setup, it would leave a new lockfile in each workspace


def _rspec_files(project: Project) -> list[str]:
    """minitest's specs have the same names."""
    specs = project.matching(r"^spec/.*_spec\.rb\Z")
    if re.search(r"--default-path|--pattern|-P\b", project.text(".rspec")):
        return project.matching(r"(_spec|_test)\.rb\Z")
    if ".rspec" in project.names:
        return specs
    text = "\n".join(map(project.text, project.matching(r"^spec/.*\.rb\Z")))
    if "RSpec" not in text and _OTHER_FRAMEWORK.search(text):
        return []
    return specs


def _rspec(bundle: _Bundle | None) -> _Suite:
    command = program = "rspec"
    if bundle and bundle.runs("rspec"):
        command = "bundle exec rspec"
        program = "bundle"
    run = f"{command} {_RSPEC_OPTIONS}"
    # The Gemfile is not pinned: code that needs a new gem would not load with the old one.
    pinned = ["spec/**", "**/*_spec.rb", ".rspec", ".rspec-local"]
    gate = Gate("tests", run, pinned=pinned, junit=_RSPEC_REPORT, select=f"{run} {{files}}")
    return _Suite(gate, "RSpec", command, program)


def _minitest(project: Project, bundle: _Bundle | None, tests: list[str]) -> _Suite:
    task_files = [*_RAKEFILES, *project.matching(r"^(rakelib|tasks)/.*\.rake\Z")]
    tasks = "\n".join(map(project.text, task_files))
    folders = sorted({name.partition("/")[0] for name in tests})
    pinned = [f"{folder}/**" for folder in folders]
    code = "\n".join(map(project.text, project.matching(r"^(tests?|spec)/.*\.rb\Z")))
    has_a_task = _TEST_TASK.search(tasks) is not None
    gem = "rake|rails" if has_a_task else "minitest|test-unit"
    is_bundled = bundle is not None and bundle.runs(gem)
    prefix = "bundle exec " if is_bundled else ""
    ruby = f"{prefix}ruby -Ilib " + " ".join(f"-I{folder}" for folder in folders)
    select = (
        f"{ruby} -e 'ARGV.shift(ARGV.size - 1).each {{ |f| require \"./#{{f}}\" }}' -- {{files}} -v"
    )
    if has_a_task:
        program = "rake"
        because = "the Rakefile's test task"
        steps = "compile test" if "ExtensionTask" in tasks else "test"
        bare_run = f"{prefix}rake {steps}"
        run = f"{bare_run} TESTOPTS=-v"
        pinned += [*_RAKEFILES, "rakelib/**", "**/*.rake"]
        takes_options = re.search(r"TestTask|Hoe\.spec", tasks) is not None
    else:
        program = "ruby"
        because = "Ruby tests"
        load = f'Dir["{_TEST_GLOB}"].grep_v(%r{{/(fixtures|support|dummy)/}}).sort'
        bare_run = f"{ruby} -e '{load}.each {{ |f| require \"./#{{f}}\" }}'"
        run = f"{bare_run} -- -v"
        takes_options = True
    gate = Gate("tests", bare_run, pinned=pinned)
    if takes_options and _KNOWN_OUTPUT.search(code) and not _OWN_REPORTER.search(code):
        if "ExtensionTask" in tasks:
            select = f"{prefix}rake compile && {select}"
        gate = Gate("tests", run, pinned=pinned, junit=OWN_OUTPUT, select=select)
    return _Suite(gate, because, bare_run, "bundle" if is_bundled else program)


def _gaps(project: Project) -> list[str]:
    gaps = []
    if project.matching(r"^features/.*\.feature\Z"):
        gaps.append(f"The Cucumber features in {some([project.from_top('features')])} are not run.")
    if project.matching(r"^test/system/.*_test\.rb\Z"):
        gaps.append(f"Rails leaves out the tests in {some([project.from_top('test/system')])}.")
    return gaps
