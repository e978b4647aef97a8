"""Makes worker processes take over early, and not only where that pays."""

import time

from gpuimg_cli.batch import processes
from gpuimg_cli.batch.processes import pool, room


def hasten(patch=setattr):
    patch(room, "workers", lambda backend, device: 2)
    for name, value in {"WORTHWHILE": 0, "_LEAST_SHARE": 1e-9, "_SAMPLE": 1, "_WATCH": 0}.items():
        patch(processes, name, value)


def hand_over(patch=setattr):
    """The command does two files, and waits for its two workers."""

    def begin(self, jobs, order, timings, real=processes.Spreading.__init__):
        real(self, jobs, order, timings)
        self._first = order.batch(jobs[:2], timings)

    def enter(self, real=pool.Pool.__enter__):
        real(self)
        while self.count + len(self._faults) < len(self._orders):
            time.sleep(0.01)
        return self

    hasten(patch)
    patch(processes.Spreading, "__init__", begin)
    patch(pool.Pool, "__enter__", enter)
