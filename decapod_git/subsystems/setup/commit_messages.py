"""Wording the commits that the tool makes, so that the project's hooks take them."""

import os
import re
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from decapod_git.git.process import text_of
from decapod_git.git.repo import Repo
from decapod_git.subsystems.setup import commit_style
from decapod_git.subsystems.setup.commit_style import CONVENTIONAL, SIGN_OFF, Style

_BODY_WIDTH = 72
_TYPES = {"fix": "fix", "feature": "feat", "refactor": "refactor"}


class Wording(NamedTuple):
    """`objection` is what the commit-msg hook said, if it took no wording.

    `edited` is the message as that hook left it.
    """

    message: str
    edited: str
    objection: str | None = None


class Squash(NamedTuple):
    """The commits that become one, oldest first. `title` and `kind` are their task's."""

    messages: Sequence[str]
    trailers: Sequence[str]
    title: str | None = None
    kind: str | None = None


def type_for(kind: str | None) -> str:
    """The conventional type for a task of that kind."""
    return _TYPES.get(kind or "", "chore")


def _lowered(subject: str) -> str:
    """commitlint refuses a capital at the start, even an acronym's."""
    return re.sub(r"^[A-Z]+|^\w", lambda start: start[0].lower(), subject)


def worded(style: Style, subject: str, commit_type: str = "chore") -> str:
    """The subject in that style. One that has to be cut is given whole in the body."""
    line = subject
    if style.conventional and not commit_style.is_conventional(subject):
        if commit_type not in style.types:
            commit_type = style.types[0]
        line = f"{commit_type}: {_lowered(subject)}"
    if CONVENTIONAL.match(line):
        line = line.rstrip(".")
    if len(line) <= style.width:
        return line
    cut = re.sub(r"\s+\S{0,15}$", "", line[: style.width + 1])[: style.width]
    return cut.rstrip(" .,:;!?") + "\n\n" + textwrap.fill(subject, _BODY_WIDTH)


def _with_trailers(repo: Repo, message: str, trailers: Sequence[str]) -> str:
    if not trailers:
        return message
    command = ["interpret-trailers", "--no-divider", "--if-exists=addIfDifferent"]
    command += [f"--trailer={trailer}" for trailer in trailers]
    return repo.git(*command, stdin=os.fsencode(message) + b"\n").rstrip()


def _signed_off(repo: Repo, message: str) -> str:
    who = repo.git("var", "GIT_COMMITTER_IDENT").rsplit(" ", 2)[0]
    return _with_trailers(repo, message, [f"{SIGN_OFF} {who}"])


def _ask_the_hook(repo: Repo, message: str) -> Wording:
    with tempfile.TemporaryDirectory(prefix="decapod-") as folder:
        file = Path(folder) / "COMMIT_EDITMSG"
        file.write_bytes(os.fsencode(message) + b"\n")
        command = ["hook", "run", "--ignore-missing", "commit-msg", "--", str(file)]
        done = repo.attempt(*command, env={"GIT_EDITOR": ":"})
        if done.returncode:
            return Wording(message, message, text_of(done.stdout + done.stderr))
        return Wording(message, text_of(file.read_bytes()))


def _wordings(repo: Repo, style: Style, texts: list[str]) -> Iterator[str]:
    """A sign-off is a statement in the user's name, so it is added only where it is demanded."""
    texts = list(dict.fromkeys(texts))
    if not style.sign_off:
        yield from texts
    for text in texts:
        yield _signed_off(repo, text)


def _first_taken(repo: Repo, style: Style, texts: list[str]) -> Wording:
    refused = []
    for message in _wordings(repo, style, texts):
        wording = _ask_the_hook(repo, message)
        if wording.objection is None:
            return wording
        refused.append(wording)
    return refused[0]


def choose(
    repo: Repo, subject: str, commit_type: str = "chore", *, given: str | None = None
) -> Wording:
    """The user's own message if one is given, else the subject in the project's style.

    A hook may want more than any setting shows, so it is asked, and offered the usual variants.
    """
    style = commit_style.of_project(repo)
    if given:
        return _first_taken(repo, style, [given])
    return _first_taken(repo, style, _variants(style, subject, commit_type))


def _variants(style: Style, subject: str, commit_type: str) -> list[str]:
    conventional = style._replace(conventional=True)
    short = [one._replace(width=min(one.width, 50)) for one in (style, conventional)]
    return [worded(one, subject, commit_type) for one in (style, conventional, *short)]


def for_merge(repo: Repo, subject: str, trunk: str, work: str, given: str | None = None) -> Wording:
    """As `choose`. The work's own commits show the style too, and may name a ticket."""
    style = commit_style.of_project(repo, trunk)
    if given:
        return _first_taken(repo, style, [given])
    own = commit_style.messages_of(repo, work, f"^{trunk}")
    shown = commit_style.inferred({}, own)
    style = style._replace(
        conventional=style.conventional or shown.conventional,
        sign_off=style.sign_off or shown.sign_off,
    )
    texts = _variants(style, subject, "chore")
    if own:
        newest = own[0].partition("\n")[0]
        texts.append(f"{newest}\n\n{textwrap.fill(subject, _BODY_WIDTH)}")
    return _first_taken(repo, style, texts)


def _type_of(squash: Squash) -> str:
    """The task's kind; or else the commits' own type, the one that matters most to a changelog."""
    if squash.kind:
        return type_for(squash.kind)
    conventional = filter(commit_style.is_conventional, squash.messages)
    types = [re.split(r"\W", message, maxsplit=1)[0] for message in conventional]
    weighty = [one for one in ("feat", "fix") if one in types]
    return [*weighty, *types, "chore"][0]


def _squash_texts(style: Style, squash: Squash) -> list[str]:
    """One commit keeps its message, if that is in style. Several are listed under the title."""
    first = squash.messages[0]
    subject, _, body = first.partition("\n")
    subjects = _variants(style, squash.title or subject, _type_of(squash))
    if len(squash.messages) > 1:
        listing = "\n\n".join(f"* {message}" for message in squash.messages)
        return [f"{one}\n\n{listing}" for one in [*subjects, subject]]
    reworded = _variants(style, subject, _type_of(squash))
    texts = [f"{one}\n{body}".rstrip() for one in [*reworded, *subjects]]
    if style.conventional and not commit_style.is_conventional(first):
        return [*texts, first]
    return [first, *texts]


def for_squash(repo: Repo, squash: Squash, trunk: str, given: str | None = None) -> Wording:
    """As `for_merge`. The trailers are added to the user's own message too."""
    style = commit_style.of_project(repo, trunk)
    shown = commit_style.inferred({}, squash.messages)
    style = style._replace(conventional=style.conventional or shown.conventional)
    texts = [given] if given else dict.fromkeys(_squash_texts(style, squash))
    return _first_taken(repo, style, [_with_trailers(repo, one, squash.trailers) for one in texts])
