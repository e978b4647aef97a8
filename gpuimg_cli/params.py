"""The kinds of value that a parameter takes.

Each kind is a callable that accepts a Python value or its spelling on the command line, and returns
the value in one canonical form. Its ValueError completes the sentence "--size must be ...".
"""

import math
import operator
from typing import Any


class Integer:
    def __init__(self, least: int, most: int = 2**31 - 1, odd: bool = False) -> None:
        self.least, self.most, self.odd = least, most, odd

    def __call__(self, value: Any) -> int:
        wanted = f"{'an odd' if self.odd else 'a whole'} number from {self.least} to {self.most}"
        try:
            number = int(value) if isinstance(value, str) else operator.index(value)
        except (TypeError, ValueError):
            raise ValueError(wanted) from None
        if not self.least <= number <= self.most or (self.odd and number % 2 == 0):
            raise ValueError(wanted)
        return number


class Number:
    def __init__(self, least: float, most: float) -> None:
        self.least, self.most = least, most

    def __call__(self, value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not self.least <= number <= self.most:
            raise ValueError(f"a number from {self.least:g} to {self.most:g}")
        return number


class Numbers:
    """A fixed list of named numbers; on the command line, with commas between them."""

    def __init__(self, fields: tuple[tuple[str, Number | Integer], ...]) -> None:
        self.fields = fields

    def __str__(self) -> str:
        return ",".join(name for name, _ in self.fields)

    def __call__(self, value: Any) -> tuple[float, ...]:
        try:
            pairs = list(zip(self.fields, value.split(",") if isinstance(value, str) else value, strict=True))
        except (TypeError, ValueError):
            raise ValueError(f"{len(self.fields)} numbers, {self}") from None
        numbers = []
        for (name, kind), part in pairs:
            try:
                numbers.append(kind(part))
            except ValueError as error:
                raise ValueError(f"{self} with {name} {error}") from None
        return tuple(numbers)


class Choice:
    def __init__(self, options: tuple[str, ...] | tuple[int, ...]) -> None:
        self.options = options

    def __str__(self) -> str:
        return "|".join(map(str, self.options))

    def __call__(self, value: Any) -> str | int:
        for option in self.options:
            if str(value) == str(option):
                return option
        raise ValueError(f"{', '.join(map(str, self.options[:-1]))} or {self.options[-1]}")


def flag(value: Any) -> bool:
    if hasattr(value, "__len__") or value not in (True, False):
        raise ValueError("True or False")
    return bool(value)


def layer(value: Any) -> Any:
    """A second image of the input's size: a file on the command line, an array in Python."""
    return value
