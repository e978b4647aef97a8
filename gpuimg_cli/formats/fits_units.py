"""The header and data units of a FITS file: where each lies, and which is meant.

astropy would inflate a gzipped image before telling its size, and take a cut file for one with fewer units.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from io import SEEK_END, BufferedReader
from itertools import count
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from isal import igzip

from ..errors import UsageError
from .buffers import take
from .catalog import GZIP_MAGIC

Header: TypeAlias = dict[str, Any]

_BLOCK = 2880
_CARD = 80
_MOST_HEADER_BLOCKS = 4096
_TYPES = {8: "uint8", 16: "int16", 32: "int32", 64: "int64", -32: "float32", -64: "float64"}
_MOST_NAMED = 6
_KEYWORD_AND_VALUE = re.compile(r"([\w-]{1,8}) *= *('(?:[^']|'')*'|[^/]*)")
#: Cameras write accents and tabs into their headers, which astropy would refuse to write back.
_PRINTABLE = bytes(byte if 32 <= byte < 127 else ord(" " if byte < 32 else "?") for byte in range(256))


class Heritage(NamedTuple):
    """What an output takes over from its input."""

    cards: str = ""
    primary_cards: str = ""  # a primary header without data describes the whole observation
    wcs_tables: bytes = b""  # whole extensions that the cards refer to


@dataclass(frozen=True, eq=False)
class Unit:
    number: int
    cards: str  # the header's blocks
    start: int  # of the data

    @cached_property
    def header(self) -> Header:
        """The values by keyword. Of a repeated one the first counts."""
        starts = reversed(range(0, len(self.cards), _CARD))
        cards = (_KEYWORD_AND_VALUE.match(self.cards, at, at + _CARD) for at in starts)
        return {card[1].upper(): _value(card[2].strip()) for card in cards if card}

    @property
    def name(self) -> str:
        return str(self.header.get("EXTNAME", "" if self.number else "PRIMARY")).upper()

    @property
    def size(self) -> int:
        """The bytes of data, without padding."""
        axes = self._axes("NAXIS")
        if not axes:
            return 0
        values = math.prod(axes[:-1] if self.header.get("GROUPS") else axes) + self._count("PCOUNT", 0)
        return values * self._count("GCOUNT", 1) * self._type("BITPIX").itemsize

    @property
    def tiled(self) -> bool:
        return self.header.get("XTENSION") == "BINTABLE" and bool(self.header.get("ZIMAGE"))

    @property
    def shape(self) -> tuple[int, ...]:
        """Of its array, the slowest axis first; () for a table."""
        if self.tiled:
            return self._axes("ZNAXIS")
        return self._axes("NAXIS") if self.header.get("XTENSION", "IMAGE") in ("IMAGE", "IUEIMAGE") else ()

    @property
    def dtype(self) -> np.dtype:
        return self._type("ZBITPIX" if self.tiled else "BITPIX")

    @property
    def is_image(self) -> bool:
        return len(self.shape) >= 2 and 0 not in self.shape

    def answers_to(self, choice: str) -> bool:
        name, _, version = (part.strip() for part in choice.upper().partition(","))
        if name.isdecimal() and not version:
            return int(name) == self.number
        return name == self.name and version in ("", str(self.header.get("EXTVER", 1)))

    def __str__(self) -> str:
        kind = "x".join(map(str, self.shape[::-1])) or ("table" if self.size else "empty")
        return f"{self.number} {self.name} ({kind})".replace("  ", " ")

    def _axes(self, keyword: str) -> tuple[int, ...]:
        return tuple(self._count(f"{keyword}{axis}") for axis in range(self._count(keyword), 0, -1))

    def _count(self, keyword: str, default: int | None = None) -> int:
        value = self.header.get(keyword, default)
        if type(value) is not int or value < 0:
            raise ValueError(f"HDU {self.number} has no valid {keyword}")
        return value

    def _type(self, keyword: str) -> np.dtype:
        if self.header.get(keyword) not in _TYPES:
            raise ValueError(f"HDU {self.number} has no valid {keyword}")
        return np.dtype(_TYPES[self.header[keyword]])


def _value(text: str) -> object:
    if text.startswith("'"):
        return text[1:-1].replace("''", "'").rstrip()
    for number in int, float:
        with suppress(ValueError):
            return number(text.upper().replace("D", "E"))
    return {"T": True, "F": False}.get(text, text)


def unpacked(file: BufferedReader) -> BufferedReader:
    """The file itself, or what it holds if it is gzipped."""
    if not file.peek().startswith(GZIP_MAGIC):
        return file
    stream = cast(BufferedReader, igzip.IGzipFile(fileobj=file))
    if take(stream, 6) != b"SIMPLE":
        raise UsageError("of gzipped files only FITS is read; unpack it with gunzip")
    return stream


def walk(stream: BufferedReader, notices: list[str]) -> Iterator[Unit]:
    """Each unit in turn. Its data is passed over, and found to be all there, when the next is asked for.

    It never seeks back, which would inflate a gzipped file anew.
    """
    stream.seek(0)
    for number in count():
        header_start, first = stream.tell(), stream.read(_BLOCK)
        if number and not (first and b"XTENSION".startswith(first[:8])):
            stray = stream.seek(0, SEEK_END) - header_start  # which makes gzip check its sum
            if first.strip(b"\0 \r\n"):
                notices.append(f"{stray:,} bytes after its last HDU were left unread")
            return
        unit = Unit(number, _cards(first, stream), stream.tell())
        yield unit
        if stream.tell() < unit.start + unit.size:
            stream.seek(unit.start + unit.size - 1)
            take(stream, 1)
        stream.seek(unit.start + _padded(unit.size))


def _cards(first: bytes, stream: BufferedReader) -> str:
    if len(first) < _BLOCK:
        raise EOFError
    blocks = [first]
    while not any(blocks[-1].startswith(b"END     ", at) for at in range(0, _BLOCK, _CARD)):
        if len(blocks) == _MOST_HEADER_BLOCKS:
            raise ValueError("a header has no end")
        blocks.append(take(stream, _BLOCK))
    return b"".join(blocks).translate(_PRINTABLE).decode()


def _padded(size: int) -> int:
    return size + -size % _BLOCK


def up_to(units: Iterator[Unit], choice: str | None) -> list[Unit]:
    """The units as far as the first image, or the first that answers to "2", "SCI" or "SCI,2"."""
    seen = []
    for unit in units:
        seen.append(unit)
        if unit.is_image and (choice is None or unit.answers_to(choice)):
            return seen
    if images := [unit for unit in seen if unit.is_image]:
        raise UsageError(f"--hdu {choice} names no image in it; choose from {_listed(images)}")
    raise UsageError(f"it has no two-dimensional image, only HDU {_listed(seen)}; name an image file")


def unread(units: Sequence[Unit]) -> list[str]:
    """A notice that names these units, if there are any."""
    hint = "; --hdu picks another image" if any(unit.is_image for unit in units) else ""
    return [f"HDU {_listed(units)} left unread{hint}"] if units else []


def _listed(units: Sequence[Unit]) -> str:
    more = f" and {len(units) - _MOST_NAMED} more" if len(units) > _MOST_NAMED else ""
    return ", ".join(map(str, units[:_MOST_NAMED])) + more


def whole(stream: BufferedReader, unit: Unit) -> bytes:
    """Header and data. The last unit of a file may lack its padding."""
    stream.seek(unit.start - len(unit.cards))
    return take(stream, len(unit.cards) + unit.size) + bytes(-unit.size % _BLOCK)
