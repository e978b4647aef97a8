"""`--device all`. No test machine has two cards, so the command is told that it has."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from gpuimg_cli.backends.cuda import driver
from gpuimg_cli.batch import cluster

from ..cli.conftest import contents, files, gpuimg
from ..conftest import CARD
from .conftest import MISHAPS, inputs
from .processes import until

_TWO_CARDS = """
from gpuimg_cli import __main__
from gpuimg_cli.batch import cluster
cluster.cards = lambda backend: ["0", "0"]
__main__.main()
"""


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__WORKER__PRELOAD", repr([str(MISHAPS[1])]))
    started = []

    def start(words):
        command = sys.executable, "-c", _TWO_CARDS, *words.split(), "--device", "all"
        started.append(psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            process.kill()


def family(process):
    """The command and its workers, once a file is being written and both are there."""
    until(Path("holding").exists)
    until(lambda: [len(each.net_connections()) >= 3 for each in process.children()] == [True, True])
    return [process, *process.children()]


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_worker_for_each_card_on_loopback_alone(start):
    inputs(60, held=[0], poison=[50])
    gpuimg("laplace in one")
    process = start("laplace in many --backend auto --quiet --benchmark-json times.json")
    members = family(process)
    ends = [each for member in members for each in member.net_connections()]
    assert {end.ip for each in ends for end in (each.laddr, each.raddr) if end} == {"127.0.0.1"}
    assert 8787 not in {each.laddr.port for each in ends}
    assert [each.environ()["CUDA_VISIBLE_DEVICES"] for each in members[1:]] == ["0", "0"]
    Path("go").touch()
    errors = process.communicate(timeout=120)[1]  # the workers have this pipe too, so they have ended
    assert errors.startswith("Error: in/050-poison.npy: every worker") and errors.count("\n") == 2, errors
    assert contents("many") == {name: data for name, data in contents("one").items() if "poison" not in name}
    figures = json.loads(Path("times.json").read_text())
    assert figures["backend"] == ("cuda" if CARD else "multicore") and figures["images"] == 59


def test_ctrl_c_leaves_no_process_and_no_temporary_file(start):
    inputs(9, held=range(9))
    process = start("convert in out")
    members = family(process)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=30)[1] == "Interrupted. The files written so far are whole.\n"
    assert process.returncode == 130 and files(Path("out")) == []
    until(lambda: all(map(gone, members)), 10)


@pytest.mark.parametrize(("visible", "cards"), [(None, ["0", "1"]), ("3,GPU-8f,-1,0", ["3", "GPU-8f"])])
def test_the_cards_are_those_that_the_driver_shows(monkeypatch, visible, cards):
    monkeypatch.setattr(driver.Driver, "__init__", lambda self: setattr(self, "count", 2))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible or "")
    assert cluster.cards("auto") == cluster.cards("cuda") == cards
    assert cluster.cards("multicore") == []


def test_one_card_or_none_needs_no_cluster(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    inputs(2)
    gpuimg("convert in out --device all --backend auto")
    assert contents("out") == contents("in")
    assert "Give one of the two" in gpuimg("convert in out --device all --scheduler 127.0.0.1:1", 2).stderr
