"""The policy file: its keys, and reading it as people save it."""

import re
from collections import Counter
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from decapod_git import __version__, clock
from decapod_git.errors import BadInput
from decapod_git.subsystems.policy import limits
from decapod_git.subsystems.policy.place import POLICY_FILE as POLICY_FILE
from decapod_git.text import one_line, suggestion

# As `junit`: read the tests' results from what the gate prints.
OWN_OUTPUT = "-"
# Before a glob in `inputs`.
LEAVE_OUT = "!"
MOST_POLICY_BYTES = 1 << 20
_MOST_WITNESSES = 1000
_VERSION = r"^\d{1,9}(\.\d{1,9}){0,2}\Z"
_PUBLIC_KEY = r"\s*(ssh|ecdsa|sk)-[\w@.-]+\s+[A-Za-z0-9+/]+=*(\s|\Z)"
# A message quotes what it refuses, which can be nearly the whole file.
_MOST_MESSAGE_CHARACTERS = 500

# Text that is not blank, and has no NUL.
Word = Annotated[str, Meta(pattern=r"^\s*[^\s\x00][^\x00]*\Z")]


def _check_paths(key: str, paths: list[str]) -> None:
    """Take any leading `./` off the paths, in place, and refuse one that leads elsewhere."""
    paths[:] = [path.removeprefix("./") for path in paths]
    for path in paths:
        if not is_inside_repository(path):
            raise ValueError(
                f"`{key}` takes paths inside the repository, from its top and with `/`, "
                f"not {path!r}"
            )


def _check_inputs(inputs: list[str]) -> None:
    """As `_check_paths`, but a path may have LEAVE_OUT before it."""
    for index, written in enumerate(inputs):
        paths = [written.removeprefix(LEAVE_OUT)]
        _check_paths("inputs", paths)
        inputs[index] = paths[0]
        if written.startswith(LEAVE_OUT):
            inputs[index] = LEAVE_OUT + paths[0]
    if inputs and all(path.startswith(LEAVE_OUT) for path in inputs):
        raise ValueError('`inputs` only leaves paths out; add what it takes in, such as "**"')


def is_inside_repository(path: str) -> bool:
    if not path or path.startswith(("/", "!")) or "\\" in path:
        return False
    parts = path.split("/")
    return ".." not in parts and ".git" not in parts


class Gate(Struct, frozen=True, omit_defaults=True):
    name: Word
    run: Word
    timeout: str = "30m"
    env: dict[Annotated[str, Meta(pattern=r"^[^=\x00]+\Z")], str] = {}
    inputs: list[Word] = []
    pinned: list[Word] = []
    junit: Word | None = None
    image: Annotated[str, Meta(pattern=r"^\w\S*\Z")] | None = None
    witnesses: Annotated[int, Meta(ge=0, le=_MOST_WITNESSES)] = 0
    required: bool = True
    select: Word | None = None
    dir: Word | None = None

    def __post_init__(self) -> None:
        clock.seconds(self.timeout)
        if self.select and "{files}" not in self.select and "{dirs}" not in self.select:
            raise ValueError("`select` needs {files} or {dirs}, where the tests to run are put")
        _check_inputs(self.inputs)
        _check_paths("pinned", self.pinned)
        if self.junit:
            _check_paths("junit", [self.junit])
        if self.dir:
            _check_paths("dir", [self.dir.removeprefix("./") or "."])
            # One spelling, so that `web/` and `./web` are one gate, and `.` is the default.
            names = [name for name in self.dir.split("/") if name not in ("", ".")]
            msgspec.structs.force_setattr(self, "dir", "/".join(names) or None)

    @property
    def taken_in(self) -> list[str]:
        """The globs of `inputs` that add files."""
        return [glob for glob in self.inputs if not glob.startswith(LEAVE_OUT)]

    @property
    def left_out(self) -> list[str]:
        """The globs of `inputs` that take files away."""
        return [glob[1:] for glob in self.inputs if glob.startswith(LEAVE_OUT)]

    @property
    def command_line(self) -> str:
        """For showing: `run`, as one would type it at the top of the repository."""
        if self.dir is None:
            return self.run
        import shlex

        return f"cd {shlex.quote(self.dir)} && {self.run}"


class WorkspacePolicy(Struct, frozen=True, omit_defaults=True):
    setup: Word | None = None
    copy: list[Word] = []
    keep: list[Word] = []
    root: Word | None = None

    def __post_init__(self) -> None:
        _check_paths("copy", self.copy)
        _check_paths("keep", self.keep)

    @property
    def for_gates(self) -> "WorkspacePolicy":
        """What goes into a gate's hash. No gate runs in a workspace, so `root` does not."""
        return msgspec.structs.replace(self, root=None)


class Signer(Struct, frozen=True):
    name: Word
    key: str
    roles: list[Literal["witness", "approver"]] = msgspec.field(default_factory=lambda: ["witness"])

    def __post_init__(self) -> None:
        if not re.match(_PUBLIC_KEY, self.key):
            raise ValueError(
                "`key` takes the line from an SSH public key file, such as `ssh-ed25519 AAAA…`"
            )

    @property
    def public_key(self) -> str:
        """The key without its comment."""
        return " ".join(self.key.split()[:2])


