"""The commit that last changed a line or a file."""

from typing import NamedTuple

from decapod_git.git.repo import Repo


class Origin(NamedTuple):
    """`commit` is None for a line that is not committed. `path` is the file's name in it."""

    commit: str | None
    path: str
    text: str | None = None


def _unquoted(name: str) -> str:
    """Git quotes an unusual name as C would."""
    if not name.startswith('"'):
        return name
    raw = name[1:-1].encode().decode("unicode_escape").encode("latin-1")
    return raw.decode(errors="surrogateescape")


def _command(path: str, line: int, commit: str | None) -> tuple[str, ...]:
    options = ["--porcelain", "--no-textconv", "--no-progress", f"-L{line},{line}"]
    if commit:
        options.append(commit)
    return ("-c", "core.quotePath=true", "blame", *options, "--", path)


def ask_ahead(repo: Repo, path: str, line: int, commit: str | None) -> None:
    """Start on `of_line`, which has to walk the history as far back as the line is old."""
    repo.ask_ahead(_command(path, line, commit))


def of_line(repo: Repo, path: str, line: int, commit: str | None) -> Origin:
    """With no `commit`, the line is that of the file in the worktree. Renames are followed."""
    header, *fields = repo.git(*_command(path, line, commit)).split("\n")
    name = next(field for field in fields if field.startswith("filename "))
    text = next(field for field in fields if field.startswith("\t"))[1:]
    oid = header.partition(" ")[0]
    if oid == repo.zero:
        return Origin(None, path, text)
    return Origin(oid, _unquoted(name.removeprefix("filename ")), text)


def of_path(repo: Repo, path: str, commit: str) -> Origin:
    """The newest commit that changed the file, or anything in the folder."""
    pathspec = ":/" if path == "." else f":(top,literal){path}"
    found = repo.git("rev-list", "-1", commit, "--", pathspec)
    return Origin(found or None, path)
