import sys
from typing import Any, NamedTuple

from ...backends.base import Stream
from ...model import Array, Plane
from ...operation import Operation, Param
from ...params import Number

HELP = """Multiply each value by a gain, and add an offset.

The result is float32, worked out in float64, and nothing is clipped. Each colour channel is scaled, and
alpha stays as it is. So does NaN.
"""

FINITE = Number(-sys.float_info.max, sys.float_info.max)


def _number(value: Any) -> float:
    try:
        return FINITE(value)
    except ValueError:
        raise ValueError("a finite number") from None


class Line(NamedTuple):
    """A value becomes `(value - low) * gain + offset`, each step rounded to float64."""

    low: float
    gain: float
    offset: float


#: Adding 0.0 would lose the sign of -0.0.
_UNCHANGED = Line(0.0, 1.0, -0.0)


def along(stream: Stream, image: Array, colour: Line, alpha: Line, dtype: str) -> Array:
    """`dtype` is float32, or uint8: then results are clipped to its range and cut, and NaN is 0."""
    return stream.load(__name__).along(image, colour, alpha, dtype)


def apply(stream: Stream, source: Plane, gain: float, offset: float) -> Plane:
    return Plane(along(stream, source.pixels, Line(0.0, gain, offset), _UNCHANGED, "float32"))


OPERATION = Operation(
    "scale",
    HELP,
    (
        Param("gain", _number, 1, "Multiply by this. A negative gain swaps dark and bright.", "FACTOR"),
        Param("offset", _number, 0, "Then add this.", "VALUE"),
    ),
    apply,
    example="counts.tif electrons.tif --gain 0.46 --offset -46",
)
