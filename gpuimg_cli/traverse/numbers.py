"""A rule's number while it is traced: Python's int or float, in the narrowest register that holds it."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..backends import values
from ..backends.values import Address, Value, convert
from .rules import Walk
from .words import clip, is_float, isnan, single, where

Bounds = tuple[int, int]
Operator = Callable[[Any, Any], Any]


class StandIn:
    """An integer knows its bounds, and takes 64 bits where it needs them. So it never wraps."""

    def __init__(
        self,
        value: Any,
        bounds: Bounds | None = None,
        rounded: Callable[[], Value] | None = None,
        integer: StandIn | None = None,
    ) -> None:
        self.value = value
        self.bounds = bounds or (None if value.dtype.kind == "f" else values.bounds(value))
        #: Works out `single(self)` in float32. For one step on float32 values, two roundings are as one.
        self._rounded = rounded
        #: The integer that this float was made of, if it equals that. Steps that are exact go on with it.
        self._integer = integer

    @property
    def narrowest(self) -> StandIn:
        return self if self._integer is None else self._integer

    @property
    def fits_float32(self) -> bool:
        bounds = self.narrowest.bounds
        return max(map(abs, bounds)) <= 2**24 if bounds else self.value.dtype == np.float32

    def is_float(self) -> bool:
        return not self.bounds

    def real(self) -> StandIn:
        if not self.bounds:
            return self
        exact = max(map(abs, self.bounds)) <= 2**53
        return StandIn(convert(self.value, np.float64), integer=self if exact else None)

    def single(self) -> StandIn:
        if self._rounded:
            return StandIn(self._rounded())
        return StandIn(convert((self.narrowest if self.fits_float32 else self.real()).value, np.float32))

    def sqrt(self) -> StandIn:
        return _in_floats(_root, self)

    def whole_by(self, name: str) -> StandIn:
        """Rounded by "floor", "ceil" or "rint"."""
        return self.real() if self.narrowest.bounds else StandIn(values.library(name, self.value))

    def from_library(self, name: str, *numbers: Any) -> StandIn:
        return _in_floats(functools.partial(values.library, name), *map(_stand_in, numbers), one_step=False)

    def where(self, chosen: Any, otherwise: Any) -> StandIn:
        holds = self.narrowest.value != 0
        a, b = _side(holds, chosen), _side(holds ^ True, otherwise)
        picked = values.select(holds, *_held(a, b))
        if (first := a.narrowest.bounds) and (second := b.narrowest.bounds):
            integer = StandIn(picked, (min(first + second), max(first + second)))
            return integer if a.bounds and b.bounds else integer.real()
        if not (a._rounded or b._rounded):
            return StandIn(picked)
        rounded = values.select(holds, a.single().value, b.single().value)
        return StandIn(picked, rounded=lambda: rounded)

    def __neg__(self) -> StandIn:
        return _arithmetic(operator.sub)(0, self) if self.bounds else StandIn(-self.value)

    def __abs__(self) -> StandIn:
        if not self.bounds:
            return StandIn(abs(self.value)) if self._integer is None else abs(self._integer).real()
        bounds = 0, max(map(abs, self.bounds))
        return StandIn(abs(convert(self.value, _integer_type(self.bounds, bounds))), bounds)

    def __bool__(self) -> bool:
        return bool(self.value)


class Table:
    """An operand that the rule indexes. The index is the rule's to keep within it."""

    def __init__(self, items: Address) -> None:
        self._items = items

    def __getitem__(self, index: Any) -> StandIn:
        return StandIn(self._items[_stand_in(index).value])


def stored(walk: Walk, item: Any) -> list[Any]:
    """The samples of an item of the result, such that a C cast gives them its type."""
    samples = [_fitted(sample, np.dtype(walk.result.dtype)) for sample in (item if walk.by_pixel else [item])]
    return [sample.value if isinstance(sample, StandIn) else sample for sample in samples]


def _fitted(number: Any, dtype: np.dtype) -> Any:
    if dtype.kind == "b":
        return number != 0
    if dtype.kind == "f":
        rounded = single(number) if dtype.itemsize == 4 else _double(number)
        return where(isnan(rounded), math.nan, rounded) if is_float(number) else rounded
    clipped = clip(number, np.iinfo(dtype).min, np.iinfo(dtype).max)
    return where(isnan(number), 0, clipped) if dtype.kind == "i" else clipped


def _double(number: Any) -> Any:
    """In a register of 64 bits."""
    return StandIn(convert(number.value, np.float64)) if isinstance(number, StandIn) else float(number)


def _stand_in(number: Any) -> StandIn:
    """A constant as a stand-in."""
    if isinstance(number, StandIn):
        return number
    if isinstance(number, float):
        return StandIn(convert(number, np.float32 if single(number) == number or number != number else float))
    bounds = int(number), int(number)
    return StandIn(convert(number, bool if isinstance(number, bool) else _integer_type(bounds)), bounds)


def _side(condition: Value, side: Any) -> StandIn:
    if not callable(side):
        return _stand_in(side)
    inside: list[StandIn] = []

    def work() -> Value:
        inside.append(_stand_in(side()))
        return inside[0].value

    return StandIn(values.only_if(condition, work), inside[0].bounds)


