"""Which old assertions a change is said to weaken."""

import pytest

from decapod_git.subsystems.syntax.assertions import weakened

# Each puts the body of a test on line 2.
FRAMES = {
    "test_a.py": "def test_a(self):\n    {}\n",
    "a.test.ts": "test('a', (t) => {{\n{}\n}});\n",
    "a_test.go": "package a; func TestA(t *testing.T) {{\n{}\n}}\n",
    "src/lib.rs": "#[test] fn a() {{\n{}\n}}\n",
    "a_test.rb": "def test_a\n{}\nend\n",
}
PY, TS, GO, RS, RB = FRAMES


def lines(path, old, new):
    return [line for _, line in weakened([(path, old.encode(), new.encode())])]


def in_a_test(path, old, new):
    return lines(path, FRAMES[path].format(old), FRAMES[path].format(new))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (PY, "assert f() == 1", "pass"),
        (PY, "assert f() == 1", "assert f() == 2"),
        (PY, "assert f() == 1", "assert f() >= 1"),
        (PY, "assert f() == 1", "assert f() == 1 or True"),
        (PY, "assert f() == 1", "pass  # assert f() == 1"),
        (PY, "assert f() == 1", "return; assert f() == 1"),
        (PY, "assert f() == 1", "pytest.skip('no'); assert f() == 1"),
        (PY, "assert f() == 1", "if False: assert f() == 1"),
        (PY, "assert f() == 1", "try: assert f() == 1\n    except AssertionError: pass"),
        (PY, "assert f() == 1", "with suppress(Exception): assert f() == 1"),
        (PY, "assert a and b", "assert a"),
        (PY, "assert f()", "assert f() == 0"),
        (PY, "assert f() is not None", "assert f() is None"),
        (PY, "assert f() == 'a b'", "assert f() == 'ab'"),
        (PY, "expected = 1; assert f() == expected", "expected = 2; assert f() == expected"),
        (PY, "self.assertEqual(f(), 1)", "self.assertTrue(f())"),
        (PY, "with raises(KeyError, match='a'): f()", "with raises(KeyError): f()"),
        (TS, "expect(f()).toBe(1)", "expect(f()).toBeDefined()"),
        (TS, "expect(f()).toBe(1)", "expect(f()).not.toBe(1)"),
        (TS, "expect(f()).toBe(1)", "expect(f())"),
        (TS, "expect(f()).toBe(1)", "try { expect(f()).toBe(1) } catch {}"),
        (TS, "assert.strictEqual(f(), 1)", "assert.equal(f(), 1)"),
        (TS, "assert.ok(f())", "t.todo(); assert.ok(f())"),
        (GO, 'if f() != 1 { t.Errorf("a") }', 'if f() < 1 { t.Errorf("a") }'),
        (GO, 'if f() != 1 { t.Errorf("a") }', 'if f() != 1 { t.Logf("a") }'),
        (GO, "if f() != 1 { t.Fail() }", "if short { t.Skip() }; if f() != 1 { t.Fail() }"),
        (GO, "assert.Equal(t, 1, f())", "assert.NotNil(t, f())"),
        (GO, "for range []struct{a int}{{1}, {2}} {}", "for range []struct{a int}{{1}} {}"),
        (RS, "assert_eq!(f(), 1);", "assert_ne!(f(), 0);"),
        (RS, "assert!(f());", "if false { assert!(f()); }"),
        (RB, "assert_equal 1, f", "# assert_equal 1, f"),
        (PY, "assert f() == 1", "assert f( == 2"),
    ],
)
def test_a_weakened_assertion_is_listed(path, old, new):
    assert in_a_test(path, old, new) == [2]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (PY, "assert f('a', [1]) == 1", 'assert (\n f("a", [1,],)  # why\n == 1\n), "message"'),
        (PY, "self.assertEqual(f(), 1)", "assert 1 == f()"),
        (PY, "self.assertIsNone(f())", "assert f() is None"),
        (PY, "self.assertNotIn(a, b)", "assert a not in b"),
        (PY, "assert a", "assert a and b"),
        (PY, "assert f()", "assert f() == 3"),
        (PY, "assert not f()", "assert f() == []"),
        (PY, "assert f() >= 1", "assert f() > 1"),
        (PY, "assert f() is not None", "assert f() == 3"),
        (PY, "assert f()", "assert f(); pytest.skip()"),
        (PY, "with raises(KeyError): f()", "with raises(KeyError, match='a'): f()"),
        (TS, "expect(f(x => 'a')).toEqual(1)", 'expect(f((x) => "a"))\n.toStrictEqual(1);'),
        (TS, "expect(f()).toBeDefined()", "expect(f()).toBe(1)"),
        (TS, "expect(g).toThrow()", "expect(g).toThrow(TypeError)"),
        (TS, "assert.equal(f(), 1)", "assert.strictEqual(f(), 1, 'message')"),
        (GO, 'if f() != 1 { t.Errorf("a") }', 'if f() != 1 || g() { t.Fatal("b") }'),
        (GO, "if err != nil { t.Fatal(err) }", "require.NoError(t, err)"),
        (RS, "assert!(f() == 1);", 'assert_eq!(\n f(),\n 1,\n "message",\n);'),
        (RB, "assert_equal 1, f", "  assert_equal 1,f\r"),
    ],
)
def test_a_respelled_or_tightened_assertion_is_not(path, old, new):
    assert in_a_test(path, old, new) == []


@pytest.mark.parametrize(
    ("path", "body", "start", "skipped"),
    [
        (PY, "assert f()", "def", "@pytest.mark.xfail\ndef"),
        (PY, "assert f()", "def", "@unittest.skipIf(True, 'no')\ndef"),
        (PY, "assert f()", "def", "pytestmark = pytest.mark.skip\ndef"),
        (PY, "assert f()", "def test", "def _test"),
        (TS, "assert(f())", "test(", "test.skip("),
        (TS, "assert(f())", "test(", "xtest("),
        (TS, "assert(f())", "'a',", "'a', { skip: true },"),
        (TS, "assert(f())", "test(", "test.only('b', () => {});\ntest("),
        (GO, "assert.True(t, f())", "TestA", "testA"),
        (RS, "assert!(f());", "#[test]", "#[test] #[ignore]"),
        (RS, "assert!(f());", "#[test]", ""),
    ],
)
def test_skipping_a_test_weakens_it_and_the_reverse_does_not(path, body, start, skipped):
    running = FRAMES[path].format(body)
    assert lines(path, running, running.replace(start, skipped)) == [2]
    assert lines(path, running.replace(start, skipped), running) == []


def test_an_assertion_may_move_to_another_file():
    test = b"def test_a():\n    assert f()\n"
    moved = b"\xef\xbb\xbfclass TestB:\r\n  def test_b(self):\r\n    assert f()\r\n"
    assert weakened([("test_a.py", test, b""), ("test_b.py", b"", moved)]) == []


def test_of_two_equal_assertions_the_deleted_one_is_named():
    second = "def test_b():\n    assert f()\n"
    assert lines(PY, "def test_a():\n    assert f()\n" + second, second) == [2]


def test_a_dropped_case_is_named_by_its_line():
    test = "@pytest.mark.parametrize('a', [\n1,\n{}])\ndef test_a(a):\n    assert f(a)\n"
    assert lines(PY, test.format("2,\n"), test.format("")) == [3]
    assert lines(PY, test.format(""), test.format("2,\n")) == []


def test_an_assert_in_rusts_code_is_no_test():
    assert lines(RS, "fn f(a: u8) { assert!(a > 0); }", "fn f(a: u8) {}") == []
