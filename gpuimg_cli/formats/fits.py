"""FITS images, through astropy. It is handed one unit, once that is known to be whole and not too large."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from typing import BinaryIO

import numpy as np
from astropy.io import fits  # type: ignore[import-untyped]
from isal import igzip

from ..model import Display, Spec
from . import codec, fits_units, logs
from .codec import Add, Allocate, spec_of
from .fits_cards import Heritage, wcs_extensions
from .fits_units import Unit

#: The type of pixels that stay integers, by BITPIX and BZERO. Signed bytes and 64 bits are changed as ever.
_INTEGERS = {
    **{(8, 0): "uint8", (8, -128): "int16", (16, 0): "int16", (16, 2**15): "uint16"},
    **{(32, 0): "int32", (32, 2**31): "uint32", (64, 0): "int32", (64, 2**63): "uint32"},
}
#: astropy does not check these. It crashes on the one, and hangs on the other.
_TILE_LIMITS = {"ZDITHER0": 10_000, "TFIELDS": 999}


class Reader(codec.Reader):
    def describe(self) -> Spec:
        stream = fits_units.unpacked(self.file)
        units = fits_units.walk(stream, [])
        *others, unit = fits_units.up_to(units, self.part)
        if names := wcs_extensions(unit.header):
            others += units
        bare = [other for other in others if other.number == 0 and not other.header.data_size]
        heritage = Heritage(
            _image(unit, unit.cards).header.tostring() if unit.tiled else unit.cards.decode(),
            "".join(primary.cards.decode() for primary in bare),
            b"".join(other.read(stream) for other in others if other.number and other.name in names),
            any("CHECKSUM" in each.header or "DATASUM" in each.header for each in (unit, *bare)),
        )
        spec = spec_of(unit.shape[-2:], _dtype(unit), unit.shape[:-2])
        return replace(spec, display=Display(bottom_up=True), header=heritage)

    def planes(self, allocate: Allocate, indices: bool) -> Iterator[np.ndarray]:
        stream = fits_units.unpacked(self.file)
        units = fits_units.walk(stream, self.notices)
        *others, unit = fits_units.up_to(units, self.part)
        data = unit.read(stream)
        summed = str(unit.header.get("DATASUM", "")).strip().isdecimal()
        if summed and not fits.HDUList.fromstring(data, disable_image_compression=True)[0].verify_datasum():
            self.notices.append(
                "its DATASUM does not match: the pixels were damaged or edited since it was written"
            )
        image = _image(unit, data)
        values = allocate(unit.shape, image.data.dtype.newbyteorder("="))
        values[...] = image.data
        yield from values.reshape(-1, *values.shape[-2:])
        names = wcs_extensions(unit.header)
        self.notices += fits_units.unread([other for other in (*others, *units) if other.name not in names])


def _dtype(unit: Unit) -> str:
    header, bits = unit.header, unit.header["ZBITPIX" if unit.tiled else "BITPIX"]
    scaled = "float32" if bits in (8, 16, -32) else "float64"
    if header.get("BSCALE", 1) != 1 or _has_blanks(header):
        return scaled
    return _INTEGERS.get((bits, header.get("BZERO", 0)), scaled)


def _image(unit: Unit, data: bytes) -> fits.ImageHDU:
    for keyword, most in _TILE_LIMITS.items() if unit.tiled else ():
        if unit.header.get(keyword, 0) not in range(most + 1):
            raise ValueError(f"HDU {unit.number} has no valid {keyword}")
    # With `uint`, astropy would put NaN into signed bytes.
    return fits.HDUList.fromstring(data, uint=not _has_blanks(unit.header))[0]


def _has_blanks(header: fits.Header) -> bool:
    return isinstance(header.get("BLANK", header.get("ZBLANK")), int)


@contextmanager
def writer(file: BinaryIO, spec: Spec, suffix: str, history: str) -> Iterator[Add]:
    """One image HDU. Colours and alpha become its outermost axis."""
    planes: list[np.ndarray] = []
    yield lambda plane: planes.append(plane.copy())
    array = np.stack(planes).reshape(spec.shape)
    array = np.moveaxis(array, -1, 0) if spec.samples > 1 else array
    heritage = spec.header if isinstance(spec.header, Heritage) else Heritage()
    encoded = BytesIO()  # writing to the disk itself, astropy would lose the cause of a failure
    with logs.captured():
        header = heritage.header(array, history)
        units = _units(array.copy(), header, suffix == ".fz")  # astropy swaps bytes in place
        if heritage.wcs_tables:
            units[0].header.set("EXTEND", True, after=f"NAXIS{units[0].header['NAXIS'] or ''}")
        units.writeto(encoded, output_verify="silentfix+ignore", checksum=heritage.summed)
    encoded.write(heritage.wcs_tables)
    data = encoded.getvalue()
    file.write(igzip.compress(data, 1, mtime=0) if suffix == ".gz" else data)


def _units(array: np.ndarray, header: fits.Header, tiled: bool) -> fits.HDUList:
    if not tiled:
        return fits.HDUList([fits.PrimaryHDU(array, header)])
    method = "GZIP_2" if array.dtype.kind == "f" else "RICE_1"  # unquantised, so both are lossless
    image = fits.CompImageHDU(array, header, compression_type=method, quantize_level=0)
    return fits.HDUList([fits.PrimaryHDU(), image])
