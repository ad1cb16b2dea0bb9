"""Hollowed code still loads and builds, and its new functions do nothing."""

import asyncio
import os
import subprocess
import types

import pytest

from decapod_git.subsystems.syntax.hollowing import added_names, hollowed

from support import runner_projects
from support.programs import need


def run(folder, *command):
    need(command[0])
    environment = os.environ | runner_projects.environment()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def loaded(old, new, old_bodies=False):
    module = types.ModuleType("a")
    exec(hollowed("a.py", old.encode(), new.encode(), old_bodies=old_bodies), vars(module))
    return module


PYTHON = '''\
import contextlib
def one(): return 1
def documented():
    """Doc."""
    if True:
        return 1
def numbers():
    yield 1
async def later():
    return 1
async def stream():
    yield 1
@contextlib.contextmanager
def opened():
    yield 1
def twice(function):
    def wrapper():
        return 2 * function()
    return wrapper
def register(function):
    return function
def _size():
    return 3
def _table():
    return [0] * _size()
FIRST = _table()[0]
class Stack:
    def __init__(self, limit=5):
        self.items = []
        self.limit = limit
    def push(self, item):
        self.items.append(item)
        return self
    def __len__(self):
        return len(self.items)
    def __iter__(self):
        return iter(self.items)
def _pair():
    return 1, 2
class Pairs(dict):
    def __init__(self):
        self["a"], self["b"] = _pair()
def test_one():
    return 1
if __name__ == "__main__":
    one()
'''


@pytest.mark.parametrize("source", [PYTHON, "\ufeff" + PYTHON.replace("\n", "\r\n")])
def test_added_python_functions_do_nothing(source):
    module = loaded("", source)
    assert (module.one(), module.documented(), asyncio.run(module.later())) == (None, None, None)
    assert module.documented.__doc__ == "Doc."
    assert list(module.numbers()) == []
    assert module.twice(lambda: 1)() is None
    assert module.register(len) is len
    with module.opened() as value:
        assert value is None
    stack = module.Stack().push(1).push(2)
    assert (len(stack), list(stack), stack.limit) == (0, [], None)


def test_what_loading_or_a_kept_function_needs_is_kept():
    module = loaded("", PYTHON)
    assert (module.FIRST, module.Pairs(), module.test_one()) == (0, {"a": 1, "b": 2}, 1)


@pytest.mark.parametrize(
    "old",
    [
        "def f(a): return a",
        "def f(a):\n\tif a:\n\t\treturn len('''\n''')\n",
        "def f(a):\n    return a",
    ],
)
def test_a_changed_function_gets_its_old_body_under_its_new_signature(old):
    new = "def f(a, b=0):\n    'Doc.'\n    return g(a) or b\ndef g(a):\n    return 7\n"
    restored = loaded(old, new, old_bodies=True)
    assert (restored.f(1, b=2), restored.f.__doc__, restored.g(1)) == (1, "Doc.", None)
    assert loaded(old, new).f(1, b=2) == 2


def test_a_method_that_only_moved_is_not_emptied():
    assert loaded("class A:\n def f(s): return 1", "class B:\n def f(s): return 1").B().f() == 1


@pytest.mark.parametrize(
    ("path", "old", "new", "names"),
    [
        ("a.py", "def f(): 1", "A, f.x = 1, 2\nclass B:\n def g(s):\n  def h(): c = 1", "A B g"),
        ("a.py", "def f(: 1", "def f(): 1\ndef g(): 1", "g"),
        ("a.ts", "", "type A = 1; const b = () => { const c = 1 }; exports.d = 1", "A b d"),
        ("a.go", "", "package a\ntype A int\nconst B = 1\nfunc (A) c() { var d int }", "A B c"),
        ("a.rs", "", "struct A; impl A { fn b() {} }\n#[cfg(test)] mod t { fn c() {} }", "A b"),
    ],
)
def test_added_names_leave_out_locals_and_tests(path, old, new, names):
    assert added_names(path, old.encode(), new.encode()) == set(names.split())


OLD_SCRIPT = b"""\
const fixed = (a) => a;
function create() { return { kept() { return 1; } }; }
"""
NEW_SCRIPT = b"""\
const fixed = (a, b) => { return one() + b; };
function create() { return { kept() { return 1; }, added() { return 1; } }; }
function one() { return 1; }
const arrow = () => ({ a: 1 });
const adder = (a) => (b) => a + b;
exports.assigned = function () { return 1; };
function* numbers() { yield 1; }
function later() { return Promise.resolve(1); }
function table() { return [7]; }
const FIRST = table()[0];
class Stack {
  #items;
  constructor() { this.#items = []; this.limit = 5; }
  push(item) { this.#items.push(item); return this; }
  get size() { return this.#items.length; }
}
class Fault extends Error { constructor() { super("made"); } }
"""
USE_SCRIPT = b"""
const stack = new Stack().push(1).push(2);
later().then((value) => console.log(JSON.stringify([
  fixed(3, 4), create().kept(), FIRST, new Fault().message, [...numbers()],
  [create().added(), one(), arrow(), adder(1)(2), exports.assigned()],
  [value, stack.size, stack.limit],
])));
"""


