"""Plans: what host code queued for one image, kept so that the next of its kind needs no host code.

The host code is recorded without the card. Its buffers then get places in one arena, where those that are
never in use together share memory. From a plan's second run on, its launches go to the card as CUDA graphs.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, Self

from .commands import Block, Command, Copy, Fill
from .device import Device, Submit

#: Every buffer starts at a multiple of this, as if the driver had allocated it.
_ALIGNMENT = 256
#: Fewer commands than this are quicker one by one than as a graph.
_SHORTEST_GRAPH = 3


class Input(Protocol):
    """Memory that is another in each run of a plan."""

    @property
    def address(self) -> int: ...

    @property
    def block(self) -> Block: ...

    def stand_in(self) -> Self: ...


class NotRepeatable(BaseException):
    """Host code that is being recorded needs the card's answer, or data from the host."""


class Plan:
    def __init__(self, inputs: Sequence[Input]) -> None:
        #: What the recorded host code gets in the place of the inputs, and what it returned.
        self.inputs = [each.stand_in() for each in inputs]
        self.result: Any = None
        #: Each with the stage that its time counts towards.
        self.commands: list[tuple[str, Command]] = []
        #: The blocks that are to lie in the arena, and those of them that start as zeros.
        self.blocks: set[Block] = set()
        self.zeroed: list[Block] = []
        #: What has to live as long as the plan: its constants, and its arena.
        self.kept: list[object] = []
        self.size = 0
        self._offsets: dict[Block, int] = {}
        self._moving = [
            (number, each.block.cell, each.block.cell.value - each.address)
            for number, each in enumerate(self.inputs)
        ]
        self._submits: list[tuple[str, Submit]] | None = None

    def redirect(self, block: Block, target: Block) -> bool:
        """Let a block of the arena lie in an input's memory instead. False if it is none of the arena."""
        if block not in self.blocks or block in self.zeroed:
            return False
        self.blocks.remove(block)
        block.cell = target.cell
        return True

    def lay_out(self, results: Sequence[Block]) -> None:
        """Work out the arena's size. The `results` are read after the last command."""
        self._put_off_copies()
        if self.zeroed:  # they lie side by side, so that one fill serves all
            for block in self.zeroed:
                self._offsets[block] = self.size
                self.size += _padded(block.size)
            self._offsets[zeros := Block(0, self.size)] = 0
            self.commands.insert(0, (self.commands[0][0] if self.commands else "kernel", Fill(zeros, 0)))
        floor = self.size
        in_use: list[tuple[int, int, int]] = []  # where each starts and ends, and its last command
        for block, (first, last) in self._lifetimes(results).items():
            in_use = sorted(each for each in in_use if each[2] >= first)
            offset, size = floor, _padded(block.size)
            for start, end, _ in in_use:
                if offset + size <= start:
                    break
                offset = end
            in_use.append((offset, offset + size, last))
            self._offsets[block], self.size = offset, max(self.size, offset + size)

    def _put_off_copies(self) -> None:
        """A copy between two kernels would give the card to another process, and part their graph."""
        last = {id(block.cell): command for _, command in self.commands for block in command.blocks}
        self.commands.sort(
            key=lambda each: isinstance(each[1], Copy) and last[id(each[1].block.cell)] is each[1]
        )

    def _lifetimes(self, results: Sequence[Block]) -> dict[Block, tuple[int, int]]:
        """The first and the last command that uses each block, in the order of the first."""
        lifetimes: dict[Block, tuple[int, int]] = {}
        for number, blocks in enumerate([*(command.blocks for _, command in self.commands), results]):
            for block in blocks:
                if block in self.blocks and block not in self._offsets:
                    lifetimes[block] = lifetimes.get(block, (number,))[0], number
        return lifetimes

    def settle(self, arena: int) -> None:
        for block, offset in self._offsets.items():
            block.cell.value = arena + offset

    def submits(self, device: Device, inputs: Sequence[Input]) -> list[tuple[str, Submit]]:
        """What runs the plan on these inputs, and the stage of each."""
        for number, cell, offset in self._moving:
            cell.value = inputs[number].address + offset
        if self._submits is None:
            self._submits = list(self._bind(device))
        return self._submits

    def _bind(self, device: Device) -> Iterator[tuple[str, Submit]]:
        """A graph fixes its addresses, so the commands that use an input stay outside."""
        moving = {id(cell) for _, cell, _ in self._moving}

        def kind(entry: tuple[str, Command]) -> tuple[str, bool]:
            stage, command = entry
            moves = any(id(block.cell) in moving for block in command.blocks)
            return stage, not (moves or isinstance(command, Copy))

        for (stage, fixed), entries in itertools.groupby(self.commands, kind):
            commands = [command for _, command in entries]
            if fixed and len(commands) >= _SHORTEST_GRAPH:
                yield stage, device.bind_graph(commands)
            else:
                yield from ((stage, device.bind(command)) for command in commands)


def _padded(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT
