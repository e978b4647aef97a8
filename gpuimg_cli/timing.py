"""Where the time goes, stage by stage."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


class Timings:
    """Seconds spent in each stage, summed over all the threads that report here."""

    def __init__(self) -> None:
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._lock = threading.Lock()

    def add(self, stage: str, seconds: float) -> None:
        with self._lock:
            self._seconds[stage] += seconds

    def __getitem__(self, stage: str) -> float:
        return self._seconds.get(stage, 0.0)

    @contextmanager
    def measure(self, stage: str) -> Iterator[None]:
        """Count the block towards `stage`, less what this thread measures within it."""
        outer = getattr(_thread, "measured", 0.0)
        _thread.measured = 0.0
        start = time.perf_counter()
        try:
            yield
        finally:
            elapsed = time.perf_counter() - start
            self.add(stage, elapsed - _thread.measured)
            _thread.measured = outer + elapsed


_thread = threading.local()

#: When gpuimg began to load. Wall time counts from here.
STARTED = time.perf_counter()

#: "startup" and "compile": what a process pays once, whichever image happens to need it first.
ONCE = Timings()
