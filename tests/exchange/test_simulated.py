import copy
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gpuimg_cli as gpuimg
from gpuimg_cli import backends
from gpuimg_cli.backends import cuda
from gpuimg_cli.backends.cuda import quarantine, replay
from gpuimg_cli.backends.cuda.backend import CudaBackend
from gpuimg_cli.backends.cuda.exchange import gather, join, layout, view_of

from .. import conftest
from ..conformance.images import TYPES, assert_same_bits, noise
from ..operations import OPERATIONS
from .standins import (
    CUPY,
    STREAM,
    TORCH,
    ByCapsule,
    ByInterface,
    ByOldCapsule,
    CupyArray,
    SharedDevice,
    Tensor,
    consume,
)
from .views import CHANGED, SHAPE, VIEWS, VOLUME, VOLUMES

pytestmark = pytest.mark.skipif(bool(conftest.CARD), reason="stands in for a card")

PRODUCERS = ByInterface, ByCapsule, ByOldCapsule, Tensor, CupyArray


@pytest.fixture
def cards(monkeypatch):
    devices = [SharedDevice(number, conftest.SIMULATOR.kernels) for number in range(2)]
    monkeypatch.setattr(cuda, "open_backend", lambda number: CudaBackend(devices[number]))
    monkeypatch.setitem(sys.modules, "torch", TORCH)
    monkeypatch.setitem(sys.modules, "cupy", CUPY)
    backends.opened.clear()
    yield devices
    backends.opened.clear()


@pytest.fixture
def card(cards):
    return cards[0]


def gathered(array):
    with backends.choose("cuda").stream() as stream:
        join(stream, [view := view_of(array)])
        image = gather(stream, view)
        return stream.download(image, pooled=False), image.address == view.address


def eventually(condition):
    until = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < until
        time.sleep(0.001)


def aligned(image):
    room = np.zeros(image.nbytes + 16, np.uint8)
    twin = room[-room.ctypes.data % 16 :][: image.nbytes].view(image.dtype).reshape(image.shape)
    twin[...] = image
    return twin


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float64"])
@pytest.mark.parametrize("name", VIEWS)
def test_any_view_is_gathered_and_only_a_whole_image_used_in_place(card, name, dtype):
    view = VIEWS[name](np, aligned(noise(SHAPE, dtype)))
    pixels, in_place = gathered(ByInterface(card, view))
    assert_same_bits(pixels, view[..., 0] if name == "lone channel" else view)
    assert in_place == (name == "whole")


@pytest.mark.parametrize("dtype", [*TYPES, *CHANGED, ">u2"])
def test_every_type_goes_in_and_comes_out_as_its_working_type(card, dtype):
    working = CHANGED.get(dtype, np.dtype(dtype).name)
    image = noise((3, 21), working if dtype.endswith("int64") else np.dtype(dtype).name).astype(dtype)
    assert_same_bits(gathered(ByInterface(card, image))[0], image.astype(working))


def test_halves_of_every_kind_are_widened_exactly(card):
    halves = np.uint16([[0, 1, 0x03FF, 0x0400, 0x7BFF, 0x7C00, 0x7E00, 0x7E01]]) | np.uint16([[0], [0x8000]])
    halves = halves.view(np.float16)
    assert_same_bits(gathered(Tensor(card, halves))[0], halves.astype(np.float32))


@pytest.mark.parametrize("step", [1, 2])
def test_any_byte_is_true(card, step):
    image = aligned(np.kron(np.arange(256, dtype=np.uint8).reshape(8, 32), np.uint8([1, 0, 0])))[:, ::step]
    assert_same_bits(gathered(ByCapsule(card, image.view(bool)))[0], image != 0)


@pytest.mark.parametrize("value", [np.int64(2**31), np.int64(-(2**31) - 1), np.uint64(2**32)])
def test_values_beyond_32_bits_are_refused(card, value):
    image = np.zeros((3, 7), value.dtype)
    image[1, 4] = value
    with pytest.raises(gpuimg.UsageError, match="do not fit"):
        gpuimg.median(Tensor(card, image))
    assert not gathered(Tensor(card, image[:, :4]))[0].any()


