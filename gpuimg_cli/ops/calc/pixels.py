"""The one rule behind every formula. The program is its constant, and the program's leaves name its operands.

- ("image", place) is a sample of an image. Two more places give the range of its voids, or one more an image
  that is NaN at them.
- ("operand", places) is a number, or one for each colour.
- ("listed", place, index) is an item of a table.
"""

import functools
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

from ...formula import Instruction, Known, Program, evaluate
from ...traverse import is_float, isnan, maths, rule, where
from ..no_data import is_void, is_within

#: The greatest finite value of each type of float.
GREATEST = {"float32": (2 - 2**-23) * 2.0**127, "float64": sys.float_info.max}


def _floats(value: Any, void: Any) -> Any:
    return where(void, math.nan, value)


def _finite(dtype: str, value: Any, void: Any) -> Any:
    return _floats(maths.minimum(maths.maximum(value, -GREATEST[dtype]), GREATEST[dtype]), void)


#: From a value and whether it is void, to the sample that is stored.
_ENDINGS: dict[str, Callable[[Any, Any], Any]] = {
    "floats": _floats,
    "integers": lambda value, void: where(void, 0, maths.rint(value)),
    "mask": lambda value, void: (abs(value) > 0) & (void ^ True),
    "voids": lambda _, void: _floats(0.0, void),
    **{f"finite {dtype}": functools.partial(_finite, dtype) for dtype in GREATEST},
}


@rule(pixels=True)
def calculated(*operands: Any, program: Program, colours: Sequence[int], alpha: bool, ending: str) -> Any:
    """These colours of the result, and perhaps the first operand's alpha after them."""
    samples = [evaluate(program, functools.partial(_read, operands, colour)) for colour in colours]
    return [_ENDINGS[ending](*sample) for sample in samples + [Known(operands[0][-1])] * alpha]


def _read(operands: Sequence[Any], colour: int, leaf: Instruction) -> Known:
    if leaf.word == "listed":
        return Known(operands[leaf.detail[0]][leaf.detail[1]])
    if leaf.word == "operand":
        return Known(operands[leaf.detail[colour % len(leaf.detail)]])
    pixel, *voids = (operands[place] for place in leaf.detail)
    value = pixel[colour if len(pixel) >= 3 else 0]
    void = isnan(value) if is_float(value) else False
    if voids:
        void |= is_within(pixel, *voids) if len(voids) == 2 else is_void(*voids)
    return Known(value, void)
