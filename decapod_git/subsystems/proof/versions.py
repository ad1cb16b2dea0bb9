"""Reading both versions of a text file that a change edits."""

from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo

_FILE_MODES = ("100644", "100755")


def before_and_after(repo: Repo, file: FileChange, most_bytes: int) -> tuple[str, str] | None:
    """None unless it is a regular file of UTF-8 text, of the same mode on both sides."""
    if file.old is None or file.new is None:
        return None
    old_mode, old_blob = file.old.split(" ")
    new_mode, new_blob = file.new.split(" ")
    if old_mode != new_mode or old_mode not in _FILE_MODES:
        return None
    before = _text(repo, old_blob, most_bytes)
    after = _text(repo, new_blob, most_bytes)
    if before is None or after is None:
        return None
    return before, after


def _text(repo: Repo, blob: str, most_bytes: int) -> str | None:
    info = repo.objects.info(blob)
    if info is None or info.size > most_bytes:
        return None
    content = repo.objects.read(blob) or b""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
