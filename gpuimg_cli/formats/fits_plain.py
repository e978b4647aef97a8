"""From the numbers of an uncompressed FITS image to its physical values, by planes or by rows."""

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from .buffers import fill
from .codec import Allocate
from .fits_sums import Sum
from .fits_units import Unit
from .raster import Raster, put

#: By BITPIX.
_STORED = {8: ">u1", 16: ">i2", 32: ">i4", 64: ">i8", -32: ">f4", -64: ">f8"}
#: By BITPIX and BZERO: the integers that FITS lacks, which it stores with their top bit flipped.
FLIPPED: dict[tuple[int, float], str] = {
    (8, -(2**7)): "int8",
    (16, 2**15): "uint16",
    (32, 2**31): "uint32",
    (64, 2**63): "uint64",
}


def physical_type(unit: Unit) -> np.dtype:
    bits = unit.header["ZBITPIX" if unit.tiled else "BITPIX"]
    scale, zero, blank = unit.scaling
    if scale == 1 and blank is None and (zero == 0 or (bits, zero) in FLIPPED):
        return np.dtype(FLIPPED.get((bits, zero), _STORED[bits])).newbyteorder("=")
    return np.dtype("float32" if bits in (8, 16, -32) else "float64")


class Plain(NamedTuple):
    """All that reading needs of a unit's header."""

    raster: Raster
    dtype: np.dtype
    scale: float
    zero: float
    blank: int | None

    @classmethod
    def of(cls, unit: Unit) -> "Plain":
        raster = Raster(unit.start, unit.shape[-2], np.dtype(_STORED[unit.header["BITPIX"]]))
        return cls(raster, physical_type(unit), *unit.scaling)

    def read(self, file: BinaryIO, number: int, top: int, out: np.ndarray) -> None:
        self.raster.read(file, number, top, stored := np.empty(out.shape, self.raster.dtype))
        if out.dtype == self.dtype:
            self.scaled(stored, out)
        else:
            put(self.scaled(stored, np.empty(out.shape, self.dtype)), out)

    def scaled(self, stored: np.ndarray, values: np.ndarray) -> np.ndarray:
        values[...] = stored
        if self.scale != 1:
            values *= self.scale
        if self.zero:
            values += self.zero if self.dtype.kind == "f" else int(self.zero)
        if self.blank is not None and stored.dtype.kind != "f":
            values[stored == self.blank] = np.nan
        return values


def planes(unit: Unit, stream: BinaryIO, total: Sum | None, allocate: Allocate) -> Iterator[np.ndarray]:
    plain = Plain.of(unit)
    stored = np.empty(unit.shape[-2:], plain.raster.dtype)
    for _ in np.ndindex(unit.shape[:-2]):
        fill(stored, stream)
        if total:
            total.add(stored)
        yield plain.scaled(stored, allocate(stored.shape, plain.dtype))
