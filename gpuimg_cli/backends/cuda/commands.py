"""The work that a stream can be given, as plain data. It is submitted at once, or kept in a plan."""

from ctypes import c_uint64
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from .kernel import Variant


class Block:
    """Memory on the card. A launch reads the address from `cell` when it is submitted, so it can move."""

    __slots__ = ("cell", "size")

    def __init__(self, address: int, size: int) -> None:
        self.cell = c_uint64(address)
        self.size = size


class Launch(NamedTuple):
    variant: Variant
    grid: int
    #: The kernel's parameters: the memory that each points to, or its bytes.
    values: list[Block | bytes]
    cooperative: bool

    @property
    def blocks(self) -> list[Block]:
        return [value for value in self.values if isinstance(value, Block)]


class Fill(NamedTuple):
    block: Block
    byte: int

    @property
    def blocks(self) -> list[Block]:
        return [self.block]


class Copy(NamedTuple):
    way: Literal["up", "down"]
    #: The host's side: a two-dimensional array, whose rows may have gaps between them.
    rows: np.ndarray
    block: Block
    #: The bytes from each row to the next on the card.
    pitch: int

    @property
    def blocks(self) -> list[Block]:
        return [self.block]


Command: TypeAlias = Launch | Fill | Copy
