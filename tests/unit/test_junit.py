"""Counting the tests in a JUnit report."""

import os
import tracemalloc

import pytest

from decapod_git.subsystems.proof.model import Counts
from decapod_git.subsystems.proof.results import reading

# In Shift_JIS the second byte of ゾ is `]`, so only a parser that decodes gets past the CDATA.
SUITE = """<testsuites><testsuite tests="99">
<testcase name="表 é"><system-out><![CDATA[ゾ]><testcase/>]]></system-out></testcase>
<testcase><failure/><error/></testcase>
<testcase><error/></testcase>
<testcase><skipped/></testcase>
</testsuite></testsuites>"""
RIGHT = Counts(tests=4, failures=2, skipped=1)


def counts_in(report):
    log = report.parent / "log"
    log.touch()
    cases = reading.read(report.parent, report.name, log)
    if cases is None:
        return None
    return reading.counts(cases)


@pytest.fixture
def counts(tmp_path):
    def of(content):
        report = tmp_path / "report.xml"
        report.write_bytes(content.encode() if isinstance(content, str) else content)
        return counts_in(report)

    return of


def declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>{SUITE}'


@pytest.mark.parametrize(
    "encoding",
    [
        *("UTF-8", "UTF-16", "UTF-16BE", "UTF-32"),
        *("Shift_JIS", "EUC-JP", "GBK", "GB18030", "Big5", "EUC-KR"),
        *("ISO-8859-1", "latin-1", "windows-1252", "mac_roman", "US-ASCII"),
    ],
)
def test_a_report_is_read_in_the_encoding_that_it_declares(counts, encoding):
    assert counts(declared(encoding).encode(encoding, "xmlcharrefreplace")) == RIGHT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_needs_no_declaration(counts, encoding):
    assert counts(SUITE.encode(encoding)) == RIGHT


@pytest.mark.parametrize(
    "content",
    ["", "passed", SUITE[:-5], SUITE + SUITE, b"<a>\xff</a>", "<a>" * 100_000, "<a>&b;</a>"],
    ids=["empty", "text", "cut off", "two roots", "bad byte", "deep", "undefined entity"],
)
def test_broken_xml_is_no_report(counts, content):
    assert counts(content) is None


@pytest.mark.parametrize("encoding", ["no-such-encoding", "rot13"])
def test_an_unknown_encoding_is_no_report(counts, encoding):
    assert counts(declared(encoding).encode("ascii", "replace")) is None


def test_only_a_cases_own_marks_count(counts):
    suite = "<s><error/><testcase><flakyFailure><failure/></flakyFailure></testcase></s>"
    assert counts(suite) == Counts(1, 0, 0)


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: path.symlink_to(path), id])
def test_only_a_regular_file_is_a_report(tmp_path, make):
    make(tmp_path / "report.xml")
    assert counts_in(tmp_path / "report.xml") is None


def test_the_path_need_not_be_utf8(tmp_path):
    report = tmp_path / "\udcff.xml"
    report.write_bytes(SUITE.encode())
    assert counts_in(report) == RIGHT


@pytest.mark.parametrize("encoding", ["UTF-8", "latin-1"])
def test_an_entity_bomb_is_no_report(counts, encoding):
    entities = [f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12)]
    doctype = f'<!DOCTYPE s [<!ENTITY e0 "{"x" * 1000}">{"".join(entities)}]>'
    assert counts(f'<?xml version="1.0" encoding="{encoding}"?>{doctype}<s>&e12;</s>') is None


def test_a_file_that_the_report_names_is_not_read(counts, tmp_path):
    (tmp_path / "more.xml").write_text("<testcase/>")
    doctype = f'<!DOCTYPE s [<!ENTITY more SYSTEM "{tmp_path}/more.xml">]>'
    assert counts(f"{doctype}<s><testcase/>&more;</s>") == Counts(1, 0, 0)


def test_a_test_may_print_a_lot(counts):
    output = b"x" * (11 << 20)
    assert counts(b"<testcase><![CDATA[%b]]></testcase>" % output) == Counts(1, 0, 0)


def test_many_cases_take_little_memory(counts, tmp_path):
    assert counts(b"<s>%b</s>" % (b"<testcase/>" * 20_000)) == Counts(20_000, 0, 0)
    tracemalloc.start()
    counts_in(tmp_path / "report.xml")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20_000 * 150  # two small records a case, and no tree


def test_a_report_over_the_limit_is_not_read(counts, monkeypatch):
    monkeypatch.setattr(reading, "MOST_REPORT_BYTES", 100)
    assert counts(SUITE) is None
