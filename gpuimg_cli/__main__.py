"""The `gpuimg` process: its signals, its standard streams and its end."""

import contextlib
import gc
import io
import logging
import os
import sys
import threading
from typing import NoReturn

from .batch import ending

#: For so many seconds the process mostly imports, which makes many objects and no garbage.
_STARTING = 1.0


def main() -> None:
    _pause_collector()
    ending.on_signals(_interrupted)
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()  # either may be closed
    # Nothing here multiplies matrices, and OpenBLAS would start a thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Numba and tqdm make a process lock. After `leave`, Python's tracker removes it, and would say so.
    sys.warnoptions.append("ignore:resource_tracker")

    from .cli import gpuimg

    try:
        gpuimg(prog_name="gpuimg")
    except SystemExit as exit:
        ending.leave(exit.code if isinstance(exit.code, int) else 1)


def _pause_collector() -> None:
    timer = threading.Timer(_STARTING, gc.enable)
    timer.daemon = True
    gc.disable()
    try:
        timer.start()
    except RuntimeError:  # no thread is to be had
        gc.enable()


def _interrupted(number: int, frame: object) -> NoReturn:
    logging.disable()  # a worker that is dismissed while it starts is no news
    with contextlib.suppress(OSError):
        os.write(2, b"\n" * os.isatty(2) + b"Interrupted. The files written so far are whole.\n")
    ending.leave(128 + number)


if __name__ == "__main__":
    main()