def _integer_type(*bounds: Bounds) -> type:
    for dtype in np.int32, np.int64:
        if all(np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max for low, high in bounds):
            return dtype
    raise OverflowError("An integer of this rule may pass 64 bits: make it `real` first.")


def _held(a: StandIn, b: StandIn) -> tuple[Any, Any]:
    """In one type that holds both."""
    a, b = a.narrowest, b.narrowest
    if a.value.dtype == b.value.dtype == bool:
        return a.value, b.value
    floats = np.float32 if a.fits_float32 and b.fits_float32 else np.float64
    dtype = _integer_type(a.bounds, b.bounds) if a.bounds and b.bounds else floats
    return convert(a.value, dtype), convert(b.value, dtype)


def _in_floats(work: Callable[..., Value], *operands: StandIn, one_step: bool = True) -> StandIn:
    def in_type(dtype: type) -> Value:
        return work(*(convert(operand.narrowest.value, dtype) for operand in operands))

    narrow = one_step and all(operand.fits_float32 for operand in operands)
    return StandIn(in_type(np.float64), rounded=(lambda: in_type(np.float32)) if narrow else None)


def _root(value: Any) -> Value:
    """The card takes a slow way to the root of 0, and flat areas are full of those."""
    if not values.Target.arch:
        return values.square_root(value)
    return values.select(value == 0, value, values.square_root(values.select(value == 0, 1, value)))


def _corners(work: Operator, a: Bounds, b: Bounds) -> Bounds:
    """The bounds of what only rises, or only falls, with each operand."""
    results = [work(x, y) for x in a for y in b]
    return min(results), max(results)


def _arithmetic(work: Operator) -> Operator:
    def emit(a: Any, b: Any) -> StandIn:
        a, b = _stand_in(a), _stand_in(b)
        if a.bounds and b.bounds and work is not operator.truediv:
            bounds = _corners(work, a.bounds, b.bounds)
            dtype = _integer_type(a.bounds, b.bounds, bounds)
            return StandIn(work(convert(a.value, dtype), convert(b.value, dtype)), bounds)
        if _as_in_integers(work, a.narrowest.bounds, b.narrowest.bounds):
            return emit(a.narrowest, b.narrowest).real()
        return _in_floats(work, a, b)

    return emit


def _as_in_integers(work: Operator, a: Bounds | None, b: Bounds | None) -> bool:
    """Whether 32-bit integers give what floats do. They lack the -0.0 that a product may be."""
    if not (a and b) or work is operator.truediv or (work is operator.mul and min(a + b) < 0):
        return False
    return max(map(abs, a + b + _corners(work, a, b))) < 2**31


def _division(work: Operator) -> Operator:
    def emit(a: Any, b: Any) -> StandIn:
        a, b = _stand_in(a), _stand_in(b)
        if not (a.bounds and b.bounds):
            return _in_floats(work, a, b, one_step=False)
        most = max(map(abs, b.bounds if work is operator.mod else a.bounds))
        if b.bounds[0] > 0:
            bounds = (0, most - 1) if work is operator.mod else _corners(work, a.bounds, b.bounds)
        else:  # a CPU traps on a divisor of 0, even on the side of a `where` that is not chosen
            bounds, b = (-most, most), StandIn(b.value + (b.value == 0), (b.bounds[0], max(b.bounds[1], 1)))
        dtype = np.dtype(_integer_type(a.bounds, b.bounds, bounds, (0, -a.bounds[0])))
        unsigned = f"u{dtype.itemsize}" if a.bounds[0] >= 0 and b.bounds[0] >= 0 else dtype
        return StandIn(convert(work(convert(a.value, unsigned), convert(b.value, unsigned)), dtype), bounds)

    return emit


def _bitwise(work: Operator) -> Operator:
    def emit(a: Any, b: Any) -> StandIn:
        a, b = _stand_in(a), _stand_in(b)
        span = 1 << max((end if end >= 0 else ~end).bit_length() for end in a.bounds + b.bounds)
        masks = [high for low, high in (a.bounds, b.bounds) if low >= 0]
        if masks and work is operator.and_:
            return StandIn(work(*_held(a, b)), (0, min(masks)))
        return StandIn(work(*_held(a, b)), (0 if len(masks) == 2 else -span, span - 1))

    return emit


def _comparison(work: Operator) -> Operator:
    def emit(a: Any, b: Any) -> StandIn | bool:
        a, b = _stand_in(a), _stand_in(b)
        if a.bounds and b.bounds and work not in (operator.eq, operator.ne):
            least, most = _corners(work, a.bounds, b.bounds)
            if least == most:
                return bool(most)
        return StandIn(work(*_held(a, b)))

    return emit


values.define_operators(
    StandIn,
    {
        **{name: _arithmetic(getattr(operator, name)) for name in ("add", "sub", "mul", "truediv")},
        **{name: _division(getattr(operator, name)) for name in ("floordiv", "mod")},
        **{name: _bitwise(getattr(operator, f"__{name}__")) for name in ("and", "or", "xor")},
        **{name: _comparison(getattr(operator, name)) for name in values.COMPARISONS},
    },
)
