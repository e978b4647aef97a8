"""From a program with names and numbers in it, to one that only says where among the operands they are."""

from collections.abc import Iterable, Sequence
from typing import Any

from ...formula import Instruction, Program, evaluate
from ...model import Array

#: A kernel takes few arguments, so the numbers after so many operands go into a table.
_MOST_OPERANDS = 64


class Operands:
    """It gives the leaves that `pixels` reads. The first image sets the result's size and has its alpha."""

    def __init__(self, first: Array) -> None:
        self.values: list[Any] = [first]

    def image(self, pixels: Array, voids: tuple[float, float] | Array | None) -> Instruction:
        bounds = voids if isinstance(voids, tuple) else ()
        images = [pixels] if voids is None or isinstance(voids, tuple) else [pixels, voids]
        return Instruction(
            "image", detail=(*map(self._shared, images), *map(self._added, map(float, bounds)))
        )

    def each_colour(self, numbers: Sequence[Any]) -> Instruction:
        return Instruction("operand", detail=tuple(map(self._added, numbers)))

    def without_numbers(self, program: Iterable[Instruction]) -> Program:
        """So programs that differ only in their numbers are one, and are compiled once."""
        bound, listed = [], []
        for each in _folded(program):
            if each.word == "number" and len(self.values) < _MOST_OPERANDS:
                each = self.each_colour([each.detail])
            elif each.word == "number":
                listed.append(each.detail)
                each = Instruction("listed", detail=(len(self.values), len(listed) - 1))
            bound.append(each)
        if listed:
            import numpy as np

            self._added(np.array(listed))
        return tuple(bound)

    def _shared(self, image: Array) -> int:
        return 0 if image is self.values[0] else self._added(image)

    def _added(self, value: Any) -> int:
        self.values.append(value)
        return len(self.values) - 1


def _folded(program: Iterable[Instruction]) -> list[Instruction]:
    """With what depends on numbers alone worked out: once, and with the same bits for every backend."""
    folded: list[Instruction] = []
    for each in program:
        folded.append(each)
        part = folded[-each.takes - 1 :]
        if each.takes and all(operand.word == "number" for operand in part[:-1]):
            folded[-len(part) :] = [Instruction("number", detail=evaluate(tuple(part)).value)]
    return folded
