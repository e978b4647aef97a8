import gc
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

import gpuimg_cli as gpuimg
from gpuimg_cli.backends import bands
from gpuimg_cli.backends.crew import Crew


@pytest.fixture(autouse=True)
def four_cores(monkeypatch):
    before = cv2.getNumThreads()
    monkeypatch.setattr(bands, "cores", lambda: 4)
    monkeypatch.setattr(bands, "SMALL", 1000)
    monkeypatch.setattr(bands, "_limit", 4)
    monkeypatch.setenv("OPENCV_FOR_THREADS_NUM", "4")
    bands._workers.cache_clear()
    yield
    bands._workers.cache_clear()
    cv2.setNumThreads(before)


def where(top, bottom):
    return top, bottom, threading.current_thread() is threading.main_thread()


def test_only_a_large_image_is_shared_out():
    assert bands.over_bands(where, (8, 100)) == [(0, 8, True)]
    assert bands.over_bands(where, (8, 200)) == [(top, top + 2, False) for top in range(0, 8, 2)]


def test_a_limit_holds_for_opencv_too():
    bands.limit(1)
    assert bands.over_bands(where, (8, 200)) == [(0, 8, True)]
    assert cv2.getNumThreads() == 1


def test_the_first_fault_is_raised_once_all_bands_have_ended():
    ended = []

    def failing(top, bottom):
        time.sleep(0.02 * top)
        ended.append(top)
        if top in (2, 4):
            raise ValueError(top)

    with pytest.raises(ValueError, match="2"):
        bands.over_bands(failing, (8, 200))
    assert sorted(ended) == [0, 2, 4, 6]


def test_one_thread_takes_all_bands_if_no_more_start(monkeypatch):
    starts = iter([threading.Thread.start, Mock(side_effect=RuntimeError)])
    monkeypatch.setattr(threading.Thread, "start", lambda thread: next(starts)(thread))
    assert bands.over_bands(where, (8, 200)) == [(top, top + 2, False) for top in range(0, 8, 2)]


def test_threads_end_with_their_crew():
    threads = [*(crew := Crew(3)).threads]
    del crew
    assert [thread.is_alive() for thread in threads] == [False] * 3


def test_python_waits_for_an_interrupted_band_before_it_ends():
    script = """
import atexit, signal, threading, time
atexit.register(lambda: print(crew.threads))
from gpuimg_cli.backends.crew import Crew
def band():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    time.sleep(0.3)
    print("ended")
signal.signal(signal.SIGINT, signal.default_int_handler)
(crew := Crew(1)).map(band, [()])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr.split()[-1]) == ("ended\n[]\n", "KeyboardInterrupt")


def test_the_work_goes_on_without_threads(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert bands.over_bands(where, (8, 200)) == [(top, top + 2, True) for top in range(0, 8, 2)]


def test_after_ctrl_c_a_rules_bands_still_have_their_arrays(monkeypatch):
    waiting, results = [], []

    def interrupted(*call):
        waiting.append(call)
        results.append(weakref.ref(sys._getframe(1).f_locals["result"]))
        raise KeyboardInterrupt

    monkeypatch.setattr("gpuimg_cli.traverse.multicore.over_bands", interrupted)
    with suppress(KeyboardInterrupt):
        gpuimg.gradient(np.ones((8, 200), "f4"), backend="multicore")
    gc.collect()
    assert results[0]() is not None
    waiting.clear()
    assert results[0]() is None
