"""How the command's process and its workers end: at once, leaving no temporary file and no process."""

from __future__ import annotations

import os
import signal
import sys
import threading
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
    handle = _heard_by_a_thread(handler) if sys.platform == "win32" else handler
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handle)


def _heard_by_a_thread(handler: Callable[[int, object], NoReturn]) -> Callable[[int, object], None]:
    """On Windows no signal ends the main thread's wait for a lock, and so for a queue or a future.

    Python still writes the signal's number to a socket. Whichever thread learns of it first calls `handler`.
    """
    import socket

    first, (receiver, sender) = threading.Lock(), socket.socketpair()

    def once(number: int, frame: object) -> None:
        if first.acquire(blocking=False):
            handler(number, frame)

    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach())
    threading.Thread(target=lambda: once(receiver.recv(1)[0], None), daemon=True).start()
    return once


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
