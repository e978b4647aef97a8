"""What a formula means: a postfix program, and the arithmetic of each of its words."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from ..traverse import isnan, maths, real, sqrt, where
from ..traverse.words import Number


class Instruction(NamedTuple):
    """It replaces the last `takes` values with one. If it takes none, it is a leaf."""

    word: str
    takes: int = 0
    #: The value of a "number", the text of a "name", the symbols of "compare", or a statistic's program.
    detail: Any = None


Program = tuple[Instruction, ...]


class Known(NamedTuple):
    """A value, and whether it stands on a pixel that has no data. If it does, the value is arbitrary."""

    value: Number
    void: Number = False


class Function(NamedTuple):
    work: Callable[..., Number]
    #: Their names, for messages. With "..." for the last there may be more.
    parameters: tuple[str, ...] = ("a",)


def _repeated(work: Callable[[Number, Number], Number]) -> Function:
    return Function(lambda *numbers: functools.reduce(work, numbers), ("a", "b", "..."))


FUNCTIONS = {
    "abs": Function(abs),
    "min": _repeated(maths.minimum),
    "max": _repeated(maths.maximum),
    "clip": Function(lambda a, low, high: maths.minimum(maths.maximum(a, low), high), ("a", "low", "high")),
    "floor": Function(maths.floor),
    "ceil": Function(maths.ceil),
    "round": Function(maths.rint),
    "sqrt": Function(sqrt),
    "exp": Function(maths.exp),
    "log": Function(maths.log),
    "log10": Function(maths.log10),
    "sin": Function(maths.sin),
    "cos": Function(maths.cos),
    "atan2": Function(maths.atan2, ("y", "x")),
    "hypot": Function(maths.hypot, ("a", "b")),
    "isnan": Function(isnan),
}
#: These are leaves: whoever runs a program works them out beforehand.
STATISTICS = ("mean", "median", "std", "lowest", "highest", "otsu")
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_ARITHMETIC: dict[str, Callable[..., Number]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": maths.divide,
    "//": maths.floor_divide,
    "%": maths.remainder,
    "**": maths.power,
    "negative": operator.neg,
    "square": lambda a: a * a,
    "not": lambda a: a == 0,
    **{name: function.work for name, function in FUNCTIONS.items()},
}


def _either(a: Known, b: Known, decisive: Callable[[Number, int], Number]) -> Known:
    """Whether one of the two is decisive. If one with data is, the other does not matter."""
    by_a, by_b = (decisive(each.value, 0) & (each.void ^ True) for each in (a, b))
    return Known(by_a | by_b, (a.void | b.void) & ((by_a | by_b) ^ True))


def _both(a: Known, b: Known) -> Known:
    fails, void = _either(a, b, operator.eq)
    return Known(fails ^ True, void)


def _chosen(chosen: Known, test: Known, otherwise: Known) -> Known:
    holds = test.value != 0
    void = test.void | where(holds, chosen.void, otherwise.void)
    return Known(where(holds, chosen.value, otherwise.value), void)


#: The words whose result may have data where an operand has none.
MENDING: dict[str, Callable[..., Known]] = {
    "isnan": lambda a: Known(a.void | isnan(a.value)),
    "and": _both,
    "or": lambda a, b: _either(a, b, operator.ne),
    "if": _chosen,
}


def evaluate(program: Program, read: Callable[[Instruction], Known] | None = None) -> Known:
    """The value is a float, and 0 or 1 for a condition. `read` gives the leaves but numbers and `nan`."""
    stack: list[Known] = []
    for instruction in program:
        word, takes, detail = instruction
        if takes:
            value, void = _applied(word, detail, stack[-takes:])
            del stack[-takes:]
        elif word in ("number", "nan"):
            value, void = (detail, False) if word == "number" else (math.nan, True)
        else:
            assert read
            value, void = read(instruction)
        stack.append(Known(real(value), void))
    return stack.pop()


def _applied(word: str, symbols: Any, operands: list[Known]) -> Known:
    if word in MENDING:
        return MENDING[word](*operands)
    values, voids = zip(*operands, strict=True)
    void = functools.reduce(operator.or_, voids)
    if word != "compare":
        return Known(_ARITHMETIC[word](*values), void)
    links = (COMPARISONS[symbol](*values[at : at + 2]) for at, symbol in enumerate(symbols))
    return Known(functools.reduce(operator.and_, links), void)
