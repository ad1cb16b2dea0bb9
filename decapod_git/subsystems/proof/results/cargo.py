"""Reading what `cargo test` prints."""

import re

from decapod_git.subsystems.proof.results.model import TestCase, failed, name_of

_TARGET = re.compile(
    r"^ {5}Running (?P<unit>unittests )?(?P<file>.+) \(.*/(?P<program>[\w-]+)-[0-9a-f]{16}\)$"
    r"|^ {3}Doc-tests \S+$",
    re.MULTILINE,
)
# It need not begin a line: a program that a test started may have printed half of one.
_TEST = re.compile(r"test (\S+|\S+ - .{1,500}?) \.\.\. (.*)")
_MODE = re.compile(r" - (should panic|compile fail|compile)$")
# A doc test is named with its line, which any edit above it changes.
_LINE_NUMBER = re.compile(r"( -)? \(line \d+\)$")
_FAILURES = "\nfailures:\n"
_PRINTED = re.compile(r"^---- (.+) stdout ----$", re.MULTILINE)
_SUMMARY = re.compile(r"^test result: \w+\. \d+ passed", re.MULTILINE)
_OVERFLOW = re.compile(r"^thread '(\S+)'.* has overflowed its stack", re.MULTILINE)
_NOT_BUILT = re.compile(r"^error: could not compile `([^`\n]+)`", re.MULTILINE)


def _target_name(heading: re.Match[str]) -> str:
    """The crate for a library's own tests, and otherwise the file. A doc test names its own."""
    if heading["file"] is None:
        return ""
    if not heading["unit"]:
        return heading["file"]
    if heading["file"].endswith("lib.rs"):
        return heading["program"]
    return f"{heading['program']} ({heading['file']})"


def _failure_details(failures: str) -> dict[str, str]:
    """From the end of a target's output: what each failed test printed, and then their list."""
    printed, _, listed = f"\n{failures}".rpartition(_FAILURES)
    names = [line.strip() for line in listed.partition("\n\n")[0].split("\n")]
    pieces = _PRINTED.split(printed)
    details = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    return {name: details.get(name, "") for name in names if name}


def _cases_of_target(target: str, output: str) -> list[TestCase]:
    progress, _, failures = output.partition(_FAILURES)
    details = _failure_details(failures)
    has_ended = _SUMMARY.search(output) is not None
    words = {_MODE.sub("", test): word for test, word in _TEST.findall(progress)}
    words |= dict.fromkeys(details, "FAILED")
    if not has_ended:
        words |= dict.fromkeys(_OVERFLOW.findall(output), "FAILED")
    found = []
    for test, word in words.items():
        name = name_of(target, _LINE_NUMBER.sub("", test))
        if test in details:
            found.append(failed(name, details[test]))
        elif word.startswith("ignored"):
            found.append(TestCase(name, "skipped"))
        elif has_ended or word == "ok":
            found.append(TestCase(name, "passed"))
        else:
            found.append(failed(name, output))
    # A target with a harness of its own prints no summary either, but cargo says if it failed.
    has_crashed = not has_ended and "error: test failed" in output
    if has_crashed and all(case.outcome != "failed" for case in found):
        found.append(failed(target, output))
    return found


def cases(output: str) -> list[TestCase] | None:
    """None if this is not the output of `cargo test`. With `--quiet`, no test is named."""
    headings = list(_TARGET.finditer(output))
    if not headings:
        crates = dict.fromkeys(_NOT_BUILT.findall(output))
        return [failed(crate, output) for crate in crates] or None
    ends = [heading.start() for heading in headings[1:]] + [len(output)]
    found = []
    for heading, end in zip(headings, ends, strict=True):
        found += _cases_of_target(_target_name(heading), output[heading.end() : end])
    return found
