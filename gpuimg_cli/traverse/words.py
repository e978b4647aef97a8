"""What a rule may use besides Python's operators and `abs`.

A rule's numbers are Python's: integers never wrap, and floats are float64, whatever the image's type. It
cannot branch on them, so it has `where` for `if`, and `&` and `|` for `and` and `or`. Each word here is
defined for plain numbers, and leaves a stand-in to its method of the same name.
"""

import math
from array import array
from typing import Any

#: A plain number, or a stand-in for one.
Number = Any

_PLAIN = (int, float)


def is_plain(number: Number) -> bool:
    return isinstance(number, _PLAIN)


def where(condition: Number, chosen: Any, otherwise: Any) -> Number:
    """A side that is costly and rare, or that may divide by zero, can be a function of no arguments."""
    if not isinstance(condition, _PLAIN):
        return condition.where(chosen, otherwise)
    side = chosen if condition else otherwise
    return side() if callable(side) else side


def clip(number: Number, least: Number, most: Number) -> Number:
    """NaN becomes `least`."""
    return where(number >= least, where(number <= most, number, most), least)


def isnan(number: Number) -> Number:
    return number != number


def is_float(number: Number) -> bool:
    """This follows from the images' types, so a rule may branch on it."""
    return isinstance(number, float) if isinstance(number, _PLAIN) else number.is_float()


def real(number: Number) -> Number:
    """As a float."""
    return float(number) if isinstance(number, _PLAIN) else number.real()


def single(number: Number) -> Number:
    """Rounded to float32. One step on float32 values, rounded so, is compiled to float32 arithmetic."""
    return array("f", (number,))[0] if isinstance(number, _PLAIN) else number.single()


def sqrt(number: Number) -> Number:
    """That of a negative number is NaN."""
    if isinstance(number, _PLAIN):
        return math.sqrt(number) if number >= 0 else math.nan
    return number.sqrt()
