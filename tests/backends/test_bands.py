import threading
import time
from unittest.mock import Mock

import cv2
import pytest

from gpuimg_cli.backends import bands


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


def test_the_work_goes_on_without_threads(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert bands.over_bands(where, (8, 200)) == [(top, top + 2, True) for top in range(0, 8, 2)]
