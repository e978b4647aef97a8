"""A cluster that cannot do the batch: one line that says why, and no hang."""

import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import dask
import pytest

from gpuimg_cli import __version__
from gpuimg_cli.batch.cluster.connection import PATIENCE

from ..cli.conftest import files, gpuimg
from .conftest import MISHAPS, NO_GPUIMG, as_on_one_machine, inputs
from .processes import Cluster, until

ANOTHER_VERSION = "--preload", "import gpuimg_cli; gpuimg_cli.__version__ = '0.0.1'"


@pytest.fixture
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


def refusal(address, patience=30, status=1, meanwhile=None):
    """`meanwhile` is called once a worker holds a file."""
    with dask.config.set({PATIENCE: patience}), ThreadPoolExecutor(1) as thread:
        Path("holding").unlink(missing_ok=True)
        mishap = thread.submit(lambda: meanwhile and until(Path("holding").exists) and meanwhile())
        errors = gpuimg(f"convert in out --summary summary.csv --scheduler '{address}'", status).stderr
        mishap.result()
    assert errors.count("\n") == 1 and not Path("summary.csv").exists(), errors
    return errors


@pytest.mark.parametrize("listening", [False, True])
def test_nothing_answers(listening):
    inputs(2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listening:
            ours.listen()
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address}." in refusal(address, 0.3)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "address", ["", "127.0.0.1", "127.0.0.1:port", "127.0.0.1:99999", "http://127.0.0.1:1"]
)
def test_what_is_no_address(address):
    inputs(2)
    assert "--scheduler must be an address such as" in refusal(address, status=2)


def test_without_dask(monkeypatch):
    inputs(2)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install distributed" in refusal("tcp://127.0.0.1:1")


def test_no_workers_at_the_start_or_later(cluster):
    inputs(9, held=[4])
    assert "has had no workers for 2 s" in refusal(cluster.address, 2)
    worker = cluster.add("--no-nanny", *MISHAPS)
    cluster.wait_for(1)
    assert "has had no workers for 6 s" in refusal(cluster.address, 2, meanwhile=lambda: cluster.stop(worker))
    assert all(name.endswith(".npy") for name in files(Path("out")))


def test_a_worker_that_is_told_to_stop_ends_at_once(cluster):
    """Dask gives a task that holds it up 30 s."""
    inputs(3, held=[0])
    worker = cluster.add("--no-nanny", *MISHAPS)
    cluster.wait_for(1)

    def stop():
        until(Path("out/001.npy").exists)  # so a second task waits for its turn
        worker.terminate()
        cluster.wait_for(0)
        Path("go").touch()
        worker.wait(20)

    assert "has had no workers" in refusal(cluster.address, 1, meanwhile=stop)


def test_a_worker_that_dask_has_paused(cluster):
    inputs(2)
    cluster.add("--no-nanny", "--memory-limit", "10MB")
    cluster.wait_for(1)
    until(lambda: "Pausing" in (cluster.folder / "worker-1.log").read_text())
    assert "Raise their --memory-limit" in refusal(cluster.address, 2)


def test_strangers_and_a_scheduler_that_goes(cluster):
    """Before that: a worker of one thread reads the next chunk while it still writes this one."""
    cluster.add("--no-nanny", *MISHAPS)
    cluster.wait_for(1)
    inputs(3, held=[0], opener=[1, 2])
    as_on_one_machine("convert in OUT", f"--scheduler {cluster.address}")
    Path("go").unlink()
    for path in Path("in").iterdir():
        path.unlink()

    inputs(30, held=range(30))
    for options, found in (ANOTHER_VERSION, "gpuimg 0.0.1"), (NO_GPUIMG, "no gpuimg"):
        late = refusal(cluster.address, meanwhile=partial(cluster.add, "--no-nanny", *options))
        assert f" has {found}" in late and f"this is gpuimg {__version__}." in late
        assert refusal(cluster.address) == late
        cluster.stop(cluster.processes[-1])
        Path("go").touch()
        cluster.wait_for(1)
        gpuimg(f"convert in.png next.png --scheduler {cluster.address}")
        Path("go").unlink()

    assert "no longer answers" in refusal(
        cluster.address, 2, meanwhile=lambda: cluster.stop(cluster.scheduler)
    )
