"""The `gpuimg` process: its signals, its standard streams and its end."""

import contextlib
import io
import os
import signal
import sys
from typing import NoReturn

from .formats import atomic


def main() -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupted)
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()  # either may be closed
    # Nothing here multiplies matrices, and OpenBLAS would start a thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Numba and tqdm make a process lock. After `_leave`, Python's tracker removes it, and would say so.
    sys.warnoptions.append("ignore:resource_tracker")

    from .cli import gpuimg

    try:
        gpuimg(prog_name="gpuimg")
    except SystemExit as exit:
        _leave(exit.code if isinstance(exit.code, int) else 1)


def _interrupted(number: int, frame: object) -> NoReturn:
    with contextlib.suppress(OSError):
        os.write(2, b"\n" * os.isatty(2) + b"Interrupted. The files written so far are whole.\n")
    _leave(128 + number)


def _leave(status: int) -> NoReturn:
    """At once: no thread is waited for, and a short run is spared the interpreter's clean-up."""
    atomic.abandon()
    os._exit(status)


if __name__ == "__main__":
    main()
