"""Operations that work on a mask of their input mark afterwards where that input had no data."""

from typing import Any

from ...backends.base import Stream
from ...model import Array


def restore_no_data(stream: Stream, grey: Array, result: Any) -> Array:
    """Where `grey` is NaN, a float32 result becomes NaN and a bool one False, in place."""
    import numpy as np

    if grey.dtype.kind != "f":
        return result
    blank = np.False_ if result.dtype == bool else np.float32(np.nan)
    if stream.backend_name == "cuda":
        stream.load(__name__).blank_nan(grey, result, blank)
    else:
        result[np.isnan(grey)] = blank  # type: ignore[call-overload]
    return result
