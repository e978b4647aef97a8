"""The pipeline under stress: stages that fail or lag, and its memory."""

import json
import threading
import time
from pathlib import Path

import pytest

from gpuimg_cli import formats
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
    monkeypatch.setattr(runner, "BUDGET", 1)  # a file that is not released would block all others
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


def test_readers_stay_within_the_budget_of_slow_writers(before, monkeypatch):
    monkeypatch.setattr(runner, "BUDGET", 3 * 2 * formats.inspect(Path("in.png")).nbytes)
    ahead = []
    before("read", lambda: ahead.append(len(ahead) - len(list(Path("out").glob("*.png")))))
    before("write", lambda: time.sleep(0.01))
    gpuimg("median in out --jobs 1")
    assert max(ahead) in (2, 3)


@pytest.mark.parametrize("stage", STAGES)
def test_benchmark_names_the_stage_that_bounds_a_batch(before, monkeypatch, stage):
    monkeypatch.setattr("gpuimg_cli.cli.benchmark.STARTED", time.perf_counter())
    monkeypatch.setattr("gpuimg_cli.cli.benchmark.ONCE", {"startup": 0, "compile": 0})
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
