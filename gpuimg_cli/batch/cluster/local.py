"""`--device all`: a scheduler in this process and a worker process for each card, all on loopback.

Run as a program, this is such a worker. Dask's own would not clear up after a Ctrl-C: they end the moment
their parent does, in the middle of a file.
"""

import asyncio
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import dask
from distributed import LocalCluster, Worker

from ...formats import atomic
from . import connection

_HOST = "127.0.0.1"
#: Dask always has a port for HTTP. With no routes and no dashboard, it serves nothing.
_NO_DASHBOARD = {"dashboard": False, "dashboard_address": f"{_HOST}:0"}
_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.allowed-failures": 1,
    "distributed.comm.require-encryption": False,
    connection.PATIENCE: "30s",  # the workers are sure to come, if slowly from a cold disk
}


@contextmanager
def cluster(cards: Sequence[str]) -> Iterator[connection.Connection]:
    connection.silence()
    with dask.config.set(_SETTINGS), ExitStack() as held:
        scheduler = LocalCluster(
            n_workers=0, host=_HOST, protocol="tcp", silence_logs=False, scheduler_kwargs=_NO_DASHBOARD
        )
        address = held.enter_context(scheduler).scheduler_address
        # However this process ends, the pipe closes, and the workers end with it.
        lifeline, our_end = os.pipe()
        held.callback(os.close, lifeline)
        closing = threading.Event()
        for number, card in enumerate(cards):
            keeper = threading.Thread(
                target=_keep, args=([address, f"GPU {number}"], card, lifeline, closing)
            )
            keeper.start()
            held.callback(keeper.join)
        held.callback(os.close, our_end)
        held.callback(closing.set)
        yield held.enter_context(connection.to(address))


def _keep(arguments: list[str], card: str, lifeline: int, closing: threading.Event) -> None:
    """Start the card's worker, and again whenever it is killed. One that fails has said why on stderr."""
    status = None
    while status != 1 and not closing.is_set():
        status = subprocess.call(
            [sys.executable, "-P", "-m", __name__, *arguments],
            stdin=lifeline,
            stdout=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the user's process
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "CUDA_VISIBLE_DEVICES": card},
        )


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    atomic.abandon()
    os._exit(0)


async def _serve(address: str, name: str) -> None:
    """A batch's budgets bound its memory, so Dask need not."""
    async with Worker(address, name=name, host=_HOST, nthreads=1, memory_limit=0, **_NO_DASHBOARD) as worker:
        await worker.finished()


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    connection.silence()
    dask.config.set(_SETTINGS)
    asyncio.run(_serve(*sys.argv[1:]))
