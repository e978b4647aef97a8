"""A caller's stack, checked, and the pieces that it goes through in."""

import itertools
import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import working_type
from ...backends.cuda import exchange
from ...backends.cuda.exchange import View
from ...errors import UsageError
from ...ops.project import result_type
from ..arrays import host_array

#: What has to be copied goes in pieces of so many bytes, and of at most so many samples of each frame.
PIECE_BYTES, PIECE_SAMPLES = 2**28, 2**22

Piece = tuple[slice, ...]


@dataclass(frozen=True)
class Stack:
    #: NumPy arrays or views, whose first axis counts frames. A list has a part for each frame.
    parts: list[Any]
    count: int
    #: Of a frame, and so of the result.
    shape: tuple[int, ...]
    #: The type that it is worked on in.
    dtype: np.dtype

    @property
    def on_card(self) -> bool:
        return isinstance(self.parts[0], View)

    @property
    def piece_samples(self) -> int:
        return max(min(PIECE_BYTES // (self.count * self.dtype.itemsize), PIECE_SAMPLES), 1)

    def result_type(self, method: str) -> np.dtype:
        return np.dtype(result_type(self.dtype.name, method))


def taken(stack: Any, axis: Any) -> Stack:
    listed = isinstance(stack, list | tuple)
    arrays = [_array(each) for each in (stack if listed else [stack])]
    kinds = list(dict.fromkeys(map(_kind, arrays)))
    if len(kinds) > 1:
        first, other = (f"{dtype} of shape {shape} on {place}" for shape, dtype, place in kinds[:2])
        raise UsageError(f"One frame is {first}, and another is {other}. Make them alike.")
    shape = (len(arrays),) * listed + (kinds[0][0] if kinds else ())
    if len(shape) < 3 or 0 in shape:
        raise UsageError(f"stack needs one or more frames with a height and a width, not the shape {shape}.")
    axis = _index(axis, len(shape))
    if listed and axis:
        raise UsageError("A list is reduced along its first axis. For another, stack it into one array.")
    if shape[axis] >= 2**31:  # kernels count in 32 bits
        raise UsageError(f"A stack of shape {shape} has 2**31 frames or more. Reduce parts of it.")
    parts = [_with_frames_first(each, None if listed else axis) for each in arrays]
    return Stack(parts, shape[axis], shape[:axis] + shape[axis + 1 :], kinds[0][1])


def pieces(shape: tuple[int, ...], most: int) -> Iterator[Piece]:
    """Boxes of at most so many samples that cover the shape. Each is one run in C order."""
    steps = (max(most // math.prod(shape[axis + 1 :]), 1) for axis in range(len(shape)))
    cuts = (
        [slice(start, min(start + step, length)) for start in range(0, length, step)]
        for length, step in zip(shape, steps, strict=True)
    )
    return itertools.product(*cuts)


def _array(given: Any) -> Any:
    """NumPy's own stay as they are for now, since a mapped file may be too large to convert at once."""
    if isinstance(given, np.ndarray) and not np.ma.is_masked(given):
        return np.asarray(given)
    return exchange.view_of(given) or host_array("stack", given)


def _kind(array: Any) -> tuple[tuple[int, ...], np.dtype, str]:
    if isinstance(array, View):
        return array.layout.shape, working_type(array.layout.dtype), f"GPU {array.card}"
    return array.shape, working_type(array.dtype), "the host"


def _index(axis: Any, axes: int) -> int:
    if isinstance(axis, bool) or not isinstance(axis, int | np.integer) or not -axes <= axis < axes:
        raise UsageError(f"axis must be a whole number from {-axes} to {axes - 1}, not {axis!r}.")
    return operator.index(axis) % axes


def _with_frames_first(array: Any, axis: int | None) -> Any:
    """With no axis, it is one frame."""
    if not isinstance(array, View):
        return array[None] if axis is None else np.moveaxis(array, axis, 0)
    shape, strides = list(array.layout.shape), list(array.layout.strides)
    length, stride = (1, 0) if axis is None else (shape.pop(axis), strides.pop(axis))
    layout = array.layout._replace(shape=(length, *shape), strides=(stride, *strides))
    return View(array.address, layout, array.card, array.stream, array.owner)
