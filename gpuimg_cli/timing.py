"""Where the time goes, stage by stage."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Timings:
    """Seconds spent in each stage: summed over the threads that report here, or those of the slowest."""

    def __init__(self, summed: bool = True) -> None:
        self._seconds: defaultdict[str, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
        self._combine: Callable[[list[float]], float] = sum if summed else max
        self._lock = threading.Lock()

    def add(self, stage: str, seconds: float) -> None:
        with self._lock:
            self._seconds[stage][threading.get_ident()] += seconds

    def __getitem__(self, stage: str) -> float:
        with self._lock:
            return self._combine([0.0, *self._seconds[stage].values()])

    def take(self) -> dict[str, float]:
        """Every stage's seconds since the last call, as plain data for another process."""
        with self._lock:
            taken = {stage: self._combine([0.0, *each.values()]) for stage, each in self._seconds.items()}
            self._seconds.clear()
        return taken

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

#: What a process pays once, whichever image happens to need it first: "startup", "codecs" and "compile".
ONCE = Timings(summed=False)
