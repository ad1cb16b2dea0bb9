"""The new code with its new names, but with nothing behind them.

A test that checks nothing passes on it, and one that checks a result fails. So in doubt a function
stays as it is, and so does all that it calls: an emptied helper could make it crash.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from tree_sitter import Node

from decapod_git.subsystems.syntax import comparing, languages, trees
from decapod_git.subsystems.syntax.functions import File, Function
from decapod_git.subsystems.syntax.go_functions import GoFile
from decapod_git.subsystems.syntax.javascript_functions import JavaScriptFile
from decapod_git.subsystems.syntax.python_functions import PythonFile
from decapod_git.subsystems.syntax.rust_functions import RustFile
from decapod_git.subsystems.syntax.trees import Edit

_FILES: dict[str | None, type[File]] = {
    "python": PythonFile,
    "javascript": JavaScriptFile,
    "go": GoFile,
    "rust": RustFile,
}

# A function's code, with the names of its file's functions left out.
Body = tuple[bytes, ...]


def _read(path: str, content: bytes) -> File | None:
    root = trees.parse(path, content)
    if root is None:
        return None
    return _FILES[languages.name_of(path)](path, content, root)


def _inner_functions(file: File) -> dict[Function, list[Function]]:
    """The functions inside each one, at any depth."""
    inner: dict[Function, list[Function]] = {function: [] for function in file.functions}
    around: list[Function] = []
    for function in file.functions:
        around = [one for one in around if function.body.end_byte <= one.body.end_byte]
        for outer in around:
            inner[outer].append(function)
        around.append(function)
    return inner


def _names(file: File) -> set[str]:
    local = set()
    for function, inside in _inner_functions(file).items():
        if inside:
            handed_out = file.handed_out(function)
            local |= {one for one in inside if one.name not in handed_out}
    names = {function.name for function in file.functions if function not in local}
    names.update(file.other_names())
    return {name for name in names if re.fullmatch(r"[\w$]+", name)} - {"_", "default"}


def added_names(path: str, old: bytes, new: bytes) -> set[str]:
    """Of functions, methods, types and top-level constants. Not those of tests."""
    new_file = _read(path, new)
    if new_file is None:
        return set()
    if old_file := _read(path, old):
        return _names(new_file) - _names(old_file)
    return {name for name in _names(new_file) if name.encode() not in old}


def _code(file: File, function: Function) -> list[bytes]:
    return comparing.tokens(function.body, languages.name_of(file.path))


def _bodies(file: File, functions: Iterable[Function]) -> dict[Function, Body]:
    names = {function.name.encode() for function in file.functions}
    bodies = {}
    for function in functions:
        bodies[function] = tuple(token for token in _code(file, function) if token not in names)
    return bodies


def removed_bodies(path: str, old: bytes, new: bytes) -> set[Body]:
    """Of the functions that are gone from the file. They may have been renamed, or moved."""
    old_file = _read(path, old)
    new_file = _read(path, new)
    if old_file is None or new_file is None:
        return set()
    still_there = {function.key for function in new_file.functions}
    gone = [function for function in old_file.functions if function.key not in still_there]
    return set(_bodies(old_file, gone).values())


def _by_key(file: File) -> dict[tuple[str, ...], list[Function]]:
    """Several share a key where they are a getter and a setter, or one for each platform."""
    found = defaultdict(list)
    for function in file.functions:
        found[function.key].append(function)
    return dict(found)


def _formers(old: File, new: File) -> dict[Function, Function]:
    """For each function that is not new, what it was."""
    old_functions = _by_key(old)
    new_functions = _by_key(new)
    gone = defaultdict(list)
    for function in old.functions:
        if function.key not in new_functions:
            gone[function.name].append(function)
    formers: dict[Function, Function] = {}
    for key, functions in new_functions.items():
        namesakes = old_functions.get(key, [])
        if len(namesakes) == len(functions):
            formers.update(zip(functions, namesakes, strict=True))
            continue
        # Else it is known by its body, as is one that moved to another class.
        candidates = {tuple(_code(old, one)): one for one in namesakes or gone[key[-1]]}
        for function in functions:
            if former := candidates.get(tuple(_code(new, function))):
                formers[function] = former
    return formers


def _with_old_bodies(old: File, new: File) -> bytes:
    formers = _formers(old, new)
    inner = _inner_functions(new)
    pairs = []
    replaced: set[Function] = set()
    for function in new.functions:
        former = formers.get(function)
        if former is None or function in replaced:
            continue
        is_same_text = trees.source(function.body) == trees.source(former.body)
        if is_same_text or _code(new, function) == _code(old, former):
            continue
        # The old body of a factory would take the new methods of its objects away.
        added = {one.name for one in inner[function] if one not in formers}
        if added and added & new.handed_out(function):
            continue
        pairs.append((function, former))
        replaced.update(inner[function])
    return trees.edited(new.content, new.restoring(pairs, old))


class _Calls:
    """Which of a file's functions run which, going by their names."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._bodies = {function.body for function in file.functions}
        self._by_use = defaultdict(list)
        self.inner = _inner_functions(file)
        for function in file.functions:
            for use in function.set_off_by:
                self._by_use[use].append(function)

    def _runs(self, node: Node) -> bool:
        return node not in self._bodies and not self._file.is_idle(node)

    def made_by(self, top: Node) -> set[Function]:
        nodes = [node for node in trees.walk(top, self._runs) if node == top or self._runs(node)]
        uses = {use for node in nodes for use in self._file.uses(node)}
        return {function for use in uses for function in self._by_use.get(use, ())}

    def reached_from(self, start: Iterable[Function]) -> set[Function]:
        reached = set(start)
        waiting = list(reached)
        while waiting:
            function = waiting.pop()
            further = {*self.made_by(function.body), *self.inner[function]} - reached
            reached |= further
            waiting += further
        return reached


