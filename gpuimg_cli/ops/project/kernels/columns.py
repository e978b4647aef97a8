"""Passes over one pixel's values, of any number, in the order of the frames."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ....backends.cuda.intrinsics import (
    Pointer,
    cast,
    device,
    f64,
    i32,
    i64,
    maximum,
    minimum,
    only_if,
    select,
    strided,
    unrolled,
)
from ....backends.cuda.keys import from_key, key_type, to_key

#: The stack, where in it the first value lies, how far apart the values are, and how many.
Column: TypeAlias = tuple[Pointer, Any, Any, Any]
#: Of some of a column's values: their count, their sum in float64, and their least and greatest key.
Tally: TypeAlias = tuple[Any, Any, Any, Any]

#: So many loads are under way before the first is used.
_BATCH = 8


def load(column: Column, frame: Any, may_be_beyond: bool) -> tuple[Any, Any]:
    """A value, and whether the stack has such a frame."""
    stack, first, step, count = column
    if not may_be_beyond:
        return stack[first + i64(frame) * step], True
    value = only_if(present := frame < count, lambda: stack[first + i64(frame) * step])
    return cast(select(present, value, 0), stack.dtype), present


def folding(visit: Callable[..., Any]) -> Any:
    """Makes `fold(column, state, given)`, which takes `state = visit(state, value, present, *given)` through
    the column. `visit` is unrolled. It has to pass over values that are not `present`.
    """

    def visiting(may_be_beyond: bool) -> Any:
        @unrolled
        def visit_batch(column: Column, first: Any, state: Any, given: Any) -> Any:
            for value, present in [load(column, first + i, may_be_beyond) for i in range(_BATCH)]:
                state = visit(state, value, present, *given)
            return state

        return visit_batch

    visit_full, visit_rest = visiting(False), visiting(True)

    @device
    def fold(column: Column, state: Any, given: Any) -> Any:
        full = i32(column[3] & -_BATCH)
        for first in strided(0, full, _BATCH):
            state = visit_full(column, first, state, given)
        return visit_rest(column, full, state, given) if full < column[3] else state

    return fold


def tallying(dtype: np.dtype) -> Any:
    """Makes `tally(column, low, high)`, of the values from `low` to `high`. NaN is never among them."""

    @unrolled
    def nothing() -> Tally:
        return i32(0), f64(0), cast(-1, key_type(dtype)), cast(0, key_type(dtype))

    @folding
    def add(so_far: Tally, value: Any, present: Any, low: Any, high: Any) -> Tally:
        count, total, least, greatest = so_far
        key, number = to_key(value, dtype), f64(value)
        kept = present & (low <= number) & (number <= high)
        more = count + 1, total + number, minimum(least, key), maximum(greatest, key)
        return tuple(select(kept, new, old) for new, old in zip(more, so_far, strict=True))

    @device
    def tally(column: Column, low: float, high: float) -> Tally:
        return add(column, nothing(), (low, high))

    return tally


@unrolled
def mean_of(tally: Tally) -> Any:
    return tally[1] / f64(tally[0])


@unrolled
def number_of(key: Any, column: Column) -> Any:
    """The value that has this key, in float64."""
    return f64(from_key(key, column[0].dtype))
