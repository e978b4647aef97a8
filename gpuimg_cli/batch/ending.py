"""How the command's process and its workers end: at once, leaving no temporary file and no process."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Collection
from contextlib import suppress
from io import BufferedWriter
from typing import TYPE_CHECKING, NoReturn, cast

from ..formats import atomic

if TYPE_CHECKING:
    from subprocess import Popen

#: A worker that takes longer than so many seconds to end is killed.
_PATIENCE = 3

#: This process's living workers. Each ends when its input closes, and so also if this process is killed.
workers: set[Popen[bytes]] = set()


def on_signals(handler: Callable[[int, object], NoReturn]) -> None:
    """A signal that is ignored stays so, as `nohup` expects."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)


def dismiss(processes: Collection[Popen[bytes]]) -> None:
    """Return once these workers have ended."""
    for process in processes:
        cast(BufferedWriter, process.stdin).raw.close()  # past the buffer, whose lock a thread may hold
    for process in processes:
        from subprocess import TimeoutExpired

        for _ in range(2):
            with suppress(TimeoutExpired):
                process.wait(_PATIENCE)
            process.kill()
        workers.discard(process)


def leave(status: int) -> NoReturn:
    """No thread is waited for, and a short run is spared the interpreter's clean-up."""
    atomic.abandon()
    dismiss(workers.copy())
    os._exit(status)
