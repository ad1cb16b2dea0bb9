"""Which job a policy needs on a forge, where its file goes, and its text."""

import re
from pathlib import Path
from typing import NamedTuple

from decapod_git.errors import BadInput
from decapod_git.subsystems.policy.model import POLICY_FILE, Policy
from decapod_git.text import one_line, some

MARK = b"# Written by `git decapod init --ci`, which leaves it alone once you have edited it.\n"
GITLAB_PIPELINE = ".gitlab-ci.yml"
_GITLAB_JOB = ".gitlab/ci/decapod.yml"
GITLAB_INCLUDE = f"include:\n  - local: {_GITLAB_JOB}\n".encode()
# Such a name means itself in YAML, in a shell, in an expression and in a filter of branches.
_PLAIN_NAME = r"\w[\w./@-]*"


class Job(NamedTuple):
    """`forge` is `github`, `gitlab` or `gitea`. A job that `signs` acts as a witness."""

    forge: str
    trunk: str
    signs: bool
    has_images: bool

    def text(self) -> bytes:
        import jinja2

        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
            # Workflows have their own use for double braces.
            variable_start_string="<<",
            variable_end_string=">>",
            trim_blocks=True,
            keep_trailing_newline=True,
            undefined=jinja2.StrictUndefined,
        )
        kind = "plain"
        if self.signs:
            kind = "signing"
        template = templates.get_template(f"{self.forge}-{kind}.yml.jinja")
        return MARK + template.render(trunk=self.trunk, has_images=self.has_images).encode()

    def for_any_policy(self) -> list["Job"]:
        return [
            self._replace(signs=False, has_images=False),
            self._replace(signs=False, has_images=True),
            self._replace(signs=True, has_images=True),
        ]


def for_policy(forge: str, trunk: str, policy: Policy) -> Job:
    gates = policy.required_gates
    if not gates:
        message = "There is no gate, so the job would fail every time. Add --gate NAME=COMMAND."
        raise BadInput("bad_config", message)
    if not re.fullmatch(_PLAIN_NAME, trunk):
        raise BadInput(
            "bad_config",
            f"A CI job would misread the trunk's name, `{one_line(trunk)}`. "
            "It may have letters, digits and `_./@-`.",
        )
    signs = any(gate.witnesses for gate in gates)
    exposed = [gate.name for gate in gates if not gate.image]
    if signs and exposed:
        raise BadInput(
            "bad_config",
            f"{some(exposed)} has no `image`, so any pull request's code could read the witness's "
            f"key. Give it one in {POLICY_FILE}.",
        )
    return Job(forge, trunk, signs, has_images=len(exposed) < len(gates))


def file_name(forge: str, top: Path, *, is_forgejo: bool) -> str:
    """Gitea and Forgejo read only the first folder that exists, so a new one would hide others."""
    if forge == "gitlab":
        return _GITLAB_JOB
    if forge == "github":
        return ".github/workflows/decapod.yml"
    folders = [".gitea/workflows", ".github/workflows"]
    if is_forgejo:
        folders.insert(0, ".forgejo/workflows")
    in_use = [folder for folder in folders if _has_files(top / folder)]
    return f"{(in_use or folders)[0]}/decapod.yml"


def _has_files(folder: Path) -> bool:
    """git keeps no empty folder, so the forge sees none."""
    return any(path.is_file() for path in folder.rglob("*"))
