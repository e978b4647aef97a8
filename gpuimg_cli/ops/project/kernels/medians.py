"""The median of a column: by a network in registers if it is short, and else by radix selection."""

from typing import Any

import numpy as np

from ....backends.cuda.intrinsics import (
    Pointer,
    atomic_add,
    cast,
    cuda,
    device,
    f64,
    i32,
    leading_zeros,
    maximum,
    minimum,
    pointer,
    select,
    u32,
    unrolled,
)
from ....backends.cuda.keys import key_type, to_key
from ...median.networks import Network
from . import NETWORKS, THREADS
from .columns import Column, Tally, folding, load, number_of

_DIGIT_BITS = 4
_DIGITS = 1 << _DIGIT_BITS
#: A block's histograms lie side by side, so that no two threads of a warp meet in a bank. Each has one more
#: bin, for the values that are out of the running.
_BINS = (_DIGITS + 1) * THREADS
#: The card has no instruction for the lesser of two float64, and one comparison can serve both ends.
_BY_COMPARISON = Network(lambda a, b: select(a < b, a, b), lambda a, b: select(a < b, b, a))


@unrolled
def _midway(lower: Any, upper: Any) -> Any:
    both = f64(0) + f64(lower) + f64(upper)
    return select(abs(both) == np.inf, f64(lower) * 0.5 + f64(upper) * 0.5, both * 0.5)


def by_network(dtype: np.dtype, size: int) -> Any:
    """Makes `median(column)`, for the counts that are too large for the next smaller network.

    NaN and the frames that are missing stand for the greatest and the least value by turns, which leaves the
    middle of the others in the middle. With no others, that is between -inf and inf, which is NaN.
    """
    floating = dtype.kind == "f"
    ends = (-np.inf, np.inf) if floating else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
    network = _BY_COMPARISON if dtype.itemsize == 8 else Network(minimum, maximum)
    certain = max((each for each in NETWORKS[dtype.itemsize] if each < size), default=0) + 1

    @unrolled
    def median(column: Column) -> Any:
        least, greatest = (cast(end, dtype) for end in ends)
        values, even = [], True
        for value, present in [load(column, frame, frame >= certain) for frame in range(size)]:
            known = present & (value == value) if floating else present
            values.append(select(known, value, select(even, greatest, least)))
            even = even ^ known ^ True
        lower, upper = network.ranked(values, range(size // 2 - 1, size // 2 + 1))
        return _midway(lower, select(even, upper, lower))

    return median


def by_selection(dtype: np.dtype) -> Any:
    """Makes `median(column, tally)`, of the values that were tallied. There has to be one.

    The lower middle key lies from `least` to `least + span`. Each pass cuts that range into _DIGITS parts and
    keeps one, so values that lie close together take few passes.
    """
    key = key_type(dtype)

    def beyond(value: Any, least: Any) -> Any:
        """A lesser key wraps round, to more than any span."""
        return cast(to_key(value, dtype) - least, key)

    @unrolled
    def begin(tally: Tally) -> tuple[Any, Any, Any]:
        count, _, least, greatest = tally
        return least, greatest - least, (count - 1) >> 1

    @unrolled
    def shift_for(span: Any) -> Any:
        bits = 32 - leading_zeros(u32(span))
        if key.itemsize == 8:
            bits = select(span >> 32 != 0, 64 - leading_zeros(u32(span >> 32)), bits)
        return maximum(bits - _DIGIT_BITS, 0)

    @folding
    def count_digits(
        own: Any, value: Any, present: Any, bins: Pointer, least: Any, span: Any, shift: Any
    ) -> Any:
        offset = beyond(value, least)
        digit = select(present & (offset <= span), i32(offset >> shift), _DIGITS)
        atomic_add(bins, own + digit * THREADS, 1)  # no other thread's, but the next need not wait for it
        return own

    @unrolled
    def clear(bins: Pointer, own: Any) -> None:
        for digit in range(_DIGITS):
            bins[own + digit * THREADS] = 0

    @unrolled
    def narrow(bins: Pointer, own: Any, least: Any, span: Any, rank: Any, shift: Any) -> tuple[Any, Any, Any]:
        """To the part that holds the value of this rank."""
        chosen, passed, so_far = cast(0, key), i32(0), i32(0)
        for digit in range(_DIGITS - 1):
            so_far = so_far + bins[own + digit * THREADS]
            chosen, passed = select(so_far <= rank, digit + 1, chosen), select(so_far <= rank, so_far, passed)
        skipped = chosen << shift
        return least + skipped, minimum(span - skipped, (cast(1, key) << shift) - 1), rank - passed

    @folding
    def look_above(found: Any, value: Any, present: Any, lower: Any) -> tuple[Any, Any]:
        """How many values equal `lower`, and the next greater key."""
        equal, nearest = found
        its = to_key(value, dtype)
        nearer = present & (lower < its) & (its < nearest)
        return equal + i32(present & (its == lower)), select(nearer, its, nearest)

    @device
    def median(column: Column, tally: Tally) -> Any:
        bins, own = pointer(cuda.shared.array(_BINS, np.int32)), cuda.threadIdx.x
        lower, span, rank = begin(tally)
        while span:
            clear(bins, own)
            shift = shift_for(span)
            count_digits(column, own, (bins, lower, span, shift))
            lower, span, rank = narrow(bins, own, lower, span, rank, shift)
        upper = lower
        if not tally[0] & 1:
            equal, nearest = look_above(column, (i32(0), tally[3]), (lower,))
            upper = lower if rank + 1 < equal else nearest
        return _midway(number_of(lower, column), number_of(upper, column))

    return median