class Policy(Struct, frozen=True):
    protected: list[Word] = msgspec.field(default_factory=lambda: ["main", "master"])
    unproven: list[Word] = msgspec.field(default_factory=lambda: ["wip/*"])
    guarded: list[Word] = msgspec.field(
        default_factory=lambda: [".decapod/**", ".github/workflows/**", ".gitlab-ci.yml"]
    )
    lease: str = "1h"
    land: Literal["local", "pr"] = "local"
    merge: Literal["merge", "squash", "rebase"] = "merge"
    allow_override: bool = True
    evidence: Literal["report", "required"] = "report"
    allow_action_bumps: bool = False
    # A release that is too old to know this key names it in its error, which says what to do.
    upgrade_if_older_than: Annotated[str, Meta(pattern=_VERSION)] | None = None
    workspace: WorkspacePolicy = msgspec.field(default_factory=WorkspacePolicy)
    gate: list[Gate] = []
    signer: list[Signer] = []

    def __post_init__(self) -> None:
        clock.seconds(self.lease)
        _check_paths("guarded", self.guarded)
        names = Counter(gate.name for gate in self.gate)
        if len(names) < len(self.gate):
            ((name, _),) = names.most_common(1)
            raise ValueError(f"two gates are named {name!r}")

    @property
    def required_gates(self) -> list[Gate]:
        """The gates of the proof plan. The others serve health checks."""
        return [gate for gate in self.gate if gate.required]

    def signers(self, role: str) -> list[Signer]:
        return [signer for signer in self.signer if role in signer.roles]


_TABLES: dict[str, type[Struct]] = {"workspace": WorkspacePolicy, "gate": Gate, "signer": Signer}
_KEYWORDS = ("land", "merge", "evidence", "roles")


def gates_from_flags(given: list[str]) -> list[Gate]:
    """Read the values of `--gate NAME=COMMAND`."""
    gates = []
    for text in given:
        name, _, command = text.partition("=")
        if not re.fullmatch(r"[\w][\w .:-]*", name.strip()) or not command.strip():
            raise BadInput(
                "bad_params",
                f"--gate takes NAME=COMMAND, such as tests='make test', not `{one_line(text)}`.",
            )
        gates.append(Gate(name.strip(), command.strip()))
    return gates


def parse(content: bytes, where: str) -> Policy:
    """Read a policy file, or raise BadInput. `where` names the file in a message."""
    try:
        table = _read_toml(content)
        _require_new_enough(table.get("upgrade_if_older_than"))
        return msgspec.convert(_known_keys(table, Policy, ""), Policy)
    except UnicodeDecodeError:
        message = f"{where} is not UTF-8 text. Save it as UTF-8."
    except (ValueError, msgspec.ValidationError) as error:
        message = f"{where}: {_as_sentence(str(error))}"
    raise BadInput("bad_config", message)


def _read_toml(content: bytes) -> dict[str, Any]:
    import tomllib

    if len(content) > MOST_POLICY_BYTES:
        raise ValueError("it is over the limit of 1 MiB")
    text = content.decode("utf-8-sig")
    limits.check(text)
    return tomllib.loads(text)


def _as_numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _require_new_enough(needed: object) -> None:
    """Before the keys are checked, since a later release may have added some."""
    if not isinstance(needed, str) or not re.match(_VERSION, needed):
        return
    if _as_numbers(needed) > _as_numbers(__version__):
        raise ValueError(f"it needs git-decapod {needed}, and this is {__version__}. Upgrade it")


def _as_sentence(problem: str) -> str:
    """A parser's complaint, without its jargon and of a length to read."""
    if len(problem) > _MOST_MESSAGE_CHARACTERS:
        half = _MOST_MESSAGE_CHARACTERS // 2
        problem = f"{problem[:half]}…{problem[-half:]}"
    problem = re.sub(
        r"Expected `str` matching regex '.*?'( -|$)", r"This value is empty or malformed\1", problem
    )
    problem = problem.replace("`$.", "`")
    if problem.endswith((".", "?")):
        return problem
    return f"{problem}."


def _known_keys(table: Any, kind: type[Struct], inside: str) -> Any:
    """The table with its keys and keywords in lower case. An unknown key is an error."""
    if isinstance(table, list):
        return [_known_keys(item, kind, inside) for item in table]
    if not isinstance(table, dict):
        return table
    clean: dict[str, Any] = {}
    for written, value in table.items():
        key = written.lower()
        if key not in kind.__struct_fields__:
            raise ValueError(f"unknown key `{written}`{inside}.{_hint_for(key, kind)}")
        if key in clean:
            raise ValueError(f"the key `{key}`{inside} is given twice, in different letter case")
        if key in _TABLES:
            value = _known_keys(value, _TABLES[key], f" in [{key}]")
        elif key in _KEYWORDS:
            value = _lower(value)
        clean[key] = value
    return clean


def _hint_for(unknown: str, kind: type[Struct]) -> str:
    if unknown in Policy.__struct_fields__:
        return " It belongs at the top of the file, above the first table."
    nearest = suggestion(unknown[: limits.MOST_WORD_CHARACTERS], kind.__struct_fields__)
    if nearest:
        return nearest
    return f" The keys are {', '.join(kind.__struct_fields__)}."


def _lower(value: Any) -> Any:
    if isinstance(value, list):
        return [_lower(item) for item in value]
    if isinstance(value, str):
        return value.lower()
    return value
