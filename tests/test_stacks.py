"""`combine` and `project` in Python. tests/ops/test_project.py has the methods' arithmetic."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

import gpuimg_cli as gpuimg
from gpuimg_cli import backends
from gpuimg_cli.api.stacks import card, taking
from gpuimg_cli.backends import cuda
from gpuimg_cli.backends.cuda import exchange
from gpuimg_cli.backends.cuda.backend import CudaBackend

from . import conftest
from .conformance.images import assert_same_bits
from .conftest import needs_card
from .exchange.standins import CUPY, CupyArray, SharedDevice, consume
from .exchange.views import CHANGED

STACK = np.random.default_rng(0).integers(0, 100, (5, 4, 6, 3), np.uint16)

LAYOUTS = {
    "whole": lambda xp, stack: stack,
    "grey": lambda xp, stack: stack[..., 1],
    "lone channel": lambda xp, stack: stack[..., 1:2],
    "crop": lambda xp, stack: stack[1:, 1:3, 1:4],
    "scattered": lambda xp, stack: stack[::2, :3, :5:2, ::2],
    "reversed": lambda xp, stack: stack[::-1, ::-2, :, ::-1],
    "transposed": lambda xp, stack: stack.transpose(2, 0, 3, 1),
    "broadcast": lambda xp, stack: xp.broadcast_to(stack[:, :1, :, 0], (5, 2, 6)),
    "pixel": lambda xp, stack: stack[:, 2:3, 4:5, 0],
    "five axes": lambda xp, stack: stack.reshape(5, 2, 2, 3, 6),
}


def median(stack, axis=0):
    return np.median(stack, axis).astype(np.float32)


def fetched(result):
    return np.from_dlpack(result, device="cpu")


@pytest.fixture(params=["at once", "in pieces"])
def pieces(request, monkeypatch):
    if request.param == "in pieces":
        monkeypatch.setattr(taking, "PIECE_SAMPLES", 7)
        monkeypatch.setattr(card, "MOST_SAMPLES", 7)


@pytest.fixture
def gpu(monkeypatch):
    """CuPy, or its stand-in. `array(values, view)` is `view(xp, values)` on the card."""
    if conftest.CARD:
        cupy = pytest.importorskip("cupy")
        yield SimpleNamespace(
            array=lambda values, view=LAYOUTS["whole"]: view(cupy, cupy.asarray(values)),
            view=lambda array, index: array[index],
            values=cupy.asnumpy,
            take=lambda result, **options: cupy.from_dlpack(result, **options).get(),
        )
        return
    device = SharedDevice(0, conftest.SIMULATOR.kernels)
    monkeypatch.setattr(cuda, "open_backend", lambda number: CudaBackend(device))
    monkeypatch.setitem(sys.modules, "cupy", CUPY)
    monkeypatch.setattr(backends, "opened", {})

    def view(array, index):
        lent = dict(device.allocated)
        part = CupyArray(device, array.array[index])
        device.allocated |= lent  # a part may start where the whole does
        return part

    yield SimpleNamespace(
        array=lambda values, view=LAYOUTS["whole"]: CupyArray(device, view(np, values.copy())),
        view=view,
        values=lambda array: array.array,
        take=consume,
    )


def test_the_defaults(backend):
    assert_same_bits(gpuimg.combine(STACK, backend=backend), median(STACK))
    assert_same_bits(gpuimg.project(STACK, backend=backend), STACK.max(axis=0))


def test_sigma(backend):
    stack = np.array([10, 11, 9, 10, 60], np.uint16).reshape(-1, 1, 1)
    means = [gpuimg.combine(stack, method="clipped", sigma=each, backend=backend).item() for each in (2, 3)]
    assert means == [10, 20]


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_axis_of_any_array(backend, pieces, layout):
    stack = layout(np, STACK)
    for axis in 0, 1, -1:
        assert_same_bits(
            gpuimg.project(stack, method="median", axis=axis, backend=backend), median(stack, axis)
        )


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_axis_of_any_gpu_array_is_read_in_place(gpu, pieces, layout, monkeypatch):
    for axis in 0, 1, -1:
        with monkeypatch.context() as patch:
            patch.delattr(exchange, "gather")
            patch.delattr(card, "_scratch")
            result = gpuimg.project(gpu.array(STACK, layout), method="median", axis=axis)
        assert_same_bits(fetched(result), median(layout(np, STACK), axis))


def test_a_list_of_frames(backend, pieces):
    frames = [STACK[0], STACK[1].astype(">u2"), np.asfortranarray(STACK[2]), STACK[3]]
    assert_same_bits(gpuimg.combine(frames, backend=backend), median(STACK[:4]))
    assert gpuimg.project(([[1.0, 5.0]], [[2.0, 3.0]]), backend=backend).tolist() == [[2, 5]]


def test_a_list_of_gpu_frames(gpu, pieces):
    frames = [gpu.array(STACK[0]), gpu.array(STACK[1, ::-1], lambda xp, frame: frame[::-1])]
    frames.append(gpuimg.project(gpu.array(STACK[2:3])))
    assert_same_bits(fetched(gpuimg.combine(frames)), median(STACK[:3]))
    assert_same_bits(fetched(gpuimg.combine(frames[:1])), median(STACK[:1]))


@pytest.mark.parametrize(("dtype", "working"), CHANGED.items())
def test_types_that_are_worked_on_as_others(gpu, pieces, dtype, working):
    stack, expected = STACK.astype(dtype), STACK.max(axis=0).astype(working)
    assert_same_bits(gpuimg.project(stack, backend="multicore"), expected)
    assert_same_bits(fetched(gpuimg.project(gpu.array(stack))), expected)
    assert_same_bits(fetched(gpuimg.project([gpu.array(frame) for frame in stack])), expected)


def test_true_is_any_byte(gpu):
    bytes_, expected = (STACK * (STACK > 50)).astype(np.uint8), (STACK > 50).sum(axis=0, dtype=np.float32)
    assert_same_bits(gpuimg.combine(bytes_.view(bool), method="sum", backend="multicore"), expected)
    masks = gpu.array(bytes_, lambda xp, stack: stack.view(bool))
    assert_same_bits(fetched(gpuimg.combine(masks, method="sum")), expected)


def test_a_result_of_many_axes_can_be_copied(gpu):
    stack = STACK.reshape(2, 3, 2, 5, 6)
    assert_same_bits(gpu.take(gpuimg.project(gpu.array(stack)), copy=True), stack.max(axis=0))


def test_out_may_be_a_frame_of_the_stack(backend, pieces):
    stack = STACK.copy()
    out = stack[1, ::-1]
    assert gpuimg.project(stack, out=out, backend=backend) is out
    assert_same_bits(out.copy(), STACK.max(axis=0))


def test_out_may_be_a_frame_of_the_gpu_stack(gpu, pieces):
    stack = gpu.array(STACK)
    out = gpu.view(stack, np.s_[1, ::-1])
    assert gpuimg.project(stack, out=out, wait=False) is out
    assert_same_bits(gpu.values(out).copy(), STACK.max(axis=0))


def test_nothing_beside_out_is_written(gpu, pieces):
    expected, inner = np.full((6, 13, 4), -1, np.float32), np.s_[1:5, 11::-2, :3]
    whole = gpu.array(expected)
    gpuimg.combine(gpu.array(STACK), out=gpu.view(whole, inner))
    expected[inner] = median(STACK)
    assert_same_bits(gpu.values(whole), expected)


@pytest.mark.parametrize(
    ("stack", "keywords", "message"),
    [
        (STACK[0, 0], {}, r"frames with a height and a width, not the shape \(6, 3\)"),
        (STACK[:0], {}, "one or more frames"),
        ([], {}, "one or more frames"),
        ([STACK[0], STACK[1, :2]], {}, r"another is uint16 of shape \(2, 6, 3\)"),
        ([STACK[0], STACK[1] / 2], {}, "another is float64"),
        (["a.fits", "b.fits"], {}, "not a path"),
        (list(STACK), {"axis": 1}, "stack it into one array"),
        (np.ma.masked_less(STACK, 50), {}, "mask would be lost"),
        (STACK.astype(complex), {}, "not supported"),
        (STACK.astype(np.int64) << 40, {}, "do not fit"),
        (np.broadcast_to(np.uint8(0), (2**31, 1, 1)), {}, r"2\*\*31 frames"),
        *(
            (STACK, {"axis": axis}, "axis must be a whole number from -4 to 3")
            for axis in (4, -5, "z", True, 1.0)
        ),
        (STACK, {"method": "average"}, "^method must be median, mean"),
        (STACK, {"sigma": 0}, "^sigma must be a number"),
        (STACK, {"wait": "no"}, "^wait must be True or False"),
        (STACK, {"out": np.empty((4, 6, 3))}, "the result is uint16"),
        (STACK, {"out": [0]}, "writable NumPy array"),
    ],
)
def test_what_is_refused(stack, keywords, message):
    with pytest.raises(gpuimg.UsageError, match=message):
        gpuimg.project(stack, backend="multicore", **keywords)


def test_what_is_refused_on_the_gpu(gpu):
    stack = gpu.array(STACK)
    for given, keywords, message in (
        (stack, {"backend": "multicore"}, "works on the CPU"),
        (stack, {"out": STACK[0].copy()}, "writable array there"),
        (stack, {"out": gpu.array(STACK[0, :2])}, "the result is uint16 of shape"),
        ([gpu.array(STACK[0]), STACK[1]], {}, "on GPU 0, and another .* on the host"),
        (gpu.array(STACK.astype(np.int64) << 40), {}, "do not fit"),
    ):
        with pytest.raises(gpuimg.UsageError, match=message):
            gpuimg.project(given, **keywords)


@needs_card
@pytest.mark.parametrize("count", [3, 70])
def test_a_gpu_stack_of_more_than_2_to_the_32_samples(count):
    """With three frames, the result alone takes two launches."""
    cupy = pytest.importorskip("cupy")
    shape = 2**32 // (count * 4099) + 1, 4099
    stack = cupy.empty((count, *shape), np.uint8)
    level = (cupy.arange(shape[0]) % 89).astype(np.uint8)[:, None] + (cupy.arange(4099) % 97).astype(np.uint8)
    for frame in range(count):
        cupy.add(level, np.uint8(frame), out=stack[frame])
    result = cupy.from_dlpack(gpuimg.combine(stack))
    result -= (count - 1) / 2
    assert (result == level).all()


@needs_card
def test_a_host_stack_of_more_than_2_to_the_31_samples():
    frame = np.random.default_rng(0).integers(0, 4096, (2048, 2048), np.uint16)
    assert_same_bits(gpuimg.combine([frame, frame + 2] * 257, backend="cuda"), frame + np.float32(1))