def _added_and_moved(
    old: File, new: File, moved: Collection[Body]
) -> tuple[list[Function], list[Function]]:
    formers = _formers(old, new)
    others = [function for function in new.functions if function not in formers]
    if not moved:
        return others, []
    bodies = _bodies(new, others)
    added = [function for function in others if bodies[function] not in moved]
    return added, [function for function in others if bodies[function] in moved]


def _emptyings(new: File, added: list[Function]) -> dict[Function, list[Edit]]:
    """The edits for each of the added functions that can safely be emptied."""
    if not added:
        return {}
    calls = _Calls(new)
    wrappers = {function for function in added if new.only_wraps(function)}
    edits = {function: new.emptying(function) for function in added if function not in wrappers}
    needed = calls.made_by(new.root)
    needed |= {function for function in edits if not edits[function]}
    for wrapper in wrappers:
        needed |= calls.made_by(wrapper.body)
    kept = calls.reached_from(needed)

    # A method that stays needs the object to be properly made.
    working = {one.key[:-1] for one in new.functions if one in kept or one not in edits}
    constructors = [one for one in edits if one.is_constructor and one.key[:-1] in working]
    kept |= calls.reached_from(constructors)
    return {function: edits[function] for function in edits if function not in kept}


def emptied_or_moved(path: str, old: bytes, new: bytes, moved: Collection[Body]) -> set[str]:
    """The names of the functions that `hollowed` empties, or spares for having a `moved` body."""
    old_file = _read(path, old)
    new_file = _read(path, new)
    if old_file is None or new_file is None:
        return set()
    added, spared = _added_and_moved(old_file, new_file, moved)
    return {function.name for function in [*_emptyings(new_file, added), *spared]}


def hollowed(
    path: str, old: bytes, new: bytes, *, old_bodies: bool, moved: Collection[Body] = ()
) -> bytes | None:
    """`new`, with each added function returning a neutral value at once.

    With `old_bodies`, each changed function also has its old body under its new signature.
    A function with one of the `moved` bodies is not new, whatever its name.
    None if either version cannot be parsed.
    """
    old_file = _read(path, old)
    new_file = _read(path, new)
    if old_file and new_file and old_bodies:
        new_file = _read(path, _with_old_bodies(old_file, new_file))
    if old_file is None or new_file is None:
        return None
    added, _ = _added_and_moved(old_file, new_file, moved)
    edits = [edit for edits in _emptyings(new_file, added).values() for edit in edits]
    return trees.edited(new_file.content, edits)
