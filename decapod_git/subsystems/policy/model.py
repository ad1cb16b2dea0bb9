"""The policy file: its keys, and reading it as people save it."""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from decapod_git import clock
from decapod_git.errors import BadInput
from decapod_git.text import suggestion

POLICY_FILE = ".decapod/config.toml"
MOST_POLICY_BYTES = 1 << 20

Word = Annotated[str, Meta(pattern=r"^[^\x00]*\S[^\x00]*\Z")]


def _check_paths(key: str, paths: list[str]) -> None:
    paths[:] = [path.removeprefix("./") for path in paths]
    for path in paths:
        if (
            not path
            or path.startswith(("/", "!"))
            or "\\" in path
            or {"..", ".git"} & set(path.split("/"))
        ):
            raise ValueError(
                f"`{key}` takes paths inside the repository, from its top and with `/`, not {path!r}"
            )


class Gate(Struct, frozen=True, omit_defaults=True):
    name: Word
    run: Word
    timeout: str = "30m"
    env: dict[Annotated[str, Meta(pattern=r"^[^=\x00]+\Z")], str] = {}
    inputs: list[Word] = []
    pinned: list[Word] = []
    junit: Word | None = None
    image: Annotated[str, Meta(pattern=r"^\w\S*\Z")] | None = None
    witnesses: Annotated[int, Meta(ge=0)] = 0
    required: bool = True

    def __post_init__(self) -> None:
        clock.seconds(self.timeout)
        _check_paths("inputs", self.inputs)
        _check_paths("pinned", self.pinned)
        _check_paths("junit", [self.junit] if self.junit else [])


class WorkspacePolicy(Struct, frozen=True, omit_defaults=True):
    setup: Word | None = None
    copy: list[Word] = []
    keep: list[Word] = []

    def __post_init__(self) -> None:
        _check_paths("copy", self.copy)
        _check_paths("keep", self.keep)


class Signer(Struct, frozen=True):
    name: Word
    key: str
    roles: list[Literal["witness", "approver"]] = msgspec.field(default_factory=lambda: ["witness"])

    def __post_init__(self) -> None:
        if not re.match(r"\s*(ssh|ecdsa|sk)-[\w@.-]+\s+[A-Za-z0-9+/]+=*(\s|\Z)", self.key):
            raise ValueError(
                "`key` takes the line from an SSH public key file, such as `ssh-ed25519 AAAA…`"
            )

    @property
    def public_key(self) -> str:
        """Without its comment."""
        return " ".join(self.key.split()[:2])


class Policy(Struct, frozen=True):
    protected: list[Word] = msgspec.field(default_factory=lambda: ["main", "master"])
    unproven: list[Word] = msgspec.field(default_factory=lambda: ["wip/*"])
    guarded: list[Word] = msgspec.field(
        default_factory=lambda: [".decapod/**", ".github/workflows/**", ".gitlab-ci.yml"]
    )
    lease: str = "1h"
    land: Literal["local", "pr"] = "local"
    allow_override: bool = True
    workspace: WorkspacePolicy = msgspec.field(default_factory=WorkspacePolicy)
    gate: list[Gate] = []
    signer: list[Signer] = []

    def __post_init__(self) -> None:
        clock.seconds(self.lease)
        _check_paths("guarded", self.guarded)
        names = [gate.name for gate in self.gate]
        if len(set(names)) < len(names):
            raise ValueError(f"two gates are named {max(names, key=names.count)!r}")

    @property
    def required_gates(self) -> list[Gate]:
        """Those of the proof plan. The others serve health checks."""
        return [gate for gate in self.gate if gate.required]

    def signers(self, role: str) -> list[Signer]:
        return [signer for signer in self.signer if role in signer.roles]


_TABLES: dict[str, type[Struct]] = {"workspace": WorkspacePolicy, "gate": Gate, "signer": Signer}
_KEYWORDS = ("land", "roles")


def parse(content: bytes, where: str) -> Policy:
    """`where` names the file in a message."""
    import tomllib

    try:
        if len(content) > MOST_POLICY_BYTES:
            raise ValueError("it is over the limit of 1 MiB")
        return msgspec.convert(
            _known_keys(tomllib.loads(content.decode("utf-8-sig")), Policy, ""), Policy
        )
    except UnicodeDecodeError:
        raise BadInput("bad_config", f"{where} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        problem = re.sub(
            r"Expected `str` matching regex '.*?'( -|$)",
            r"This value is empty or malformed\1",
            str(error),
        )
        raise BadInput(
            "bad_config",
            f"{where}: {problem.replace('`$.', '`').removesuffix('.')}.".replace("?.", "?"),
        ) from None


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
            hint = (
                suggestion(key, kind.__struct_fields__)
                or f" The keys are {', '.join(kind.__struct_fields__)}."
            )
            if key in Policy.__struct_fields__:
                hint = " It belongs at the top of the file, above the first table."
            raise ValueError(f"unknown key `{written}`{inside}.{hint}")
        if key in clean:
            raise ValueError(f"the key `{key}`{inside} is given twice, in different letter case")
        if key in _TABLES:
            value = _known_keys(value, _TABLES[key], f" in [{key}]")
        clean[key] = _lower(value) if key in _KEYWORDS else value
    return clean


def _lower(value: Any) -> Any:
    if isinstance(value, list):
        return [_lower(item) for item in value]
    return value.lower() if isinstance(value, str) else value
