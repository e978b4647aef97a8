"""A worker process. It reads its order and then chunks of jobs, and answers each chunk with a receipt.

It also sends None once it is ready, a string for each notice, and an error if it can do no more.
"""

import itertools
import logging
import os
import pickle
import sys
import threading
import time
from queue import SimpleQueue
from typing import BinaryIO

from ... import backends
from ...backends import bands
from ...cores import cores
from ...errors import BackendError, GpuimgError
from ...timing import ONCE, Timings
from .. import ending
from ..jobs import Job
from ..messages import Order, Receipt


class _Answers(logging.Handler):
    def __init__(self, pipe: BinaryIO) -> None:
        super().__init__()
        self._pipe = pipe
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        with self._sending:
            pickle.dump(message, self._pipe)
            self._pipe.flush()

    def emit(self, record: logging.LogRecord) -> None:
        self.send(record.getMessage())


def _listen(jobs: SimpleQueue[Job], sizes: SimpleQueue[int]) -> None:
    """The input closes when the command is done or has died. The worker then ends, whatever it is doing."""
    try:
        while chunk := pickle.load(sys.stdin.buffer):
            for job in chunk:
                jobs.put(job)
            sizes.put(len(chunk))
    finally:
        ending.leave(0)


def _work(answers: _Answers, name: str, order: Order, workers: int) -> None:
    jobs: SimpleQueue[Job] = SimpleQueue()
    sizes: SimpleQueue[int] = SimpleQueue()
    threading.Thread(target=_listen, args=(jobs, sizes), daemon=True).start()
    bands.limit(max(cores() // workers, 1))
    backends.choose(order.backend, order.device)
    timings = Timings()
    batch = order.batch(iter(jobs.get, None), timings)
    answers.send(None)
    reports = batch.run()
    for size in iter(sizes.get, None):
        start = time.perf_counter()
        chunk = list(itertools.islice(reports, size))
        answers.send(
            Receipt(name, batch.engine, chunk, time.perf_counter() - start, timings.take(), ONCE.take())
        )


def main() -> None:
    ending.on_signals(lambda number, frame: ending.leave(128 + number))
    answers = _Answers(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # whatever a library prints stays out of the answers
    log = logging.getLogger("gpuimg")
    log.setLevel(logging.INFO)
    log.addHandler(answers)
    try:
        _work(answers, *pickle.load(sys.stdin.buffer))
    except Exception as error:
        answers.send(
            error if isinstance(error, GpuimgError) else BackendError(f"A worker failed: {error!r:.200}.")
        )
    finally:
        ending.leave(1)


if __name__ == "__main__":
    main()
