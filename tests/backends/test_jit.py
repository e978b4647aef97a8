import subprocess
import sys

import numpy as np
import pytest

from gpuimg_cli.backends.jit import Scratch, jit
from gpuimg_cli.backends.scans import ones, run_end, trailing_zeros


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    """The cache knows when the package changes, but not when this file does."""
    monkeypatch.setenv("GPUIMG_CACHE_DIR", str(tmp_path))


@jit
def weigh(image, gain, negate, total):
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            total[0] += image[y, x] * gain * (y + 1)
    return int(-total[0] if negate else total[0])


@jit
def scan(row, words, found):
    if len(found) < len(row):
        raise ValueError
    for start in range(len(row)):
        found[start, 0] = run_end(row, start)
        found[start, 1], found[start, 2] = ones(words[start]), trailing_zeros(words[start])


def test_a_loop_takes_any_strides_and_numbers_and_gets_fresh_scratch():
    image = np.arange(60, dtype=np.uint16).reshape(6, 10)
    for view in image, image, image[::-2, 1::3], image.T:
        expected = int((view.sum(axis=1) * np.arange(1, len(view) + 1)).sum() * 2.5)
        assert weigh(view, 2.5, True, Scratch(1, np.float64)) == -expected


def test_runs_and_bits():
    rng = np.random.default_rng(0)
    lengths = rng.permutation(50) + 1
    row = (np.arange(50, dtype=np.int32) % 2).repeat(lengths)
    words = rng.integers(0, 2**64, len(row), np.uint64) << rng.integers(0, 65, len(row), np.uint64)
    scan(row, words, found := np.empty((len(row), 3), np.int64))
    assert found[:, 0].tolist() == lengths.cumsum().repeat(lengths).tolist()
    bits = [f"{word:064b}" for word in words]
    assert found[:, 1:].tolist() == [[each.count("1"), 64 - len(each.rstrip("0"))] for each in bits]
    with pytest.raises(RuntimeError, match="scan raised"):
        scan(row, words, found[:1])


def test_a_warm_process_imports_no_numba():
    script = (
        "import sys, numpy, gpuimg_cli;"
        "mask = gpuimg_cli.threshold(numpy.eye(9, dtype='uint8'), backend='multicore');"
        "print(mask.sum(), 'numba' in sys.modules)"
    )
    outputs = [subprocess.check_output([sys.executable, "-c", script], text=True).split() for _ in range(2)]
    assert outputs == [["9", "True"], ["9", "False"]]
