import ctypes
import functools

import cupy as cp
import cv2
import numpy as np
from cuda.pathfinder import load_nvidia_dynamic_lib

from .. import nvidia, workloads
from ..workloads import HEIGHT, WIDTH
from . import Case


def constant():
    return np.zeros((HEIGHT, WIDTH), np.uint8)


def flat_valley():
    """The snake as a plateau between walls, four million steps long, that drains at its start."""
    relief = 2 - workloads.snake()
    relief[0, 0] = 0
    return relief


def sloping_valley():
    """The snake as a valley that falls all the way to its start."""
    order = np.arange(HEIGHT * WIDTH, dtype=np.int32).reshape(HEIGHT, WIDTH)
    order[2::4] = order[2::4, ::-1]
    return np.where(workloads.snake(), order, order.size).astype(np.float32)


def far_end():
    """One marker, at the end of the snake."""
    markers = np.zeros((HEIGHT, WIDTH), np.int32)
    markers[-2, 0] = 1
    return markers


def half_flat():
    """The slope of a photograph whose darker half is windowed to black, as the air in a CT is."""
    smooth = cv2.GaussianBlur(workloads.photo(), (0, 0), 2)
    windowed = np.maximum(smooth, np.median(smooth[::8, ::8]).astype(np.uint8)).astype(np.float32)
    return np.hypot(cv2.Sobel(windowed, -1, 1, 0), cv2.Sobel(windowed, -1, 0, 1)) / 8


def with_npp(image):
    """NPP's watershed has another definition. It overwrites its input, so a copy is part of its time."""
    source, work, labels = (
        cp.asarray(image),
        cp.empty(image.shape, cp.uint8),
        cp.zeros(image.shape, cp.uint32),
    )
    whole, size = nvidia.Pair(*image.shape[::-1]), ctypes.c_size_t()
    library = ctypes.CDLL(load_nvidia_dynamic_lib("nppif").abs_path)
    library.nppiSegmentWatershedGetBufferSize_8u_C1R(whole, ctypes.byref(size))
    scratch = cp.zeros(size.value, cp.uint8)

    def run():
        work[...] = source
        nvidia.npp()("SegmentWatershed_8u_C1IR", work, whole.x, labels, 4 * whole.x, 0, 0, whole, scratch)
        return labels

    return run


def cases():
    case = functools.partial(Case, function="watershed")
    lattice, one, deep = {"markers": workloads.markers}, {"markers": far_end}, {"depth": 3}
    peers = nvidia.installed({"NPP": with_npp})
    yield case("watershed relief, no markers", workloads.relief, peers=peers)
    yield case("watershed relief, 2,040 markers", workloads.relief, layers=lattice)
    yield case("watershed relief, depth 3", workloads.relief, settings=deep)
    yield case("watershed photograph, depth 3, 4476x2984", workloads.large_photo, settings=deep)
    large, many = workloads.tenfold(workloads.relief), {"markers": workloads.tenfold(workloads.markers)}
    yield case("watershed relief, no markers, 19200x4320", large)
    yield case("watershed relief, 20,400 markers, 19200x4320", large, layers=many)
    yield case("watershed constant, no markers", constant)
    yield case("watershed constant, 1 marker", constant, layers=one)
    yield case("watershed flat valley, no markers", flat_valley)
    yield case("watershed sloping valley, 1 marker", sloping_valley, layers=one)
    yield case("watershed half flat, 2,040 markers", half_flat, layers=lattice)
    yield case("watershed half flat, depth 3", half_flat, settings=deep)
