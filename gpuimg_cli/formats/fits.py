"""FITS images, from stored numbers to physical values.

astropy takes longer to import than a refusal may, so it is loaded only for tiles and for writing.
"""

import math
import re
from io import BufferedReader
from pathlib import Path

import numpy as np
from isal import igzip

from ..arrays import working_type
from . import atomic, fits_units
from .buffers import read_bytes, scratch, settled
from .fits_units import Header, Heritage, Unit
from .stack import Allocate, Display, Stack


def measure(file: BufferedReader, hdu: str | None = None) -> tuple[int, int]:
    """The count of pixels, and the most bytes that one takes."""
    *_, unit = fits_units.up_to(fits_units.walk(fits_units.unpacked(file), []), hdu)
    dtype = _physical_type(unit.header, unit.dtype)
    return math.prod(unit.shape), max(dtype.itemsize, working_type(dtype).itemsize)


def decode(file: BufferedReader, allocate: Allocate, indices: bool, hdu: str | None = None) -> Stack:
    notices: list[str] = []
    stream = fits_units.unpacked(file)
    units = fits_units.walk(stream, notices)
    *others, unit = fits_units.up_to(units, hdu)
    cards, stored, raw = _load(stream, unit, allocate)
    if not _sum_holds(unit, raw):
        notices.append("its DATASUM does not match: the pixels were damaged or edited since it was written")
    values = settled(_physical(stored, unit.header), allocate)

    others += units
    tables = [other for other in others if other.name in _wcs_extensions(unit.header)]
    notices += fits_units.unread([other for other in others if other.size and other not in tables])
    primary = "".join(other.cards for other in others if other.number == 0 and not other.size)
    heritage = Heritage(cards, primary, b"".join(fits_units.whole(stream, table) for table in tables))
    planes = list(values.reshape(-1, *unit.shape[-2:]))
    return Stack(planes, unit.shape[:-2], "", tuple(notices), Display(bottom_up=True), heritage)


def write(path: Path, stack: Stack) -> None:
    """One image HDU. Colours and alpha become its outermost axis."""
    from .fits_astropy import encoded

    array = np.moveaxis(stack.array(), -1, 0) if stack.planes[0].ndim == 3 else stack.array()
    heritage = stack.header if isinstance(stack.header, Heritage) else Heritage()
    data = encoded(array, heritage, stack.history, tiled=path.suffix.lower() == ".fz")
    with atomic.replacing(path) as file:
        file.write(igzip.compress(data, 1, mtime=0) if path.suffix.lower() == ".gz" else data)


def _load(stream: BufferedReader, unit: Unit, allocate: Allocate) -> tuple[str, np.ndarray, np.ndarray]:
    """An image's cards, its stored numbers in native byte order, and the bytes that they came from."""
    if unit.tiled:
        from .fits_astropy import untiled

        data = fits_units.whole(stream, unit)
        return *untiled(data, unit), np.frombuffer(data, np.uint8, offset=len(unit.cards))
    raw = read_bytes(stream, math.prod(unit.shape) * unit.dtype.itemsize, scratch)
    stored = allocate(unit.shape, unit.dtype)
    stored[...] = raw.view(unit.dtype.newbyteorder(">")).reshape(unit.shape)
    return unit.cards, stored, raw


def _sum_holds(unit: Unit, raw: np.ndarray) -> bool:
    """DATASUM is the ones' complement sum of the data's 32-bit words."""
    stated = str(unit.header.get("DATASUM", "")).strip()
    if not stated.isdecimal():
        return True
    words, tail = np.split(raw, [len(raw) // 4 * 4])
    total = int(words.view(">u4").sum(dtype=np.uint64)) + int.from_bytes(tail.tobytes().ljust(4, b"\0"))
    return (total - int(stated)) % (2**32 - 1) == 0


def _physical_type(header: Header, stored: np.dtype) -> np.dtype:
    """astropy's choice, but BLANK always counts. It passes over one of 0, and any among unsigned values."""
    scale, zero, bits = header.get("BSCALE", 1), header.get("BZERO", 0), 8 * stored.itemsize
    if stored.kind == "f":
        return stored
    if _blank(header) is None and scale == 1:
        if zero == 0:
            return stored
        if zero == (-128 if bits == 8 else 2 ** (bits - 1)):
            return np.dtype("int8" if bits == 8 else f"uint{bits}")
    return np.dtype("float32" if bits <= 16 else "float64")


def _blank(header: Header) -> int | None:
    blank = header.get("BLANK", header.get("ZBLANK"))
    return blank if type(blank) is int else None


def _physical(stored: np.ndarray, header: Header) -> np.ndarray:
    """BSCALE times the stored number plus BZERO, and NaN for BLANK. `stored` is used up."""
    dtype = _physical_type(header, stored.dtype)
    if dtype.kind != "f":
        if dtype != stored.dtype:  # half the range is added by flipping the top bit
            stored.view(f"u{dtype.itemsize}")[...] ^= 1 << 8 * dtype.itemsize - 1
        return stored.view(dtype)
    values = stored.astype(dtype, copy=False)
    if stored.dtype.kind != "f" and (blank := _blank(header)) is not None:
        values[stored == blank] = np.nan
    if (scale := header.get("BSCALE", 1)) != 1:
        values *= scale
    if zero := header.get("BZERO", 0):
        values += zero
    return values


def _wcs_extensions(header: Header) -> set[str]:
    """The names of the extensions in which the header's WCS looks up coordinates or distortions."""
    names = {str(header[keyword]).upper() for keyword in header if re.match(r"PS\d+_0", keyword)}
    if any(keyword.startswith(("CPDIS", "D2IM")) for keyword in header):
        names |= {"WCSDVARR", "D2IMARR"}
    return names - {""}
