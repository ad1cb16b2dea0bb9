"""Why a test failed, as far as its message and traceback show."""

import posixpath
import re
from collections.abc import Collection
from enum import Enum, auto

from decapod_git.subsystems.evidence import paths


class Cause(Enum):
    # The code did something else than the test wants.
    BEHAVIOUR = auto()
    # The test uses a name, or a parameter, that does not exist there.
    MISSING_NAME = auto()
    # A timeout, or an expected failure that did not come. It says nothing about the change.
    OTHER = auto()


_OTHER = re.compile(
    r"Failed: Timeout"  # pytest-timeout
    r"|Exceeded timeout of \d"  # jest
    r"|Timeout of \d+ms exceeded"  # mocha
    r"|marked as failing but it passed"  # bun
    r"|[Tt]est timed out (in|after) \d"  # vitest, node and go
    r"|\[XPASS\(strict\)\]"
    r"|[Uu]nexpected success"
    r"|Failing test passed even though"  # jest
    r"|Expect test to fail"  # vitest
    r"|PendingExampleFixedError"  # rspec
    r"|TestTimedOutException|TimeoutException: .* timed out after "  # junit
)
_MISSING_MODULE = re.compile(
    r"No module named|Cannot find (module|package)|Failed to (load url|resolve import)"
    r"|Module not found \""  # deno
    r"|cannot load such file -- "  # ruby
    r"|NoClassDefFoundError|ClassNotFoundException"
)
# Ruby blames the method that was called, and not its caller.
_OTHER_PARAMETERS = re.compile(r"ArgumentError: (wrong number of arguments|unknown keyword)")
_UNDEFINED = re.compile(r"NameError|ReferenceError|UnboundLocalError")
_MISSING_NAME = re.compile(
    r"cannot import name"
    r"|has no attribute|does not have the attribute"
    r"|unexpected keyword argument|positional arguments? but|takes no arguments"
    r"|is not a (function|constructor)"
    r"|does not provide an export|(Named export|Export named) .* not found"
    r"|undefined (method|local variable)|uninitialized constant|Call to undefined"
)
_MISSING_SCRIPT = re.compile(r"can't open file")
_NEUTRAL_VALUE = re.compile(
    r"NoneType|of undefined|undefined is not|is not iterable|nil pointer|index out of|on a `None`"
)
_BUILD_FAILURE = re.compile(
    r"\[build failed\]"  # go
    r"|error\[E\d{4}\]|could not compile"  # rust
    r"|\bTS\d{4}\b"
    r"|cannot find symbol|[Uu]nresolved reference"  # java, kotlin
    r"|COMPILATION ERROR|Compilation failed;"  # maven, gradle
    r"|error (CS|FS|BC)\d{4}"
    r"|undefined reference to|implicit declaration of function|was not declared in this scope"
    r"|undeclared identifier"
)

# In Python the innermost frame comes last, and in JavaScript first.
_PYTHON_FRAME = re.compile(r'File "([^"\n]+)", line \d|^([^\s:]+\.py):\d+: ', re.MULTILINE)
_LOADING_FRAME = re.compile(r'File "([^"\n]+)", line \d+, in <module>')
_SCRIPT_FRAME = re.compile(r"^\s*(?:at|\u276f) (?:.*[ (])?(?:file://)?([^\s()]+):\d+:\d+", re.M)
_RUBY_FRAME = re.compile(r"^\s*(?:# )?(?:\./)?([^\s:]+\.rb):\d+:in ", re.MULTILINE)
_INSTALLED = re.compile(r"(^|/)(site-packages|node_modules)/|^(\.\./|/|<|node:)")


def _innermost_file(detail: str) -> str | None:
    if frames := _PYTHON_FRAME.findall(detail):
        return "".join(frames[-1])
    if frame := _SCRIPT_FRAME.search(detail) or _RUBY_FRAME.search(detail):
        return frame[1]
    return None


def is_raised_by_the_code(detail: str, top: str, folder: str | None = None) -> bool:
    """As against by a test or a library. The tests ran in `folder` of the checkout at `top`."""
    file = _innermost_file(detail)
    if file is None:
        return False
    if folder and not file.startswith(("<", "node:")):
        file = posixpath.normpath(posixpath.join(folder, file))
    file = file.removeprefix(f"{top}/")
    return not _INSTALLED.search(file) and not paths.is_of_the_tests(file)


def failed_to_build(output: str) -> bool:
    return _BUILD_FAILURE.search(output) is not None


def on_old_code(
    detail: str, top: str, added_names: Collection[str], folder: str | None = None
) -> Cause:
    if _OTHER.search(detail):
        return Cause.OTHER
    # Even in the code this is no fault of behaviour: the change may have dropped a dependency.
    if _MISSING_MODULE.search(detail) or failed_to_build(detail):
        return Cause.MISSING_NAME
    if _OTHER_PARAMETERS.search(detail):
        return Cause.MISSING_NAME
    # A test that runs a new program cannot be using the names inside it.
    if is_raised_by_the_code(detail, top, folder) or _MISSING_SCRIPT.search(detail):
        return Cause.BEHAVIOUR
    if _UNDEFINED.search(detail) or _MISSING_NAME.search(detail):
        return Cause.MISSING_NAME
    # As in `assert hasattr(calc, "median")`.
    if not set(re.findall(r"[\w$]+", detail)).isdisjoint(added_names):
        return Cause.MISSING_NAME
    return Cause.BEHAVIOUR


def met_a_neutral_value(detail: str) -> bool:
    return _NEUTRAL_VALUE.search(detail) is not None


def _failed_to_load(detail: str) -> bool:
    """Whether one of the project's own modules was still being imported."""
    files = _LOADING_FRAME.findall(detail)[1:]  # the first is the script that was run
    return any(not paths.is_of_the_tests(file) and "site-packages/" not in file for file in files)


def on_hollowed_code(detail: str) -> Cause:
    """Every new name exists there, but an old body may use one that the change removed.

    A module may also need an emptied function in order to load.
    """
    if _OTHER.search(detail):
        return Cause.OTHER
    if _UNDEFINED.search(detail) or _MISSING_MODULE.search(detail) or failed_to_build(detail):
        return Cause.MISSING_NAME
    if _failed_to_load(detail):
        return Cause.MISSING_NAME
    return Cause.BEHAVIOUR
