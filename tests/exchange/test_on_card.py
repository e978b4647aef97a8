"""CuPy and PyTorch themselves. Neither is a dependency, so each test skips where its library is absent."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import gpuimg_cli as gpuimg
from gpuimg_cli.backends.cuda import quarantine
from gpuimg_cli.backends.cuda.device import Device

from ..conformance.images import TYPES, assert_same_bits, noise
from ..conftest import needs_card
from ..operations import OPERATIONS
from .views import CHANGED, SHAPE, VIEWS, VOLUME, VOLUMES

pytestmark = needs_card

#: A tenth of a second or so: far longer than the host takes to run ahead.
_DAWDLE = 200_000_000
_SPIN = 'extern "C" __global__ void spin(long long n) { for (auto t = clock64(); clock64() - t < n;); }'


def _cupy():
    cupy = pytest.importorskip("cupy")
    spin = cupy.RawKernel(_SPIN, "spin")
    return SimpleNamespace(
        up=cupy.asarray,
        down=cupy.asnumpy,
        take=cupy.from_dlpack,
        give=lambda array: array,
        own_stream=lambda: cupy.cuda.Stream(non_blocking=True),
        dawdle=lambda: spin((1,), (1,), (np.int64(_DAWDLE),)),
    )


def _capsules():
    """CuPy, with all but DLPack hidden."""
    library = _cupy()
    library.give = lambda array: SimpleNamespace(
        __dlpack__=array.__dlpack__, __dlpack_device__=array.__dlpack_device__
    )
    return library


def _torch():
    torch = pytest.importorskip("torch")
    return SimpleNamespace(
        up=lambda image: torch.from_numpy(image).cuda(),
        down=lambda tensor: tensor.cpu().numpy(),
        take=torch.from_dlpack,
        give=lambda tensor: tensor,
        own_stream=lambda: torch.cuda.stream(torch.cuda.Stream()),
        dawdle=lambda: torch.cuda._sleep(_DAWDLE),
    )


@pytest.fixture(params=[_cupy, _capsules, _torch], scope="module")
def library(request):
    return request.param()


def same(image):
    """The shortest way in and out."""
    return gpuimg.median(image, size=1)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float64"])
@pytest.mark.parametrize("name", VIEWS)
def test_cupys_views(name, dtype):
    cupy, image = pytest.importorskip("cupy"), noise(SHAPE, dtype)
    view = VIEWS[name](cupy, cupy.asarray(image))
    for given in [view] if name == "odd bytes" else [view, _capsules().give(view)]:
        result = cupy.from_dlpack(same(given))
        assert result.flags.c_contiguous
        assert_same_bits(result.get(), VIEWS[name](np, image))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16"])
def test_rows_of_any_bytes_that_start_anywhere_in_a_word(dtype):
    cupy, given = pytest.importorskip("cupy"), noise((701, 1033 * np.dtype(dtype).itemsize), "uint8")
    result = cupy.from_dlpack(same(cupy.asarray(given).view(dtype)))
    assert_same_bits(result.get(), given != 0 if dtype == "bool" else given.view(dtype))


@pytest.mark.parametrize("dtype", [*TYPES, *CHANGED])
def test_every_type_of_a_large_transposed_crop(library, dtype):
    working = CHANGED.get(dtype, dtype)
    image = noise((701, 1033), working if dtype.endswith("int64") else dtype).astype(dtype)
    result = same(library.give(library.up(image)[3:, 5::2].T))
    assert_same_bits(library.down(library.take(result)), image[3:, 5::2].T.astype(working))


@pytest.mark.parametrize("shape", [(3, 64, 128), (3, 37, 45)])
def test_channels_further_images_and_several_results(library, shape):
    steps = (
        "a = c0 | label 128; b = a; top = darks | project; c = c2 | calc 'v - top'; d = c | crop 1,2,30,20"
    )
    outputs = ["a", "b", "c", "d", "c1"]
    for seed in range(3):
        image, darks = noise(shape, "uint8", seed), noise(shape, "uint16", seed)
        expected = gpuimg.run(image, steps, images={"darks": darks}, outputs=outputs, backend="multicore")
        found = gpuimg.run(library.up(image), steps, images={"darks": library.up(darks)}, outputs=outputs)
        for name in outputs:
            assert_same_bits(library.down(library.take(found[name])), expected[name])


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_every_operation_and_no_pixels_through_the_host(library, operation, monkeypatch):
    function, image = getattr(gpuimg, operation.identifier), noise((512, 1024), "uint8")
    expected, given = function(image, backend="cuda"), library.up(image)
    copied, copy = [], Device._copy
    monkeypatch.setattr(Device, "_copy", lambda *args: (copied.append(args[-1].rows.nbytes), copy(*args)))
    assert_same_bits(library.down(library.take(function(library.give(given)))), expected)
    assert_same_bits(library.down(given), image)
    assert sum(copied) <= 8192 and (operation.name != "median" or not copied)


@pytest.mark.parametrize("shape", [(512, 1024), (511, 1021)])
def test_long_work_before_and_after_on_the_callers_stream(library, shape):
    image = noise(shape, "uint8")
    expected = gpuimg.median(image, backend="multicore")
    with library.own_stream():
        late, given = library.up(image), library.up(np.zeros_like(image))
        for _ in range(2):  # the first round may compile, which outlasts the long work
            library.dawdle()
            given[...] = late
            result = library.take(gpuimg.median(library.give(given)))
            given[...] = 0
            assert_same_bits(library.down(result), expected)


@pytest.mark.parametrize("batch", [1, quarantine._BATCH])
def test_a_result_that_is_dropped_while_in_use_is_not_handed_out_again(library, monkeypatch, batch):
    monkeypatch.setattr(quarantine, "_BATCH", batch)
    image = noise((512, 1024), "uint8")
    given, blank, kept = (library.up(each) for each in (image, 0 * image, 0 * image))
    for _ in range(2):
        result = same(library.give(given))
        with (stream := library.own_stream()):
            taken = library.take(result)
            library.dawdle()
            kept[...] = taken
        del result, taken
        blanks = [same(library.give(blank)) for _ in range(8)]
        with stream:
            assert_same_bits(library.down(kept), image)
        del blanks


def test_threads_with_streams_of_their_own(library):
    def work(seed):
        image = noise((300, 500), "uint8", seed)
        with library.own_stream():
            for _ in range(20):
                result = library.take(gpuimg.median(gpuimg.median(library.give(library.up(image)))))
            assert_same_bits(library.down(result), gpuimg.run(image, "median | median", backend="multicore"))
            return result

    with ThreadPoolExecutor(4) as pool:
        assert len(list(pool.map(work, range(8)))) == 8


def test_dropped_results_give_their_memory_back():
    cupy = pytest.importorskip("cupy")
    image, addresses = cupy.zeros((4096, 4096), np.uint8), set()
    for _ in range(1000):
        addresses.add(cupy.from_dlpack(gpuimg.median(image)).data.ptr)
    assert len(addresses) < 500


@pytest.mark.parametrize("dtype", ["uint8", "float64"])
@pytest.mark.parametrize("name", sorted(VIEWS.keys() - {"broadcast", "odd bytes"}))
def test_out_may_be_any_view_and_nothing_beside_it_changes(name, dtype):
    cupy = pytest.importorskip("cupy")
    for seed in range(3):
        whole, expected = cupy.full(SHAPE, 7, dtype), np.full(SHAPE, 7, dtype)
        out, wanted = VIEWS[name](cupy, whole), VIEWS[name](np, expected)
        wanted[...] = gpuimg.median(image := noise(out.shape, dtype, seed), backend="multicore")
        assert gpuimg.median(cupy.asarray(image), out=out) is out
        assert_same_bits(out.get(), wanted)
        assert_same_bits(whole.get(), expected)


@pytest.mark.parametrize("shape", [(512, 1024), (511, 1021)])
def test_calls_that_do_not_wait_keep_their_order_with_the_callers_work(library, shape):
    images, steps = [noise(shape, "uint8", seed) for seed in range(4)], "median | threshold | label"
    expected = [gpuimg.run(image, steps, backend="multicore") for image in images]
    with library.own_stream():
        late, given = [library.up(image) for image in images], library.up(0 * images[0])
        outs = [library.up(0 * each) for each in expected]
        for _ in range(2):  # the first round may compile
            library.dawdle()
            results = []
            for image, out in zip(late, outs, strict=True):
                given[...] = image
                results.append(gpuimg.run(library.give(given), steps, wait=False))
                gpuimg.run(library.give(given), steps, out=library.give(out), wait=False)
            given[...] = 0
            for result, out, wanted in zip(results, outs, expected, strict=True):
                assert_same_bits(library.down(library.take(result)), wanted)
                assert_same_bits(library.down(out), wanted)


def test_neither_wait_false_nor_dropping_results_waits_for_the_card(monkeypatch):
    monkeypatch.setattr(quarantine, "_BATCH", 1)
    cupy, library = pytest.importorskip("cupy"), _cupy()
    with library.own_stream() as stream:
        image = cupy.zeros((512, 512), np.uint8)
        for _ in range(3):
            cupy.from_dlpack(gpuimg.median(image))
        for _ in range(10):
            library.dawdle()
        for _ in range(5):
            cupy.from_dlpack(gpuimg.median(image, wait=False))
        assert not stream.done
        gpuimg.median(image)
        assert stream.done


def test_the_array_interface_both_ways():
    cupy, image = pytest.importorskip("cupy"), noise((5, 7), "uint8")
    given = cupy.asarray(image)
    result = same(SimpleNamespace(__cuda_array_interface__=given.__cuda_array_interface__))
    assert_same_bits(cupy.asarray(result).get(), image)
    assert_same_bits(np.from_dlpack(result, device="cpu"), image)


def test_tensors_of_other_kinds():
    torch = pytest.importorskip("torch")
    image = torch.tensor([[1.0, 9.0, 2.0]])
    for on_host in image, image.pin_memory():
        assert_same_bits(same(on_host), image.numpy())
    assert torch.from_dlpack(same((image * 1j).cuda().conj().imag)).tolist() == [[-1, -9, -2]]
    assert torch.from_dlpack(same(image.cuda().expand(2, 3))).tolist() == [[1, 9, 2]] * 2
    for tensor, words in [
        (image.clone().requires_grad_(), "detach"),
        (image.cuda().requires_grad_(), "detach"),
        (image.cuda().bfloat16(), "bfloat16"),
        (image.cuda().to_sparse(), "dense"),
        (image.cuda()[:0], "a height and a width"),
        (image.cuda().long() << 40, "do not fit"),
    ]:
        with pytest.raises(gpuimg.UsageError, match=words):
            same(tensor)


def test_results_may_outlive_the_interpreter():
    pytest.importorskip("cupy")
    script = """
import cupy, gpuimg_cli
from gpuimg_cli.backends.cuda import quarantine
quarantine._BATCH = 1
result = gpuimg_cli.median(cupy.ones((9, 9), "uint8"))
cupy.kept = cupy.from_dlpack(result), result.__dlpack__(), gpuimg_cli.median(result)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("part", VOLUMES.values(), ids=VOLUMES)
def test_a_volume_with_any_strides(part):
    cupy, volume = pytest.importorskip("cupy"), noise(VOLUME, "uint8")
    expected, target = np.zeros(VOLUME, "float32"), cupy.zeros(VOLUME, "float32")
    part(expected)[...] = gpuimg.gaussian(part(volume), volume=True, backend="multicore")
    found = gpuimg.gaussian(part(cupy.asarray(volume)), volume=True)
    gpuimg.gaussian(part(cupy.asarray(volume)), volume=True, out=part(target))
    assert_same_bits(cupy.from_dlpack(found).get(), part(expected))
    assert_same_bits(target.get(), expected)
