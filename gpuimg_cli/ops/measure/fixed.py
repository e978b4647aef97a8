"""Sums in fixed point. They are exact, so no order of adding, backend or number of cores can change them.

An integer sample stands for itself. A float is cut to a whole number of units, of which the largest magnitude
in its object has 62 bits. So a faint object loses nothing to a bright one. The whole number is split into
two digits, and the sums of each digit are kept apart in 64 bits: nothing carries until they are read.

The square of a sample of up to 16 bits is exact too. A wider one is first counted from its object's least, so
that no offset drowns the spread, and zoomed until the greatest has 30 bits. Its square is then cut likewise.
"""

from typing import Any

import numpy as np

DIGIT_BITS = 31
DIGIT = (1 << DIGIT_BITS) - 1
BITS = 2 * DIGIT_BITS
#: The reciprocal of any smaller unit would overflow.
LEAST_EXPONENT = -1023
ZOOMED_BITS = 30
_PLACES = np.array([1, 1 << DIGIT_BITS, 1 << BITS])


def exponents(least: Any, greatest: Any) -> Any:
    """The unit of the floats between these two is 2 to this power."""
    return np.maximum(np.frexp(np.maximum(-least, greatest))[1] - BITS, LEAST_EXPONENT)


def scales(least: Any, greatest: Any) -> Any:
    """What turns the floats between these two into units: 0 with an infinity, which decides the sum alone."""
    return np.where(np.isfinite(least) & np.isfinite(greatest), np.ldexp(1.0, -exponents(least, greatest)), 0)


def is_wide(dtype: np.dtype) -> bool:
    return dtype.itemsize > 2


def frames(least: np.ndarray, greatest: np.ndarray, dtype: np.dtype) -> tuple[Any, Any, Any]:
    """Each object's scale, origin and zoom. What is squared is `(value * scale - origin) * zoom`."""
    scale = scales(least, greatest) if dtype.kind == "f" else np.ones(len(least))
    if not is_wide(dtype):
        return scale, 0 * scale, scale
    with np.errstate(invalid="ignore"):
        origin = least * scale
        span = np.fmax(greatest * scale - origin, 1)
    return scale, origin, np.ldexp(1.0, ZOOMED_BITS - np.frexp(span)[1])


def moment(total: Any, local: Any, origin: Any) -> tuple[Any, Any]:
    """`total * origin + local` as a low and a high digit, for it may not fit in 64 bits."""
    low = (total & DIGIT) * origin + local
    return low & DIGIT, (low >> DIGIT_BITS) + (total >> DIGIT_BITS) * origin


def to_integers(digits: np.ndarray) -> Any:
    """The numbers whose digits are these rows, the lowest first, if they fit in 64 bits."""
    return _PLACES[: len(digits)].dot(digits)


def to_floats(digits: np.ndarray) -> Any:
    """As `to_integers`, of any size. Equal numbers give equal bits.

    Each digit is first brought between minus and plus half its base, so none cancels the one above it.
    """
    if _PLACES[: len(digits)].dot(np.abs(digits, dtype=float)).max(initial=0) < 2**60:  # the same, but sooner
        return to_integers(digits).astype(float)
    half, carry, balanced = 1 << DIGIT_BITS - 1, 0, []
    for place in range(3):
        digit = carry + (digits[place] if place < len(digits) else 0)
        carry = (digit + half) >> DIGIT_BITS if place < 2 else 0
        balanced.append(digit - (carry << DIGIT_BITS))
    return balanced[2] * 2.0**BITS + ((balanced[1] << DIGIT_BITS) + balanced[0])
