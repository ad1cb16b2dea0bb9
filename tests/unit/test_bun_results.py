"""bun's report has no messages, so they are taken from what bun 1.3 prints."""

from decapod_git.subsystems.evidence import failures
from decapod_git.subsystems.evidence.failures import Cause
from decapod_git.subsystems.proof.results import reading

REPORT = """<testsuites name="bun test"><testsuite name="a.test.ts">
<testsuite name="d"><testcase name="bad" classname="d"><failure type="AssertionError" /></testcase>
</testsuite>
<testcase name="new" classname=""><failure type="AssertionError" /></testcase>
<testcase name="slow" classname=""><failure type="TimeoutError" /></testcase>
</testsuite></testsuites>"""
OUTPUT = """
a.test.ts:
1 | import { median } from "./m";
    ^
error: expect(received).toBe(expected)
(fail) d > bad [3.09ms]
TypeError: f.g is not a function. (In 'f.g()', 'f.g' is undefined)
      at <anonymous> (/top/a.test.ts:1:164)
(fail) new [2.06ms]
(fail) slow [10.57ms]
  ^ this test timed out after 10ms.
"""


def test_each_failure_gets_its_own_cause(tmp_path):
    (tmp_path / "report.xml").write_text(REPORT)
    (tmp_path / "log").write_text(OUTPUT)
    cases = reading.read(tmp_path, "report.xml", tmp_path / "log")
    assert {case.name: failures.on_old_code(case.detail, "/top", {"median"}) for case in cases} == {
        "a.test.ts::d::bad": Cause.BEHAVIOUR,
        "a.test.ts::new": Cause.MISSING_NAME,
        "a.test.ts::slow": Cause.OTHER,
    }
