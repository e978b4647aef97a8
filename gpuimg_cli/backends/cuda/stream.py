"""A CUDA stream: all that an operation's host code needs to allocate, launch and read back."""

import struct
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from ..pool import Pool
from .commands import Block, Command, Copy, Fill, Launch
from .device import Device
from .kernel import Kernel, Variant, scalar_type
from .memory import Buffer, Image, Scalar
from .plans import NotRepeatable, Plan
from .queue import Queue

_Result = TypeVar("_Result")

#: Enough blocks to even out the multiprocessors' loads. More items than that are reached by striding.
_BLOCKS_PER_MULTIPROCESSOR = 64
#: A stream keeps so many plans, in at most this share of the card's memory.
_MOST_PLANS, _SHARE_FOR_PLANS = 32, 1 / 64
#: In a plan, buffers of zeros up to this size are cleared together.
_SMALL = 1 << 20


class CudaStream(Queue):
    def __init__(self, device: Device, pinned: Pool, reclaim: Callable[[], None]) -> None:
        super().__init__(device, reclaim)
        self._pinned = pinned
        #: The least lately used first. None stands for host code that cannot be replayed.
        self.plans: OrderedDict[Hashable, Plan | None] = OrderedDict()
        self._recording: Plan | None = None
        self._recorded: weakref.WeakSet[Buffer] = weakref.WeakSet()

    # Memory

    def image(self, shape: tuple[int, ...], dtype: DTypeLike) -> Image:
        return Image(self, shape, dtype)

    def empty(self, count: int, dtype: DTypeLike) -> Buffer:
        return Buffer(self, count, dtype)

    def zeros(self, count: int, dtype: DTypeLike) -> Buffer:
        self._clear(buffer := Buffer(self, count, dtype))
        return buffer

    def scalar(self, dtype: DTypeLike) -> Scalar:
        """It starts as 0."""
        self._clear(scalar := Scalar(self, 1, dtype))
        return scalar

    def fill(self, buffer: Buffer, byte: int) -> None:
        self._add(Fill(buffer.block, byte))

    def _clear(self, buffer: Buffer) -> None:
        if self._recording and buffer.nbytes <= _SMALL:
            self._recording.zeroed.append(buffer.block)
        else:
            self.fill(buffer, 0)

    def place(self, buffer: Buffer) -> Block:
        """Memory for a new buffer. While a plan is recorded, it has no address yet."""
        block = Block(0, max(buffer.nbytes, 1))
        if self._recording:
            self._recording.blocks.add(block)
            self._recorded.add(buffer)
        else:
            block.cell.value, buffer.owns = self.reserve(block.size), True
        return block

    # Copies

    def upload(self, array: np.ndarray) -> Image:
        image = self.image(array.shape, array.dtype)
        self.upload_rows(array.reshape(image.height, -1), image)
        return image

    def upload_rows(self, rows: np.ndarray, image: Image) -> None:
        """Fill `image` from a two-dimensional array, whose rows may have gaps between them."""
        self._copy_rows("up", rows, image)

    def download(self, image: Image, pooled: bool = True) -> np.ndarray:
        array = (self._pinned.allocate if pooled else np.empty)(image.shape, image.dtype)
        self._copy_rows("down", array.reshape(image.height, -1), image)
        return array

    def _copy_rows(self, way: Literal["up", "down"], rows: np.ndarray, image: Image) -> None:
        if self._recording:
            raise NotRepeatable
        self._add(Copy(way, rows, image.block, image.pitch * image.dtype.itemsize))

    def put(self, values: np.ndarray) -> Buffer:
        """A flat copy of `values` on the card. To a plan it is a constant, which is uploaded once."""
        plan, self._recording = self._recording, None
        try:
            buffer = self.empty(values.size, values.dtype)
            if values.size:
                staged = self._pinned.allocate(values.shape, values.dtype)  # other memory's copy may block
                staged[...] = values
                self._add(Copy("up", staged.reshape(1, -1), buffer.block, buffer.nbytes))
        finally:
            self._recording = plan
        if plan:
            plan.kept.append(buffer)
        return buffer

    def fetch(self, buffer: Buffer, count: int | None = None) -> np.ndarray:
        """The first `count` values, or all. The array holds them once `wait` returns, after each replay."""
        values = self._pinned.allocate((buffer.count if count is None else count,), buffer.dtype)
        self._add(Copy("down", values.reshape(1, -1), buffer.block, buffer.nbytes))
        return values

    def get(self, buffer: Buffer, count: int | None = None) -> np.ndarray:
        """`fetch` and `wait`: a round trip, which keeps the host code around it from being replayed."""
        values = self.fetch(buffer, count)
        self.wait()
        return values

    # Kernels

    def launch(self, kernel: Kernel, items: int, *args: Any, threads: int = 256) -> None:
        """Run a kernel whose threads share out `items` by `grid_stride`."""
        self._launch(kernel, -(-items // threads), args, threads, False)

    def launch_blocks(self, kernel: Kernel, items: int, *args: Any, threads: int = 256) -> None:
        """Run a kernel whose blocks share out `items` by `block_items`."""
        self._launch(kernel, items, args, threads, False)

    def launch_cooperative(self, kernel: Kernel, items: int, *args: Any, threads: int = 256) -> None:
        """As `launch_blocks`, with no more blocks than run at once. So they may wait for each other."""
        self._launch(kernel, items, args, threads, True)

    def _launch(self, kernel: Kernel, items: int, args: Sequence[Any], threads: int, together: bool) -> None:
        variant = Variant(kernel, tuple(map(_type_of, args)), threads)
        grid = max(1, min(int(items), self.device.multiprocessors * _BLOCKS_PER_MULTIPROCESSOR))
        self._add(Launch(variant, grid, [value for arg in args for value in _values_of(arg)], together))

    def _add(self, command: Command) -> None:
        if self._recording:
            self._recording.commands.append((self._stage, command))
        else:
            self.queue(self._stage, command)

    # Plans

    def replayed(self, key: Hashable, function: Callable[..., _Result], *inputs: Any) -> _Result:
        if self._recording:
            return function(self, *inputs)
        if plan := self.plans.get(key):
            self.plans.move_to_end(key)
            if self._held:
                self.flush()
            for stage, submit in plan.submits(self.device, inputs):
                self.submit(stage, submit)
            return plan.result
        if key not in self.plans:
            self._keep(key, plan := self._record(function, Plan(inputs)))
        if not plan:
            return function(self, *inputs)
        for stage, command in plan.commands:
            self.queue(stage, command)
        return plan.result

    def redirect(self, buffer: Buffer, target: Block) -> bool:
        """Have the work so far write into `target`, a plan's input, in the buffer's place, if that can be."""
        return self._recording is not None and self._recording.redirect(buffer.block, target)

    def wait(self) -> None:
        if self._recording:
            raise NotRepeatable
        super().wait()

    def flush(self) -> None:
        try:
            super().flush()
        except BaseException:  # a plan's constants may be among what is lost
            self.forget_plans()
            raise

    def forget_plans(self) -> None:
        self._in_flight += [plan.commands for plan in self.plans.values() if plan]
        self.plans.clear()

    def make_room(self) -> None:
        self.forget_plans()
        self.flush()
        self.free_dropped()
        super().make_room()

    def _record(self, function: Callable[..., Any], plan: Plan) -> Plan | None:
        self._recording = plan
        try:
            plan.result = function(self, *plan.inputs)
            results = list(self._recorded)
            for scalar in results:
                if isinstance(scalar, Scalar):
                    scalar.fetched = self.fetch(scalar)
        except NotRepeatable:
            return None
        finally:
            self._recording = None
            self._recorded.clear()
        plan.lay_out([buffer.block for buffer in results])
        if plan.size > self.device.memory * _SHARE_FOR_PLANS:  # its kernels take far longer than host code
            return None
        plan.kept.append(arena := self.empty(plan.size, np.uint8))
        plan.settle(arena.address)
        for buffer in results:
            buffer.base = plan.kept
        return plan

    def _keep(self, key: Hashable, plan: Plan | None) -> None:
        plans, room = self.plans, self.device.memory * _SHARE_FOR_PLANS
        plans[key] = plan
        while len(plans) > _MOST_PLANS or sum(each.size for each in plans.values() if each) > room:
            if oldest := plans.popitem(last=False)[1]:
                self._in_flight.append(oldest.commands)


def _type_of(arg: Any) -> tuple[str, str]:
    if isinstance(arg, Buffer):
        return "image" if isinstance(arg, Image) else "buffer", arg.sample_type
    return "scalar", scalar_type(arg.__class__)


def _values_of(arg: Any) -> Sequence[Block | bytes]:
    """Numba makes a parameter of each field of an image."""
    if isinstance(arg, Image):
        return arg.block, *map(_int32, (arg.pitch, arg.width, arg.height, arg.channels))
    if isinstance(arg, Buffer):
        return (arg.block,)
    if isinstance(arg, np.number):
        return (arg.tobytes(),)
    return (_float64(arg) if isinstance(arg, float) else _int32(int(arg)),)


_int32, _float64 = (struct.Struct(f"<{letter}").pack for letter in "id")