@pytest.mark.parametrize("producer", PRODUCERS)
def test_a_call_follows_the_callers_stream_and_is_done_with_the_input(card, producer):
    image, late = np.zeros((9, 14), np.uint16), noise((9, 14), "uint16")
    card.queued.append(lambda: np.copyto(image, late))
    result = gpuimg.median(producer(card, image[1:, ::-2]))
    np.testing.assert_array_equal(image, late)
    image[...] = 0
    assert card.host_bytes == 0
    assert_same_bits(consume(result), gpuimg.median(late[1:, ::-2], backend="multicore"))


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_every_operation_keeps_within_an_array_used_in_place_and_leaves_it_alone(card, operation):
    function, image = getattr(gpuimg, operation.identifier), aligned(noise((8, 32), "uint8"))
    image.flags.writeable = False
    result = consume(function(ByInterface(card, image)))
    assert_same_bits(image, noise((8, 32), "uint8"))
    assert_same_bits(result, function(image, backend="python"))
    assert not np.shares_memory(result, image)


@pytest.mark.parametrize("shape", [(8, 32), (5, 7)])
def test_several_results(card, shape):
    steps = "a = label 128; b = a; top = darks | project; c = calc 'v - top'; d = c | crop 1,2,3,2"
    outputs = ["a", "b", "c", "d", "input"]
    for seed in range(2):
        image, darks = aligned(noise(shape, "uint8", seed)), noise((3, *shape), "uint16", seed)
        expected = gpuimg.run(image, steps, images={"darks": darks}, outputs=outputs, backend="python")
        images = {"darks": ByInterface(card, darks)}
        found = gpuimg.run(ByInterface(card, image), steps, images=images, outputs=outputs)
        for name in outputs:
            assert_same_bits(consume(found[name]), expected[name])


@pytest.mark.parametrize("max_version", [None, (1, 0)])
@pytest.mark.parametrize("shape", [(3, 32), (5, 7), (5, 7, 1), (2, 5, 3)])
def test_a_result_is_contiguous_and_can_come_back(card, shape, max_version):
    image = noise(shape, "uint8")
    result = gpuimg.median(gpuimg.median(Tensor(card, image)))
    pixels = consume(result, max_version)
    assert (result.shape, result.dtype) == (shape, np.uint8) and pixels.flags.c_contiguous
    assert_same_bits(pixels, gpuimg.run(image, "median | median", backend="multicore"))
    interface = result.__cuda_array_interface__
    assert (interface["data"], interface["shape"]) == ((pixels.ctypes.data, False), shape)


def test_copies_are_made_on_request_alone(card):
    result = gpuimg.median(Tensor(card, noise((8, 32), "uint8")))
    shared = consume(result)
    for twin in consume(result, copy=True), np.from_dlpack(result, device="cpu"):
        assert_same_bits(twin, shared)
        assert not np.shares_memory(twin, shared)
    with pytest.raises(BufferError):
        np.from_dlpack(result, device="cpu", copy=False)
    for careless in np.asarray, copy.copy:
        with pytest.raises(TypeError, match="from_dlpack"):
            careless(result)


def test_memory_is_freed_after_its_last_holder_and_the_work_queued_on_it(card, monkeypatch):
    monkeypatch.setattr(quarantine, "_BATCH", 1)
    holders = [consume(gpuimg.median(Tensor(card, np.uint8([[1, 9, 2]]))))]
    address, seen = holders[0].ctypes.data, []
    card.queued.append(lambda: seen.extend(card.allocated[address][:3]))
    assert address in card.allocated
    with ThreadPoolExecutor(1) as other_thread:
        other_thread.submit(holders.clear).result()
    eventually(lambda: address not in card.allocated)
    assert seen == [1, 2, 2]


def test_dropped_results_and_unused_capsules_do_not_pile_up(card, monkeypatch):
    monkeypatch.setattr(quarantine, "_BATCH", 4 * quarantine._LEAST)
    image = Tensor(card, np.uint8([[1, 9, 2]]))
    for _ in range(20):
        gpuimg.median(image).__dlpack__()
    eventually(lambda: len(card.allocated) < 8)


