"""The pipeline under stress: stages that fail or lag, and its memory."""

import json
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from gpuimg_cli import backends, formats
from gpuimg_cli.batch import runner
from gpuimg_cli.batch.budget import Budget
from gpuimg_cli.errors import BackendError, OutOfMemory

from .conftest import files, gpuimg
from .test_folders import tree

FILES = 30
STAGES = {
    "read": "gpuimg_cli.formats.Source.decode",
    "kernel": "gpuimg_cli.ops.median.multicore.median",
    "write": "gpuimg_cli.formats.write",
}


@pytest.fixture(autouse=True)
def folder(here):
    tree(*(f"in/{number:02}.png" for number in range(FILES)))


@pytest.fixture
def before(monkeypatch):
    """Call an action each time that a stage starts."""

    def patch(stage, action):
        from pkgutil import resolve_name

        real = resolve_name(STAGES[stage])
        monkeypatch.setattr(STAGES[stage], lambda *args: (action(), real(*args))[1])

    return patch


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("error", [RuntimeError("odd"), MemoryError(), OutOfMemory("full")])
def test_a_failing_stage_costs_only_its_files(before, monkeypatch, stage, error):
    for budget in ("READ_AHEAD", "UNWRITTEN"):  # a file that is not released would block all others
        monkeypatch.setattr(runner, budget, 1)
    calls = iter(range(FILES))

    def fail_every_third():
        if next(calls) % 3 == 0:
            raise error

    before(stage, fail_every_third)
    assert f"10 of {FILES} files failed" in gpuimg("median in out", 1).stderr
    assert len(files(Path("out"))) == FILES - 10


def test_a_broken_backend_ends_the_batch_and_its_threads(before):
    def fail():
        raise BackendError("The GPU fell off the bus.")

    before("kernel", fail)
    threads = set(threading.enumerate())
    assert gpuimg("median in out", 1).stderr == "Error: The GPU fell off the bus.\n"
    for thread in set(threading.enumerate()) - threads:
        thread.join(10)
        assert not thread.is_alive()


def test_slow_writers_hold_the_readers_back(before, monkeypatch):
    nbytes = formats.inspect(Path("in.png")).nbytes
    monkeypatch.setattr(runner, "READ_AHEAD", 4 * nbytes)  # two files, and one being decoded
    monkeypatch.setattr(runner, "UNWRITTEN", 8 * nbytes)  # two files of labels
    ahead = []
    before("read", lambda: ahead.append(len(ahead) - len(list(Path("out").glob("*.npy")))))
    before("write", lambda: time.sleep(0.02))
    gpuimg("label in out --format npy --jobs 1")
    assert max(ahead) in (3, 4)


def test_files_that_fit_on_the_card_only_alone(monkeypatch):
    device = backends.choose("cuda").device
    allocate, free, images = device.allocate, device.free, set()

    def scarce(stream, size):
        if len(images) == 2:
            raise OutOfMemory("full")
        images.add(address := allocate(stream, size))
        return address

    monkeypatch.setattr(device, "allocate", scarce)
    monkeypatch.setattr(
        device, "free", lambda stream, address: (images.discard(address), free(stream, address))
    )
    for number in range(FILES):
        Path(f"in/{number:02}.png").unlink()
        np.save(f"in/{number:02}.npy", np.full((3, 5), number, np.uint8))
    gpuimg("median in out --backend cuda --jobs 8")
    assert [np.load(f"out/{number:02}.npy")[1, 1] for number in range(FILES)] == list(range(FILES))


@pytest.mark.parametrize("stage", STAGES)
def test_benchmark_names_the_stage_that_bounds_a_batch(before, monkeypatch, stage):
    monkeypatch.setattr("gpuimg_cli.cli.benchmark.STARTED", time.perf_counter())
    monkeypatch.setattr("gpuimg_cli.cli.benchmark.ONCE", {"startup": 0, "codecs": 0, "compile": 0})
    before(stage, lambda: time.sleep(0.04))
    assert f"Bound by {stage}." in gpuimg("median in out --jobs 2 --benchmark --benchmark-json t.json").stdout
    assert json.loads(Path("t.json").read_text())["bound_by"] == stage


def test_a_large_file_is_not_overtaken_forever():
    budget, order = Budget(10, most_files=9), []
    budget.admit("first", 6)
    threads = []
    for name, size in ("large", 99), ("small", 1):
        threads.append(threading.Thread(target=lambda n=name, s=size: (budget.admit(n, s), order.append(n))))
        threads[-1].start()
        while name not in budget._waiting:
            time.sleep(0.001)
    budget.release("first")
    threads[0].join(10)
    assert order == ["large"]
    budget.release("large")
    threads[1].join(10)
    assert order == ["large", "small"]