def test_hollowed_javascript_runs(tmp_path):
    script = hollowed("a.cjs", OLD_SCRIPT, NEW_SCRIPT, old_bodies=True)
    (tmp_path / "a.cjs").write_bytes(script + USE_SCRIPT)
    printed = run(tmp_path, "node", "a.cjs")
    assert printed == '[3,1,7,"made",[],[null,null,null,null,null],[null,null,null]]\n'


OLD_GO = b"""\
package a
import "strings"
func Fixed(s string) string { return strings.ToUpper(s) }
"""
NEW_GO = b"""\
package a
import ("errors"; "net/url"; "strconv")
func Fixed(s string, n int) string { return s + strconv.Itoa(n) }
type Stack[T any] struct{ items []T }
func New[T any]() *Stack[T] { return &Stack[T]{make([]T, 1)} }
func (s Stack[T]) Len() int { return 1 }
func (s *Stack[T]) Pop() (item T, _ bool) { return s.items[0], true }
func Link(url, new string) (*url.URL, error) { return nil, errors.New(url + new) }
func Crash() { panic("ran") }
func pair() []int { return []int{1, 2} }
func Later() func() int { first := pair()[0]; return func() int { return first } }
func table() []int { return []int{7} }
var first int
func init() { first = table()[0] }
"""
USE_GO = b"""\
package a
import ("fmt"; "testing")
func TestPrint(t *testing.T) {
	Crash()
	item, ok := New[int]().Pop()
	_, err := Link("a", "b")
	fmt.Println(Fixed("a", 1), New[int]().Len(), item, ok, err, Later()(), first)
}
"""


@pytest.mark.parametrize(("old_bodies", "fixed"), [(True, "A"), (False, "a1")])
def test_hollowed_go_builds_and_passes_vet(tmp_path, old_bodies, fixed):
    (tmp_path / "go.mod").write_text("module example.test/a\ngo 1.18\n")
    (tmp_path / "a.go").write_bytes(hollowed("a.go", OLD_GO, NEW_GO, old_bodies=old_bodies))
    (tmp_path / "a_test.go").write_bytes(USE_GO)
    assert run(tmp_path, "go", "test").startswith(f"{fixed} 0 0 false <nil> 1 7\n")


OLD_RUST = b"""\
use std::cmp::max;
pub fn fixed(a: u8) -> u8 { max(a, 3) }
"""
NEW_RUST = b"""\
#![deny(warnings)]
use std::{cmp::min, fmt};
#[inline]
pub fn fixed(a: u8, b: u8) -> u8 { min(helper(a), b) }
fn helper(a: u8) -> u8 { a + 1 }
pub fn many<'a>(a: &'a str) -> Result<(f64, &'a str, Vec<u8>, Option<u8>, bool), String> {
    Err(a.into())
}
pub fn crash() {
    //! Doc.
    panic!("ran")
}
const fn size() -> usize { 1 }
pub const TABLE: [u8; size()] = [7];
#[derive(Default)]
pub struct Stack { items: Vec<u8> }
impl Stack {
    pub fn new() -> Self { Self { items: vec![1] } }
    pub fn push(&mut self, item: u8) -> &mut Self { self.items.push(item); self }
    pub fn items(&self) -> &[u8] { &self.items }
}
impl fmt::Display for Stack {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result { write!(out, "stack") }
}
pub struct Id(pub u8);
fn parse() -> Option<u8> { Some(9) }
pub fn id() -> Id { Id(parse().unwrap()) }
#[test]
fn print() {
    crash();
    let items = Stack::new().push(1).items().len();
    println!("{} {:?} {} [{}] {}", fixed(1, 2), many("a"), items, Stack::new(), id().0);
}
"""


@pytest.mark.parametrize(("old_bodies", "fixed"), [(True, 3), (False, 0)])
def test_hollowed_rust_builds_without_warnings(tmp_path, old_bodies, fixed):
    (tmp_path / "a.rs").write_bytes(hollowed("a.rs", OLD_RUST, NEW_RUST, old_bodies=old_bodies))
    run(tmp_path, "rustc", "--edition=2021", "--test", "a.rs")
    printed = run(tmp_path, str(tmp_path / "a"), "--nocapture")
    assert f'{fixed} Ok((0.0, "", [], None, false)) 0 [] 9\n' in printed