def test_a_result_comes_back_as_its_consumer_left_it(card):
    result = gpuimg.median(Tensor(card, np.uint8([[1, 9, 2]])))
    shared = consume(result)
    card.queued.append(lambda: shared.fill(7))
    assert consume(gpuimg.median(result)).tolist() == [[7, 7, 7]]


def test_work_happens_on_the_arrays_card(cards):
    result = gpuimg.median(Tensor(cards[1], np.uint8([[1, 9, 2]])))
    assert result.__dlpack_device__() == (2, 1) and consume(result).ctypes.data in cards[1].allocated
    with pytest.raises(gpuimg.UsageError, match="image on GPU 1 and mask on GPU 0"):
        gpuimg.watershed(result, mask=Tensor(cards[0], np.ones((1, 3), bool)))


def test_host_and_card_mix_and_the_result_lies_with_the_image(card):
    relief, markers = np.uint8([[0, 8, 1, 10, 5]]), np.int32([[1, 0, 0, 0, 2]])
    expected = gpuimg.watershed(relief, markers=markers, backend="python")
    assert_same_bits(consume(gpuimg.watershed(Tensor(card, relief), markers=markers)), expected)
    assert_same_bits(gpuimg.watershed(relief, markers=Tensor(card, markers)), expected)
    assert gpuimg.measure(Tensor(card, expected), relief)["sum"].tolist() == [9, 15]


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 1), (2, 3, 5, 7), (2, 5, 7, 3)])
def test_write_takes_images_and_stacks(card, tmp_path, shape):
    image = noise(shape, "uint16")[::-1]
    gpuimg.write(tmp_path / "card.npy", ByCapsule(card, image))
    assert_same_bits(np.load(tmp_path / "card.npy"), image.squeeze())


@pytest.mark.parametrize(
    ("image", "traits", "keywords", "words"),
    [
        (np.eye(3), {}, {"backend": "multicore"}, "on a GPU, and the multicore backend"),
        (np.eye(3), {"requires_grad": True}, {}, "detach"),
        (np.eye(3), {"layout": "sparse"}, {}, "dense"),
        (np.eye(3), {"dtype": "torch.bfloat16"}, {}, "^bfloat16 values are not supported"),
        (np.eye(3, dtype=complex), {}, {}, "^complex128 values are not supported"),
        (np.ones(3), {}, {}, "a height and a width"),
        (np.ones((3, 8, 8)), {}, {}, "channels last"),
    ],
)
def test_bad_calls_name_the_cause(card, image, traits, keywords, words):
    tensor = Tensor(card, image)
    vars(tensor).update(traits)
    with pytest.raises(gpuimg.UsageError, match=words):
        gpuimg.median(tensor, **keywords)


@pytest.mark.parametrize("dtype", ["uint8", "float64"])
@pytest.mark.parametrize("name", sorted(VIEWS.keys() - {"broadcast", "odd bytes"}))
def test_out_may_be_any_view_and_nothing_beside_it_changes(card, name, dtype):
    for seed in range(2):
        whole, expected = (aligned(np.full(SHAPE, 7, dtype)) for _ in range(2))
        out, wanted = VIEWS[name](np, whole), VIEWS[name](np, expected)
        image = noise(out.shape, dtype, seed)
        wanted[...] = gpuimg.median(image, backend="python")
        assert gpuimg.median(CupyArray(card, image), out=(given := CupyArray(card, out))) is given
        assert_same_bits(out, wanted)
        assert_same_bits(whole, expected)


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_every_operation_fills_out(card, operation):
    for seed in range(2):
        function, image = getattr(gpuimg, operation.identifier), aligned(noise((8, 16), "uint8", seed))
        expected = function(image, backend="python")
        out = aligned(np.ones_like(expected))
        function(CupyArray(card, image), out=CupyArray(card, out))
        assert_same_bits(out, expected)


@pytest.mark.parametrize("part", [np.s_[:16], np.s_[8:], np.s_[:7:-1]])
def test_out_may_overlap_the_image(card, part):
    for seed in range(2):
        whole = aligned(noise((24, 32), "uint8", seed))
        expected = gpuimg.median(whole[:16], backend="python")
        card.lend(whole)
        gpuimg.median(CupyArray(card, whole[:16]), out=CupyArray(card, whole[part]))
        assert_same_bits(whole[part], expected)


