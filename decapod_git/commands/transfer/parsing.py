"""Reading a file of JSON lines, and handing each line to the parser of its format."""

import codecs
from pathlib import Path

import msgspec

from decapod_git.commands.transfer import beads, export_format, rust_decapod
from decapod_git.commands.transfer.incoming import Batch, Line
from decapod_git.errors import BadInput
from decapod_git.secret_formats import mask, possible_kinds
from decapod_git.text import one_line

_MIB = 1 << 20
_MOST_BYTES = 100 * _MIB
_MOST_LINE_BYTES = 2 * _MIB
_DECODER = msgspec.json.Decoder(Line)


def read(path: Path) -> Batch:
    if not path.is_file() and not path.is_fifo():
        raise BadInput("bad_file", f"{one_line(str(path), 500)} is not a file.")
    _require_within_limit(path, path.stat().st_size)
    with path.open("rb") as file:
        content = file.read(_MOST_BYTES + 1)
    _require_within_limit(path, len(content))  # a pipe has no size until it is read
    return parse(content, path.name)


def _require_within_limit(path: Path, size: int) -> None:
    if size > _MOST_BYTES:
        message = f"{path.name} is over the limit of {_MOST_BYTES // _MIB} MiB. Split it."
        raise BadInput("too_large", message)


def parse(content: bytes, file_name: str) -> Batch:
    """The tasks in a file's content. One bad line refuses them all."""
    batch = Batch()
    for number, text in enumerate(content.splitlines(), 1):
        try:
            _take_line(batch, number, text)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            problem = one_line(mask(str(error)).replace("`$.", "`"), 300)
            message = f"{file_name}, line {number}: {problem}. Nothing was imported."
            raise BadInput("bad_file", message) from None
    rust_decapod.finish(batch)
    return batch


def _take_line(batch: Batch, number: int, text: bytes) -> None:
    if len(text) > _MOST_LINE_BYTES:
        raise ValueError(f"it is over the limit of {_MOST_LINE_BYTES // _MIB} MiB")
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ValueError("the file is UTF-16; save it as UTF-8")
    text = text.removeprefix(codecs.BOM_UTF8).strip()
    if not text:
        return
    line = _DECODER.decode(text)
    if possible_kinds(repr(line)):
        batch.suspect_lines[number] = line
    if "receipt" in line and "result" in line:
        raise ValueError("it is an envelope; run `export` without --json")
    if line.get("_type") == export_format.TYPE:
        export_format.take(batch, line)
    elif "event_type" in line and "title" not in line:
        rust_decapod.take(batch, line)
    else:
        beads.take(batch, line)
