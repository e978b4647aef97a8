"""A stack on a card. The kernel follows any strides, so one array of a working type is never copied."""

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from ... import backends
from ...backends.cuda import exchange
from ...backends.cuda.backend import CudaBackend
from ...backends.cuda.exchange import GpuArray, View, layout_of
from ...backends.cuda.stream import TILE_BYTES, Buffer, CudaStream
from ...errors import UsageError
from ...ops.project.cuda import Strided, reduce_into
from ..arrays import check_out
from .taking import Piece, Stack, pieces

#: The samples of the result that one launch may have.
MOST_SAMPLES = 2**30


def reduced(stack: Stack, method: str, sigma: float, backend: str | None, out: Any, wait: bool) -> Any:
    if (wanted := backends.resolve(backend)) not in ("auto", "cuda"):
        raise UsageError(
            f"The stack is on a GPU, and the {wanted} backend works on the CPU. "
            'Pass backend="cuda", or a NumPy array.'
        )
    views, number = list(stack.parts), stack.parts[0].card
    layout, target = layout_of(stack.shape, (), stack.result_type(method), 0), None
    if out is not None:
        if not ((target := exchange.view_of(out)) and target.card == number and target.writable):
            raise UsageError(f"The stack is on GPU {number}, so out has to be a writable array there.")
        check_out(target.layout, layout.shape, layout.dtype)
        views.append(target)
    card = cast(CudaBackend, backends.choose("cuda", number))
    with (loan := card.stream(None, views[0].stream or views[-1].stream)) as stream:
        wait = exchange.join(stream, views, wait)
        if target is None:
            out = GpuArray(card, stream, layout, exchange.room_for(layout.shape, layout.dtype), not wait)
            target = out._view()
        if any(map(target.overlaps, stack.parts)):
            aside = _scratch(stream, (1, *layout.shape), layout.dtype)
            _reduce(stream, stack, _frame(aside, 0), method, sigma)
            _reduce(stream, Stack([aside], 1, layout.shape, layout.dtype), target, "max", sigma)
        else:
            _reduce(stream, stack, target, method, sigma)
        loan.waits = wait
    return out


def _reduce(stream: CudaStream, stack: Stack, target: View, method: str, sigma: float) -> None:
    """A launch takes two axes of the frames. The "max" of one frame is a copy."""
    target, *parts = _merged([target, *stack.parts], len(stack.shape))
    in_place = len(parts) == 1 and _is_readable(parts[0], stack.dtype)
    shape = target.layout.shape
    for piece in pieces(shape, min(MOST_SAMPLES if in_place else stack.piece_samples, math.prod(shape[-2:]))):
        result, *frames = (_cut(view, piece) for view in (target, *parts))
        size = result.layout.shape
        if len(frames) > 1:
            together = _scratch(stream, (len(frames), *size), stack.dtype)
            for index, frame in enumerate(frames):
                slot = _strided(stream, _frame(together, index))
                reduce_into(slot, _readable(stream, frame, stack.dtype), (1, *size), "max", sigma)
            source = _strided(stream, together)
        else:
            source = _readable(stream, frames[0], stack.dtype)
        reduce_into(_strided(stream, result), source, (stack.count, *size), method, sigma)


def _is_readable(view: View, dtype: np.dtype) -> bool:
    """A bool may be any byte."""
    aligned = math.gcd(view.address, *view.layout.strides) % dtype.itemsize == 0
    return aligned and view.layout.dtype == dtype and dtype.kind != "b"


def _readable(stream: CudaStream, frames: View, dtype: np.dtype) -> Strided:
    if _is_readable(frames, dtype):
        return _strided(stream, frames)
    image = exchange.gather(stream, frames)  # which has a row for each frame
    return Strided(image.view(dtype), 0, (image.pitch, frames.layout.shape[-1], 1))


def _strided(stream: CudaStream, view: View) -> Strided:
    (before, span), dtype = view.layout.extent, view.layout.dtype
    memory = Buffer(stream, span // dtype.itemsize, dtype, view.block)
    memory.base = view
    return Strided(
        memory, before // dtype.itemsize, tuple(each // dtype.itemsize for each in view.layout.strides)
    )


def _scratch(stream: CudaStream, shape: tuple[int, ...], dtype: np.dtype) -> View:
    memory = stream.empty(math.prod(shape), dtype)
    return View(memory.address, layout_of(shape, (), dtype, 0), stream.device.number, owner=memory)


def _within(view: View, offset: int, shape: Sequence[int], strides: Sequence[int]) -> View:
    address = view.address + offset
    layout = exchange.Layout((*shape,), (*strides,), view.layout.dtype, address % TILE_BYTES)
    return View(address, layout, view.card, owner=view)


def _frame(frames: View, index: int) -> View:
    shape, strides = frames.layout[:2]
    return _within(frames, index * strides[0], shape[1:], strides[1:])


def _cut(view: View, piece: Piece) -> View:
    """The piece of the view's last axes. All but two of those are one long, and are dropped."""
    shape, strides, kept = view.layout.shape, view.layout.strides, len(view.layout.shape) - len(piece)
    offset = sum(cut.start * stride for cut, stride in zip(piece, strides[kept:], strict=True))
    lengths = [cut.stop - cut.start for cut in piece[-2:]]
    return _within(view, offset, (*shape[:kept], *lengths), (*strides[:kept], *strides[-2:]))


def _merged(views: Sequence[View], axes: int) -> list[View]:
    """With their last `axes` axes made as few as the strides of all allow, but two at least."""
    lengths: list[int] = []
    steps: list[list[int]] = []  # for each axis, those of all the views
    for axis in range(-axes, 0):
        length, strides = views[0].layout.shape[axis], [view.layout.strides[axis] for view in views]
        if length > 1 and steps and steps[-1] == [length * stride for stride in strides]:
            lengths[-1], steps[-1] = lengths[-1] * length, strides
        elif length > 1:
            lengths.append(length)
            steps.append(strides)
    while len(lengths) < 2:
        lengths, steps = [1, *lengths], [[0] * len(views), *steps]
    return [
        _within(view, 0, (*view.layout.shape[:-axes], *lengths), (*view.layout.strides[:-axes], *own))
        for view, *own in zip(views, *steps, strict=True)
    ]
