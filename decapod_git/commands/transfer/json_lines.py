"""Reading a file of JSON lines, and handing each line to the parser of its format."""

import codecs

import msgspec

from decapod_git.commands.transfer import export_format
from decapod_git.commands.transfer.incoming import Batch, Line
from decapod_git.commands.transfer.reading import naming, require_small_record
from decapod_git.commands.transfer.trackers import beads, rust_decapod
from decapod_git.secret_formats import possible_kinds

_DECODER = msgspec.json.Decoder(Line)


def parse(content: bytes, file_name: str) -> Batch:
    """The tasks in a file's content. One bad line refuses them all."""
    batch = Batch()
    for number, text in enumerate(content.splitlines(), 1):
        with naming(f"{file_name}, line {number}"):
            _take_line(batch, number, text)
    rust_decapod.finish(batch)
    return batch


def _take_line(batch: Batch, number: int, text: bytes) -> None:
    require_small_record(len(text))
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
