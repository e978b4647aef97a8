import os
from pathlib import Path

import dask
import numpy as np
import pytest

import gpuimg_cli
from gpuimg_cli.batch.cluster.connection import PATIENCE

from ..cli.conftest import contents, gpuimg, here  # noqa: F401  (a fixture)
from ..conformance.images import noise

collect_ignore_glob = [] if os.name == "posix" else ["test_*"]

MISHAPS = "--preload", Path(__file__).with_name("mishaps.py")
NO_GPUIMG = "--preload", "import sys; sys.modules['gpuimg_cli'] = None"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture(autouse=True)
def patient():
    """The machine may be busy."""
    with dask.config.set({PATIENCE: "30s"}):
        yield


def inputs(count, **special):
    """in/000.npy and so on, all different. `word=[3]` names the fourth in/003-word.npy."""
    Path("in").mkdir(exist_ok=True)
    for number in range(count):
        words = "".join(f"-{word}" for word, numbers in special.items() if number in numbers)
        gpuimg_cli.write(
            f"in/{number:03}{words}.npy", np.roll(noise((12, 20), "uint8"), 7 * number) ^ number % 256
        )


def as_on_one_machine(words, where, status=0):
    """Run the command here and there, with OUT for its folder. Gives both results."""
    results = [
        gpuimg(f"{words.replace('OUT', folder)} {option}", status)
        for folder, option in (("one", ""), ("many", where))
    ]
    assert contents("many") == contents("one") != {}
    assert results[1].stdout == results[0].stdout
    return results
