"""Operations that work on a mask of their input mark afterwards where that input had no data."""

import math
from typing import Any

from ...backends.base import Stream
from ...model import Array
from ...traverse import is_float, isnan, rule, where


@rule()
def _blanked(value: Any, grey: Any) -> Any:
    return where(isnan(grey), math.nan if is_float(value) else 0, value)


def restore_no_data(stream: Stream, grey: Array, result: Array) -> Array:
    """Where `grey` is NaN, a float result becomes NaN and a bool one False."""
    return _blanked.apply(stream, result, grey, dtype=result.dtype.name) if grey.dtype.kind == "f" else result
