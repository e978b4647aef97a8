"""Runs a kernel as plain Python. Each thread is a greenlet that runs until it meets the others of its block.

This takes the place of the threads in Numba's simulator, which poll at each barrier and are many times
slower. The order of the threads turns round at each meeting, so a missing barrier tends to show.
"""

import sys
import threading
from types import SimpleNamespace

import numpy as np
from greenlet import getcurrent, greenlet
from numba import cuda

from gpuimg_cli.backends.cuda.twins import WARP

BLOCKS, THREADS = 2, WARP

_one_kernel_at_a_time = threading.Lock()
_shared = {}


def _meet(purpose, value=None):
    """What each thread of the block brought, by its number."""
    return getcurrent().parent.switch(purpose, value)


def _shared_array(shape, dtype):
    caller = sys._getframe(1)
    return _shared.setdefault((caller.f_code, caller.f_lasti), np.full(shape, 0x5A, dtype))


vars(cuda).update(
    jit=lambda function, **_: function,
    threadIdx=SimpleNamespace(x=0),
    blockIdx=SimpleNamespace(x=0),
    blockDim=SimpleNamespace(x=THREADS),
    gridDim=SimpleNamespace(x=BLOCKS),
    shared=SimpleNamespace(array=_shared_array),
    syncthreads=lambda: _meet("barrier"),
    syncthreads_or=lambda vote: int(any(_meet("barrier", vote).values())),
    syncwarp=lambda: _meet("warp"),
    shfl_sync=lambda mask, value, lane: _meet("shuffle", value)[lane % WARP],
    ballot_sync=lambda mask, vote: sum(bool(each) << lane for lane, each in _meet("ballot", vote).items()),
)


def run(kernel, arguments, threads):
    def thread(_):
        with np.errstate(all="ignore"):
            kernel(*arguments)

    with _one_kernel_at_a_time:
        cuda.blockDim.x = min(threads, THREADS)
        for cuda.blockIdx.x in reversed(range(BLOCKS)):
            _shared.clear()
            waiting, brought = {number: greenlet(thread) for number in range(cuda.blockDim.x)}, None
            while waiting:
                arrivals = {}
                for cuda.threadIdx.x, each in waiting.items():
                    if arrival := each.switch(brought):
                        arrivals[cuda.threadIdx.x] = arrival
                assert len({purpose for purpose, _ in arrivals.values()}) < 2, f"threads diverge: {arrivals}"
                brought = {number: value for number, (_, value) in arrivals.items()}
                waiting = {number: waiting[number] for number in reversed(arrivals)}
