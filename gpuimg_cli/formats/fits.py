"""FITS images, through astropy. It is handed one unit, once that is known to be whole and not too large."""

import math
from io import BufferedReader, BytesIO
from pathlib import Path

import numpy as np
from astropy.io import fits  # type: ignore[import-untyped]
from isal import igzip

from . import atomic, fits_units, logs
from .buffers import settled
from .fits_cards import Heritage, wcs_extensions
from .fits_units import Unit
from .stack import Allocate, Display, Stack

#: The bytes of a pixel that stays an integer, by BITPIX and BZERO. Signed bytes are widened.
_INTEGER_BYTES = {(8, 0): 1, (8, -128): 2, (16, 0): 2, (16, 2**15): 2, (32, 0): 4, (32, 2**31): 4}
#: astropy does not check these. It crashes on the one, and hangs on the other.
_TILE_LIMITS = {"ZDITHER0": 10_000, "TFIELDS": 999}


def measure(file: BufferedReader, hdu: str | None = None) -> tuple[int, int]:
    """The count of pixels, and the most bytes that one takes."""
    with logs.captured():
        *_, unit = fits_units.up_to(fits_units.walk(fits_units.unpacked(file), []), hdu)
        header, bits = unit.header, unit.header["ZBITPIX" if unit.tiled else "BITPIX"]
        size = 4 if bits in (8, 16, -32) else 8
        if header.get("BSCALE", 1) == 1 and not _has_blanks(header):
            size = _INTEGER_BYTES.get((bits, header.get("BZERO", 0)), size)
        return math.prod(unit.shape), size


def decode(file: BufferedReader, allocate: Allocate, indices: bool, hdu: str | None = None) -> Stack:
    notices: list[str] = []
    with logs.captured():
        stream = fits_units.unpacked(file)
        units = fits_units.walk(stream, notices)
        *others, unit = fits_units.up_to(units, hdu)
        cards, values = _image(unit, unit.read(stream), allocate, notices)

        others += units
        names = wcs_extensions(unit.header)
        notices += fits_units.unread([other for other in others if other.name not in names])
        bare = [other for other in others if other.number == 0 and not other.header.data_size]
        heritage = Heritage(
            cards,
            "".join(primary.cards.decode() for primary in bare),
            b"".join(other.read(stream) for other in others if other.number and other.name in names),
            any("CHECKSUM" in each.header or "DATASUM" in each.header for each in (unit, *bare)),
        )
    planes = list(values.reshape(-1, *values.shape[-2:]))
    return Stack(planes, values.shape[:-2], "", tuple(notices), Display(bottom_up=True), heritage)


def _image(unit: Unit, data: bytes, allocate: Allocate, notices: list[str]) -> tuple[str, np.ndarray]:
    """The cards and the physical values of the image in a unit's bytes."""
    for keyword, most in _TILE_LIMITS.items() if unit.tiled else ():
        if unit.header.get(keyword, 0) not in range(most + 1):
            raise ValueError(f"HDU {unit.number} has no valid {keyword}")
    summed = str(unit.header.get("DATASUM", "")).strip().isdecimal()
    if summed and not fits.HDUList.fromstring(data, disable_image_compression=True)[0].verify_datasum():
        notices.append("its DATASUM does not match: the pixels were damaged or edited since it was written")
    # With `uint`, astropy would put NaN into signed bytes.
    image = fits.HDUList.fromstring(data, uint=not _has_blanks(unit.header))[0]
    cards = image.header.tostring() if unit.tiled else unit.cards.decode()
    values = allocate(unit.shape, image.data.dtype.newbyteorder("="))
    values[...] = image.data
    return cards, settled(values, allocate)


def _has_blanks(header: fits.Header) -> bool:
    return isinstance(header.get("BLANK", header.get("ZBLANK")), int)


def write(path: Path, stack: Stack) -> None:
    """One image HDU. Colours and alpha become its outermost axis."""
    array = np.moveaxis(stack.array(), -1, 0) if stack.planes[0].ndim == 3 else stack.array()
    heritage = stack.header if isinstance(stack.header, Heritage) else Heritage()
    encoded = BytesIO()  # writing to the disk itself, astropy would lose the cause of a failure
    with logs.captured():
        header = heritage.header(array, stack.history)
        units = _units(array.copy(), header, path.suffix.lower() == ".fz")  # astropy swaps bytes in place
        if heritage.wcs_tables:
            units[0].header.set("EXTEND", True, after=f"NAXIS{units[0].header['NAXIS'] or ''}")
        units.writeto(encoded, output_verify="silentfix+ignore", checksum=heritage.summed)
    encoded.write(heritage.wcs_tables)
    data = encoded.getvalue()
    with atomic.replacing(path) as file:
        file.write(igzip.compress(data, 1, mtime=0) if path.suffix.lower() == ".gz" else data)


def _units(array: np.ndarray, header: fits.Header, tiled: bool) -> fits.HDUList:
    if not tiled:
        return fits.HDUList([fits.PrimaryHDU(array, header)])
    method = "GZIP_2" if array.dtype.kind == "f" else "RICE_1"  # unquantised, so both are lossless
    image = fits.CompImageHDU(array, header, compression_type=method, quantize_level=0)
    return fits.HDUList([fits.PrimaryHDU(), image])
