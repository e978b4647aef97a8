"""The pixel types that gpuimg works in, and how other types become one of them."""

import numpy as np

from .errors import UsageError

TYPES = ("bool", "uint8", "uint16", "int16", "int32", "uint32", "float32", "float64")
_WIDENED = {"int8": "int16", "float16": "float32"}
_NARROWED = {"int64": "int32", "uint64": "uint32"}


def working_type(dtype: np.dtype) -> np.dtype:
    """The member of TYPES, in native byte order, that values of `dtype` are worked on in."""
    name = (_WIDENED | _NARROWED).get(dtype.name, dtype.name)
    if name not in TYPES:
        raise UsageError(f"{dtype.name} values are not supported; convert them to one of {', '.join(TYPES)}")
    return np.dtype(name)


def supported(array: np.ndarray) -> np.ndarray:
    """The same values in one of TYPES and in native byte order: `array` itself where that is so already.

    int8 and float16 are widened. 64-bit integers are narrowed to 32 bits, or refused if a value would change.
    """
    dtype = working_type(array.dtype)
    if array.dtype.name in _NARROWED and array.size:
        low, high, limits = int(array.min()), int(array.max()), np.iinfo(dtype)
        if low < limits.min or high > limits.max:
            raise UsageError(
                f"{array.dtype.name} values from {low} to {high} do not fit {dtype}; convert them to float64"
            )
    return array.astype(dtype, copy=False)


def split_shape(shape: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The shape of the stack, and that of a plane. A last axis of 1 to 4 is channels."""
    if len(shape) < 2:
        raise UsageError(f"an array of shape {shape} is not an image; reshape it to (height, width)")
    if len(shape) == 2 or not 1 <= shape[-1] <= 4:
        return shape[:-2], shape[-2:]
    return shape[:-3], shape[-3:-1] if shape[-1] == 1 else shape[-3:]
