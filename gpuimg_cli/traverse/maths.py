"""More words for rules: NumPy's functions on float64. They give an infinity or NaN where Python would raise.

`exp`, `log`, `log10`, `sin`, `cos`, `atan2`, `hypot` and `power` come from each backend's own library, and
may differ in the last bit.
"""

import math
from collections.abc import Callable
from typing import Any

from .words import Number, is_plain, isnan, real, sqrt, where


def divide(a: Number, b: Number) -> Number:
    if is_plain(a) and is_plain(b) and b == 0:
        return a * math.copysign(math.inf, b)
    return real(a) / real(b)


def floor_divide(a: Number, b: Number) -> Number:
    return divide(a, b) if is_plain(a) and is_plain(b) and b == 0 else real(a) // real(b)


def remainder(a: Number, b: Number) -> Number:
    return math.nan if is_plain(a) and is_plain(b) and b == 0 else real(a) % real(b)


def minimum(a: Number, b: Number) -> Number:
    """NaN if either is."""
    return where((a < b) | isnan(a), a, b)


def maximum(a: Number, b: Number) -> Number:
    return where((a > b) | isnan(a), a, b)


def _rounding(name: str, to_integer: Callable[[float], int]) -> Callable[[Number], Number]:
    def word(number: Number) -> Number:
        if not is_plain(number):
            return number.whole_by(name)
        return math.copysign(to_integer(number), number) if math.isfinite(number) else number

    return word


floor, ceil = _rounding("floor", math.floor), _rounding("ceil", math.ceil)
#: To the nearest whole number, and to the even one of two.
rint = _rounding("rint", round)


def _from_library(name: str, beyond: Callable[..., float] = lambda *_: math.nan) -> Callable[..., Any]:
    """`beyond` gives the result for the numbers that Python's function refuses."""
    plain = getattr(math, name)

    def word(*numbers: Number) -> Number:
        for number in numbers:
            if not is_plain(number):
                return number.from_library(name, *numbers)
        try:
            return plain(*numbers)
        except (ValueError, OverflowError):
            return beyond(*numbers)

    return word


def _beyond_logarithm(number: float) -> float:
    return -math.inf if number == 0 else math.nan


def _beyond_power(base: float, exponent: float) -> float:
    if base < 0 and exponent % 1:
        return math.nan
    return math.copysign(math.inf, base) if exponent % 2 == 1 else math.inf


exp, hypot = _from_library("exp", lambda _: math.inf), _from_library("hypot", lambda *_: math.inf)
log, log10 = _from_library("log", _beyond_logarithm), _from_library("log10", _beyond_logarithm)
sin, cos, atan2 = _from_library("sin"), _from_library("cos"), _from_library("atan2")
_pow = _from_library("pow", _beyond_power)


def power(base: Number, exponent: Number) -> Number:
    """As in NumPy, a square is a product and the power of a half is a root. Those are exact, and fast."""
    return where(
        exponent == 2,
        real(base) * real(base),
        lambda: where(exponent == 0.5, lambda: sqrt(base), lambda: _pow(base, exponent)),
    )
