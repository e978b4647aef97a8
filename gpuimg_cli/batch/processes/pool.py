"""The command's end of its worker processes. A thread keeps each worker, and talks to it through pipes."""

from __future__ import annotations

import logging
import os
import pickle
import sys
import threading
from collections import deque
from collections.abc import Collection, Mapping
from concurrent import futures
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from ...errors import BackendError, GpuimgError
from .. import ending
from ..jobs import Job
from ..messages import Order, Receipt

if TYPE_CHECKING:
    from subprocess import Popen

#: A worker holds so many chunks: it reads the second while it finishes the first.
_HELD = 2
_POLLING = 0.05
#: Otherwise glibc gives each file's arrays back to the system, and a third of the time goes on page faults.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}

_Task = tuple[list[Job], futures.Future[Receipt | None]]
_log = logging.getLogger("gpuimg")


class Pool:
    """A worker for each named order. One that dies is replaced, and one that cannot work is done without."""

    def __init__(self, orders: Mapping[str, Order]) -> None:
        self._orders = orders
        self._tasks: SimpleQueue[_Task | None] = SimpleQueue()
        self._keepers: list[threading.Thread] = []
        self._processes: dict[str, Popen[bytes]] = {}
        self._ready: set[str] = set()
        self._faults: list[GpuimgError] = []
        self._lock = threading.Lock()
        self._closed = False

    def __enter__(self) -> Pool:
        """It does not wait for the workers."""
        for name in self._orders:
            keeper = threading.Thread(target=self._keep, args=(name,), daemon=True)
            try:
                keeper.start()
                self._keepers.append(keeper)
            except RuntimeError as error:
                self._give_up(error)
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._closed = True
        ending.dismiss(self._processes.values())
        for _ in self._keepers:
            self._tasks.put(None)
        for keeper in self._keepers:
            keeper.join()

    @property
    def count(self) -> int:
        return len(self._ready)

    def submit(self, jobs: list[Job]) -> futures.Future[Receipt | None]:
        receipt: futures.Future[Receipt | None] = futures.Future()
        self._tasks.put((jobs, receipt))
        return receipt

    def wait(self, tasks: Collection[futures.Future[Any]]) -> set[futures.Future[Any]]:
        done, _ = futures.wait(tasks, _POLLING, futures.FIRST_COMPLETED)
        if not done and len(self._faults) == len(self._orders):
            raise self._faults[0]
        return done

    def receipt(self, task: futures.Future[Receipt | None]) -> Receipt | None:
        return task.result()

    def _keep(self, name: str) -> None:
        try:
            while process := self._start(name):
                try:
                    self._serve(name, process)
                finally:
                    self._ready.discard(name)
                    ending.dismiss([process])
                    assert process.stdout
                    process.stdout.close()
        except Exception as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        fault = error if isinstance(error, GpuimgError) else _not_started(error)
        if not self._closed:
            _log.info("Going on with fewer workers. %s", fault)
        self._faults.append(fault)

    def _start(self, name: str) -> Popen[bytes] | None:
        """A new program, and not a fork: it shares no thread, no context of the card and no `__main__`."""
        from subprocess import DEVNULL, PIPE, Popen

        with self._lock:
            if self._closed:
                return None
            process = self._processes[name] = Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker"],
                stdin=PIPE,
                stdout=PIPE,
                stderr=DEVNULL,
                env={**_KEEP_MEMORY, **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            )
            ending.workers.add(process)
        return process

    def _serve(self, name: str, process: Popen[bytes]) -> None:
        """Return when the worker has died or the pool closes. Raise if another would fare no better."""
        held: deque[_Task] = deque()
        try:
            _send(process, (name, self._orders[name], len(self._orders)))
            _receive(process)
            self._ready.add(name)
            while True:
                with suppress(Empty):
                    while len(held) < _HELD:
                        if not (task := self._tasks.get(block=not held)):
                            return
                        if process.poll() is not None:  # it died idle, so no file is to blame
                            self._tasks.put(task)
                            raise EOFError
                        held.append(task)
                        _send(process, task[0])
                receipt = _receive(process)
                held.popleft()[1].set_result(receipt)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):  # ValueError: closed at this end
            if name not in self._ready:
                ending.dismiss([process])
                raise _not_started(f"it ended with status {process.returncode}") from None
            while held:
                held.popleft()[1].set_result(None)
        finally:
            for task in held:
                self._tasks.put(task)


def _send(process: Popen[bytes], message: object) -> None:
    assert process.stdin
    pickle.dump(message, process.stdin)
    process.stdin.flush()


def _receive(process: Popen[bytes]) -> Any:
    """Notices are logged on the way, as if they were made here."""
    assert process.stdout
    while isinstance(message := pickle.load(process.stdout), str):
        _log.info("%s", message)
    if isinstance(message, GpuimgError):
        raise message
    return message


def _not_started(cause: object) -> BackendError:
    return BackendError(
        f"A worker process cannot be started ({cause}). Free some memory, or raise the limit on processes."
    )
