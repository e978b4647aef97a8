"""FITS images: from stored numbers to physical values and back, with the header carried across."""

import math
import re
from collections.abc import Sequence
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from astropy.io import fits  # type: ignore[import-untyped]
from isal import igzip

from .. import __version__
from ..arrays import working_type
from . import atomic, fits_units, logs
from .buffers import settled
from .fits_units import Unit
from .stack import Allocate, Display, Stack

#: Cards about the file's layout or the stored numbers, which the output has anew or not at all.
_STALE = re.compile(
    r"SIMPLE|XTENSION|BITPIX|NAXIS\d*|EXTEND|NEXTEND|[PG]COUNT|INHERIT|BZERO|BSCALE|BLANK|IRAF-M(IN|AX)"
)
_EXTREMES = {"DATAMIN": np.min, "DATAMAX": np.max}
_SUMS = ("CHECKSUM", "DATASUM")
_NOTES = ("HISTORY", "COMMENT", "")


class Heritage(NamedTuple):
    """What an output takes over from its input."""

    cards: str = ""
    wcs_tables: bytes = b""  # whole extensions that the cards refer to


def measure(file: BufferedReader, hdu: str | None = None) -> tuple[int, int]:
    """The count of pixels, and the most bytes that one takes."""
    with logs.captured():
        *_, unit = fits_units.up_to(fits_units.walk(fits_units.unpacked(file), []), hdu)
        dtype = _physical_type(unit.header, unit.dtype)
        return math.prod(unit.shape), max(dtype.itemsize, working_type(dtype).itemsize)


def decode(file: BufferedReader, allocate: Allocate, indices: bool, hdu: str | None = None) -> Stack:
    notices: list[str] = []
    with logs.captured():
        stream = fits_units.unpacked(file)
        units = fits_units.walk(stream, notices)
        *others, unit = fits_units.up_to(units, hdu)
        header, stored, intact = fits_units.load(stream, unit, allocate)
        values = settled(_physical(stored, header), allocate)
        others += units
        tables = [other for other in others if _serves_wcs(other, header)]
        heritage = Heritage(
            _with_primary(header, others).tostring(),
            b"".join(fits_units.whole(stream, table) for table in tables),
        )
        notices += fits_units.unread([other for other in others if other.size and other not in tables])
    if not intact:
        notices.append("its DATASUM does not match: the pixels were damaged or edited since it was written")
    planes = list(values.reshape(-1, *unit.shape[-2:]))
    return Stack(planes, unit.shape[:-2], "", tuple(notices), Display(bottom_up=True), heritage)


def _physical_type(header: fits.Header, stored: np.dtype) -> np.dtype:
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


def _blank(header: fits.Header) -> int | None:
    blank = header.get("BLANK")
    return blank if type(blank) is int else None


def _physical(stored: np.ndarray, header: fits.Header) -> np.ndarray:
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


def _serves_wcs(unit: Unit, header: fits.Header) -> bool:
    """Whether the header's WCS looks up distortions or coordinates in this extension."""
    names = {"WCSDVARR", "D2IMARR"} if header["CPDIS*"] or header["D2IM*"] else set()
    return bool(unit.name) and unit.name in names | {str(name).upper() for name in header["PS*_0*"].values()}


def _with_primary(header: fits.Header, others: Sequence[Unit]) -> fits.Header:
    """A primary header without data describes the whole observation, so its cards go with the image."""
    primary = [card for unit in others if unit.number == 0 and not unit.size for card in unit.header.cards]
    lacking = [card for card in primary if card.keyword in _NOTES or card.keyword not in header]
    return fits.Header([*lacking, *header.cards])


def write(path: Path, stack: Stack) -> None:
    """One image HDU. Colours and alpha become its outermost axis."""
    array = stack.array()
    array = np.array(np.moveaxis(array, -1, 0) if stack.planes[0].ndim == 3 else array, order="C")
    heritage = stack.header if isinstance(stack.header, Heritage) else Heritage()
    encoded = BytesIO()  # writing to a file, astropy would lose the cause of a failure
    with logs.captured():
        header = fits.Header.fromstring(heritage.cards)
        units = _units(array, _renewed(header, array, stack.history), path.suffix.lower() == ".fz")
        if heritage.wcs_tables:
            units[0].header.set("EXTEND", True, after=f"NAXIS{units[0].header['NAXIS'] or ''}")
        summed = any(keyword in header for keyword in _SUMS)
        units.writeto(encoded, output_verify="silentfix+ignore", checksum=summed)
    encoded.write(heritage.wcs_tables)
    data = encoded.getvalue()
    with atomic.replacing(path) as file:
        file.write(igzip.compress(data, 1, mtime=0) if path.suffix.lower() == ".gz" else data)


def _renewed(old: fits.Header, array: np.ndarray, history: str) -> fits.Header:
    header = fits.Header(
        [card for card in old.cards if not (_STALE.fullmatch(card.keyword) or card.keyword in _SUMS)]
    )
    for keyword, extreme in _EXTREMES.items():
        if keyword in header and (finite := array[np.isfinite(array)]).size:
            header[keyword] = extreme(finite).item()
        else:
            header.remove(keyword, ignore_missing=True)
    # A card holds printable ASCII alone.
    header.add_history(f"gpuimg {__version__}: {history or 'convert'}".encode("unicode_escape").decode())
    return header


def _units(array: np.ndarray, header: fits.Header, tiled: bool) -> fits.HDUList:
    if not tiled:
        return fits.HDUList([fits.PrimaryHDU(array, header)])
    method = "GZIP_2" if array.dtype.kind == "f" else "RICE_1"  # unquantised, so both are lossless
    image = fits.CompImageHDU(array, header, compression_type=method, quantize_level=0)
    return fits.HDUList([fits.PrimaryHDU(), image])