def test_a_bad_out_names_the_cause(cards):
    card, image = cards[0], np.zeros((4, 6), np.uint16)
    fixed = image.copy()
    fixed.flags.writeable = False
    for out, words in [
        (image.copy(), "on GPU 0, so out has to be a writable array there"),
        (CupyArray(cards[1], image.copy()), "on GPU 0, so out has to be"),
        (ByInterface(card, fixed), "writable"),
        (CupyArray(card, image.astype(np.int16)), "out is int16 of shape .4, 6., and the result is uint16"),
        (CupyArray(card, image.T.copy()), "out is uint16 of shape .6, 4."),
        (CupyArray(card, np.broadcast_to(image[:1], (4, 6))), "broadcast"),
        (CupyArray(card, VIEWS["odd bytes"](np, image[..., None])), "not aligned"),
    ]:
        with pytest.raises(gpuimg.UsageError, match=words):
            gpuimg.median(CupyArray(card, image), out=out)


@pytest.mark.parametrize("producer", PRODUCERS)
def test_wait_false_returns_early_where_the_callers_stream_is_known(card, producer):
    image = noise((8, 32), "uint8")
    given = producer(card, image)
    gpuimg.median(given)  # compiles
    card.waits, card.used = 0, set()
    result = gpuimg.median(given, wait=False)
    if producer not in (ByCapsule, ByOldCapsule):
        assert (card.waits, card.used) == (0, {STREAM})
    else:
        assert card.waits
    assert_same_bits(consume(result), gpuimg.median(image, backend="python"))


def test_a_result_that_was_not_waited_for_makes_its_consumer_wait(card):
    given = CupyArray(card, noise((8, 32), "uint8"))
    gpuimg.median(given)
    result = gpuimg.median(given, wait=False)
    result.__dlpack__(stream=5)
    assert card.awaited == (5, STREAM)


def test_cupy_on_a_card_that_is_not_the_current_one_keeps_to_that_cards_stream(cards):
    given = CupyArray(cards[1], noise((8, 32), "uint8"))
    gpuimg.median(given)
    cards[1].used.clear()
    gpuimg.median(given)
    assert cards[1].used == {STREAM + 1} and not cards[0].used


def test_a_result_of_host_code_that_reads_back_is_not_copied(card, monkeypatch):
    images = [aligned(noise((8, 32), "int32", seed)) for seed in range(3)]
    monkeypatch.delattr(layout, "_copy")
    results = [gpuimg.threshold(CupyArray(card, image)) for image in images]
    for image, result in zip(images, results, strict=True):
        assert_same_bits(consume(result), gpuimg.threshold(image, backend="python"))


@pytest.mark.parametrize("turn", [np.flipud, np.transpose])
def test_out_may_overlap_an_image_that_the_step_hands_on(card, turn):
    whole = aligned(noise((16, 16), "bool"))
    expected = turn(whole).copy()
    gpuimg.threshold(CupyArray(card, turn(whole)), level=0, out=CupyArray(card, whole))
    assert_same_bits(whole, expected)


def test_ever_new_parameters_do_not_make_a_call_wait(card, monkeypatch):
    monkeypatch.setattr(replay, "_MOST_PLANS", 2)
    given = CupyArray(card, aligned(noise((8, 16), "uint8")))
    gpuimg.scale(given)
    card.waits = 0
    results = [gpuimg.scale(given, gain=gain, wait=False) for gain in range(2, 8)]
    assert card.waits == 0
    assert_same_bits(consume(results[-1]), given.array * np.float32(7))


@pytest.mark.parametrize("part", VOLUMES.values(), ids=VOLUMES)
def test_a_volume_with_any_strides_is_read_and_filled(card, part):
    volume, target, expected = noise(VOLUME, "uint8"), *np.zeros((2, *VOLUME), "uint8")
    part(expected)[...] = part(volume)
    box = 0, 0, *part(volume).shape[2:0:-1]
    gpuimg.crop(ByInterface(card, part(volume)), box=box, volume=True, out=ByInterface(card, part(target)))
    assert_same_bits(target, expected)
