"""What one of `doctor`'s checks found."""

from msgspec import Struct


class Finding(Struct):
    name: str
    ok: bool
    message: str
    mended: list[str] = []
    warnings: list[str] = []
