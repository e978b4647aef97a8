import weakref
from unittest.mock import Mock

import numpy as np
import pytest

import gpuimg_cli as gpuimg
from gpuimg_cli import backends
from gpuimg_cli.backends import pool
from gpuimg_cli.backends.cuda.backend import CudaBackend
from gpuimg_cli.backends.cuda.device import Device
from gpuimg_cli.backends.cuda.driver import Driver
from gpuimg_cli.errors import OutOfMemory

from .. import conftest
from ..conformance.images import noise
from ..operations import OPERATIONS


@pytest.fixture
def blocks():
    """The addresses of a pool's live blocks, and the pool."""
    live = set()

    def new_block(size):
        block = pool.pageable_block(size)
        live.add(block.address)
        return block._replace(release=lambda: (live.remove(block.address), block.release()))

    return live, pool.Pool(new_block)


def test_pages_are_not_freed_while_they_are_pinned(monkeypatch):
    owners, empty, driver = [], np.empty, Mock()
    monkeypatch.setattr(np, "empty", lambda *given: owners.append(weakref.ref(made := empty(*given))) or made)
    device = Device(driver, Mock(has_pools=False, arch=90), None)
    device.pinned_block(4096)
    device.pinned_block(4096).release()
    assert [owner() is None for owner in owners] == [False, True]
    assert [call.args[0][9:] for call in driver.call_slow.mock_calls] == ["Register_v2"] * 2 + ["Unregister"]


def test_memory_comes_back_only_with_its_last_view(blocks):
    live, host = blocks
    view = host.allocate((100, 100), np.uint16)[10:]
    address = view.ctypes.data
    assert not np.shares_memory(host.allocate((100, 100), np.uint16), view)
    del view
    again = [host.allocate((99, 100), np.uint16) for _ in range(2)]
    assert len(live) == 2 and address in [array[10:].ctypes.data for array in again]


def test_ever_new_sizes_do_not_pile_up(blocks, monkeypatch):
    live, host = blocks
    monkeypatch.setattr(pool, "_SPARE", 1 << 16)
    for power in range(12, 24):
        host.allocate((1 << power,), np.uint8)
    assert len(live) == 1


@pytest.mark.skipif(bool(conftest.CARD), reason="looks into the simulator")
@pytest.mark.parametrize("name", [operation.identifier for operation in OPERATIONS.values()])
def test_no_operation_leaks_on_the_card(name):
    held = []
    for _ in range(3):
        getattr(gpuimg, name)(noise((5, 6, 3), "uint8"), backend="cuda")
        held.append(len(conftest.SIMULATOR.allocated))
    assert held[1] == held[2]


@conftest.needs_card
def test_the_card_works_on_after_it_was_out_of_memory():
    message = "needs at least 4,096.0 GiB.*--backend multicore"
    with pytest.raises(OutOfMemory, match=message), backends.choose("cuda").stream() as stream:
        stream.empty(1 << 42, np.uint8)
    assert gpuimg.median([[1, 9, 2]], backend="cuda").tolist() == [[1, 2, 2]]


@conftest.needs_card
def test_a_card_without_memory_pools(monkeypatch):
    card = (driver := Driver()).card(0)._replace(has_pools=False)
    calls, call = set(), driver.call
    monkeypatch.setattr(driver, "call", lambda name, *args: (calls.add(name), call(name, *args)))
    backend, steps = CudaBackend(Device(driver, card, driver.context(card))), "median | threshold | split"
    images = [noise((300, width), "uint16", seed) for seed, width in enumerate([400, 400, 400, 411])]
    expected = [gpuimg.run(image, steps, backend="multicore") for image in images]
    monkeypatch.setattr(backends, "choose", lambda name: backend)
    np.testing.assert_equal([gpuimg.run(image, steps) for image in images], expected)
    assert "cuGraphAddKernelNode" in calls and not calls & {"cuMemAllocFromPoolAsync", "cuMemFreeAsync"}
