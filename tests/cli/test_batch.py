"""The pipeline under stress: stages that fail or lag, and its memory."""

import contextlib
import gc
import json
import os
import pickle
import re
import threading
import time
from pathlib import Path

import imagecodecs
import numpy as np
import pytest

from gpuimg_cli import backends, chain, formats
from gpuimg_cli.batch import runner
from gpuimg_cli.batch.budget import Budget, Turn
from gpuimg_cli.batch.jobs import Job
from gpuimg_cli.engine import Measures, Pipeline, task
from gpuimg_cli.errors import BackendError, OutOfMemory
from gpuimg_cli.formats.png_container import Container
from gpuimg_cli.timing import Timings

from ..conftest import needs_card
from .conftest import files, gpuimg
from .test_folders import tree

FILES = 30
STAGES = {
    "read": "gpuimg_cli.formats.buffers.settled",
    "kernel": "gpuimg_cli.ops.median.multicore.median",
    "write": "gpuimg_cli.formats.writing._check",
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
    monkeypatch.setattr(runner, "ON_HOST", 1)  # a file that is not released would block all others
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
    source = formats.inspect(Path("in.png"))
    monkeypatch.setattr(runner, "ON_HOST", 3 * (2 * source.nbytes + 4 * source.spec.plane_bytes))
    ahead = []
    before("read", lambda: ahead.append(len(ahead) - len(list(Path("out").glob("*.npy")))))
    before("write", lambda: time.sleep(0.02))
    gpuimg("label in out --format npy --jobs 8")
    assert max(ahead) == 2


@pytest.mark.parametrize(("budget", "most"), [("UNREPORTED", 1), ("_OVERTAKING", 4)])
def test_outcomes_do_not_pile_up_behind_a_slow_file(monkeypatch, budget, most):
    monkeypatch.setattr(runner, budget, most)
    inspect, started, ahead = formats.inspect, [], []

    def first_is_slow(path, *rest):
        started.append(path)
        if path.name == "00.png":
            while len(started) < 2 or not list(Path("out").glob("*.png")):
                time.sleep(0.01)
            time.sleep(0.3)
            ahead.append(len(started))
        return inspect(path, *rest)

    gpuimg("label in.png null: --table t.csv")
    monkeypatch.setattr(formats, "inspect", first_is_slow)
    gpuimg("label in out --table t.csv --jobs 2")
    assert ahead[0] < FILES / 2 and len(files(Path("out"))) == FILES


def test_threads_that_take_turns_overlap_only_their_waits_for_the_card(monkeypatch):
    pipeline = Pipeline(chain.parse("label 128"), Measures(tables=(0,)))
    jobs = [Job(f"{number}.npy", None) for number in range(9)]
    for number in range(8):
        np.save(f"{number}.npy", np.random.default_rng(number).integers(0, 256, (6, 9), "uint8"))
    expected = [*runner.Batch(jobs, pipeline, lambda: backends.choose("multicore"), 0).run()]
    card, together, given_up = backends.choose("cuda"), threading.Barrier(4), Turn.given_up

    @contextlib.contextmanager
    def waiting(turn):
        with given_up(turn):
            together.wait(30)
            yield

    monkeypatch.setattr(Turn, "given_up", waiting)
    monkeypatch.setattr(runner, "ON_BACKEND", 1)
    monkeypatch.setattr(runner, "ON_HOST", 1)
    found = [*runner.Batch(jobs, pipeline, lambda: card, 0).run()]
    assert [([*each.pieces()], each.error) for each in found] == [
        ([*each.pieces()], each.error) for each in expected
    ]


@pytest.mark.parametrize(("opens", "decodings"), [("cuda", 0), ("multicore", 1)])
def test_a_large_first_file_is_read_for_the_backend_that_is_expected(monkeypatch, opens, decodings):
    image = np.random.default_rng(0).integers(0, 256, (9, 11, 3), "uint8")
    Path("large.png").write_bytes(imagecodecs.png_encode(image))
    inflated, decoded, scanlines, decode = threading.Event(), [], Container.scanlines, imagecodecs.png_decode
    monkeypatch.setattr(task, "_DECODED_MEANWHILE", image.nbytes - 1)
    monkeypatch.setattr(Container, "scanlines", lambda *given: (scanlines(*given), inflated.set())[0])
    monkeypatch.setattr(imagecodecs, "png_decode", lambda *a, **k: decoded.append(1) or decode(*a, **k))

    def slowly():
        assert inflated.wait(30)
        return backends.choose(opens)

    pipeline = Pipeline(chain.parse("crop 0,0,11,9"), Measures())
    (report,) = runner.Batch([Job("large.png", "out.npy")], pipeline, slowly, None, expected="cuda").run()
    assert not report.error and len(decoded) == decodings and np.array_equal(np.load("out.npy"), image)


def test_an_outcome_pickles_small():
    pipeline = Pipeline(chain.parse("label"), Measures(tables=(0,), summary=True))
    jobs = [Job("in.png", "out.png"), Job("missing.png", None)]
    good, bad = runner.Batch(jobs, pipeline, lambda: backends.choose("multicore"), 2).run()
    assert good.tables[0] and good.summary and "missing.png: no such file" in bad.error
    back = pickle.loads(sent := pickle.dumps((good, bad)))
    assert [*back[0].pieces(), back[1].error] == [*good.pieces(), bad.error]
    assert len(sent) < 1000


def test_a_batch_in_another_working_folder_keeps_the_names_as_given(here, monkeypatch):
    pipeline = Pipeline(chain.parse("watershed --mask in.png"), Measures(summary=True), folder=str(here))
    jobs = [Job("in.png", "out.png"), Job("missing.png", None), Job("in.png", "in.png/out.png")]
    monkeypatch.chdir("in")
    timings = Timings()
    good, *bad = runner.Batch(jobs, pipeline, lambda: backends.choose("python"), 1, timings).run()
    assert b"".join(good.summary).startswith(b"in.png,0,ok") and (here / "out.png").exists()
    assert [outcome.error.split(":")[0] for outcome in bad] == ["missing.png", "in.png/out.png"]
    assert timings["kernel"] == timings.take()["kernel"] > timings["kernel"] == 0


@pytest.fixture
def small_card(monkeypatch):
    """Gives the card only so many bytes. In the end they must all be free again."""
    device = backends.choose("cuda").device
    allocate, free, held = device.allocate, device.free, {}

    def limit(capacity):
        def scarce(stream, size):
            if sum(held.values()) + size > capacity:
                raise OutOfMemory("full")
            held[address := allocate(stream, size)] = size
            return address

        monkeypatch.setattr(device, "allocate", scarce)
        monkeypatch.setattr(device, "free", lambda stream, at: (held.pop(at, None), free(stream, at)))

    gc.disable()  # no file may have to wait for it
    yield limit
    gc.enable()
    with backends.choose("cuda").stream() as stream:
        stream.make_room()
    assert not held


def numbered_arrays():
    for number in range(FILES):
        np.save(f"in/{number:02}.npy", np.full((3, 5), number, np.uint8))
        Path(f"in/{number:02}.png").unlink()


def test_files_that_fit_on_the_card_only_alone(small_card):
    numbered_arrays()
    small_card(2 * 256)  # two images of one tile's height
    gpuimg("median in out --backend cuda --jobs 8")
    assert [np.load(f"out/{number:02}.npy")[1, 1] for number in range(FILES)] == list(range(FILES))


def test_an_image_too_large_for_the_card_fails_alone(small_card):
    numbered_arrays()
    np.save("in/00.npy", np.zeros((256, 256), np.uint8))  # it fits, but not beside its result
    np.save("in/09.npy", np.zeros((512, 512), np.uint8))
    small_card(65 << 10)
    first, second, _ = gpuimg("median in out --backend cuda --jobs 8 --quiet", 1).stderr.splitlines()
    assert re.match(r"Error: in/00.npy: .* needs at least 128.0 KiB.* --backend multicore", first)
    assert re.match(r"Error: in/09.npy: .* needs at least 256.0 KiB", second)
    written = [np.load(f"out/{name}")[1, 1] for name in files(Path("out"))]
    assert written == [number for number in range(FILES) if number not in (0, 9)]


@needs_card
@pytest.mark.skipif("PYTEST_XDIST_WORKER" in os.environ, reason="would starve the tests beside it")
def test_a_full_card_fails_the_large_image_alone():
    numbered_arrays()
    gpuimg("run in/00.npy null: 'scale | scale' --backend cuda")
    np.save("in/05.npy", np.zeros((8192, 16384), np.uint8))  # 128 MiB, and 512 MiB as float32
    with backends.choose("cuda").stream() as stream:
        ballast = []
        for size in (1 << 33, 1 << 30, 1 << 27):
            with contextlib.suppress(OutOfMemory):
                while True:
                    ballast.append(stream.empty(size, np.uint8))
        room = 0
        while room < 1 << 28:
            room += ballast.pop().nbytes
        if room > 1 << 28:
            ballast.append(stream.empty(room - (1 << 28), np.uint8))
        stream.wait()
        errors = gpuimg("run in out 'scale | scale' --backend cuda --quiet", 1).stderr
        ballast.clear()
    assert re.match(r"Error: in/05.npy: .* needs at least 640.0 MiB.* --backend multicore", errors)
    assert len(files(Path("out"))) == FILES - 1
    gpuimg("run in out 'scale | scale' --backend cuda --skip-existing")
    assert len(files(Path("out"))) == FILES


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
        while len(budget._waiting) < len(threads):
            time.sleep(0.001)
    budget.release("first")
    threads[0].join(10)
    assert order == ["large"]
    budget.release("large")
    threads[1].join(10)
    assert order == ["large", "small"]
