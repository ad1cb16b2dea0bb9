"""What hollowing needs to know of a file, whatever its language."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from decapod_git.subsystems.syntax.trees import Edit

# These call at once the function that they are given.
EAGER_CALLERS = frozenset(
    {"map", "filter", "reduce", "sorted", "sort", "min", "max", "sub", "replace"}
    | {"forEach", "flatMap", "from", "find", "some", "every"}
)


@dataclass(frozen=True, eq=False)
class Function:
    """`key` is its name, after the names of what it is in.

    `set_off_by` is the uses that run it: `f` for a call, `.f` for a call of a member,
    and `?f` for the reading of one.
    """

    key: tuple[str, ...]
    node: Node
    body: Node
    set_off_by: frozenset[str]
    is_constructor: bool = False

    @property
    def name(self) -> str:
        return self.key[-1]


class File(ABC):
    """A file that parses."""

    def __init__(self, path: str, content: bytes, root: Node) -> None:
        self.path = path
        self.content = content
        self.root = root

    @cached_property
    def functions(self) -> list[Function]:
        """In the order of the file, without tests."""
        return sorted(self.find_functions(), key=lambda function: function.body.start_byte)

    @abstractmethod
    def find_functions(self) -> Iterable[Function]: ...

    @abstractmethod
    def other_names(self) -> Iterable[str]:
        """Of its classes, types and constants."""

    @abstractmethod
    def uses(self, node: Node) -> Iterable[str]:
        """What this one node sets off, spelled as in `Function.set_off_by`."""

    @abstractmethod
    def emptying(self, function: Function) -> list[Edit]:
        """Makes it return a neutral value at once. No edits if it has none."""

    @abstractmethod
    def restoring(self, pairs: Sequence[tuple[Function, Function]], old: "File") -> list[Edit]:
        """Gives the first of each pair the body of the second, which is in `old`."""

    def is_idle(self, node: Node) -> bool:
        """Whether this is code outside functions that loading the file does not run."""
        return False

    def handed_out(self, function: Function) -> set[str]:
        """The names of the functions inside it that its callers get to call."""
        return set()

    def only_wraps(self, function: Function) -> bool:
        """Whether it returns a function, as a decorator does. That one is emptied instead."""
        return False
