"""A pixel's size as PNG and BMP state it: in whole pixels to the metre."""

from ..model import Spec
from .orientation import UPRIGHT, upright_shape

_MOST = 2**31 - 1
_TOLERANCE = 1e-3


def spaced(spec: Spec, x: int, y: int, orientation: int = UPRIGHT) -> Spec:
    """`x` and `y` count along the stored rows and columns."""
    if min(x, y) <= 0 or max(x, y) > _MOST:
        return spec
    y, x = upright_shape((y, x), orientation)
    metre, unit = (1e6, "um") if max(x, y) > 10_000 else (1e3, "mm")
    return spec.spaced(metre / y, metre / x, unit)


def counts(spec: Spec) -> tuple[int, int] | None:
    """Along x and y, if whole numbers hold the pixel's size."""
    y, x = (1 / size if (size := axis.spacing_in("m")) else 0 for axis in spec.axes[-2:])
    held = all(0 < count <= _MOST and abs(round(count) - count) <= _TOLERANCE * count for count in (x, y))
    return (round(x), round(y)) if held else None
