from ...backends.base import Stream
from ...model import Plane
from ...operation import Operation, Param
from ...params import Choice
from ..alpha import restore_alpha

HELP = """Find edges: 8 times each pixel minus its 8 neighbours.

The result is signed and never wraps: int16 for uint8, int32 for 16-bit types, float64 for 32-bit
integers, and floats keep their type. A picture file gets the magnitude of uint8 and uint16, saturated to
that type. Each colour channel is filtered alone, and alpha stays as it is. Beyond the border the edge
pixel repeats. NaN stays where it is, and as a neighbour counts as equal to the pixel.
"""

SIGNED = {
    "bool": "int16",
    "uint8": "int16",
    "uint16": "int32",
    "int16": "int32",
    "uint32": "float64",
    "int32": "float64",
    "float32": "float32",
    "float64": "float64",
}


def apply(stream: Stream, source: Plane, neighbors: int) -> Plane:
    return _laplace(stream, source, neighbors, SIGNED[source.pixels.dtype.name])


def preview(stream: Stream, source: Plane, neighbors: int) -> Plane:
    name = source.pixels.dtype.name
    return _laplace(stream, source, neighbors, name if name in ("uint8", "uint16") else SIGNED[name])


def _laplace(stream: Stream, source: Plane, neighbors: int, dtype: str) -> Plane:
    """An unsigned `dtype` asks for the saturated magnitude.

    Floats are summed in their own type: the differences from the neighbours in raster order, leaving out
    those that are NaN. That order is part of the result.
    """
    filtered = stream.load(__name__).laplace(source.pixels, neighbors, dtype)
    return Plane(restore_alpha(stream, source.pixels, filtered))


def offsets(neighbors: int) -> tuple[tuple[int, int], ...]:
    """(dy, dx) of the neighbours, in raster order."""
    around = ((dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx)
    return tuple((dy, dx) for dy, dx in around if neighbors == 8 or not (dy and dx))


OPERATION = Operation(
    "laplace",
    HELP,
    (
        Param(
            "neighbors", Choice((4, 8)), 8, "With 4: 4 times the pixel minus those beside, above and below."
        ),
    ),
    apply,
    preview,
    example="frame.png edges.png --neighbors 4",
)
